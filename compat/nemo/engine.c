/* The settings of NeMo-Speech.cpp's recogniser, and what becomes of each. */
#include "nemo.h"

#include "base/error.h"

#include <math.h>
#include <string.h>

enum { FRAME_MS = 80 };

#define FLAG_SETTINGS nemo_settings

const compat_flag nemo_engine_flags[] = {
    FLAG("--config", NAME, config, "a YAML file whose nested maps spell the dotted keys"),
    FLAG("--device --backend", NAME, device_name, "auto, cpu, vulkan[:N] or gpu[:N] [auto]"),
    FLAG("--asr.backend.gpu --gpu -g", INTEGER, gpu, "-1 is the CPU, 0 is auto, and N is vulkan:N [0]",
         .least = -1, .most = 1024),
    FLAG("--asr.backend.threads", INTEGER, steno.runtime.threads,
         "threads to compute with [the usable cores]", .most = 1024),
    FLAG("--asr.model.path", NAME, steno.model_name, "the model"),
    FLAG("--asr.model.name", TEXT, served_name, "what a server calls it [its file's name]"),
    FLAG("--asr.streaming.rnnt_right_context", INTEGER, right_context,
         "frames of 80 ms that a stream looks ahead; the nearest that the model was trained for [its own "
         "choice]",
         .least = -1, .most = 31),
    FLAG("--asr.endpointing.enable --endpointing", BOOLEAN, endpointing,
         "end a stream's utterances at pauses"),
    FLAG("--asr.endpointing.stop_history_eou_ms --stop-history-eou-ms", NUMBER, endpoint_ms,
         "the length of such a pause [800]", .least = 1, .most = 60000),
    FLAG("--asr.vad.masker.onset --vad-onset", NUMBER, steno.stream.vad_threshold,
         "the probability at which speech starts [0.5]", .most = 1),

    FLAG_ACCEPT("--no-warmup", SET),
    FLAG_ACCEPT("--asr.endpointing.vad_based --vad-based-eou", BOOLEAN),
    FLAG_ACCEPT("--asr.streaming.chunk_size --chunk-sec", NUMBER),
    FLAG_ACCEPT("--asr.streaming.ctc_left_padding --left-pad-sec", NUMBER),
    FLAG_ACCEPT("--asr.streaming.ctc_right_padding --right-pad-sec", NUMBER),
    FLAG_ACCEPT("--asr.vad.model_path --vad-model", NAME),
    FLAG_ACCEPT("--asr.vad.masker.mask_enable --vad-masking", BOOLEAN),
    FLAG_ACCEPT("--asr.vad.masker.mask_value --vad-mask-value", NUMBER),
    FLAG_ACCEPT("--asr.vad.masker.offset --vad-offset", NUMBER),
    FLAG_ACCEPT("--asr.vad.masker.pad_ms --vad-pad-ms", NUMBER),
    FLAG_ACCEPT("--asr.vad.masker.pad_onset_ms", NUMBER),
    FLAG_ACCEPT("--asr.vad.masker.pad_offset_ms", NUMBER),
    FLAG_ACCEPT("--asr.vad.masker.min_duration_off_ms --vad-min-duration-off-ms", NUMBER),
    FLAG_ACCEPT("--asr.vad.masker.stddev_floor --vad-stddev-floor", NUMBER),
    FLAG_ACCEPT("--asr.batching.enabled", BOOLEAN),
    FLAG_ACCEPT("--asr.batching.max_batch_size", INTEGER),
    FLAG_ACCEPT("--asr.batching.max_queue_delay_us", INTEGER),
    FLAG_ACCEPT("--asr.batching.max_queue_depth", INTEGER),
    FLAG_ACCEPT("--asr.batching.ingress_cohort_delay_us", INTEGER),
    FLAG_ACCEPT("--asr.batching.offline_bucket_ms", INTEGER),
    FLAG_ACCEPT("--asr.decoder.boosting_tree_alpha --boosting-tree-alpha", NUMBER),
    FLAG_ACCEPT("--asr.decoder.boosting_max_boost --boosting-max-boost", NUMBER),
    FLAG_ACCEPT("--asr.decoder.boosting_depth_scaling --boosting-depth-scaling", NUMBER),
    FLAG_ACCEPT("--asr.postproc.cpu_workers", INTEGER),
    FLAG_ACCEPT("--asr.postproc.max_queue_depth", INTEGER),
    /* These tune the search with a language model, and the speaker labels, which are refused below. */
    FLAG_ACCEPT("--asr.decoder.beam_size --beam-size", INTEGER),
    FLAG_ACCEPT("--asr.decoder.beam_size_token", INTEGER),
    FLAG_ACCEPT("--asr.decoder.beam_threshold --beam-threshold", NUMBER),
    FLAG_ACCEPT("--asr.decoder.lm_weight --lm-weight", NUMBER),
    FLAG_ACCEPT("--asr.decoder.word_insertion_score --word-score", NUMBER),
    FLAG_ACCEPT("--asr.decoder.max_boost --max-boost", NUMBER),
    FLAG_ACCEPT("--asr.diar.preset --diar-preset", NAME),
    FLAG_ACCEPT("--asr.diar.chunk --diar-chunk", INTEGER),
    FLAG_ACCEPT("--asr.diar.left_context --diar-lc", INTEGER),
    FLAG_ACCEPT("--asr.diar.right_context --diar-rc", INTEGER),
    FLAG_ACCEPT("--asr.diar.fifo --diar-fifo", INTEGER),
    FLAG_ACCEPT("--asr.diar.spkcache --diar-spkcache", INTEGER),
    FLAG_ACCEPT("--asr.diar.update_period --diar-update-period", INTEGER),

    FLAG_REFUSE("--asr.decoder.kind", NAME, "a search with a language model", .unless = "greedy"),
    FLAG_REFUSE("--asr.decoder.lm_path --lm-path", NAME, "a search with a language model", .unless = ""),
    FLAG_REFUSE("--asr.decoder.lexicon_path --lexicon", NAME, "a search with a lexicon", .unless = ""),
    FLAG_REFUSE("--asr.decoder.tokenizer_path --tokenizer", NAME, "a search with a lexicon", .unless = ""),
    FLAG_REFUSE("--asr.postproc.profanity_list_path --profanity-list", NAME, "a profanity filter",
                .unless = ""),
    FLAG_REFUSE("--asr.postproc.itn_model_dir --itn-model-dir", NAME, "inverse text normalisation",
                .unless = ""),
    FLAG_REFUSE("--asr.postproc.pnc_model_path --pnc-model", NAME, "a punctuation model", .unless = ""),
    FLAG_REFUSE("--asr.diar.model_path --diar-model", NAME, "speaker labels", .unless = ""),
    FLAG_REFUSE("--nmt.model.path --nmt-model", NAME, "translation of text", .unless = ""),
    {0},
};

/* What follows `kind` in a device's name, which is nothing or ":N"; NULL if it is of another kind. */
static const char *place_of(const char *name, const char *kind)
{
    const size_t length = strcspn(name, ":");
    return length == strlen(kind) && strncmp(name, kind, length) == 0 ? name + length : NULL;
}

/* The library judges any other name. */
static steno_status translate_device(nemo_settings *settings, steno_error *error)
{
    const char *name = settings->device_name;
    if (name && (place_of(name, "cuda") || place_of(name, "metal")))
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                          "--device %s is refused: steno reaches GPUs through Vulkan; give vulkan or auto",
                          name);
    if (name && place_of(name, "gpu"))
        snprintf(settings->device, sizeof settings->device, "vulkan%s", place_of(name, "gpu"));
    else if (name || settings->gpu <= 0)
        snprintf(settings->device, sizeof settings->device, "%s",
                 name                ? name
                 : settings->gpu < 0 ? "cpu"
                                     : "auto");
    else
        snprintf(settings->device, sizeof settings->device, "vulkan:%d", settings->gpu);
    settings->steno.runtime.device = settings->device;
    return STENO_OK;
}

steno_status nemo_translate_engine(nemo_settings *settings, steno_error *error)
{
    steno_stream_options *stream = &settings->steno.stream;
    const float pause =
        settings->requested_endpoint_ms > 0 ? settings->requested_endpoint_ms : settings->endpoint_ms;
    stream->endpoint_ms = settings->endpointing ? (int)ceilf(pause) : 0;
    stream->chunk_ms = (settings->right_context + 1) * FRAME_MS;
    return translate_device(settings, error);
}
