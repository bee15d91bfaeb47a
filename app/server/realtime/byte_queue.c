#include "server/realtime/byte_queue.h"

#include <string.h>

/* An empty queue keeps no more memory than this, so one large message is not paid for ever after. */
enum { USUAL_CAPACITY = 256 << 10 };

size_t byte_queue_size(const byte_queue *queue)
{
    return queue->bytes.count - queue->taken;
}

const char *byte_queue_front(const byte_queue *queue)
{
    return queue->bytes.items ? queue->bytes.items + queue->taken : "";
}

void byte_queue_drop(byte_queue *queue, size_t count)
{
    queue->taken += count;
    const size_t rest = byte_queue_size(queue);
    if (rest == 0 && queue->bytes.capacity > USUAL_CAPACITY && !queue->bytes.failed) {
        byte_queue_free(queue);
    } else if (queue->taken > rest) { /* no more is moved than was taken */
        memmove(queue->bytes.items, queue->bytes.items + queue->taken, rest);
        queue->bytes.count = rest;
        queue->taken = 0;
    }
}

void byte_queue_free(byte_queue *queue)
{
    steno_string_free(&queue->bytes);
    queue->taken = 0;
}
