"""Writes the inputs that fuzzing starts from: the smallest of each kind. Every weight is zero."""

import base64
import json
import math
import re
import struct
from pathlib import Path

F32, F16, Q4_0, Q5_1, Q8_0 = 0, 1, 2, 7, 8
BLOCKS = {F32: (1, 4), F16: (1, 2), Q4_0: (32, 18), Q5_1: (32, 24), Q8_0: (32, 34)}  # elements, bytes
BLOCKS |= {3: (32, 20), 6: (32, 22), 26: (1, 4), 27: (1, 8), 30: (1, 2)}  # the rarer types
BLOCKS |= {10: (256, 84), 11: (256, 110), 12: (256, 144), 13: (256, 176), 14: (256, 210)}
WIDTH, MELS = 32, 8
PIECES = ["▁a", "b", ".", "▁", "<en-US>", "語", "<EOU>"]
TOKENS = len(PIECES) + 1
EVERY_BYTE = [bytes([byte]) for byte in range(256)]
WHISPER_TOKENS = EVERY_BYTE + [b""] * 50001


def save(name, data):
    """A stub is whole as a file, but too small to be a model. It is read a hundred times as fast."""
    path = Path(__file__).parent / "inputs" / (name if "/stub-" in name else name.replace("/", "/seed-"))
    path.parent.mkdir(parents=True, exist_ok=True)
    assert b"\xfeZ" not in data
    path.write_bytes(re.sub(rb"\0{24,}", lambda run: b"\xfeZ" + len(run[0]).to_bytes(3, "little"), data))


def words(*numbers):
    return struct.pack(f"<{len(numbers)}I", *numbers)


def text(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()


def weights(shape, kind):
    """Quantised wherever the format allows it, biases too."""
    kind = kind if shape[-1] % BLOCKS[kind][0] == 0 else F16
    return kind, bytes(math.prod(shape) // BLOCKS[kind][0] * BLOCKS[kind][1])


# ---- Tensors, as {name: shape} ----


def modules(scope, shapes, unbiased=()):
    weight = {f"{scope}{name}.weight": shape for name, shape in shapes.items()}
    return weight | {
        f"{scope}{name}.bias": shape[:1] for name, shape in shapes.items() if name not in unbiased
    }


def renamed(tensors, parts):
    for old, new in parts.items():
        tensors = {name.replace(old, new): shape for name, shape in tensors.items()}
    return tensors


def whisper_tensors(hidden):
    tensors = modules("encoder.", {"conv1": [WIDTH, MELS, 3], "conv2": [WIDTH, WIDTH, 3]})
    tensors["decoder.embed_tokens.weight"] = [51865, WIDTH]
    for side, positions, kinds in ("encoder", 1500, ["self"]), ("decoder", 448, ["self", "encoder"]):
        tensors[f"{side}.embed_positions.weight"] = [positions, WIDTH]
        tensors |= modules(f"{side}.", {"layer_norm": [WIDTH]})
        block = {"final_layer_norm": [WIDTH], "fc1": [hidden, WIDTH], "fc2": [WIDTH, hidden]}
        for kind in kinds:
            block[f"{kind}_attn_layer_norm"] = [WIDTH]
            block |= {f"{kind}_attn.{part}_proj": [WIDTH, WIDTH] for part in ("q", "k", "v", "out")}
        tensors |= modules(f"{side}.layers.0.", block, ("self_attn.k_proj", "encoder_attn.k_proj"))
    return tensors


def conformer_tensors(streaming, durations=0, ctc=False):
    square, filters = [WIDTH, WIDTH], [WIDTH, 1, 3, 3]
    stem = {"conv_in": filters, "linear": [WIDTH, WIDTH * (1 + streaming)]}
    for layer in 0, 1:
        stem |= {f"layers.{layer}.depthwise_conv": filters, f"layers.{layer}.pointwise_conv": square}
    tensors = modules("encoder.subsampling.", stem)
    scope = "encoder.layers.0."
    norms = [
        "norm_feed_forward1",
        "norm_self_att",
        "norm_conv",
        "conv.norm",
        "norm_feed_forward2",
        "norm_out",
    ]
    tensors |= modules(scope, {name: [WIDTH] for name in norms})
    products = {f"feed_forward{i}.linear{j}": square for i in (1, 2) for j in (1, 2)}
    products |= {f"self_attn.{part}_proj": square for part in ("q", "k", "v", "o", "relative_k")}
    products |= {"conv.pointwise_conv1": [2 * WIDTH, WIDTH], "conv.pointwise_conv2": square}
    products["conv.depthwise_conv"] = [WIDTH, 1, 3]
    tensors |= modules(scope, products, products)
    tensors |= {f"{scope}self_attn.bias_{part}": [1, WIDTH] for part in "uv"}
    if streaming:
        tensors |= modules("prompt_projector.", {"linear_1": [WIDTH, 2 * WIDTH], "linear_2": square})
    else:
        tensors |= {f"{scope}conv.norm.running_{part}": [WIDTH] for part in ("mean", "var")}
    if ctc:
        return tensors | modules("", {"ctc_head": [TOKENS, WIDTH]})
    heads = {"encoder_projector": square, "decoder.decoder_projector": square}
    tensors |= modules("", heads | {"joint.head": [TOKENS + durations, WIDTH]})
    for side in "ih", "hh":
        tensors[f"decoder.lstm.weight_{side}_l0"] = [4 * WIDTH, WIDTH]
        tensors[f"decoder.lstm.bias_{side}_l0"] = [4 * WIDTH]
    return tensors | {"decoder.embedding.weight": [TOKENS, WIDTH]}


def silero_tensors():
    tensors = {"stft.forward_basis_buffer": [258, 1, 256]}
    for layer, (outputs, inputs) in enumerate([(128, 129), (64, 128), (64, 64), (128, 64)]):
        tensors |= modules("encoder.", {f"{layer}.reparam_conv": [outputs, inputs, 3]})
    for side in "ih", "hh":
        tensors |= {f"decoder.rnn.weight_{side}": [512, 128], f"decoder.rnn.bias_{side}": [512]}
    return tensors | modules("decoder.", {"decoder.2": [1, 128, 1]})


NUMBERED_STEM = {
    "layers.0.depthwise_conv": "layers.2", "layers.0.pointwise_conv": "layers.3",
    "layers.1.depthwise_conv": "layers.5", "layers.1.pointwise_conv": "layers.6", "conv_in": "layers.0",
}  # fmt: skip
NEMO_NAMES = {f"subsampling.{old}": f"pre_encode.conv.{new[-1]}" for old, new in NUMBERED_STEM.items()} | {
    "subsampling.linear": "pre_encode.out", "relative_k_proj": "linear_pos", "q_proj": "linear_q",
    "k_proj": "linear_k", "v_proj": "linear_v", "o_proj": "linear_out", "attn.bias_": "attn.pos_bias_",
    "conv.norm": "conv.batch_norm", "prompt_projector.linear_1": "prompt_kernel.0",
    "prompt_projector.linear_2": "prompt_kernel.2", "decoder.embedding": "decoder.prediction.embed",
    "decoder.lstm": "decoder.prediction.dec_rnn.lstm", "encoder_projector": "joint.enc",
    "decoder.decoder_projector": "joint.pred", "joint.head": "joint.joint_net.2",
    "ctc_head": "decoder.decoder_layers.0",
}  # fmt: skip
GGML_NAMES = {
    "embed_positions.weight": "positional_embedding", "embed_tokens": "token_embedding", "layers": "blocks",
    "encoder.layer_norm": "encoder.ln_post", "decoder.layer_norm": "decoder.ln", "final_layer_norm": "mlp_ln",
    "_layer_norm": "_ln", "self_attn": "attn", "encoder_attn": "cross_attn", "q_proj": "query",
    "k_proj": "key", "v_proj": "value", "out_proj": "out", "fc1": "mlp.0", "fc2": "mlp.2",
}  # fmt: skip
WHISPER_KEYS = {
    "num_mel_bins": MELS, "d_model": WIDTH, "vocab_size": 51865, "encoder_layers": 1, "decoder_layers": 1,
    "encoder_attention_heads": 1, "decoder_attention_heads": 2, "encoder_ffn_dim": 32, "decoder_ffn_dim": 32,
    "tie_word_embeddings": True,
}  # fmt: skip


# ---- Folders ----


def safetensors(tensors):
    header, end = {"__metadata__": {"format": "pt"}}, 0
    for name, shape in tensors.items():
        start, end = end, end + 2 * math.prod(shape)
        header[name] = {"dtype": "F16", "shape": shape, "data_offsets": [start, end]}
    return text(header) + bytes(end)


def save_folder(name, files):
    contents = {file: value if isinstance(value, bytes) else text(value) for file, value in files.items()}
    save(f"folder/{name}", b"".join(file.encode() + b"\n" + data + b"\f" for file, data in contents.items()))


def field(number, payload):
    size, length = len(payload), b""
    while size > 127:
        size, length = size >> 7, length + bytes([size & 127 | 128])
    return bytes([number << 3 | 2]) + length + bytes([size]) + payload


def save_folders():
    encoder = {
        "num_mel_bins": MELS, "subsampling_conv_channels": WIDTH, "hidden_size": WIDTH,
        "intermediate_size": WIDTH, "num_hidden_layers": 1, "num_attention_heads": 1, "conv_kernel_size": 3,
        "attention_bias": False, "convolution_bias": False, "scale_input": True, "hidden_act": "silu",
    }  # fmt: skip
    config = {"encoder_config": encoder, "vocab_size": TOKENS, "num_decoder_layers": 1}
    config |= {"decoder_hidden_size": WIDTH, "max_symbols_per_step": 2}
    stub = safetensors({"stub": [2]})  # so that mutations fall on the keys, and weights are invented
    ctc = list(renamed(conformer_tensors(False, ctc=True), NUMBERED_STEM).items())
    bpe = {"model": {"vocab": {piece: number for number, piece in enumerate(PIECES[:-1])}}}
    bpe["added_tokens"] = [{"id": len(PIECES) - 1, "content": PIECES[-1]}]
    save_folder("ctc-shards", {
        "model.safetensors.index.json": {"weight_map": {"a": "1.safetensors", "b": "2.safetensors"}},
        "config.json": config | {"model_type": "parakeet_ctc", "pad_token_id": len(PIECES)},
        "tokenizer.json": bpe,
        "1.safetensors": safetensors(dict(ctc[:9])),
        "2.safetensors": safetensors(dict(ctc[9:])),
    })  # fmt: skip
    save_folder("tdt-keys", {
        "chosen.safetensors": stub,
        "config.json": config | {"model_type": "parakeet_tdt", "durations": [0, 1, 2]},
        "preprocessor_config.json": b'\xef\xbb\xbf{"n_fft":512,"preemphasis":0.97,"dither":NaN}',
        "tokenizer.model": b"".join(field(1, field(1, piece.encode()) + b"\x18\1") for piece in PIECES),
    })  # fmt: skip
    context = {
        "sliding_window": 5,
        "default_num_lookahead_tokens": 1,
        "supported_num_lookahead_tokens": [0, 3],
    }
    prompt = {"num_prompts": 32, "prompt_intermediate_size": 32, "default_prompt_id": 2}
    prompt["model_type"] = "nemotron3_5_asr"
    save_folder("nemotron-keys", {
        "model.safetensors": stub,
        "config.json": config | prompt | {"encoder_config": encoder | context},
        "processor_config.json": {"prompt_dictionary": {"en-US": 0, "en": 0, "es-ES": 1, "auto": 2}},
        "tokenizer.json": {"model": {"vocab": [[piece, -1.5] for piece in PIECES]}},
    })  # fmt: skip
    printable = [byte for byte in range(256) if 32 < byte < 127 or (byte > 160 and byte != 0xAD)]
    spellings = [*map(chr, printable), *map(chr, range(0x100, 0x144)), "Ġa"]
    save_folder("whisper-keys", {
        "model.safetensors": stub,
        "config.json": WHISPER_KEYS | {"model_type": "whisper"},
        "generation_config.json": {"alignment_heads": [[0, 0], [0, 1]]},
        "vocab.json": {token: number for number, token in enumerate(spellings)} | {"<|endoftext|>": 50257},
    })  # fmt: skip


# ---- GGUF ----


def gguf_value(value):
    if isinstance(value, bytes):
        return 9, struct.pack("<IQ", 0, len(value)) + value
    if isinstance(value, list):
        head = struct.pack("<IQ", gguf_value(value[0])[0], len(value))
        return 9, head + b"".join(gguf_value(item)[1] for item in value)
    if isinstance(value, str):
        return 8, struct.pack("<Q", len(value.encode())) + value.encode()
    kind, layout = {bool: (7, "?"), int: (4, "<I"), float: (6, "<f")}[type(value)]
    return kind, struct.pack(layout, value)


def save_gguf(name, architecture, keys, tensors, kind=F16, tokens=None):
    keys = {"general.architecture": architecture} | {f"{architecture}.{key}": keys[key] for key in keys}
    if tokens:
        keys |= {"steno.layout_version": 1, "general.alignment": 32}
        keys |= {"steno.vocabulary.bytes": b"".join(tokens), "steno.vocabulary.lengths": [*map(len, tokens)]}
    head, data = b"GGUF" + struct.pack("<IQQ", 3, len(tensors), len(keys)), b""
    for key, value in keys.items():
        value_kind, encoded = gguf_value(value)
        head += gguf_value(key)[1] + words(value_kind) + encoded
    for tensor, shape in tensors.items():
        stored, zeros = weights(shape, int(tensor) if tensor.isdigit() else kind)
        head += gguf_value(tensor)[1] + struct.pack(f"<I{len(shape)}QI", len(shape), *shape[::-1], stored)
        data += bytes(-len(data) % 32)
        head += struct.pack("<Q", len(data))
        data += zeros
    save(f"gguf/{name}", head + bytes(-len(head) % 32) + data)


def save_own_ggufs():
    pieces = [piece.encode() for piece in PIECES]
    keys = {
        "mels": MELS, "channels": WIDTH, "width": WIDTH, "hidden": WIDTH, "layers": 1, "heads": 1, "taps": 3,
        "left_context": 0, "pieces": len(PIECES), "predictor_layers": 1, "predictor_width": WIDTH,
        "max_symbols": 2, "prompts": 0, "prompt_hidden": 0, "default_prompt": 0, "has_biases": False,
        "has_convolution_biases": False, "scales_input": True, "streaming": False, "has_ctc": False,
    }  # fmt: skip
    live = keys | {"streaming": True, "left_context": 4, "look_aheads": [1, 0], "prompts": 32}
    live |= {
        "prompt_hidden": 32,
        "default_prompt": 2,
        "prompt_names": ["en-US", "auto"],
        "prompt_ids": [0, 2],
    }
    tdt = keys | {"durations": [1, 2]}
    save_gguf("parakeet", "parakeet", tdt, conformer_tensors(False, durations=2), F16, pieces)
    save_gguf("nemotron", "nemotron", live, conformer_tensors(True), Q8_0, pieces)
    save_gguf("nemotron-keys", "nemotron", live | {"durations": [0, 1]}, {"stub": [2]}, F16, pieces)
    save_gguf("every-type", "parakeet", keys, {str(kind): [256] for kind in BLOCKS}, tokens=pieces)
    whisper = WHISPER_KEYS | {"alignment_heads": [0, 1]}
    save_gguf("whisper", "whisper", whisper, whisper_tensors(32), Q4_0, WHISPER_TOKENS)


def save_peers_ggufs():
    shared = {"feat_in": MELS, "d_model": WIDTH, "n_layers": 1, "n_heads": 1, "subsampling_factor": 8}
    shared |= {"subsampling_conv_channels": WIDTH, "xscaling": False}
    live = shared | {"att_context_style": "chunked_limited"}

    def keys(encoder, rest):
        return (
            {f"encoder.{key}": value for key, value in encoder.items()}
            | {"preprocessor.preemph": 0.97}
            | rest
        )

    heads = renamed(
        {name: [WIDTH] for name in ("joint.head.weight", "prompt_projector.linear_1.weight")}, NEMO_NAMES
    )
    save_gguf("parakeet-cpp-keys", "parakeet", keys(live | {
        "ff_dim": WIDTH, "conv_kernel": 3, "conv_causal": True, "causal_downsampling": True,
        "conv_norm_type": "layer_norm", "att_context_left": 4, "att_context_right": 1,
        "att_context_presets": [4, 1, 4, 0],
    }, {
        "preprocessor.normalize": "NA", "tokenizer.pieces": PIECES, "blank_id": len(PIECES),
        "decoder.pred_hidden": WIDTH, "decoder.pred_rnn_layers": 1, "prompt.num_prompts": 32,
        "prompt.dictionary.keys": ["en-US", "auto"], "prompt.dictionary.values": [0, 2],
        "prompt.default_lang": "auto",
    }), heads)  # fmt: skip
    sizes = {"d_ff": WIDTH, "conv_kernel_size": 3}
    save_gguf("nemo-speech-keys", "asr", keys(live | sizes | {
        "conv_context": "causal", "conv_norm": "layer_norm", "train_left_ctx": 56, "train_right_ctx": 3,
    }, {
        "preprocessor.normalize": "NA", "tokenizer.vocab": PIECES, "rnnt.pred_hidden": WIDTH,
        "rnnt.pred_num_layers": 1, "rnnt.num_prompts": 32, "rnnt.prompt_dictionary": ["en-US:0", "auto:2"],
    }), heads | {"decoder.prediction.dec_rnn.lstm.ih_l0.weight": [1]})  # fmt: skip
    ctc = renamed(conformer_tensors(False, ctc=True), NEMO_NAMES)
    save_gguf("nemo-speech-ctc", "asr", keys(shared | sizes, {"tokenizer.vocab": PIECES}), ctc, Q5_1)


# ---- ggml and ONNX ----


def save_ggml(name, header, tensors, kind):
    data = b"lmgg" + header
    for tensor, shape in tensors.items():
        stored, zeros = weights(shape, kind)
        data += words(len(shape), len(tensor), stored, *shape[::-1]) + tensor.encode() + zeros
    save(f"ggml/{name}", data)


def save_ggmls():
    def vocabulary(tokens):
        return words(len(tokens)) + b"".join(words(len(token)) + token for token in tokens)

    header = words(51865, 1500, WIDTH, 1, 1, 448, WIDTH, 2, 1, MELS, 2002, MELS, 201) + bytes(MELS * 201 * 4)
    save_ggml("whisper", header + vocabulary(WHISPER_TOKENS), renamed(whisper_tensors(128), GGML_NAMES), Q4_0)
    header = words(len(PIECES), 5000, WIDTH, 1, 1, MELS, 2007, 512, 8, WIDTH, 3, WIDTH, 1, 2, 2, MELS, 257)
    header += bytes(MELS * 257 * 4) + words(400) + bytes(1600) + words(1, 2)
    tensors = renamed(conformer_tensors(False, durations=2), NEMO_NAMES | {"bias_ih": "bias_h"})
    del tensors["decoder.prediction.dec_rnn.lstm.bias_hh_l0"]
    tensors["encoder.layers.0.conv.batch_norm.num_batches_tracked"] = [1]
    for scope in "encoder.layers.0.feed_forward1", "encoder.layers.0.feed_forward2":
        tensors |= {f"{scope}.linear1.weight": [128, WIDTH], f"{scope}.linear2.weight": [WIDTH, 128]}
    save_ggml("parakeet", header + vocabulary([piece.encode() for piece in PIECES]), tensors, Q8_0)
    silero = {f"_model.{name}": shape for name, shape in silero_tensors().items()}
    save_ggml("silero", words(10) + b"silero-16k" + bytes(88), silero, Q8_0)
    save_ggml("stub-silero", words(10) + b"silero-16k" + bytes(88), dict.fromkeys(silero, (2,)), F16)
    header = words(51864, 1500, WIDTH, 1, 0, 448, WIDTH, 1, 0, 1, 1, 1, 201) + bytes(201 * 4)
    names = ["decoder.positional_embedding", *"abcdefghij"]
    save_ggml("stub-whisper", header + vocabulary([b"a", b""]), dict.fromkeys(names, (2, 1)), F32)


def save_onnxs(prefix, shapes):
    def tensor(name, shape):
        sizes = b"".join(
            bytes([size]) if size < 128 else bytes([size & 127 | 128, size >> 7]) for size in shape
        )
        return field(1, sizes) + b"\x10\1" + field(8, name.encode()) + field(9, weights(shape, F32)[1])

    tensors = [tensor(f"model.{name}", shape) for name, shape in shapes.items()]
    constants = b"".join(field(1, field(5, field(1, b"value") + field(5, it))) for it in tensors)
    branch = field(1, field(5, field(1, b"then_branch") + field(6, constants)))
    save(f"onnx/{prefix}initializers", b"\x08\x08" + field(7, b"".join(field(5, it) for it in tensors)))
    save(f"onnx/{prefix}branch", b"\x08\x08" + field(2, b"spox") + field(7, branch))


# ---- Sound, text and messages ----


def save_wavs():
    def wav(encoding, channels, bits, rate=8000, magic=b"RIFF", extension=b"", before=b"", frames=12):
        order, block = ">" if magic == b"RIFX" else "<", channels * bits // 8
        form = struct.pack(f"{order}HHIIHH", encoding, channels, rate, rate * block, block, bits) + extension
        sound = (bytes(range(1, 100)) + bytes(frames * block))[: frames * block]
        chunks = b"".join(
            name + struct.pack(f"{order}I", len(body)) + body + bytes(len(body) % 2)
            for name, body in [(b"ds64", before), (b"fmt ", form), (b"JUNK", b"odd"), (b"data", sound)]
        )
        return magic + words(len(chunks) + 4) + b"WAVE" + chunks

    save("wav/pcm", b"\0" + wav(1, 2, 16) + b"LIST" + words(4) + b"INFO")
    save("wav/joined", b"\x80" + wav(6, 1, 8, frames=11) + wav(7, 1, 8))
    save("wav/big-endian", b"\x42" + wav(3, 2, 64, magic=b"RIFX", rate=1000))
    save(
        "wav/rf64",
        b"\0" + wav(3, 1, 32, magic=b"RF64", before=struct.pack("<3Q", 0, 48, 12)) + b"ID3\3" + bytes(8),
    )
    save("wav/extensible", b"\0" + wav(0xFFFE, 3, 24, extension=struct.pack("<HHII12x", 22, 24, 7, 1)))
    save("wav/long-pipe", b"\x9e" + wav(1, 4, 32, rate=1000, frames=4200))


def save_texts():
    bpe = "th\nthe\n the\n's\n (\n.\n”\né\n12\n  \n \n\fthe  theme's (12 café).”\r\n\ten-US"
    pieces = (
        "▁New\n▁Yo\nrk\n.\n▁\n<en-US>\n<EOU>\n語\n▁Мир\n▁ΩΣ\n。\ne\u0301\n\f\0\1\2\3\5\7\x0a\x08\4\x09\x0b\6"
    )
    save("tokenizer/bpe", bpe.encode())
    save("tokenizer/pieces", f"{pieces}\nNew York\n語 語\nмир  ωσ é".encode())


def save_messages():
    def lines(name, first_byte, *messages):
        encoded = [message if isinstance(message, bytes) else text(message) for message in messages]
        save(name, bytes([first_byte]) + b"\n".join(encoded))

    noise = bytes(range(32, 124)) * 2
    append = {"type": "input_audio_buffer.append", "audio": base64.b64encode(noise).decode(), "event_id": "e"}
    commit, clear = {"type": "input_audio_buffer.commit"}, {"type": "input_audio_buffer.clear"}
    extras = {"word_timestamps": True, "partials": True, "speech_events": True}
    nemo = {"model": "nemotron", "sample_rate": 8000, "language": "en-US", "endpointing": True}
    nemo |= {"endpointing_ms": 100, "prompt": "a", "automatic_punctuation": False, "profanity_filter": False}
    nemo |= {"speech_contexts": [{"phrases": ["a b"], "boost": 2}], "speaker_diarization": False}
    transcription = {"model": "nemotron", "languages": ["en"], "keywords": ["a"], "delay": "low"}
    detection = {"type": "server_vad", "threshold": 0.5, "silence_duration_ms": 200, "prefix_padding_ms": 10}
    audio = {"format": {"type": "audio/pcmu", "rate": 8000}, "transcription": transcription}
    audio |= {"turn_detection": detection, "noise_reduction": None}
    beta = {"input_audio_format": "g711_alaw", "input_audio_transcription": {"language": "en", "prompt": ""}}
    beta["turn_detection"] = {"type": "semantic_vad", "eagerness": "high"}
    update = {"type": "session.update"}
    lines("realtime/nemo", 0, update | {"session": nemo | extras}, b"B" + noise + bytes(6000), commit)
    session = {"type": "transcription", "audio": {"input": audio}, "include": ["logprobs"]}
    lines("realtime/openai", 17, update | {"session": session | extras}, append, commit)
    lines(
        "realtime/beta", 6, {"type": "transcription_session.update", "session": beta}, append, commit, clear
    )
    lines("realtime/frames", 8, b'F\1{"type":', b"F\x89hi", b'F\x80"response.cancel"}', b"F\x88\3\xe8")
    lines(
        "realtime/masked", 8, b"\x89\x82abcdxy", b"\x82\x80abcd", {"type": "config", "max_speaker_count": 1}
    )

    request = {"name": "parakeet", "language": "en", "transcript_names": ["a"], "transcript_terms": ["b"]}
    form = text({"rate": 8000, "width": 2, "channels": 2})
    chunk = b"Eaudio-chunk|" + form + b"|" + noise
    lines(
        "wyoming/request", 0, b"Etranscribe|" + text(request), b"Eaudio-start|" + form, chunk, b"Eaudio-stop"
    )
    lines("wyoming/long", 24, chunk + bytes(12000), {"type": "audio-stop", "data": {}})
    ping = {"type": "ping", "data": {"text": "a"}, "data_length": 3, "payload_length": None}
    lines("wyoming/service", 8, {"type": "describe", "version": "1.5"}, ping, b"{}", b'Eping|{"text":"b"}')


if __name__ == "__main__":
    save_folders()
    save_own_ggufs()
    save_peers_ggufs()
    save_ggmls()
    save_onnxs("", silero_tensors())
    save_onnxs("stub-", dict.fromkeys(silero_tensors(), (1, 2)))
    save_wavs()
    save_texts()
    save_messages()
