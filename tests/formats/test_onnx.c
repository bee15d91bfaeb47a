#include "formats/samples.h"

static const char *const names[] = {
    "stft.forward_basis_buffer",     "encoder.0.reparam_conv.weight", "encoder.0.reparam_conv.bias",
    "encoder.1.reparam_conv.weight", "encoder.1.reparam_conv.bias",   "encoder.2.reparam_conv.weight",
    "encoder.2.reparam_conv.bias",   "encoder.3.reparam_conv.weight", "encoder.3.reparam_conv.bias",
    "decoder.rnn.weight_ih",         "decoder.rnn.weight_hh",         "decoder.rnn.bias_ih",
    "decoder.rnn.bias_hh",           "decoder.decoder.2.weight",      "decoder.decoder.2.bias",
};

/* Appends `content`, which is freed, as a field of bytes. */
static void put_field(steno_string *message, int number, steno_string content)
{
    steno_string_format(message, "%c", number << 3 | 2);
    size_t size = content.count;
    for (; size >= 0x80; size >>= 7)
        steno_string_format(message, "%c", (int)(size & 0x7F) | 0x80);
    steno_string_format(message, "%c", (int)size);
    steno_string_append(message, content.items, content.count);
    steno_string_free(&content);
}

static steno_string wrap(const char *before, int number, steno_string content)
{
    steno_string message = {0};
    put_text(&message, before);
    put_field(&message, number, content);
    return message;
}

/* Of shape [2, 3]; every other one has its sizes packed. */
static steno_string tensor(const char *prefix, size_t index, float first)
{
    steno_string name = {0}, data = {0};
    steno_string_format(&name, "%s%s", prefix, names[index]);
    put_ramp(&data, first + (float)index, 6);
    steno_string message = wrap(index % 2 ? "\x0A\2\2\3\x10\1" : "\x08\2\x08\3\x10\1", 8, name);
    put_field(&message, 9, data);
    return message;
}

static steno_string model(steno_string graph)
{
    return wrap("\x08\x08\x12\4test", 7, graph);
}

static steno_string with_initializers(size_t count)
{
    steno_string graph = {0};
    for (size_t i = 0; i < count; i++) {
        put_field(&graph, 5, tensor("model_8k.", i, 100));
        put_field(&graph, 5, tensor("model.", i, 0));
    }
    return model(graph);
}

static steno_string constants(float first)
{
    steno_string graph = {0};
    for (size_t i = 0; i < STENO_COUNT(names); i++)
        put_field(&graph, 1, wrap("", 5, wrap("\x0A\5value", 5, tensor("", i, first))));
    return graph;
}

static steno_string with_branches(void)
{
    steno_string node = wrap("\x22\2If", 5, wrap("\x0A\013else_branch", 6, constants(100)));
    put_field(&node, 5, wrap("\x0A\013then_branch", 6, constants(0)));
    return model(wrap("", 1, node));
}

static void the_16_khz_weights_are_found(void **state)
{
    (void)state;
    steno_string files[] = {with_initializers(STENO_COUNT(names)), with_branches()};
    for (size_t f = 0; f < STENO_COUNT(files); f++) {
        expect_every_cut_refused(&files[f], support_temporary_path("cut.onnx"));
        expect_damage_survived(&files[f], steno_read_onnx);
        steno_checkpoint checkpoint;
        assert_ok(steno_checkpoint_open(&checkpoint, save(&files[f], "silero.onnx"), &error));
        assert_string_equal(steno_format_name(checkpoint.format), "onnx");
        assert_string_equal(checkpoint.architecture, "silero");
        assert_int_equal(checkpoint.tensors.count, STENO_COUNT(names));
        for (size_t i = 0; i < STENO_COUNT(names); i++)
            assert_int_equal(expect_ramp(&checkpoint, names[i], (float)i, 6)->shape[1], 3);
        steno_checkpoint_close(&checkpoint);
    }
}

static void another_model_is_refused(void **state)
{
    (void)state;
    steno_string file = with_initializers(3);
    expect_refusal(save(&file, "other.onnx"), STENO_ERROR_UNSUPPORTED, "it is an ONNX model");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_16_khz_weights_are_found),
        cmocka_unit_test(another_model_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
