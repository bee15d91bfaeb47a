#!/usr/bin/env python3
"""Writes the weights that steno builds in, from the Silero team's own Python package.

    pip install onnx numpy
    pip download --no-deps silero-vad==6.2.1
    scripts/extract-silero.py silero_vad-6.2.1-py3-none-any.whl

The result is the 16 kHz network's tensors as little-endian f32, unchanged, end to end in the order of
src/models/silero/weights.c. The Fourier basis is left out: an FFT does its work.
"""

import argparse
import hashlib
import sys
import zipfile
from pathlib import Path

import onnx
import onnx.numpy_helper

FOLDER = Path(__file__).resolve().parent.parent / "src" / "models" / "silero"
MODEL = "silero_vad/data/silero_vad.onnx"
MODEL_SHA256 = "1a153a22f4509e292a94e67d6f9b85e8deb25b4988682b7e174c65279d8788e3"  # v6.2
TENSORS = [
    *(f"encoder.{layer}.reparam_conv.{part}" for layer in range(4) for part in ("weight", "bias")),
    *(f"decoder.rnn.{part}" for part in ("weight_ih", "bias_ih", "weight_hh", "bias_hh")),
    *(f"decoder.decoder.2.{part}" for part in ("weight", "bias")),
]


def attribute(node: onnx.NodeProto, name: str) -> onnx.AttributeProto:
    by_name: dict[str, onnx.AttributeProto] = {found.name: found for found in node.attribute}
    return by_name[name]


def extract(model: bytes) -> bytes:
    """The graph branches on the sample rate, and both branches use the same names."""
    choice = next(node for node in onnx.load_from_string(model).graph.node if node.op_type == "If")
    nodes = attribute(choice, "then_branch").g.node
    constants = [attribute(node, "value").t for node in nodes if node.op_type == "Constant"]
    by_name = {tensor.name: tensor for tensor in constants}
    return b"".join(onnx.numpy_helper.to_array(by_name[name]).astype("<f4").tobytes() for name in TENSORS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("wheel", type=Path, help="of the silero-vad package")
    with zipfile.ZipFile(parser.parse_args().wheel) as wheel:
        model = wheel.read(MODEL)
        if hashlib.sha256(model).hexdigest() != MODEL_SHA256:
            sys.exit(f"{MODEL} in this wheel is not v6.2; use silero-vad 6.2.1")
        licence = wheel.read(next(name for name in wheel.namelist() if name.endswith("/LICENSE")))
    (FOLDER / "silero-v6.2.bin").write_bytes(extract(model))
    (FOLDER / "silero-v6.2.LICENSE").write_bytes(licence)


if __name__ == "__main__":
    main()
