/* Models that end an utterance with a tag. No small one was trained so: a piece of Nemotron's is renamed. */
#include "models/fixtures.h"

#include "engine/model.h"
#include "models/transducer/network.h"

#include <stdlib.h>
#include <string.h>

enum { TAG = 0, OTHER_PIECE = 51 };

static steno_model *open_with_tag(const char *tag)
{
    steno_runtime_options runtime;
    steno_runtime_options_init(&runtime, sizeof runtime);
    runtime.device = "cpu";
    steno_model_options options;
    steno_model_options_init(&options, sizeof options);
    const char *path = support_shared_path("fixtures/nemotron");
    steno_model *model = steno_model_create();
    assert_non_null(model);
    assert_ok(steno_model_file_open(&model->file, path, &error));
    assert_int_equal(steno_vocabulary_piece(&model->file.checkpoint.vocabulary, TAG).size, strlen(tag));
    memcpy(model->file.checkpoint.vocabulary.bytes.items, tag, strlen(tag));
    assert_ok(steno_runtime_open(&options.runtime, &runtime, &error));
    assert_ok(steno_model_load(model, &options, &error));
    steno_runtime_close(options.runtime);
    return model;
}

static void take_in(transducer_decoder *decoder, transducer_state *state, const float *frame)
{
    steno_transducer_clear(decoder);
    steno_transducer_ask(decoder, (transducer_question){state, frame}, 1, false);
    assert_ok(steno_transducer_run(decoder, &error));
}

static bool starts_afresh_after(const char *tag)
{
    steno_model *model = open_with_tag(tag);
    transducer_decoder *decoder = &((transducer_network *)model->network)->decoder;
    const size_t size = steno_transducer_state_size(decoder->shape);
    float *frame = support_allocate(steno_transducer_row_size(decoder->shape), sizeof(float));
    transducer_state states[2];
    for (int i = 0; i < 2; i++) {
        states[i].values = support_allocate(size, sizeof(float));
        steno_transducer_state_reset(&states[i], decoder->shape);
        take_in(decoder, &states[i], frame);
    }
    states[1].pending = OTHER_PIECE;
    take_in(decoder, &states[1], frame);
    states[1].pending = TAG;
    take_in(decoder, &states[1], frame);
    bool is_fresh = true;
    for (size_t i = 0; i < size; i++)
        is_fresh = is_fresh && states[0].values[i] == states[1].values[i];
    free(states[0].values);
    free(states[1].values);
    free(frame);
    steno_model_close(model);
    return is_fresh;
}

static void the_predictor_starts_afresh_after_an_ending_and_no_other_tag(void **state)
{
    (void)state;
    assert_true(starts_afresh_after("<EOU>"));
    assert_true(starts_afresh_after("<EOB>"));
    assert_false(starts_afresh_after("<unk>"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_predictor_starts_afresh_after_an_ending_and_no_other_tag),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
