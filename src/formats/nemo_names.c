#include "base/error.h"
#include "formats/nemo.h"

#include <stdlib.h>
#include <string.h>

#define LSTM "decoder.lstm."

/* The first of these that a name holds is replaced. */
static const struct part {
    const char *nemo, *transformers;
    bool only_streaming;
} parts[] = {
    {"pre_encode.conv.0.", "subsampling.conv_in.", true},
    {"pre_encode.conv.2.", "subsampling.layers.0.depthwise_conv.", true},
    {"pre_encode.conv.3.", "subsampling.layers.0.pointwise_conv.", true},
    {"pre_encode.conv.5.", "subsampling.layers.1.depthwise_conv.", true},
    {"pre_encode.conv.6.", "subsampling.layers.1.pointwise_conv.", true},
    {"pre_encode.conv.", "subsampling.layers.", false},
    {"pre_encode.out.", "subsampling.linear.", false},
    {"linear_q.", "q_proj.", false},
    {"linear_k.", "k_proj.", false},
    {"linear_v.", "v_proj.", false},
    {"linear_out.", "o_proj.", false},
    {"linear_pos.", "relative_k_proj.", false},
    {"pos_bias_", "bias_", false},
    {"batch_norm.", "norm.", false},
    {"prompt_kernel.0.", "prompt_projector.linear_1.", false},
    {"prompt_kernel.2.", "prompt_projector.linear_2.", false},
    {"ctc_decoder.decoder_layers.0.", "ctc_head.", false},
    {"decoder.decoder_layers.0.", "ctc_head.", false},
    {"decoder.prediction.embed.", "decoder.embedding.", false},
    {"decoder.prediction.dec_rnn.lstm.", LSTM, false},
    {"joint.enc.", "encoder_projector.", false},
    {"joint.pred.", "decoder.decoder_projector.", false},
    {"joint.joint_net.2.", "joint.head.", false},
};

/* For `free`. NeMo-Speech.cpp writes "ih_l0.weight" where NeMo has "weight_ih_l0". */
static char *replace_part(const char *name, const char *found, const struct part *part)
{
    const char *rest = found + strlen(part->nemo), *dot = strchr(rest, '.');
    if (dot && strcmp(part->transformers, LSTM) == 0)
        return steno_format(LSTM "%s_%.*s", dot + 1, (int)(dot - rest), rest);
    return steno_format("%.*s%s%s", (int)(found - name), name, part->transformers, rest);
}

/* NULL if memory ran out. */
static const char *translate_name(steno_arena *arena, const char *name, bool streaming)
{
    for (const struct part *part = parts; part < parts + STENO_COUNT(parts); part++) {
        const char *found = strstr(name, part->nemo);
        if (!found || (part->only_streaming && !streaming))
            continue;
        char *replaced = replace_part(name, found, part);
        const char *kept = replaced ? steno_arena_copy(arena, replaced, strlen(replaced)) : NULL;
        free(replaced);
        return kept;
    }
    return name;
}

steno_status steno_nemo_rename(steno_checkpoint *checkpoint, bool streaming, steno_error *error)
{
    for (size_t i = 0; i < checkpoint->tensors.count; i++) {
        steno_tensor *tensor = &checkpoint->tensors.items[i];
        tensor->name = translate_name(&checkpoint->arena, tensor->name, streaming);
        if (!tensor->name)
            return STENO_FAIL_MEMORY(error);
    }
    return steno_checkpoint_seal(checkpoint, error);
}
