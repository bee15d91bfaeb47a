/* Which input starts next, whose turn it is on standard output, and how far they all are. Thread-safe. */
#ifndef STENO_CLI_QUEUE_H
#define STENO_CLI_QUEUE_H

#include "base/thread.h"
#include "cli/inputs.h"
#include "cli/meter.h"

#include <stdatomic.h>

enum { QUEUE_MAX_WORKERS = 64, QUEUE_WINDOW_SECONDS = 30 };

/* What one worker is doing. */
typedef struct queue_slot {
    const cli_input *input;    /* NULL: nothing */
    double position, duration; /* seconds; the duration is NaN if unknown */
    double windows;            /* its claim on the model's batches */
} queue_slot;

typedef struct input_queue {
    const input_list *inputs;
    double window_budget; /* an input starts while those in flight claim fewer windows than this */
    double largest_claim; /* of one input */
    atomic_bool stopped;

    steno_mutex lock; /* of the rest */
    steno_condition changed;
    size_t started, ended, failed;
    double bytes, bytes_ended;
    double seconds_ended;
    queue_slot slots[QUEUE_MAX_WORKERS];
} input_queue;

/* Gives the number of workers to start. `model` may be NULL. */
size_t queue_init(input_queue *queue, const input_list *inputs, const steno_model *model, bool sequential);
void queue_destroy(input_queue *queue);

/* Waits for room and puts the next input into `slot`; false if there is none, or after a stop or Ctrl-C. */
bool queue_take(input_queue *queue, queue_slot *slot);
void queue_report(input_queue *queue, queue_slot *slot, double position, double duration);
/* Whether all earlier inputs have ended; with `wait` it is always true in the end. */
bool queue_has_turn(input_queue *queue, const queue_slot *slot, bool wait);
void queue_end(input_queue *queue, queue_slot *slot, steno_status status);

/* No more inputs start, and those in flight should end. */
void queue_stop(input_queue *queue);
/* Waits up to `seconds`; true once nothing is in flight and nothing will start. */
bool queue_wait_idle(input_queue *queue, double seconds);
void queue_show_progress(input_queue *queue, progress_meter *meter);

#endif
