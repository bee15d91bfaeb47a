/* libparakeet: the C interface of parakeet.cpp at ABI 6, on steno.
 *
 *     parakeet_ctx *ctx = parakeet_capi_load("tdt-0.6b-v3-f16.gguf");
 *     char *text = ctx ? parakeet_capi_transcribe_path(ctx, "talk.wav", 0) : NULL;
 *     puts(text ? text : parakeet_capi_last_error(ctx));
 *     parakeet_capi_free_string(text);
 *     parakeet_capi_free(ctx);
 *
 * It is for programs that were written for that library. New ones are better served by steno.h.
 *
 * Conventions
 * - Strings, paths included, are UTF-8. Samples are mono, nominally -1 to 1, and must be finite.
 * - A function that gives a pointer gives NULL if it fails. `parakeet_capi_last_error` then says why.
 * - What a function gives is the caller's, to be released by the `free` function of its kind. Those take
 * NULL.
 * - `decoder` is 1 for the CTC head, 2 for the transducer (TDT or RNNT), and otherwise the model's usual one.
 *   A model that has both is loaded a second time when CTC is first asked for.
 * - `target_lang` is a code or a locale; NULL or "" leaves it to the model. A model that cannot be told a
 *   language ignores it, and any other refuses one that it does not know.
 * - Any number of threads may use a context, and their work is batched; they share its last error. One thread
 *   at a time may use a stream.
 * - PARAKEET_DEVICE in the environment names the device: "cpu", or a GPU such as "Vulkan0". Without it the
 * best GPU is taken, or the CPU if that fails. Warnings, and the GPU's name, are printed to standard error.
 */
#ifndef PARAKEET_CAPI_H
#define PARAKEET_CAPI_H

#if defined(_WIN32) && defined(PARAKEET_CAPI_BUILDING)
#define PARAKEET_CAPI __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define PARAKEET_CAPI __attribute__((visibility("default")))
#else
#define PARAKEET_CAPI
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* 6. */
PARAKEET_CAPI int parakeet_capi_abi_version(void);

PARAKEET_CAPI void parakeet_capi_free_string(char *s);

/* ---- A model --------------------------------------------------------------------------------------- */

typedef struct parakeet_ctx parakeet_ctx;

/* Any file or folder that steno reads, Whisper's too. It must not change until the context is freed. */
PARAKEET_CAPI parakeet_ctx *parakeet_capi_load(const char *gguf_path);
/* After its streams. */
PARAKEET_CAPI void parakeet_capi_free(parakeet_ctx *ctx);

/* Why the last call on a context or one of its streams failed; valid until the next. For NULL: why this
 * thread's last load failed. It is "" if that call succeeded. */
PARAKEET_CAPI const char *parakeet_capi_last_error(parakeet_ctx *ctx);

/* ---- Text. A recording may be of any length, and a file must be WAV. ------------------------------- */

PARAKEET_CAPI char *parakeet_capi_transcribe_path(parakeet_ctx *ctx, const char *wav_path, int decoder);
PARAKEET_CAPI char *parakeet_capi_transcribe_path_lang(parakeet_ctx *ctx, const char *wav_path, int decoder,
                                                       const char *target_lang);
PARAKEET_CAPI char *parakeet_capi_transcribe_pcm(parakeet_ctx *ctx, const float *samples, int n_samples,
                                                 int sample_rate, int decoder);
PARAKEET_CAPI char *parakeet_capi_transcribe_pcm_lang(parakeet_ctx *ctx, const float *samples, int n_samples,
                                                      int sample_rate, int decoder, const char *target_lang);

/* Each gives 0, and a string for each clip in `out`. Otherwise all of `out` is NULL, and the result is 1 for
 * a wrong argument, 2 if memory ran out, or 3. */
PARAKEET_CAPI int parakeet_capi_transcribe_pcm_batch(parakeet_ctx *ctx, const float *const *samples,
                                                     const int *n_samples, int n_clips, int sample_rate,
                                                     int decoder, char **out);
PARAKEET_CAPI int parakeet_capi_transcribe_pcm_batch_lang(parakeet_ctx *ctx, const float *const *samples,
                                                          const int *n_samples, int n_clips, int sample_rate,
                                                          int decoder, const char *target_lang, char **out);

/* ---- Text with times, in seconds, and confidences -------------------------------------------------- */

/*     {"text":"Hello,
 * …","frame_sec":0.080000,"words":[{"w":"Hello,","start":0.240,"end":0.640,"conf":0.9973},…],
 *      "tokens":[{"id":96,"t":0.240,"conf":0.9999},…]} */
PARAKEET_CAPI char *parakeet_capi_transcribe_path_json(parakeet_ctx *ctx, const char *wav_path, int decoder);

/* An array of those, for clips that lie end to end in `samples_concat`. */
PARAKEET_CAPI char *parakeet_capi_transcribe_pcm_batch_json(parakeet_ctx *ctx, const float *samples_concat,
                                                            const int *n_samples, int n_clips,
                                                            int sample_rate, int decoder);
PARAKEET_CAPI char *parakeet_capi_transcribe_pcm_batch_json_lang(parakeet_ctx *ctx,
                                                                 const float *samples_concat,
                                                                 const int *n_samples, int n_clips,
                                                                 int sample_rate, int decoder,
                                                                 const char *target_lang);

/* ---- The best texts of a transducer ---------------------------------------------------------------- */

/* Up to `nbest` different texts, where 1 <= nbest <= beam_size <= 32. A score is a log-probability. The best
 * comes first: by score / (tokens + 1) if `score_norm` is not 0, else by score.
 *
 *     {"beam_size":4,"score_norm":true,"frame_sec":0.080000,"hypotheses":[{"text":"…","score":-0.019122,
 *      "normalized_score":-0.001366,"tokens":[{"id":51,"frame":3,"t":0.240,"duration_frames":2,"duration":0.160},…]}]}
 */
PARAKEET_CAPI char *parakeet_capi_transcribe_path_nbest_json(parakeet_ctx *ctx, const char *wav_path,
                                                             int beam_size, int nbest, int score_norm,
                                                             const char *target_lang);
PARAKEET_CAPI char *parakeet_capi_transcribe_pcm_nbest_json(parakeet_ctx *ctx, const float *samples,
                                                            int n_samples, int sample_rate, int beam_size,
                                                            int nbest, int score_norm,
                                                            const char *target_lang);

/* ---- The scores of a CTC head ---------------------------------------------------------------------- */

/* Gives 0, and log-probabilities [*out_T, *out_vocab_plus_1]: a row for each 80 ms, with the blank last.
 * Otherwise the outputs are NULL and 0, or untouched if the context or one of them is NULL. */
PARAKEET_CAPI int parakeet_capi_transcribe_pcm_logits(parakeet_ctx *ctx, const float *samples, int n_samples,
                                                      int sample_rate, float **out_logits, int *out_T,
                                                      int *out_vocab_plus_1);
PARAKEET_CAPI void parakeet_capi_free_logits(float *logits);

/* ---- Live audio at 16 kHz -------------------------------------------------------------------------- */

typedef struct parakeet_stream parakeet_stream;

/* Bits. Only a model with an <EOU> tag reports ends of utterances: one for each pause of 0.8 s after speech.
 * Backchannels (EOB) are never reported. */
#define PARAKEET_EVENT_EOU 1
#define PARAKEET_EVENT_EOB 2

typedef struct parakeet_stream_event {
    int token;         /* the id of <EOU> */
    int is_eob;        /* 0 */
    int encoder_frame; /* of 80 ms, from the stream's start */
    float time_sec;
} parakeet_stream_event;

/* Each fails for a model that does not stream natively, and while 64 streams of the context are open. */
PARAKEET_CAPI parakeet_stream *parakeet_capi_stream_begin(parakeet_ctx *ctx);
PARAKEET_CAPI parakeet_stream *parakeet_capi_stream_begin_lang(parakeet_ctx *ctx, const char *target_lang);
PARAKEET_CAPI void parakeet_capi_stream_free(parakeet_stream *s);

/* Decodes all that it can of the audio so far, and gives the text to append, which may be "". `pcm` may be
 * NULL if there are no samples. Unless `eou_out` is NULL, it gets the bits of the events that this call
 * found. */
PARAKEET_CAPI char *parakeet_capi_stream_feed(parakeet_stream *s, const float *pcm, int n_samples,
                                              int *eou_out);
/* Decodes the rest. That is no event. */
PARAKEET_CAPI char *parakeet_capi_stream_finalize(parakeet_stream *s);

/* The same, with the events and words that have not been given yet. Words come when their utterance ends.
 *
 *     {"text":"…","eou":1,"eob":0,"frame_sec":0.080000,"events":[{"type":"eou","frame":31,"t":2.480}],"words":[…]}
 */
PARAKEET_CAPI char *parakeet_capi_stream_feed_json(parakeet_stream *s, const float *pcm, int n_samples);
PARAKEET_CAPI char *parakeet_capi_stream_finalize_json(parakeet_stream *s);

/* Gives the number of events that have not been given yet, and an array of them or NULL; -1 if it fails. */
PARAKEET_CAPI int parakeet_capi_stream_drain_events(parakeet_stream *s, parakeet_stream_event **out_events);
PARAKEET_CAPI void parakeet_capi_free_events(parakeet_stream_event *events);

#ifdef __cplusplus
}
#endif

#endif
