#include "engine/scheduler.h"

#include "base/error.h"

static void tell(steno_client *client)
{
    client->news++;
    steno_condition_wake_all(&client->has_news);
}

/* A list is in order of priority, and within that of arrival. */
static void insert(steno_ticket **list, steno_ticket *ticket, steno_ticket_state state)
{
    while (*list && (*list)->priority >= ticket->priority)
        list = &(*list)->next;
    ticket->state = state;
    ticket->next = *list;
    *list = ticket;
}

/* Takes the ticket at `link` off its list. */
static void hand_back(steno_scheduler *scheduler, steno_ticket **link, const steno_error *outcome)
{
    steno_ticket *ticket = *link;
    *link = ticket->next;
    if (ticket->state == STENO_TICKET_ADMITTED)
        scheduler->family->dismiss(scheduler->network, ticket->job);
    ticket->error = *outcome;
    ticket->client->promised--;
    tell(ticket->client);
    ticket->state = STENO_TICKET_WITH_CLIENT; /* last, as the client may free it at once */
}

static void hand_back_unwanted(steno_scheduler *scheduler, steno_ticket **link)
{
    static const steno_error cancelled = {STENO_ERROR_CANCELLED, "the stream was cancelled"};
    while (*link) {
        if ((*link)->is_recalled || (*link)->client->is_cancelled)
            hand_back(scheduler, link, &cancelled);
        else
            link = &(*link)->next;
    }
}

static void hand_back_ended(steno_scheduler *scheduler, const steno_error *outcome)
{
    for (steno_ticket **link = &scheduler->admitted; *link;) {
        if (outcome->status != STENO_OK || (*link)->job->finished)
            hand_back(scheduler, link, outcome);
        else
            link = &(*link)->next;
    }
}

/* Sends an admitted job back to the queue, where it goes before work that has not started. */
static void requeue(steno_scheduler *scheduler, steno_ticket **link)
{
    steno_ticket *ticket = *link;
    *link = ticket->next;
    scheduler->family->dismiss(scheduler->network, ticket->job);
    ticket->priority = STENO_MAX(ticket->priority, STENO_PRIORITY_URGENT);
    insert(&scheduler->queued, ticket, STENO_TICKET_QUEUED);
}

/* The least pressing job loses its work, so that happens only once to each. */
static bool make_room(steno_scheduler *scheduler)
{
    steno_ticket **last = NULL;
    for (steno_ticket **link = &scheduler->admitted; *link; link = &(*link)->next)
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
    while (scheduler->queued) {
        steno_ticket *ticket = scheduler->queued;
        if (scheduler->breakdown.status != STENO_OK) {
            hand_back(scheduler, &scheduler->queued, &scheduler->breakdown);
        } else if (ticket->history && ticket->history != scheduler->network) {
            ticket->history = NULL;
            hand_back(scheduler, &scheduler->queued, &forgotten);
        } else if (scheduler->family->admit(scheduler->network, ticket->job)) {
            ticket->history = ticket->is_stream ? scheduler->network : NULL;
            scheduler->queued = ticket->next;
            insert(&scheduler->admitted, ticket, STENO_TICKET_ADMITTED);
        } else if (ticket->priority < STENO_PRIORITY_LIVE || !make_room(scheduler)) {
            return;
        }
    }
}

/* ---- Working --------------------------------------------------------------------------------------- */

/* Loading takes a while, in which callers may come and go. */
static void change_network(steno_scheduler *scheduler, steno_error *failure)
{
    while (scheduler->admitted)
        requeue(scheduler, &scheduler->admitted);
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
    const steno_ticket *ticket = scheduler->admitted;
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
        if (!scheduler->admitted) {
            steno_condition_wait(&scheduler->has_work, &scheduler->lock);
            continue;
        }
        steno_mutex_unlock(&scheduler->lock);
        steno_error outcome = work(scheduler);
        steno_mutex_lock(&scheduler->lock);
        if (outcome.status != STENO_OK && scheduler->standby.take_over)
            change_network(scheduler, &outcome);
        else
            hand_back_ended(scheduler, &outcome);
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
    steno_mutex_lock(&scheduler->lock);
    ticket->client->promised++;
    ticket->is_recalled = ticket->has_given_way = false;
    ticket->job->is_live = ticket->priority == STENO_PRIORITY_LIVE;
    insert(&scheduler->queued, ticket, STENO_TICKET_QUEUED);
    steno_condition_wake_all(&scheduler->has_work);
    steno_mutex_unlock(&scheduler->lock);
}

bool steno_ticket_is_back(const steno_ticket *ticket)
{
    return ticket->state == STENO_TICKET_WITH_CLIENT;
}

void steno_scheduler_recall(steno_scheduler *scheduler, steno_ticket *ticket)
{
    steno_mutex_lock(&scheduler->lock);
    ticket->is_recalled = true;
    hand_back_unwanted(scheduler, &scheduler->queued);
    while (ticket->state != STENO_TICKET_WITH_CLIENT)
        steno_condition_wait(&ticket->client->has_news, &scheduler->lock);
    steno_mutex_unlock(&scheduler->lock);
}

uint64_t steno_scheduler_news(steno_scheduler *scheduler, const steno_client *client)
{
    steno_mutex_lock(&scheduler->lock);
    const uint64_t news = client->news;
    steno_mutex_unlock(&scheduler->lock);
    return news;
}

bool steno_scheduler_await(steno_scheduler *scheduler, steno_client *client, uint64_t news, double deadline)
{
    steno_mutex_lock(&scheduler->lock);
    while (client->news == news && steno_condition_wait_until(&client->has_news, &scheduler->lock, deadline))
        continue;
    const bool has_news = client->news != news;
    steno_mutex_unlock(&scheduler->lock);
    return has_news;
}

bool steno_scheduler_is_quiet(steno_scheduler *scheduler, const steno_client *client, uint64_t news)
{
    steno_mutex_lock(&scheduler->lock);
    const bool is_quiet = client->news == news && client->promised == 0;
    steno_mutex_unlock(&scheduler->lock);
    return is_quiet;
}

void steno_scheduler_notify(steno_scheduler *scheduler, steno_client *client)
{
    steno_mutex_lock(&scheduler->lock);
    tell(client);
    steno_mutex_unlock(&scheduler->lock);
}

void steno_scheduler_promise(steno_scheduler *scheduler, steno_client *client)
{
    steno_mutex_lock(&scheduler->lock);
    client->promised++;
    steno_mutex_unlock(&scheduler->lock);
}

void steno_scheduler_keep_promise(steno_scheduler *scheduler, steno_client *client)
{
    steno_mutex_lock(&scheduler->lock);
    client->promised--;
    tell(client);
    steno_mutex_unlock(&scheduler->lock);
}

void steno_scheduler_cancel(steno_scheduler *scheduler, steno_client *client)
{
    steno_mutex_lock(&scheduler->lock);
    client->is_cancelled = true;
    tell(client);
    steno_mutex_unlock(&scheduler->lock);
}
