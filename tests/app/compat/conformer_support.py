"""Fixtures for the stand-ins of parakeet.cpp and NeMo-Speech.cpp."""

import copy
import json
import sys
import wave
from pathlib import Path

import pytest
from gpu_support import PROFILES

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
    # The peers' downloads are looked for among the user's caches; lavapipe's compiled kernels stay there.
    steno.env.setdefault(
        "MESA_SHADER_CACHE_DIR", steno.env.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    )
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
def crowded_gpu(steno, gpu, shared, tmp_path):
    """Plays a GPU whose self-test has passed, while other programs hold all but `megabytes` of its memory. A
    model then takes its least batch, and lavapipe pays for every idle workgroup of a large one."""

    def play(name, megabytes):
        profile = json.loads((PROFILES / f"{name}.json").read_text())
        for heap in profile["vulkan"]["devices"][0]["profile"]["memory_heaps"]:
            heap["usage"] = heap["budget"] - (megabytes << 20)
        (tmp_path / f"{name}.json").write_text(json.dumps(profile))
        played = gpu(name, warm=shared("fixtures/parakeet-tdt"))
        steno.env["STENO_LAYER_PROFILE"] = str(tmp_path / f"{name}.json")
        return played

    return play


@pytest.fixture
def hub():
    server = MockHub({})
    yield server
    server.close()
