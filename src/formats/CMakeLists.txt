target_sources(steno_objects PRIVATE
    checkpoint.c folder.c foreign.c ggml.c ggml_parakeet.c gguf_reader.c gguf_writer.c json_file.c
    nemo_keys.c nemo_names.c onnx.c protobuf.c reader.c safetensors.c sentencepiece.c
    tensor.c tokenizer_json.c)
