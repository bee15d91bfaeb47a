#include "cli/queue.h"

#include "cli/platform.h"
#include "cli/quantity.h"

#include <math.h>
#include <string.h>

/* An input's share of the whole job. Durations are not known before files are opened, but sizes are. */
static double weight_of(const cli_input *input)
{
    return input->status == STENO_OK ? fmax((double)input->file.size, 1) : 0;
}

size_t queue_init(input_queue *queue, const input_list *inputs, const steno_model *model, bool sequential)
{
    const steno_model_info *info = model ? steno_model_get_info(model) : NULL;
    /* One batch is being decoded while the next is read. */
    const int budget = info ? 2 * info->batch_size : 1;
    /* A long file fills the batches alone and so ends sooner, unless it is decoded a window at a time. Beside
     * a GPU, cores are free to read a second one. */
    const bool on_gpu = info && strcmp(info->device, "cpu") != 0;
    *queue = (input_queue){
        .inputs = inputs,
        .window_budget = budget,
        .largest_claim = sequential ? 1
                         : on_gpu   ? info->batch_size
                                    : budget,
    };
    for (size_t i = 0; i < inputs->count; i++)
        queue->bytes += weight_of(&inputs->items[i]);
    steno_mutex_init(&queue->lock);
    steno_condition_init(&queue->changed);
    return STENO_MIN(inputs->count, (size_t)STENO_MIN(budget, QUEUE_MAX_WORKERS));
}

void queue_destroy(input_queue *queue)
{
    steno_condition_destroy(&queue->changed);
    steno_mutex_destroy(&queue->lock);
}

static void unlock_changed(input_queue *queue)
{
    steno_condition_wake_all(&queue->changed);
    steno_mutex_unlock(&queue->lock);
}

static bool has_more(const input_queue *queue)
{
    return !queue->stopped && !platform_interrupted() && queue->started < queue->inputs->count;
}

static bool has_room(const input_queue *queue)
{
    double windows = 0;
    for (size_t i = 0; i < QUEUE_MAX_WORKERS; i++)
        windows += queue->slots[i].windows;
    return windows < queue->window_budget;
}

bool queue_take(input_queue *queue, queue_slot *slot)
{
    steno_mutex_lock(&queue->lock);
    while (has_more(queue) && !has_room(queue))
        steno_condition_wait(&queue->changed, &queue->lock);
    const bool taken = has_more(queue);
    if (taken)
        *slot = (queue_slot){&queue->inputs->items[queue->started++], 0, NAN, queue->largest_claim};
    unlock_changed(queue);
    return taken;
}

void queue_report(input_queue *queue, queue_slot *slot, double position, double duration)
{
    /* An unknown duration, or one that has proved too short, claims as much as a long file. */
    const double left = duration - position > -QUEUE_WINDOW_SECONDS ? duration - position : INFINITY;
    const double windows = STENO_CLAMP(ceil(left / QUEUE_WINDOW_SECONDS), 1, queue->largest_claim);
    steno_mutex_lock(&queue->lock);
    if (windows < slot->windows)
        steno_condition_wake_all(&queue->changed);
    *slot = (queue_slot){slot->input, position, duration, windows};
    steno_mutex_unlock(&queue->lock);
}

static bool is_first_in_flight(const input_queue *queue, const queue_slot *slot)
{
    for (size_t i = 0; i < QUEUE_MAX_WORKERS; i++)
        if (queue->slots[i].input && queue->slots[i].input < slot->input)
            return false;
    return true;
}

bool queue_has_turn(input_queue *queue, const queue_slot *slot, bool wait)
{
    steno_mutex_lock(&queue->lock);
    while (wait && !is_first_in_flight(queue, slot))
        steno_condition_wait(&queue->changed, &queue->lock);
    const bool has_turn = is_first_in_flight(queue, slot);
    steno_mutex_unlock(&queue->lock);
    return has_turn;
}

void queue_end(input_queue *queue, queue_slot *slot, steno_status status)
{
    steno_mutex_lock(&queue->lock);
    queue->ended++;
    queue->failed += status != STENO_OK;
    queue->bytes_ended += weight_of(slot->input);
    queue->seconds_ended += slot->position;
    *slot = (queue_slot){0};
    unlock_changed(queue);
}

void queue_stop(input_queue *queue)
{
    steno_mutex_lock(&queue->lock);
    queue->stopped = true;
    unlock_changed(queue);
}

static bool is_idle(const input_queue *queue)
{
    return !has_more(queue) && queue->ended == queue->started;
}

bool queue_wait_idle(input_queue *queue, double seconds)
{
    const double deadline = steno_clock() + seconds;
    steno_mutex_lock(&queue->lock);
    while (!is_idle(queue) && steno_condition_wait_until(&queue->changed, &queue->lock, deadline))
        continue;
    const bool idle = is_idle(queue);
    steno_mutex_unlock(&queue->lock);
    return idle;
}

/* Each describes the progress in `amount` and gives it as a fraction, or NaN. */
static double measure_one(const queue_slot *slot, char *amount, size_t size)
{
    const quantity_text position = quantity_time(slot->position);
    if (!(slot->duration > 0)) {
        snprintf(amount, size, "%s transcribed", position.text);
        return NAN;
    }
    snprintf(amount, size, "%s of %s", position.text, quantity_time(slot->duration).text);
    return fmin(slot->position / slot->duration, 1);
}

static double measure_all(const input_queue *queue, char *amount, size_t size)
{
    double bytes = queue->bytes_ended;
    for (size_t i = 0; i < QUEUE_MAX_WORKERS; i++) {
        const queue_slot *slot = &queue->slots[i];
        if (slot->input && slot->duration > 0)
            bytes += weight_of(slot->input) * fmin(slot->position / slot->duration, 1);
    }
    snprintf(amount, size, "%zu of %zu files", queue->ended, queue->inputs->count);
    return queue->bytes > 0 ? bytes / queue->bytes : NAN;
}

void queue_show_progress(input_queue *queue, progress_meter *meter)
{
    char amount[80];
    steno_mutex_lock(&queue->lock);
    const bool idle = is_idle(queue);
    const double fraction = queue->inputs->count == 1 ? measure_one(&queue->slots[0], amount, sizeof amount)
                                                      : measure_all(queue, amount, sizeof amount);
    steno_mutex_unlock(&queue->lock);
    if (!idle)
        meter_show(meter, fraction, amount);
}
