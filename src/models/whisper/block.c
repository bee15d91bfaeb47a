#include "models/whisper/block.h"

#include <math.h>

whisper_block steno_whisper_block_load(steno_loader *loader)
{
    whisper_block block;
    block.attention_norm = steno_load_norm(loader, "self_attn_layer_norm");
    block.qkv = steno_load_stacked(loader, "self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj");
    block.attention_out = steno_load_linear(loader, "self_attn.out_proj");
    block.mlp_norm = steno_load_norm(loader, "final_layer_norm");
    block.mlp_up = steno_load_linear(loader, "fc1");
    block.mlp_down = steno_load_linear(loader, "fc2");
    return block;
}

float steno_whisper_attention_scale(const whisper_shape *shape, whisper_stack stack)
{
    return sqrtf((float)stack.heads / (float)shape->width);
}

void steno_whisper_add(steno_plan *plan, int rows, steno_view x, steno_view residual, steno_view in,
                       steno_linear_weights weights)
{
    steno_plan_linear(
        plan, rows,
        (steno_linear_op){
            .in = in, .weights = weights.matrix, .bias = weights.bias, .residual = residual, .out = x});
}

void steno_whisper_mlp(steno_plan *plan, int rows, const whisper_block *block, steno_view x,
                       steno_view hidden)
{
    steno_plan_linear(plan, rows,
                      (steno_linear_op){.in = x,
                                        .norm = block->mlp_norm,
                                        .weights = block->mlp_up.matrix,
                                        .bias = block->mlp_up.bias,
                                        .activation = STENO_ACTIVATION_GELU,
                                        .out = hidden});
    steno_whisper_add(plan, rows, x, x, hidden, block->mlp_down);
}
