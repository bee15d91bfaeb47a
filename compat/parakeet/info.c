/* `parakeet-cli info`: steno's description of a model, under parakeet.cpp's labels. */
#include "cli.h"

#include "cli/platform.h"
#include "cli/setup.h"
#include "cli/terminal.h"
#include "engine/tools.h"

#include <stdlib.h>
#include <string.h>

/* The only kind of subsampling that steno reads: mel frames for each of the encoder's. */
enum { SUBSAMPLING = 8 };

static int number(const json_t *shape, const char *key)
{
    return (int)json_integer_value(json_object_get(shape, key));
}

static bool flag(const json_t *shape, const char *key)
{
    return json_is_true(json_object_get(shape, key));
}

static void describe_whisper(steno_string *out, const json_t *shape)
{
    steno_string_format(out,
                        "  arch            : whisper\n"
                        "  d_model/layers/heads: %d / %d / %d\n"
                        "  mel/n_fft/win/hop: %d / 400 / 400 / 160\n",
                        number(shape, "d_model"), number(shape, "encoder_layers"),
                        number(shape, "encoder_attention_heads"), number(shape, "num_mel_bins"));
}

static const char *architecture_of(const json_t *shape)
{
    const bool is_tdt = json_array_size(json_object_get(shape, "durations")) > 0;
    if (number(shape, "predictor_layers") == 0)
        return "ctc";
    if (flag(shape, "has_ctc"))
        return is_tdt ? "hybrid_tdt_ctc" : "hybrid_rnnt_ctc";
    return is_tdt ? "tdt" : "rnnt";
}

static void describe_durations(steno_string *out, const json_t *durations)
{
    for (size_t i = 0; i < json_array_size(durations); i++)
        steno_string_format(out, "%s%d", i == 0 ? "  tdt durations   : [" : ",",
                            (int)json_integer_value(json_array_get(durations, i)));
    steno_string_format(out, "%s", json_array_size(durations) > 0 ? "]\n" : "");
}

/* NeMo works all of these out from the context. A list is for the first chunk and for the others. */
static void describe_streaming(steno_string *out, int left, int right)
{
    const int first_chunk = SUBSAMPLING * right + 1, chunk = SUBSAMPLING * (right + 1);
    steno_string_format(out,
                        "  att_context     : [%d,%d] chunked_limited\n"
                        "  causal ds/conv  : true / true\n"
                        "  streaming       : enabled\n"
                        "    chunk_size    : [%d,%d]\n"
                        "    shift_size    : [%d,%d]\n"
                        "    pre_enc_cache : [0,%d]\n"
                        "    cache_drop     : 0\n"
                        "    last_ch_cache  : %d\n"
                        "    valid_out_len  : %d\n"
                        "    drop_extra_pre : 2\n",
                        left, right, first_chunk, chunk, first_chunk, chunk, SUBSAMPLING + 1, left,
                        right + 1);
}

static void describe_conformer(steno_string *out, const json_t *shape)
{
    const bool streams = flag(shape, "streaming");
    steno_string_format(out,
                        "  arch            : %s\n"
                        "  d_model/layers/heads: %d / %d / %d\n"
                        "  conv_kernel/norm: %d / %s\n"
                        "  xscaling        : %s\n"
                        "  subsampling     : x%d (ch=%d)\n"
                        "  mel/n_fft/win/hop: %d / 512 / 400 / 160\n"
                        "  vocab/blank     : %d / %d\n",
                        architecture_of(shape), number(shape, "width"), number(shape, "layers"),
                        number(shape, "heads"), number(shape, "taps"), streams ? "layer_norm" : "batch_norm",
                        flag(shape, "scales_input") ? "true" : "false", SUBSAMPLING,
                        number(shape, "channels"), number(shape, "mels"), number(shape, "pieces"),
                        number(shape, "pieces"));
    describe_durations(out, json_object_get(shape, "durations"));
    if (streams)
        describe_streaming(out, number(shape, "left_context"),
                           (int)json_integer_value(json_array_get(json_object_get(shape, "look_aheads"), 0)));
    else
        steno_string_format(out, "  att_context     : [-1,-1] regular\n  causal ds/conv  : false / false\n");
}

int parakeet_info(parakeet_settings *settings)
{
    if (settings->steno.operands.count != 1) {
        terminal_say(TERMINAL_ERROR, "info needs one model; see --help");
        return EXIT_USAGE;
    }
    const char *name = settings->steno.operands.items[0];
    steno_error error;
    char *path;
    json_t *description;
    if (setup_model_path(&path, name, true, &error) != STENO_OK)
        return terminal_fail(&error);
    const steno_status status = steno_tool_describe(&description, path, &error);
    free(path);
    if (status != STENO_OK)
        return terminal_fail(&error);
    steno_string out = {0};
    steno_string_format(&out, "parakeet.cpp " PARAKEET_RELEASE " (steno %s)\nmodel: %s\n", steno_version(),
                        name);
    if (strcmp(json_string_value(json_object_get(description, "family")), "whisper") == 0)
        describe_whisper(&out, json_object_get(description, "shape"));
    else
        describe_conformer(&out, json_object_get(description, "shape"));
    json_decref(description);
    return terminal_print(&out);
}
