/* Tries each range that docs/limits.md gives for the library's options, under a cap on memory and time. */
#include "base/error.h"
#include "base/file.h"
#include "faults/small_models.h"
#include "support/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CPU_SECONDS = 20, SPEECH_SAMPLES = 16000 };

/* The cap counts what is set aside, touched or not. */
enum { MEMORY_BYTES = 1 << 30, THREAD_BYTES = 17 << 20, LIVE_STREAM_BYTES = 256 << 10 };

typedef struct all_options {
    steno_runtime_options runtime;
    steno_model_options model;
    steno_stream_options stream;
} all_options;

typedef enum trial_model { WHISPER, PARAKEET, NEMOTRON, MODEL_COUNT } trial_model;

typedef struct option {
    const char *name;
    size_t offset;
    trial_model model; /* on which it has an effect */
    bool is_float, is_live;
} option;

#define FIELD(group, field) .name = #field, .offset = offsetof(all_options, group.field)

static const option options[] = {
    {FIELD(runtime, threads), .model = PARAKEET},
    {FIELD(model, max_beam_size)},
    {FIELD(model, max_live_streams), .model = NEMOTRON, .is_live = true},
    {FIELD(stream, sample_rate), .model = PARAKEET},
    {FIELD(stream, channels), .model = PARAKEET},
    {FIELD(stream, beam_size)},
    {FIELD(stream, best_of)},
    {FIELD(stream, alternatives), .model = PARAKEET},
    {FIELD(stream, chunk_ms), .model = PARAKEET, .is_live = true},
    {FIELD(stream, endpoint_ms), .model = NEMOTRON, .is_live = true},
    {FIELD(stream, max_window_ms), .model = PARAKEET},
    {FIELD(stream, audio_context_ms)},
    {FIELD(stream, vad_pad_ms), .model = PARAKEET},
    {FIELD(stream, vad_min_speech_ms), .model = PARAKEET},
    {FIELD(stream, vad_min_silence_ms), .model = PARAKEET},
    {FIELD(stream, vad_threshold), .model = PARAKEET, .is_float = true},
    {FIELD(stream, temperature), .is_float = true},
    {FIELD(stream, temperature_step), .is_float = true},
};

static const char *paths[MODEL_COUNT];
static float *speech;

static all_options options_with(const option *tried, double value)
{
    all_options all;
    steno_runtime_options_init(&all.runtime, sizeof all.runtime);
    steno_model_options_init(&all.model, sizeof all.model);
    steno_stream_options_init(&all.stream, sizeof all.stream);
    all.runtime.device = "cpu";
    all.runtime.threads = 1;
    all.model.max_beam_size = tried->is_live ? 0 : STENO_MAX_BEAM_SIZE;
    all.stream.live = tried->is_live;
    char *field = (char *)&all + tried->offset;
    if (tried->is_float)
        *(float *)field = (float)value;
    else
        *(int *)field = (int)value;
    return all;
}

/* The process ends next, so nothing is freed. */
static steno_status transcribe(const char *path, all_options all, steno_error *error)
{
    steno_model *model;
    steno_transcript *transcript;
    STENO_TRY(steno_runtime_open(&all.model.runtime, &all.runtime, error));
    STENO_TRY(steno_model_open(&model, path, &all.model, error));
    const size_t count = SPEECH_SAMPLES / STENO_MAX(all.stream.channels, 1);
    return steno_transcribe(&transcript, model, speech, count, &all.stream, error);
}

/* `refusal` is what the sentence must hold, or NULL if the value must work. */
static void try_value(const option *tried, double value, const char *refusal)
{
    fflush(NULL);
    const pid_t child = fork();
    if (child == 0) {
        const all_options all = options_with(tried, value);
        setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS, CPU_SECONDS});
        const rlim_t bytes = MEMORY_BYTES + (rlim_t)THREAD_BYTES * abs(all.runtime.threads) +
                             (rlim_t)LIVE_STREAM_BYTES * abs(all.model.max_live_streams);
        setrlimit(RLIMIT_DATA, &(struct rlimit){bytes, bytes});
        steno_error error = {0};
        const steno_status status = transcribe(paths[tried->model], all, &error);
        if (refusal ? status == STENO_ERROR_ARGUMENT && strstr(error.message, refusal) : status == STENO_OK)
            _exit(EXIT_SUCCESS);
        fprintf(stderr, "it gave '%s': %s\n", steno_status_name(status), error.message);
        _exit(EXIT_FAILURE);
    }
    int ending;
    assert_true(child > 0 && waitpid(child, &ending, 0) == child);
    if (ending != 0)
        fail_msg("%s = %g ended with the wait status %d", tried->name, value, ending);
}

/* The page without its commas, so that its numbers can be scanned. */
static char *read_page(void)
{
    steno_mapping file;
    assert_ok(steno_mapping_open(&file, support_source_path("docs/limits.md"), &error));
    char *page = support_allocate(file.size + 1, 1), *end = page;
    for (size_t i = 0; i < file.size; i++)
        if (file.bytes[i] != ',')
            *end++ = (char)file.bytes[i];
    steno_mapping_close(&file);
    return page;
}

static void try_range(const char *name, double least, double most)
{
    const option *tried = options;
    while (strcmp(tried->name, name) != 0)
        if (++tried == options + STENO_COUNT(options))
            fail_msg("the page's '%s' has no trial", name);
    char range[64];
    snprintf(range, sizeof range, "%g to %g", least, most);
    const double step = tried->is_float ? 0.001 : 1;
    try_value(tried, least, NULL);
    try_value(tried, most, NULL);
    try_value(tried, least - step, range);
    try_value(tried, most + step, range);
}

static void each_range_of_the_page_holds(void **state)
{
    (void)state;
    char *page = read_page(), name[32];
    const char *line = strstr(page, "\n## Options of the library");
    assert_non_null(line);
    size_t rows = 0;
    for (double least, most; (line = strchr(line + 1, '\n')) && line[1] != '#';)
        if (line[1] == '|' && sscanf(line, " | `%31[a-z_]` | %lf to %lf", name, &least, &most) == 3) {
            try_range(name, least, most);
            rows++;
        }
    assert_int_equal(rows, STENO_COUNT(options));
    free(page);
}

static void the_largest_sample_is_that_of_the_page(void **state)
{
    (void)state;
    char *page = read_page();
    const char *cell = strstr(page, "within \xC2\xB1");
    assert_non_null(cell);
    const float largest = strtof(cell + strlen("within \xC2\xB1"), NULL);
    free(page);
    for (trial_model model = 0; model < MODEL_COUNT; model++) {
        const option usual = {FIELD(stream, channels), .model = model};
        speech[SPEECH_SAMPLES / 2] = -largest;
        try_value(&usual, 1, NULL);
        speech[SPEECH_SAMPLES / 2] = nextafterf(largest, INFINITY);
        try_value(&usual, 1, "samples must be");
    }
}

static int set_up(void **state)
{
    (void)state;
    paths[WHISPER] = small_whisper_write(support_temporary_path("whisper"));
    paths[PARAKEET] = small_conformer_write(support_temporary_path("parakeet"), SMALL_TDT);
    paths[NEMOTRON] = small_conformer_write(support_temporary_path("nemotron"), SMALL_NEMOTRON);
    speech = support_read_audio(support_source_path("samples/hello.wav"), &(size_t){0});
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_range_of_the_page_holds),
        cmocka_unit_test(the_largest_sample_is_that_of_the_page),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
