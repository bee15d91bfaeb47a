"""Fixtures for the stand-ins of parakeet.cpp and NeMo-Speech.cpp."""

import copy
import sys
import wave
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[1] / "hub"))
from mock_hub import MockHub

SAMPLE = Path(__file__).resolve().parents[3] / "samples/hello.wav"
TEXTS = {
    "en-02": "Please open the kitchen window.",
    "en-03": "Hello, my brother will bring 12 apples tomorrow.",
    "es-02": "¿Dónde está la lámpara de Lucía?",
}


def runner(steno, program):
    """Runs that program, by its path from steno's folder, as `steno` runs its own."""
    other = copy.copy(steno)
    other.program = steno.program.parent / program
    # They share the environment, so that a played GPU reaches both.
    steno.env["XDG_CACHE_HOME"] = str(steno.folder / "caches")
    for name in [name for name in steno.env if name.startswith(("PARAKEET_", "NEMO_SPEECH_"))]:
        del steno.env[name]
    return other


def samples_of(path):
    with wave.open(str(path)) as file:
        return file.readframes(file.getnframes())


@pytest.fixture(scope="module")
def wav(shared, ffmpeg, tmp_path_factory):
    """`wav("en-02")` is that clip of the trained models' speech, as WAV."""
    folder = tmp_path_factory.mktemp("clips")

    def convert(name):
        path = folder / f"{name}.wav"
        if not path.exists():
            ffmpeg("-i", shared(f"fixtures/speech/{name}.flac"), path)
        return path

    return convert


@pytest.fixture(scope="module")
def trained(shared):
    """`trained("nemotron.nemo-speech.q8_0")` is that small model, as a peer's converter wrote it."""
    return lambda name: shared(f"fixtures/peers/{name}.gguf")


@pytest.fixture
def hub():
    server = MockHub({})
    yield server
    server.close()
