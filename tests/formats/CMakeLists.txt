steno_add_test(tensor test_tensor.c)
foreach(name folder foreign ggml gguf_reader gguf_writer nemo onnx)
    steno_add_test(${name} test_${name}.c samples.c)
endforeach()
