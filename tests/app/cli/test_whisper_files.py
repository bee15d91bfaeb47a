"""Real tiny weights, saved again in each way that Whisper models come, give the sample's words."""

import json
import shutil
import struct

import numpy as np
import pytest
from cli_support import SAMPLE

pytestmark = pytest.mark.slow

WORDS = "your computer can turn speech into text"
GGML_NAMES = {
    "layers": "blocks",
    "self_attn_layer_norm": "attn_ln",
    "encoder_attn_layer_norm": "cross_attn_ln",
    "final_layer_norm": "mlp_ln",
    "self_attn": "attn",
    "encoder_attn": "cross_attn",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "out",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
    "embed_tokens": "token_embedding",
    "embed_positions.weight": "positional_embedding",
    "encoder.layer_norm": "encoder.ln_post",
    "decoder.layer_norm": "decoder.ln",
}


@pytest.fixture(scope="module")
def tensors(tiny):
    data = (tiny / "model.safetensors").read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    return {
        name: np.frombuffer(data, "<f4", np.prod(entry["shape"]), start + entry["data_offsets"][0]).reshape(
            entry["shape"]
        )
        for name, entry in json.loads(data[8:start]).items()
        if name != "__metadata__"
    }


def write_safetensors(path, tensors, dtype):
    header, data = {}, bytearray()
    for name, values in tensors.items():
        stored = (
            values.astype("<f2") if dtype == "F16" else ((values.view("<u4") + 0x8000) >> 16).astype("<u2")
        )
        header[name] = {
            "dtype": dtype,
            "shape": values.shape,
            "data_offsets": [len(data), len(data) + stored.nbytes],
        }
        data += stored.tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + data)


def token_bytes(folder):
    plain = [*range(33, 127), *range(161, 173), *range(174, 256)]
    spelling = {chr(byte): byte for byte in plain}
    spelling |= {chr(256 + i): byte for i, byte in enumerate(b for b in range(256) if b not in plain)}
    vocabulary = json.loads((folder / "vocab.json").read_text(encoding="utf-8"))
    return [bytes(spelling[c] for c in token) for token in sorted(vocabulary, key=vocabulary.get)[:50257]]


def write_ggml(path, tensors, folder):
    with path.open("wb") as file:
        file.write(struct.pack("<14i", 0x67676D6C, 51865, 1500, 384, 6, 4, 448, 384, 6, 4, 80, 1, 80, 201))
        tokens = token_bytes(folder)
        file.write(bytes(4 * 80 * 201) + struct.pack("<i", len(tokens)))
        file.writelines(struct.pack("<i", len(token)) + token for token in tokens)
        for name, values in tensors.items():
            name = name.removeprefix("model.")
            for ours, theirs in GGML_NAMES.items():
                name = name.replace(ours, theirs)
            is_half = values.ndim > 1 and "positional" not in name
            shape = (*values.shape, 1) if "conv" in name and values.ndim == 1 else values.shape
            file.write(struct.pack(f"<{3 + len(shape)}i", len(shape), len(name), is_half, *shape[::-1]))
            file.write(name.encode() + values.astype("<f2" if is_half else "<f4").tobytes())


def heard(steno, model):
    return " ".join(
        steno("transcribe", "-m", model, "--device", "cpu", "--beam-size", 1, SAMPLE).stdout.split()
    )


def copy_json(tiny, folder, *names):
    folder.mkdir()
    for name in names:
        shutil.copy(tiny / name, folder)
    return folder


def test_bf16_shards_with_only_tokenizer_json(steno, tiny, tensors):
    folder = copy_json(tiny, steno.folder / "shards", "config.json", "tokenizer.json")
    places = {name: f"model-{1 + i % 2:05}-of-00002.safetensors" for i, name in enumerate(tensors)}
    for shard in set(places.values()):
        write_safetensors(folder / shard, {n: v for n, v in tensors.items() if places[n] == shard}, "BF16")
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
    assert WORDS in heard(steno, folder)


def test_f16_that_kept_the_output_layer_instead_of_the_embedding(steno, tiny, tensors):
    folder = copy_json(tiny, steno.folder / "tied", "config.json", "vocab.json")
    renamed = {n.replace("model.decoder.embed_tokens", "proj_out"): v for n, v in tensors.items()}
    write_safetensors(folder / "model.safetensors", renamed, "F16")
    assert WORDS in heard(steno, folder)


def test_ggml_and_its_conversion(steno, tiny, tensors):
    write_ggml(steno.folder / "tiny.bin", tensors, tiny)
    assert WORDS in heard(steno, "tiny.bin")
    steno("models", "convert", "tiny.bin", "-o", "tiny.gguf", "--type", "f16")
    assert WORDS in heard(steno, "tiny.gguf")


def test_a_missing_or_misshapen_tensor_is_named(steno, tiny, tensors):
    folder = copy_json(tiny, steno.folder / "broken", "config.json", "vocab.json")
    name = "model.encoder.conv2.bias"
    stem = {n: v for n, v in tensors.items() if "conv" in n}
    for broken, words in (
        ({n: v for n, v in stem.items() if n != name}, "is missing"),
        (stem | {name: stem[name][:8]}, "is 8,"),
    ):
        write_safetensors(folder / "model.safetensors", broken, "F16")
        assert f"'{name}' {words}" in steno("transcribe", "-m", folder, SAMPLE, status=1).stderr
