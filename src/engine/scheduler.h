/* The one thread that drives a model. It admits jobs from all callers in turn, as rows come free, and has the
 * family advance them together. Between slices live work goes first, and a cancellation takes effect. If the
 * network fails and there is a standby, the jobs start again on that. */
#ifndef STENO_ENGINE_SCHEDULER_H
#define STENO_ENGINE_SCHEDULER_H

#include "engine/client.h"
#include "models/family.h"

typedef enum steno_priority {
    STENO_PRIORITY_USUAL,
    STENO_PRIORITY_URGENT, /* finished work is waiting for it, or it will soon be stale: it is admitted first
                            */
    STENO_PRIORITY_LIVE,   /* it is also worked on first, and takes another job's rows if it must */
} steno_priority;

/* A job on its way through the scheduler. The client fills the first four fields, and must not move it. */
typedef struct steno_ticket {
    steno_job *job;
    steno_client *client;
    steno_priority priority;
    /* Each run goes on from what the last one left in the network. If that is gone, the ticket comes back
     * with STENO_AGAIN, and the job has to be rewound. */
    bool is_stream;
    atomic_bool is_out;           /* the client may read it at any time */
    steno_error error;            /* how it went, once it is back */
    const steno_network *history; /* where a stream last ran */
    bool is_recalled, has_given_way;
    struct steno_ticket *next;
} steno_ticket;

/* In order of priority, and within that of arrival. */
typedef struct steno_tickets {
    steno_ticket *first;
    steno_ticket *latest; /* to arrive, or NULL if it has left: the next most likely belongs behind it */
} steno_tickets;

/* Its functions are called on the scheduler's thread, each at most once. */
typedef struct steno_standby {
    /* The failed network has no jobs left. Gives another of the same blueprint, or changes `failure`. */
    steno_network *(*take_over)(void *user, steno_error *failure);
    /* A job has come through the new network, so the fault lay neither in the model nor in the work. */
    void (*has_succeeded)(void *user);
    void *user;
} steno_standby;

typedef struct steno_scheduler {
    const steno_family *family;
    steno_network *network;
    steno_standby standby; /* all zeros: none */
    steno_error breakdown; /* of a standby that could not take over; then nothing runs any more */
    steno_thread thread;
    steno_mutex lock; /* guards what follows, and every ticket that is out */
    steno_condition has_work;
    steno_tickets queued, admitted;
    atomic_bool is_stopping;
} steno_scheduler;

steno_status steno_scheduler_start(steno_scheduler *scheduler, const steno_family *family,
                                   steno_network *network, steno_standby standby, steno_error *error);
/* With no ticket out. Does nothing if it was never started. */
void steno_scheduler_stop(steno_scheduler *scheduler);

void steno_scheduler_submit(steno_scheduler *scheduler, steno_ticket *ticket);
/* Takes a ticket back, done or not; waits for the slice that is running. */
void steno_scheduler_recall(steno_scheduler *scheduler, steno_ticket *ticket);

#endif
