/* Random weights alone say nothing or never stop, and their logits drift too much for a bias to mend that.
 * So the joint is wired to throw dice, at the same cost as ever. All its ReLUs get one channel of the
 * encoder, with their kinks evenly spaced, and one word's logit adds them up with alternating signs:
 *
 *     word   /\  /\  /\  /\       That is a triangle wave of the channel, so fine that each frame lands
 *     blank -/--\/--\/--\/--\-    anywhere on it. The blank's constant logit sets the odds. */
#include "babbler.h"

#include "base/error.h"
#include "engine/model.h"
#include "models/conformer/shape.h"

#define TOKENS_PER_SECOND 3.6F /* 3.5 of a recording, whose pauses are skipped */
#define FRAMES_PER_SECOND 12.5F
#define CHANNEL_REACH 3.0F /* either side of 0, after a layer norm */
#define RULED_OUT (-30.0F)

enum {
    /* The predictor runs but is not heeded, so RNNT says a word as often as it may. Twice takes two steps on
     * that frame, as a trained model's token and blank do. */
    MAX_SYMBOLS = 2,
    DURATION = 2, /* of TDT's every step, in frames */
};

typedef struct wiring {
    float *channel_weights, *kinks;      /* [predictor_width, width], [predictor_width] */
    float *logit_weights, *logit_biases; /* [pieces + 1 + durations, predictor_width], [that many] */
} wiring;

static void wire(wiring joint, const conformer_shape *shape)
{
    const int word = shape->pieces / 2;                               /* tags lie at either end */
    const float spacing = 2 * CHANNEL_REACH / shape->predictor_width; /* and so the wave's height */
    for (int i = 0; i < shape->predictor_width; i++) {
        joint.channel_weights[i * shape->width] = 1;
        joint.kinks[i] = CHANNEL_REACH - i * spacing;
        joint.logit_weights[word * shape->predictor_width + i] = i == 0 ? 1 : i % 2 ? -2 : 2;
    }
    const float tokens_per_frame = TOKENS_PER_SECOND / FRAMES_PER_SECOND;
    const float odds =
        shape->durations.count > 0 ? tokens_per_frame * DURATION : tokens_per_frame / MAX_SYMBOLS;
    for (int id = 0; id < shape->pieces; id++)
        joint.logit_biases[id] = id == word ? 0 : RULED_OUT;
    joint.logit_biases[shape->pieces] = (1 - odds) * spacing;
    for (int i = 0; i < shape->durations.count; i++)
        joint.logit_biases[shape->pieces + 1 + i] = shape->durations.items[i] == DURATION ? 0 : RULED_OUT;
}

/* Gives the tensor's new values; NULL if memory ran out. */
static float *scale_tensor(steno_blueprint *blueprint, const char *name, float factor)
{
    steno_tensor *tensor = (steno_tensor *)&steno_blueprint_find(blueprint, name)->tensor;
    const size_t count = steno_tensor_elements(tensor);
    float *values = steno_arena_alloc(&blueprint->arena, count, sizeof *values);
    if (!values)
        return NULL;
    steno_tensor_read(tensor, 0, count, values);
    for (size_t i = 0; i < count; i++)
        values[i] *= factor;
    tensor->type = STENO_F32;
    tensor->data = (const uint8_t *)values;
    return values;
}

static float *clear_tensor(steno_blueprint *blueprint, const char *name)
{
    return scale_tensor(blueprint, name, 0);
}

/* Random weights suit sums of a thousand terms. Through these, which have nine, no sound would come. */
static bool amplify_subsampling(steno_blueprint *blueprint)
{
    const float gain = 32;
    return scale_tensor(blueprint, "encoder.subsampling.conv_in.weight", gain) &&
           scale_tensor(blueprint, "encoder.subsampling.layers.0.depthwise_conv.weight", gain) &&
           scale_tensor(blueprint, "encoder.subsampling.layers.1.depthwise_conv.weight", gain);
}

static steno_status rewire(steno_blueprint *blueprint, steno_error *error)
{
    if (!steno_blueprint_find(blueprint, "joint.head.bias"))
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED, "%s is no transducer", blueprint->name);
    conformer_shape shape;
    STENO_TRY(steno_conformer_shape_read(&shape, blueprint->keys, "", error));
    const wiring joint = {clear_tensor(blueprint, "encoder_projector.weight"),
                          clear_tensor(blueprint, "encoder_projector.bias"),
                          clear_tensor(blueprint, "joint.head.weight"),
                          clear_tensor(blueprint, "joint.head.bias")};
    if (!joint.channel_weights || !joint.kinks || !joint.logit_weights || !joint.logit_biases ||
        !clear_tensor(blueprint, "decoder.decoder_projector.weight") ||
        !clear_tensor(blueprint, "decoder.decoder_projector.bias") || !amplify_subsampling(blueprint) ||
        json_object_set_new(blueprint->keys, "max_symbols", json_integer(MAX_SYMBOLS)) != 0)
        return STENO_FAIL_MEMORY(error);
    wire(joint, &shape);
    return STENO_OK;
}

static steno_status load(steno_model *model, const char *shape, const steno_model_options *options,
                         steno_error *error)
{
    steno_model_file *file = &model->file;
    const steno_status status = steno_family_imitate(&file->checkpoint, shape, error);
    STENO_TRY(status == STENO_ERROR_ARGUMENT ? steno_checkpoint_open(&file->checkpoint, shape, error)
                                             : status);
    STENO_TRY(steno_blueprint_invent(&file->blueprint, &file->checkpoint, error));
    STENO_TRY(rewire(&file->blueprint, error));
    return steno_model_load(model, options, error);
}

steno_status babbler_open(steno_model **opened, const char *shape, const steno_model_options *options,
                          steno_error *error)
{
    steno_model *model = steno_model_create();
    const steno_status status = model ? load(model, shape, options, error) : STENO_FAIL_MEMORY(error);
    if (status != STENO_OK)
        steno_model_close(model);
    *opened = status == STENO_OK ? model : NULL;
    return status;
}
