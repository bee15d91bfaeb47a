"""Writes what a user of this version may keep, as `stored/VERSION.tar.xz`, and what it gives, beside it.

Run it for a release that changes a layout. The archives of earlier releases stay as they are, for good.
The models have random weights and the least sizes that steno runs: they babble, but always the same.
"""

import json
import struct
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
from surface_support import ROOT, STORED, Product, observe_stored

sys.path.append(str(ROOT / "tests/app/hub"))
from mock_hub import MockHub

WIDTH, MELS = 32, 80
PIECES = [start + letter for start in ["\u2581", ""] for letter in "abcdefghijklmnop"]
random = np.random.default_rng(1)


def noise(*shape):
    """Of few values, so that it compresses."""
    return random.integers(-2, 3, shape) / np.sqrt(2 * np.prod(shape[1:]))


def matrices(names, *shape, bias=False):
    tensors = {f"{name}.weight": noise(*shape) for name in names}
    return tensors | {f"{name}.bias": noise(shape[0]) / 8 for name in names if bias}


def norms(names):
    return {
        f"{name}.{part}": (part == "weight") + noise(WIDTH) / 8
        for name in names
        for part in ["weight", "bias"]
    }


def below(prefix, tensors):
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}


def folder(tensors, **documents):
    header, data = {}, b""
    for name, tensor in tensors.items():
        values = tensor.astype("<f2").tobytes()
        span = [len(data), len(data) + len(values)]
        header[name] = {"dtype": "F16", "shape": tensor.shape, "data_offsets": span}
        data += values
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    files = {f"{name}.json": json.dumps(document).encode() for name, document in documents.items()}
    return files | {"model.safetensors": struct.pack("<Q", len(text)) + text + data}


def whisper_layer(*attentions):
    return (
        matrices(
            [f"{name}.{part}_proj" for name in attentions for part in ["q", "v", "out"]],
            WIDTH,
            WIDTH,
            bias=True,
        )
        | matrices([f"{name}.k_proj" for name in attentions], WIDTH, WIDTH)
        | matrices(["fc1", "fc2"], WIDTH, WIDTH, bias=True)
        | norms(f"{name}_layer_norm" for name in [*attentions, "final"])
    )


def whisper():
    """Only the letters and the end of the text can win: the other tokens' embeddings are zero."""
    vocabulary, end_of_text = 51865, 50257
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    characters = [chr(code) for code in [*printable, *range(256, 256 + 256 - len(printable))]]
    embeddings = np.zeros((vocabulary, WIDTH))
    embeddings[characters.index("a") : characters.index("z")] = 8 * noise(25, WIDTH)
    embeddings[end_of_text] = 8 * noise(1, WIDTH)
    encoder = (
        matrices(["conv1"], WIDTH, MELS, 3, bias=True)
        | matrices(["conv2"], WIDTH, WIDTH, 3, bias=True)
        | matrices(["embed_positions"], 1500, WIDTH)
        | below("layers.0", whisper_layer("self_attn"))
        | norms(["layer_norm"])
    )
    decoder = (
        {"embed_tokens.weight": embeddings, "embed_positions.weight": 32 * noise(448, WIDTH)}
        | below("layers.0", whisper_layer("self_attn", "encoder_attn"))
        | norms(["layer_norm"])
    )
    config = {"model_type": "whisper", "vocab_size": vocabulary, "d_model": WIDTH, "num_mel_bins": MELS}
    for half in ["encoder", "decoder"]:
        config |= {f"{half}_layers": 1, f"{half}_attention_heads": 2, f"{half}_ffn_dim": WIDTH}
    tokens = characters + [f"w{number}" for number in range(len(characters), end_of_text)]
    return folder(
        below("model.encoder", encoder) | below("model.decoder", decoder),
        config=config,
        generation_config={"alignment_heads": [[0, 1]]},
        vocab={token: number for number, token in enumerate(tokens)},
    )


def conformer_layer():
    halves = [f"feed_forward{half}.linear{step}" for half in "12" for step in "12"]
    projections = [f"self_attn.{name}_proj" for name in ["q", "k", "v", "o", "relative_k"]]
    return (
        matrices(halves + projections, WIDTH, WIDTH)
        | {f"self_attn.bias_{name}": noise(2, WIDTH // 2) for name in "uv"}
        | matrices(["conv.pointwise_conv1"], 2 * WIDTH, WIDTH, 1)
        | matrices(["conv.pointwise_conv2"], WIDTH, WIDTH, 1)
        | matrices(["conv.depthwise_conv"], WIDTH, 1, 9)
        | norms(f"norm_{name}" for name in ["feed_forward1", "feed_forward2", "self_att", "conv", "out"])
        | norms(["conv.norm"])
    )


def transducer(own_tensors, config, encoder_config, **documents):
    outputs = len(PIECES) + 1 + len(config.get("durations", []))
    tensors = (
        below("encoder.layers.0", conformer_layer())
        | matrices(["encoder_projector", "decoder.decoder_projector"], WIDTH, WIDTH, bias=True)
        | {"decoder.embedding.weight": 8 * noise(len(PIECES) + 1, WIDTH)}
        | {f"decoder.lstm.weight_{name}_l0": noise(4 * WIDTH, WIDTH) for name in ["ih", "hh"]}
        | {f"decoder.lstm.bias_{name}_l0": noise(4 * WIDTH) for name in ["ih", "hh"]}
        | {"joint.head.weight": 4 * noise(outputs, WIDTH), "joint.head.bias": noise(outputs) / 8}
    )
    encoder_config |= {
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "subsampling_conv_channels": WIDTH,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "num_mel_bins": MELS,
        "conv_kernel_size": 9,
    } | dict.fromkeys(["attention_bias", "convolution_bias", "scale_input"], False)
    config |= {
        "encoder_config": encoder_config,
        "vocab_size": len(PIECES) + 1,
        "blank_token_id": len(PIECES),
        "decoder_hidden_size": WIDTH,
        "num_decoder_layers": 1,
        "max_symbols_per_step": 1,
    }
    tokenizer = {"model": {"vocab": {piece: number for number, piece in enumerate(PIECES)}}}
    return folder(tensors | own_tensors, config=config, tokenizer=tokenizer, **documents)


def subsampling(depthwise, pointwise, bins):
    tensors = matrices(depthwise, WIDTH, 1, 3, 3, bias=True) | matrices(
        pointwise, WIDTH, WIDTH, 1, 1, bias=True
    )
    return below("encoder.subsampling", tensors | matrices(["linear"], WIDTH, WIDTH * bins, bias=True))


def parakeet():
    statistics = {"running_mean": noise(WIDTH) / 8, "running_var": 1 + noise(WIDTH) / 8}
    tensors = subsampling(["layers.0", "layers.2", "layers.5"], ["layers.3", "layers.6"], MELS // 8)
    tensors |= below("encoder.layers.0.conv.norm", statistics)
    return transducer(tensors, {"model_type": "parakeet_tdt", "durations": [1, 2]}, {})


def nemotron():
    depthwise, pointwise = (
        [f"layers.{step}.{kind}wise_conv" for step in "01"] for kind in ["depth", "point"]
    )
    tensors = (
        subsampling(["conv_in", *depthwise], pointwise, MELS // 8 + 1)
        | matrices(["prompt_projector.linear_1"], WIDTH, 2 * WIDTH, bias=True)
        | matrices(["prompt_projector.linear_2"], WIDTH, WIDTH, bias=True)
    )
    prompts = {"num_prompts": WIDTH, "prompt_intermediate_size": WIDTH, "default_prompt_id": 2}
    chunks = {
        "sliding_window": 57,
        "default_num_lookahead_tokens": 3,
        "supported_num_lookahead_tokens": [3, 0],
    }
    languages = {"prompt_dictionary": {"en-US": 0, "es-ES": 1, "auto": 2}}
    return transducer(
        tensors, {"model_type": "nemotron3_5_asr"} | prompts, chunks, processor_config=languages
    )


def pull(product, source, files):
    hub = MockHub(files)
    product.run("steno", "models", "pull", source, env={"HF_ENDPOINT": hub.url})
    hub.close()


def convert(product, source, number_format):
    path = product.folder / f"{source.split('/')[1]}-{number_format}.gguf"
    product.run("steno", "models", "convert", source, "--type", number_format, "-o", path)
    return {path.name: path.read_bytes()}


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        product = Product(Path(scratch))
        for family, number_format in [(whisper, "q8_0"), (parakeet, "f16"), (nemotron, "q8_0")]:
            source = f"stored/{family.__name__}"
            pull(product, source, family())
            converted = convert(product, source, number_format)
            pull(product, f"stored/converted/{next(iter(converted))}", converted)
        product.run("steno", "models", "remove", "stored/whisper")  # its vocabulary is large
        version = product.run("steno", "--version").split()[1]
        with tarfile.open(STORED / f"{version}.tar.xz", "x:xz") as archive:
            for path in product.cache.glob("models-*"):
                archive.add(path, path.name, filter=anonymous)
        lines = [f"{json.dumps(name)}: {json.dumps(seen)}" for name, seen in observe_stored(product).items()]
        (STORED / f"{version}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
