#include "engine/scheduler.h"

#include "base/error.h"

#include <math.h>

static void insert(steno_tickets *list, steno_ticket *ticket)
{
    const bool goes_behind = list->latest && list->latest->priority >= ticket->priority;
    steno_ticket **link = goes_behind ? &list->latest->next : &list->first;
    while (*link && (*link)->priority >= ticket->priority)
        link = &(*link)->next;
    ticket->next = *link;
    list->latest = *link = ticket;
}

/* Takes the ticket at `link` off its list, and its job off the network. */
static steno_ticket *take(steno_scheduler *scheduler, steno_tickets *list, steno_ticket **link)
{
    steno_ticket *ticket = *link;
    *link = ticket->next;
    if (list->latest == ticket)
        list->latest = NULL;
    if (list == &scheduler->admitted)
        scheduler->family->dismiss(scheduler->network, ticket->job);
    return ticket;
}

static steno_ticket *dequeue(steno_scheduler *scheduler)
{
    return take(scheduler, &scheduler->queued, &scheduler->queued.first);
}

static void hand_back(steno_ticket *ticket, const steno_error *outcome)
{
    ticket->error = *outcome;
    steno_client_keep_promise(ticket->client, &ticket->is_out);
}

static void hand_back_unwanted(steno_scheduler *scheduler, steno_tickets *list)
{
    static const steno_error cancelled = {STENO_ERROR_CANCELLED, "the stream was cancelled"};
    for (steno_ticket **link = &list->first; *link;) {
        if ((*link)->is_recalled || atomic_load(&(*link)->client->is_cancelled))
            hand_back(take(scheduler, list, link), &cancelled);
        else
            link = &(*link)->next;
    }
}

static void hand_back_ended(steno_scheduler *scheduler, const steno_error *outcome)
{
    for (steno_ticket **link = &scheduler->admitted.first; *link;) {
        if (outcome->status != STENO_OK || (*link)->job->finished)
            hand_back(take(scheduler, &scheduler->admitted, link), outcome);
        else
            link = &(*link)->next;
    }
}

/* Sends an admitted job back to the queue, where it goes before work that has not started. */
static void requeue(steno_scheduler *scheduler, steno_ticket **link)
{
    steno_ticket *ticket = take(scheduler, &scheduler->admitted, link);
    ticket->priority = STENO_MAX(ticket->priority, STENO_PRIORITY_URGENT);
    insert(&scheduler->queued, ticket);
}

/* The least pressing job loses its work, so that happens only once to each. */
static bool make_room(steno_scheduler *scheduler)
{
    steno_ticket **last = NULL;
    for (steno_ticket **link = &scheduler->admitted.first; *link; link = &(*link)->next)
        if ((*link)->priority < STENO_PRIORITY_LIVE && !(*link)->has_given_way)
            last = link;
    if (!last)
        return false;
    (*last)->has_given_way = true;
    requeue(scheduler, last);
    return true;
}

/* Strictly in turn, so that a job with many beams is not passed over for ever. */
static void admit(steno_scheduler *scheduler)
{
    static const steno_error forgotten = {STENO_AGAIN, "the job's history is gone"};
    while (scheduler->queued.first) {
        steno_ticket *ticket = scheduler->queued.first;
        if (scheduler->breakdown.status != STENO_OK) {
            hand_back(dequeue(scheduler), &scheduler->breakdown);
        } else if (ticket->history && ticket->history != scheduler->network) {
            ticket->history = NULL;
            hand_back(dequeue(scheduler), &forgotten);
        } else if (scheduler->family->admit(scheduler->network, ticket->job)) {
            ticket->history = ticket->is_stream ? scheduler->network : NULL;
            insert(&scheduler->admitted, dequeue(scheduler));
        } else if (ticket->priority < STENO_PRIORITY_LIVE || !make_room(scheduler)) {
            return;
        }
    }
}

/* ---- Working --------------------------------------------------------------------------------------- */

/* Loading takes a while, in which callers may come and go. */
static void change_network(steno_scheduler *scheduler, steno_error *failure)
{
    while (scheduler->admitted.first)
        requeue(scheduler, &scheduler->admitted.first);
    steno_mutex_unlock(&scheduler->lock);
    steno_network *network = scheduler->standby.take_over(scheduler->standby.user, failure);
    steno_mutex_lock(&scheduler->lock);
    scheduler->standby.take_over = NULL;
    if (network)
        scheduler->network = network;
    else
        scheduler->breakdown = *failure;
}

static bool has_finished_job(const steno_scheduler *scheduler)
{
    const steno_ticket *ticket = scheduler->admitted.first;
    while (ticket && !ticket->job->finished)
        ticket = ticket->next;
    return ticket != NULL;
}

/* Without the lock: only this thread changes the list of admitted jobs. */
static steno_error work(steno_scheduler *scheduler)
{
    steno_standby *standby = &scheduler->standby;
    steno_error outcome = {0};
    outcome.status = scheduler->family->advance(scheduler->network, &outcome);
    const bool is_on_trial = standby->has_succeeded && !standby->take_over;
    if (is_on_trial && outcome.status == STENO_OK && has_finished_job(scheduler)) {
        standby->has_succeeded(standby->user);
        standby->has_succeeded = NULL;
    }
    return outcome;
}

static void run(void *context)
{
    steno_scheduler *scheduler = context;
    steno_mutex_lock(&scheduler->lock);
    while (!scheduler->is_stopping) {
        hand_back_unwanted(scheduler, &scheduler->queued);
        hand_back_unwanted(scheduler, &scheduler->admitted);
        admit(scheduler);
        if (!scheduler->admitted.first) {
            steno_condition_wait(&scheduler->has_work, &scheduler->lock);
            continue;
        }
        steno_mutex_unlock(&scheduler->lock);
        steno_error outcome = work(scheduler);
        /* A run allocates nothing on its device, so it is the host that lacks memory. */
        const bool gives_up = outcome.status != STENO_OK && outcome.status != STENO_ERROR_MEMORY &&
                              scheduler->standby.take_over;
        if (!gives_up) /* still without the lock, which the streams that it wakes may want */
            hand_back_ended(scheduler, &outcome);
        steno_mutex_lock(&scheduler->lock);
        if (gives_up)
            change_network(scheduler, &outcome);
    }
    steno_mutex_unlock(&scheduler->lock);
}

steno_status steno_scheduler_start(steno_scheduler *scheduler, const steno_family *family,
                                   steno_network *network, steno_standby standby, steno_error *error)
{
    *scheduler = (steno_scheduler){.family = family, .network = network, .standby = standby};
    steno_mutex_init(&scheduler->lock);
    steno_condition_init(&scheduler->has_work);
    return steno_thread_start(&scheduler->thread, run, scheduler, error);
}

void steno_scheduler_stop(steno_scheduler *scheduler)
{
    if (!scheduler->family)
        return;
    steno_mutex_lock(&scheduler->lock);
    scheduler->is_stopping = true;
    steno_condition_wake_all(&scheduler->has_work);
    steno_mutex_unlock(&scheduler->lock);
    steno_thread_join(&scheduler->thread);
    steno_condition_destroy(&scheduler->has_work);
    steno_mutex_destroy(&scheduler->lock);
    scheduler->family = NULL;
}

void steno_scheduler_submit(steno_scheduler *scheduler, steno_ticket *ticket)
{
    steno_client_promise(ticket->client, &ticket->is_out);
    steno_mutex_lock(&scheduler->lock);
    ticket->is_recalled = ticket->has_given_way = false;
    ticket->job->is_live = ticket->priority == STENO_PRIORITY_LIVE;
    insert(&scheduler->queued, ticket);
    steno_condition_wake_all(&scheduler->has_work);
    steno_mutex_unlock(&scheduler->lock);
}

void steno_scheduler_recall(steno_scheduler *scheduler, steno_ticket *ticket)
{
    steno_mutex_lock(&scheduler->lock);
    ticket->is_recalled = true;
    hand_back_unwanted(scheduler, &scheduler->queued);
    steno_mutex_unlock(&scheduler->lock);
    steno_client *client = ticket->client;
    for (uint64_t news = steno_client_news(client); atomic_load(&ticket->is_out);
         news = steno_client_news(client))
        steno_client_await(client, news, INFINITY);
}
