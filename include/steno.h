/* steno: local speech to text.
 *
 * A whole recording in memory takes two calls:
 *
 *     steno_error error;
 *     steno_model *model;
 *     steno_transcript *transcript;
 *     if (steno_model_open(&model, "whisper-small.gguf", NULL, &error) != STENO_OK)
 *         return fail(error.message);
 *     if (steno_transcribe(&transcript, model, samples, count, NULL, &error) != STENO_OK)
 *         return fail(error.message);
 *     puts(transcript->text);
 *     steno_transcript_free(transcript);
 *     steno_model_close(model);
 *
 * Audio of any length goes through a stream: write samples, and read events until the end. With `live` set, a
 * stream gives text while it is being spoken.
 *
 * Conventions
 * - Strings, paths included, are UTF-8. Times are seconds on the input's clock.
 * - A call that can fail returns a status and, unless `error` is NULL, fills it.
 * - Options start with `steno_*_options_init(&options, sizeof options)`, so that later versions can add
 *   fields. NULL options mean the defaults. What options point to is copied before the call returns. An
 *   older library refuses options in which a field that it does not know is set.
 * - Structs that the library hands out by pointer may gain fields at their end. Enums are as wide as an
 *   int, and may gain values.
 * - Closing or freeing NULL does nothing.
 * - The library never prints, exits or reads the environment, and has no mutable globals. */
#ifndef STENO_H
#define STENO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* On Windows the build lists the DLL's exports instead. */
#if defined(__GNUC__) && !defined(_WIN32)
#define STENO_API __attribute__((visibility("default")))
#else
#define STENO_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* "major.minor.patch". */
STENO_API const char *steno_version(void);

/* ---- Errors ---------------------------------------------------------------------------------------- */

typedef enum steno_status {
    STENO_OK = 0,
    STENO_AGAIN = 1,          /* not a failure: read events before writing more, or no event came in time */
    STENO_ERROR_ARGUMENT = 2, /* the caller asked for something impossible */
    STENO_ERROR_IO = 3,       /* a file is missing, or cannot be read or written */
    STENO_ERROR_FORMAT = 4,   /* a file is damaged, cut off or of the wrong kind */
    STENO_ERROR_UNSUPPORTED = 5, /* a valid request that this model or build cannot meet */
    STENO_ERROR_MEMORY = 6,
    STENO_ERROR_DEVICE = 7, /* a GPU cannot start, or stopped working */
    STENO_ERROR_CANCELLED = 8,
    STENO_ERROR_INTERNAL = 9, /* a fault in steno */
} steno_status;

/* It is the caller's memory, so it never grows. */
typedef struct steno_error {
    steno_status status;
    char message[1020]; /* one sentence: what failed and what to do */
} steno_error;

/* A stable lower-case name, such as "format"; "unknown" for a value that this version does not have. */
STENO_API const char *steno_status_name(steno_status status);

/* ---- Runtime: the threads and the device that models share ----------------------------------------- */

typedef struct steno_runtime steno_runtime;

typedef enum steno_log_level {
    STENO_LOG_WARNING = 0,
    STENO_LOG_INFO = 1,
    STENO_LOG_DEBUG = 2,
} steno_log_level;

/* May be called from any thread, and must not call back into steno. */
typedef void steno_log_callback(void *user, steno_log_level level, const char *message);

/* A fault inside a GPU driver ends the process, so steno would rather try a device, driver, build or model
 * that it does not know in another one. Start a process that passes `request` to `steno_probe`, wait for it,
 * and kill it if it takes minutes. What it found, or that it died, comes back through the `cache_folder`,
 * without which this is never called. It runs on the thread that opens a runtime or a model.
 *
 * Return STENO_OK once the process is gone, however it ended; STENO_ERROR_CANCELLED if you stopped it at the
 * user's wish, which cancels the opening too; or any other error if it could not be started, and steno will
 * try the driver in this process. */
typedef steno_status steno_probe_callback(void *user, const char *request);

/* Does what a `steno_probe_callback` was asked for, in a process with the same library, environment and
 * working folder. It may never return. */
STENO_API steno_status steno_probe(const char *request, steno_error *error);

typedef struct steno_runtime_options {
    size_t size;
    /* "auto" (default): the best GPU that works and beats the CPU, else the CPU, with a warning if there is a
     * GPU. "cpu": no Vulkan call is made. "vulkan", "vulkan:N" or "vulkan:UUID": failing to start it is an
     * error. */
    const char *device;
    int threads;           /* 0 (default): the cores this process may use */
    uint64_t memory_limit; /* bytes of working memory per model, beside its weights; 0: a modest batch */
    steno_log_callback *log;
    void *log_user;
    /* The most demanding GPU kernels to use: "cooperative" (default) or "plain". */
    const char *gpu_tier;
    /* What makes later starts quicker and safer: a GPU's compiled kernels and self-tests, the marker that a
     * crash inside its driver leaves, and up to 4 GB of large models packed for the CPU. It is made if
     * missing, and may be deleted. NULL (default): nothing is kept. */
    const char *cache_folder;
    steno_probe_callback *probe; /* NULL (default): new drivers are tried in this process */
    void *probe_user;
} steno_runtime_options;

STENO_API void steno_runtime_options_init(steno_runtime_options *options, size_t size);
STENO_API steno_status steno_runtime_open(steno_runtime **runtime, const steno_runtime_options *options,
                                          steno_error *error);
/* Gives up the caller's hold; the runtime lives until its last model is closed too. */
STENO_API void steno_runtime_close(steno_runtime *runtime);

typedef struct steno_device_info {
    const char *id;   /* for `steno_runtime_options.device`: "cpu", "vulkan:0" */
    const char *name; /* as the driver gives it */
} steno_device_info;

typedef void steno_device_callback(void *user, const steno_device_info *device);

/* Calls `found` for the CPU and for each Vulkan device, with strings that last until it returns. A machine
 * without Vulkan is no error. The drivers are loaded into this process, without a probe. */
STENO_API void steno_list_devices(steno_device_callback *found, void *user);

/* ---- Model ----------------------------------------------------------------------------------------- */

/* Any number of threads and streams may use one model; their work is batched together. */
typedef struct steno_model steno_model;

typedef enum steno_precision {
    STENO_PRECISION_AUTO = 0, /* CPU: int8. GPU: f16, or 8-bit weights if the file is quantised */
    STENO_PRECISION_F32 = 1,  /* equals the reference implementation */
    STENO_PRECISION_F16 = 2,
    STENO_PRECISION_INT8 = 3,
} steno_precision;

enum { STENO_MAX_BEAM_SIZE = 32, STENO_MAX_CHANNELS = 64 };

typedef struct steno_model_options {
    size_t size;
    steno_runtime *runtime; /* NULL (default): the model gets a default runtime of its own */
    steno_precision precision;
    /* Memory is set aside at load for at least this many beams; 0 (default): the family's usual number.
     * `steno_model_info.max_beam_size` tells what streams may then ask for. */
    int max_beam_size;
    /* A model that streams natively sets memory aside for this many open live streams; 0 (default): the
     * family's usual number. */
    int max_live_streams;
    /* Polled during the load, on the loading thread; returning true ends it with STENO_ERROR_CANCELLED. */
    bool (*is_cancelled)(void *user);
    void *cancel_user;
} steno_model_options;

typedef struct steno_model_info {
    const char *family;      /* "whisper", "parakeet" or "nemotron" */
    const char *name;        /* of its shape, such as "whisper-large-v3-turbo" */
    const char *device;      /* "cpu" or "vulkan:N" */
    const char *device_name; /* the processor or GPU, and the kernels in use */
    steno_precision precision;
    const char *const *languages; /* codes */
    int language_count;
    int max_beam_size;
    int batch_size; /* windows that are decoded together; so many short files keep the model busy */
    bool can_translate;
    /* The values of `chunk_ms` with which it streams natively, its own choice first; none if it cannot. */
    const int *chunks_ms;
    int chunk_count;
    int max_live_streams; /* open at once; 0: no limit */
    const char *tier;     /* on a GPU "cooperative" or "plain", else NULL */
    /* A sentence, if the machine has a GPU that failed or was passed over for the CPU; else NULL. */
    const char *fallback_reason;
} steno_model_info;

STENO_API void steno_model_options_init(steno_model_options *options, size_t size);
/* `path` is a Hugging Face folder, a GGUF file or a ggml `.bin` file. It must not change while open. */
STENO_API steno_status steno_model_open(steno_model **model, const char *path,
                                        const steno_model_options *options, steno_error *error);
/* Gives up the caller's hold; the model lives until its last stream is closed too. */
STENO_API void steno_model_close(steno_model *model);
/* Valid and unchanged for as long as the model. If its GPU fails, the model goes on on the CPU, and later
 * calls give another description that says so. */
STENO_API const steno_model_info *steno_model_get_info(const steno_model *model);

/* ---- Results --------------------------------------------------------------------------------------- */

/* Stands in arrays, so it never grows. */
typedef struct steno_word {
    const char *text; /* keeps the space before it: a segment's words joined are its text */
    double start, end;
    float probability;
} steno_word;

/* Stands in arrays, so it never grows. */
typedef struct steno_token {
    /* Whole characters: one that takes several tokens is in the first, and the others' text is empty. A
     * segment's tokens joined are its text. */
    const char *text;
    double start, end; /* NaN if the segment has no words */
    float probability;
    int32_t id;
} steno_token;

/* Stands in arrays, so it never grows. */
typedef struct steno_alternative {
    const char *text;
    const int32_t *tokens;
    size_t token_count;
    float logprob; /* of all its tokens together */
    const steno_token *token_details;
} steno_alternative;

typedef struct steno_segment {
    double start, end;
    const char *text;      /* valid UTF-8; starts with a space where the script puts one between words */
    const char *language;  /* a code or locale; NULL if the model cannot tell */
    const int32_t *tokens; /* text tokens only */
    size_t token_count;
    const steno_word *words; /* with `word_times` */
    size_t word_count;
    float avg_logprob;                     /* of the segment's window; NaN if the model cannot know */
    float no_speech_prob;                  /* likewise */
    const steno_alternative *alternatives; /* if asked for: different texts, of which its own is the first */
    size_t alternative_count;
    const steno_token *token_details; /* one for each of `tokens` */
    /* Whisper's timestamp tokens before and after the text, with the times that they state; else NULL. */
    const steno_token *opening, *closing;
    float temperature, compression_ratio; /* of the segment's window; NaN unless it is Whisper's */
    /* With several `channels`: the one, counted from 1, that is a tenth louder than any other while the
     * segment lasts. Else 0. */
    int loudest_channel;
} steno_segment;

typedef struct steno_warning {
    const char *code; /* stable, such as "speech_not_decoded" */
    const char *message;
    double start, end; /* NaN where it is about no particular time */
} steno_warning;

typedef struct steno_progress {
    double position;        /* everything before this time has been reported */
    double duration;        /* of the audio written so far */
    double speech_duration; /* the part of it taken for speech; NaN without `vad` */
    const char *language;   /* asked for or first detected; NULL while unknown */
    /* One for each of the model's `languages`, once Whisper has detected it; else NULL. */
    const float *language_probabilities;
} steno_progress;

/* ---- Stream ---------------------------------------------------------------------------------------- */

/* One recording. Calls on a stream may come from several threads, with one reader at a time;
 * `steno_stream_close` must come after them all. */
typedef struct steno_stream steno_stream;

typedef struct steno_stream_options {
    size_t size;
    int sample_rate;   /* 1,000 to 768,000; default 16,000 */
    double start_time; /* of the first sample on the input's clock; default 0 */
    /* A code, locale or English name in any case; a list ("en,de") limits detection; NULL or "auto"
     * (default) detects. */
    const char *language;
    bool language_per_window;    /* detect in every window, for mixed-language audio */
    bool translate;              /* into English */
    const char *prompt;          /* text that the speech might follow: sets spelling and style */
    const char *const *hotwords; /* names and terms to expect */
    size_t hotword_count;
    int beam_size; /* 1 is greedy; 0 (default): the family's usual number, 5 for Whisper */
    /* Report up to this many of the best texts; 0 (default): none. Each window is then one segment. It needs
     * a TDT or RNNT model, and at least as many beams, which a `beam_size` of 0 gives. */
    int alternatives;
    bool fallback;   /* default true: decode a window that went wrong again */
    bool sequential; /* Whisper's own long-audio loop, with the previous text as context */
    bool word_times;
    bool vad;              /* default true: skip what is not speech */
    float vad_threshold;   /* 0 to 1; default 0.5 */
    const char *vad_model; /* a Silero ONNX or ggml file; NULL (default): the built-in one */
    /* Report speech while it goes on, an utterance at a time, and before the model's other work. */
    bool live;
    /* One of the model's `chunks_ms`, live or not. If it has none: the audio between two partials, 80 to
     * 30,000. 0 (default): the model's own choice, or 500. */
    int chunk_ms;
    /* Live: the silence that ends an utterance, up to 60,000; default 800. With 0 only a flush ends one. */
    int endpoint_ms;
    /* 1 (default) to 64. Samples are interleaved, counts are of whole frames, and the model hears the mean.
     * See `steno_segment.loudest_channel`. */
    int channels;

    /* Split a segment of more characters between words; it implies `word_times`. 0 (default): never. */
    int max_segment_length;
    bool split_within_words; /* between any two tokens */

    /* How a recording is cut into windows. They have no effect on a live stream. */
    int max_window_ms;      /* 1,000 to 30,000 (default) */
    int vad_pad_ms;         /* audio kept before and after speech, up to a quarter of a window; default 300 */
    int vad_min_speech_ms;  /* shorter speech is taken for noise; 0 (default) to 60,000 */
    int vad_min_silence_ms; /* a shorter pause does not end speech, and is not skipped; likewise */

    /* The rest is for Whisper; with another model, a change gets a warning. */

    int max_context;   /* `sequential`: tokens of earlier text before a window; negative (default): most */
    bool carry_prompt; /* `sequential`: every window follows the prompt, not just the first */
    /* Default true: `sequential` without `vad` is exactly openai-whisper's loop. Otherwise its windows too
     * are cut at quiet points, levelled and checked. */
    bool reference_loop;
    /* A window that fits is padded to this length instead of 30 s. That is faster, but most models then make
     * more errors. 0 (default) to 30,000. */
    int audio_context_ms;
    /* Fill `language_probabilities` from the first window even if the language is given. */
    bool always_detect_language;
    bool suppress_non_speech; /* default true: never write brackets, quotes, or signs such as in "(music)" */
    float temperature;        /* of the first try, 0 (default) to 1; above 0, tokens are drawn at random */
    float temperature_step;   /* added for each further try, up to 1; default 0.2; 0: no further try */
    int best_of;              /* texts drawn in a try above temperature 0; 0 (default): as many as beams */
    /* A try fails if its text compresses by more than this; default 2.4. */
    float compression_threshold;
    float logprob_threshold;   /* or if its mean log probability is below this; default -1 */
    float no_speech_threshold; /* but then the window is silence if no-speech is above this; default 0.6 */
} steno_stream_options;

/* An utterance of a live stream is a SPEECH_START, any number of PARTIAL, DELTA and SEGMENT, and an ENDPOINT.
 * Its deltas joined are its segments joined. Only partials and progress depend on how the audio was split, or
 * on how fast it came. */
typedef enum steno_event_type {
    STENO_EVENT_SEGMENT = 0, /* final text, with its times */
    STENO_EVENT_PROGRESS = 1,
    STENO_EVENT_WARNING = 2,
    STENO_EVENT_ENDPOINT = 3, /* an utterance is over, and all of it has been reported */
    STENO_EVENT_END = 4,      /* the last event of a finished stream; it repeats if asked for again */
    STENO_EVENT_SPEECH_START = 5,
    /* All that has been said since the last segment, as it now seems. It replaces the last partial; a segment
     * or an endpoint takes it away. */
    STENO_EVENT_PARTIAL = 6,
    STENO_EVENT_DELTA = 7, /* text that will never change, to be appended to the deltas before */
} steno_event_type;

typedef enum steno_endpoint_cause {
    STENO_ENDPOINT_NONE = 0,
    STENO_ENDPOINT_PAUSE = 1,
    STENO_ENDPOINT_LENGTH = 2, /* the utterance had gone on for too long */
    STENO_ENDPOINT_FLUSH = 3,  /* one for each flush, even of silence; or the stream was finished in speech */
} steno_endpoint_cause;

/* Skip types that you do not know. */
typedef struct steno_event {
    steno_event_type type;
    const steno_segment *segment;   /* STENO_EVENT_SEGMENT, else NULL */
    const steno_warning *warning;   /* STENO_EVENT_WARNING, else NULL */
    const steno_progress *progress; /* always */
    const char *text;               /* STENO_EVENT_PARTIAL and _DELTA, spaced as a segment's is; else NULL */
    double time; /* where speech starts, an utterance ends, or the audio has been heard up to */
    steno_endpoint_cause cause; /* STENO_EVENT_ENDPOINT */
} steno_event;

/* A stable lower-case name, such as "segment"; "unknown" for a value that this version does not have. */
STENO_API const char *steno_event_name(steno_event_type type);

STENO_API void steno_stream_options_init(steno_stream_options *options, size_t size);
STENO_API steno_status steno_stream_open(steno_stream **stream, steno_model *model,
                                         const steno_stream_options *options, steno_error *error);
/* Takes all `count` samples of each channel (nominally -1 to 1) or none. STENO_AGAIN means that enough work
 * is waiting: an event is ready or will come, so read one and write again. Memory then stays bounded by the
 * size of one write. Samples that are not finite are refused, and the stream stays usable. */
STENO_API steno_status steno_stream_write(steno_stream *stream, const float *samples, size_t count,
                                          steno_error *error);
/* Ends the utterance now and keeps the stream open, as when a push-to-talk key is released. */
STENO_API steno_status steno_stream_flush(steno_stream *stream, steno_error *error);
/* No more audio will come. Read on until STENO_EVENT_END. */
STENO_API steno_status steno_stream_finish(steno_stream *stream, steno_error *error);
/* Waits up to `timeout_ms` (negative: without limit) for an event, else returns STENO_AGAIN. The event is
 * valid until the next call of this function on the stream. After a failure or a cancellation the events
 * that were ready come first, and then the error, for good. */
STENO_API steno_status steno_stream_next(steno_stream *stream, const steno_event **event, int timeout_ms,
                                         steno_error *error);
/* Drops the stream's work and wakes its reader. Safe from any thread, but not from a signal handler. */
STENO_API void steno_stream_cancel(steno_stream *stream);
STENO_API void steno_stream_close(steno_stream *stream);

/* ---- One call for a recording in memory ------------------------------------------------------------ */

typedef struct steno_transcript {
    const char *text;     /* the segments joined, without the space before the first */
    const char *language; /* NULL if there was nothing to detect it on */
    double duration, speech_duration;
    const steno_segment *const *segments;
    size_t segment_count;
    const steno_warning *const *warnings;
    size_t warning_count;
} steno_transcript;

/* The transcript is the caller's, and outlives the model. */
STENO_API steno_status steno_transcribe(steno_transcript **transcript, steno_model *model,
                                        const float *samples, size_t count,
                                        const steno_stream_options *options, steno_error *error);
STENO_API void steno_transcript_free(steno_transcript *transcript);

#ifdef __cplusplus
}
#endif

#endif
