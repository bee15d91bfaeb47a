/* The weights of Silero's voice activity detector, picked out of any of its ONNX exports. An ONNX file is
 * one protobuf message; only the fields that lead to tensors are looked at. */
#include "formats/protobuf.h"
#include "formats/reader.h"

/* Field numbers in onnx.proto. */
enum { MODEL_VERSION = 1, MODEL_GRAPH = 7 };
enum { GRAPH_NODE = 1, GRAPH_INITIALIZER = 5 };
enum { NODE_ATTRIBUTE = 5 };
enum { ATTRIBUTE_NAME = 1, ATTRIBUTE_TENSOR = 5, ATTRIBUTE_GRAPH = 6 };
enum { TENSOR_SIZES = 1, TENSOR_TYPE = 2, TENSOR_NAME = 8, TENSOR_DATA = 9 };

enum { ONNX_F32 = 1 };

static const char *const weight_names[] = {
    "stft.forward_basis_buffer",     "encoder.0.reparam_conv.weight", "encoder.0.reparam_conv.bias",
    "encoder.1.reparam_conv.weight", "encoder.1.reparam_conv.bias",   "encoder.2.reparam_conv.weight",
    "encoder.2.reparam_conv.bias",   "encoder.3.reparam_conv.weight", "encoder.3.reparam_conv.bias",
    "decoder.rnn.weight_ih",         "decoder.rnn.weight_hh",         "decoder.rnn.bias_ih",
    "decoder.rnn.bias_hh",           "decoder.decoder.2.weight",      "decoder.decoder.2.bias",
};

/* There is no magic number, but a small version number comes first, and then text or the graph. */
bool steno_is_onnx(steno_cursor file)
{
    const uint8_t *start = steno_cursor_take(&file, 3);
    return start && start[0] == MODEL_VERSION << 3 && start[1] > 0 && start[1] < 32 &&
           (start[2] & 7) == STENO_WIRE_BYTES && start[2] >> 3 <= MODEL_GRAPH;
}

/* Passes over any tensor that is not one of the weights. */
static steno_status read_tensor(steno_checkpoint *checkpoint, steno_cursor message, steno_error *error)
{
    steno_cursor name = steno_protobuf_find(message, TENSOR_NAME),
                 type = steno_protobuf_find(message, TENSOR_TYPE);
    const steno_cursor data = steno_protobuf_find(message, TENSOR_DATA);
    steno_cursor_skip(&name, "model.");
    steno_tensor tensor = {.data = data.at};
    for (size_t i = 0; i < STENO_COUNT(weight_names); i++)
        if (steno_cursor_is(name, weight_names[i]))
            tensor.name = weight_names[i];
    if (!tensor.name || steno_protobuf_varint(&type) != ONNX_F32)
        return STENO_OK;
    uint64_t sizes[STENO_MAX_RANK + 1];
    size_t rank = 0;
    for (steno_protobuf_field f; steno_protobuf_next(&message, &f);)
        while (f.number == TENSOR_SIZES && f.payload.left > 0 && rank < STENO_COUNT(sizes))
            sizes[rank++] = steno_protobuf_varint(&f.payload);
    STENO_TRY(steno_reader_shape(&tensor, STENO_F32, sizes, rank, error));
    if (steno_tensor_bytes(&tensor) != data.left)
        return STENO_FAIL_DAMAGED(error, "the size of tensor '%s' does not fit its shape", tensor.name);
    return STENO_ARRAY_PUSH(&checkpoint->tensors, tensor) ? STENO_OK : STENO_FAIL_MEMORY(error);
}

/* A node's constants. `branch` becomes the graph that it runs when its condition holds, if it has one. */
static steno_status read_node(steno_checkpoint *checkpoint, steno_cursor node, steno_cursor *branch,
                              steno_error *error)
{
    for (steno_protobuf_field f; steno_protobuf_next(&node, &f);) {
        if (f.number != NODE_ATTRIBUTE)
            continue;
        if (steno_cursor_is(steno_protobuf_find(f.payload, ATTRIBUTE_NAME), "then_branch"))
            *branch = steno_protobuf_find(f.payload, ATTRIBUTE_GRAPH);
        STENO_TRY(read_tensor(checkpoint, steno_protobuf_find(f.payload, ATTRIBUTE_TENSOR), error));
    }
    return STENO_OK;
}

static steno_status read_graph(steno_checkpoint *checkpoint, steno_cursor graph, steno_cursor *branch,
                               steno_error *error)
{
    for (steno_protobuf_field f; steno_protobuf_next(&graph, &f);) {
        if (f.number == GRAPH_INITIALIZER)
            STENO_TRY(read_tensor(checkpoint, f.payload, error));
        else if (f.number == GRAPH_NODE)
            STENO_TRY(read_node(checkpoint, f.payload, branch, error));
    }
    return graph.cut ? STENO_FAIL_DAMAGED(error, "its graph is not valid protobuf") : STENO_OK;
}

steno_status steno_read_onnx(steno_checkpoint *checkpoint, steno_cursor file, steno_error *error)
{
    checkpoint->format = STENO_FORMAT_ONNX;
    checkpoint->architecture = "silero";
    const steno_cursor graph = steno_protobuf_find(file, MODEL_GRAPH);
    if (graph.left == 0)
        return STENO_FAIL_CUT(error);
    /* The main export keeps its weights inside `if (rate == 16000)`. Those for 8 kHz, in the other branch,
     * have the same names. */
    steno_cursor branch = {0}, deeper;
    STENO_TRY(read_graph(checkpoint, graph, &branch, error));
    if (checkpoint->tensors.count == 0)
        STENO_TRY(read_graph(checkpoint, branch, &deeper, error));
    if (checkpoint->tensors.count < STENO_COUNT(weight_names))
        return STENO_FAIL(error, STENO_ERROR_UNSUPPORTED,
                          "it is an ONNX model, and steno reads only Silero's own exports of its VAD, "
                          "versions 5 and 6; use the model's safetensors, GGUF or ggml version");
    return STENO_OK;
}
