/* Stands between the program and malloc, mmap and pthread_create, so that requests can be counted and
 * refused. It sees the heap requests of every library, the C library's too. */
#ifndef STENO_TESTS_FAULTS_SCARCITY_H
#define STENO_TESTS_FAULTS_SCARCITY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Threads race, so each counts its own requests. They are numbered as they are started, the caller being 0.
 */
typedef struct scarcity_request {
    int thread;
    long number;
} scarcity_request;

typedef struct scarcity_plan {
    scarcity_request refused; /* a negative thread: none */
    bool is_lasting;          /* every later request is refused too */
    /* If given, hears of each request, one at a time, with a hash of its call stack. It must not allocate. */
    void (*observe)(scarcity_request request, uint64_t stack);
} scarcity_plan;

/* From now on watches the calling thread, and those that it starts. Once in a process. */
void scarcity_begin(scarcity_plan given);
/* Grants every request from now on, and says whether one was refused. */
bool scarcity_lift(void);
/* Blocks, mapped bytes and threads that have been granted and not given back. */
long scarcity_outstanding(void);
/* The call stack of the first refusal, to standard error, for `addr2line`. Safe in a signal handler. */
void scarcity_print_refusal(void);

#endif
