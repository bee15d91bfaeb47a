/* Bytes that are appended at one end and taken from the other. All zeros is empty. */
#ifndef STENO_APP_SERVER_REALTIME_BYTE_QUEUE_H
#define STENO_APP_SERVER_REALTIME_BYTE_QUEUE_H

#include "base/memory.h"

typedef struct byte_queue {
    steno_string bytes; /* append here, and look here for a failure */
    size_t taken;
} byte_queue;

size_t byte_queue_size(const byte_queue *queue);
/* Valid until the queue changes. */
const char *byte_queue_front(const byte_queue *queue);
void byte_queue_drop(byte_queue *queue, size_t count);
void byte_queue_free(byte_queue *queue);

#endif
