/* The parts of a transformer block that the encoder and the decoder share. */
#ifndef STENO_MODELS_WHISPER_BLOCK_H
#define STENO_MODELS_WHISPER_BLOCK_H

#include "models/loader.h"
#include "models/whisper/shape.h"

typedef struct whisper_block {
    steno_norm attention_norm, mlp_norm;
    steno_linear_weights qkv, attention_out, mlp_up, mlp_down;
} whisper_block;

/* From the loader's scope. */
whisper_block steno_whisper_block_load(steno_loader *loader);

float steno_whisper_attention_scale(const whisper_shape *shape, whisper_stack stack);

/* x = residual + weights . in */
void steno_whisper_add(steno_plan *plan, int rows, steno_view x, steno_view residual, steno_view in,
                       steno_linear_weights weights);
/* x += down(gelu(up(norm(x)))) */
void steno_whisper_mlp(steno_plan *plan, int rows, const whisper_block *block, steno_view x,
                       steno_view hidden);

#endif
