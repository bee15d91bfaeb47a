#include "faults/sweep.h"

#include "base/memory.h"
#include "faults/scarcity.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

enum { MOST_REQUESTS = 1 << 20, MOST_STACKS = 1 << 14, PATIENCE_SECONDS = 120 };

typedef struct sighting {
    uint64_t stack;
    scarcity_request request;
    size_t order;
} sighting;

/* What a child tells its parent, through shared pages. */
typedef struct run_report {
    sweep_result result;
    bool has_refused;
    size_t request_count;
    sighting requests[MOST_REQUESTS]; /* of the undisturbed run */
} run_report;

typedef struct sweep_state {
    sweep_job *job;
    const void *context;
    sweep_result expected;
    int runs, misses, faults;
} sweep_state;

static run_report *report;

void sweep_add(sweep_result *result, const void *bytes, size_t size)
{
    if (size > 0)
        result->checksum = (uint32_t)crc32_z(result->checksum, bytes, size);
}

void sweep_add_text(sweep_result *result, const char *text)
{
    if (!text)
        return;
    sweep_add(result, text, strlen(text) + 1);
    const size_t length = strlen(result->text);
    snprintf(result->text + length, sizeof result->text - length, "%s", text);
}

/* ---- In the child ---------------------------------------------------------------------------------- */

static void note_request(scarcity_request request, uint64_t stack)
{
    if (report->request_count == MOST_REQUESTS)
        abort();
    report->requests[report->request_count] = (sighting){stack, request, report->request_count};
    report->request_count++;
}

static void die_of(int number)
{
    scarcity_print_refusal(); /* NOLINT(bugprone-signal-handler): it only writes */
    signal(number, SIG_DFL);
    raise(number);
}

bool sweep_blames_memory(steno_status status, const steno_error *error)
{
    const bool says_so = strstr(error->message, "not enough memory") || strstr(error->message, "a thread");
    return status == STENO_ERROR_MEMORY && error->status == status && says_so;
}

static bool run_is_sound(const sweep_state *state, scarcity_plan plan)
{
    const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGALRM};
    for (size_t i = 0; i < STENO_COUNT(fatal); i++)
        signal(fatal[i], die_of);
    alarm(PATIENCE_SECONDS);
    sweep_result result = {0};
    steno_error error = {0};
    scarcity_begin(plan);
    const steno_status status = state->job(state->context, &result, &error);
    report->has_refused = scarcity_lift();
    report->result = result;
    if (scarcity_outstanding() != 0)
        fprintf(stderr, "%ld blocks, bytes or threads leaked\n", scarcity_outstanding());
    else if (status != STENO_OK && !(report->has_refused && sweep_blames_memory(status, &error)))
        fprintf(stderr, "the error was '%s': %s\n", steno_status_name(status), error.message);
    else if (status == STENO_OK && !plan.observe && result.checksum != state->expected.checksum)
        fprintf(stderr, "the result differs: %s\n", result.text);
    else
        return true;
    scarcity_print_refusal();
    return false;
}

/* ---- In the parent --------------------------------------------------------------------------------- */

static bool run(const sweep_state *state, scarcity_plan plan)
{
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0)
        _exit(run_is_sound(state, plan) ? EXIT_SUCCESS : EXIT_FAILURE);
    int ending;
    assert_true(child > 0 && waitpid(child, &ending, 0) == child);
    if (WIFSIGNALED(ending))
        print_error("it ended with the signal '%s'\n", strsignal(WTERMSIG(ending)));
    return ending == 0;
}

static void refuse(sweep_state *state, scarcity_request request, bool is_lasting)
{
    state->runs++;
    if (run(state, (scarcity_plan){.refused = request, .is_lasting = is_lasting})) {
        state->misses += !report->has_refused;
        return;
    }
    state->faults++;
    print_error("^ with request %ld of thread %d refused%s\n\n", request.number, request.thread,
                is_lasting ? ", and all after it" : "");
}

static bool is_new(uint64_t stack)
{
    static uint64_t known[MOST_STACKS];
    static size_t known_count;
    for (size_t i = 0; i < known_count; i++)
        if (known[i] == stack)
            return false;
    assert_true(known_count < MOST_STACKS);
    known[known_count++] = stack;
    return true;
}

static void refuse_some(sweep_state *state, const sighting *alike, size_t count)
{
    const char *setting = getenv("STENO_TEST_REFUSALS");
    if (!setting && is_new(alike->stack)) {
        refuse(state, alike[0].request, false);
        if (count > 1)
            refuse(state, alike[count - 1].request, true);
    }
    const size_t chosen = setting ? STENO_MIN(strtoul(setting, NULL, 10), count) : 0;
    for (size_t i = 0; i < 2 * chosen; i++)
        refuse(state, alike[i / 2 * (count - 1) / STENO_MAX(chosen - 1, 1)].request, i % 2);
}

static int by_stack_and_order(const void *first, const void *second)
{
    const sighting *a = first, *b = second;
    if (a->stack != b->stack)
        return a->stack < b->stack ? -1 : 1;
    return a->order < b->order ? -1 : a->order > b->order;
}

void sweep(sweep_job *job, const void *context, const char *words)
{
    if (!report)
        report = mmap(NULL, sizeof *report, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(report != MAP_FAILED);
    report->request_count = 0;
    sweep_state state = {.job = job, .context = context};
    assert_true(run(&state, (scarcity_plan){.refused.thread = -1, .observe = note_request}));
    state.expected = report->result;
    support_expect_words(__FILE__, __LINE__, state.expected.text, words);

    sighting *requests = report->requests;
    const size_t count = report->request_count;
    assert_true(count > 0);
    qsort(requests, count, sizeof *requests, by_stack_and_order);
    for (size_t first = 0, end = 1; end <= count; end++)
        if (end == count || requests[end].stack != requests[first].stack) {
            refuse_some(&state, requests + first, end - first);
            first = end;
        }
    print_message("%zu requests, %d runs, %d of them without a refusal\n", count, state.runs, state.misses);
    assert_int_equal(state.faults, 0);
    /* Which thread makes a request can depend on timing, so the one to be refused may not come. */
    assert_true(state.misses <= 8 + state.runs / 2);
}
