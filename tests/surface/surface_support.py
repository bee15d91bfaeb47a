"""The built product in a bare environment, and the shapes of JSON values as lines of text."""

import json
import os
import subprocess
import tarfile
import wave
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
STORED = Path(__file__).parent / "stored"
RECORD = Path(__file__).parent / "record"
PROGRAMS = Path(os.environ.get("STENO_BIN", ROOT / "build/test/bin/steno")).resolve().parent
LIBRARIES = PROGRAMS.parent / "lib"
CC = os.environ.get("CC", "cc")

PARAKEET = "stored/parakeet"
NEMOTRON = "stored/nemotron"
WHISPER = "stored/converted/whisper-q8_0.gguf"

with wave.open(str(ROOT / "samples/hello.wav")) as sample:
    GREETING = sample.readframes(2 * sample.getframerate())  # 16 bits at 16 kHz


def needed(path):
    if not path.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{path} is missing")
    return path


def write_wav(path, frames, channels=1):
    with wave.open(str(path), "wb") as writer:
        writer.setparams((channels, 2, 16000, 0, "NONE", ""))
        writer.writeframes(frames)
    return path


class Product:
    """Its programs see nothing of this machine's user, GPUs or network."""

    def __init__(self, folder):
        self.folder = folder
        self.cache = folder / "cache"
        self.env = {
            "STENO_CACHE": str(self.cache),
            "HF_ENDPOINT": "none://",
            "NEMO_SPEECH_HF_BASE_URL": "none://",
            "VK_DRIVER_FILES": str(folder / "no-driver.json"),
        }
        self.greeting = write_wav(folder / "greeting.wav", GREETING)
        left = b"".join(GREETING[at : at + 2] + bytes(2) for at in range(0, len(GREETING), 2))
        self.damaged_stereo = write_wav(folder / "stereo.wav", left + bytes(32000), channels=2)
        os.truncate(self.damaged_stereo, len(left))

    def restore(self, version):
        """Fills the cache as that version did."""
        with tarfile.open(STORED / f"{version}.tar.xz") as archive:
            archive.extractall(self.cache)

    @property
    def tiny(self):
        return needed(Path(os.environ.get("STENO_TEST_MODELS", ""), "whisper-tiny")).resolve()

    def command(self, program, *arguments):
        return [str(needed(PROGRAMS / program)), *map(str, arguments)]

    def attempt(self, *words, env=None, input=b""):
        """A variable that `env` sets to None is unset."""
        variables = {name: value for name, value in (self.env | (env or {})).items() if value is not None}
        return subprocess.run(
            self.command(*words),
            cwd=self.folder,
            env=variables,
            input=input,
            capture_output=True,
            timeout=300,
        )

    def run(self, *words, status=0, **options):
        """Gives the standard output."""
        result = self.attempt(*words, **options)
        assert result.returncode == status, result.stderr.decode()
        return result.stdout.decode()

    def objects(self, *words, **options):
        return [json.loads(line) for line in self.run("steno", *words, **options).splitlines()]


def observe_stored(product):
    """For each model in the cache: what it is said to hold, and what it makes of a recording."""
    exact = ["--precision", "f32", "--beam-size", 1, "--no-fallback", "--no-vad", "-l", "en", "-t", 1]
    [listing] = product.objects("models", "list", "--json")
    found = {}
    for name in [model["name"] for model in listing["models"] if model["state"] == "cached"]:
        [info] = product.objects("models", "info", name, "--json")
        [result] = product.objects("transcribe", product.greeting, "-m", name, "-f", "json", *exact)
        found[name] = {
            "info": info,
            "text": result["text"],
            "avg_logprob": result["segments"][0]["avg_logprob"],
        }
    return found


class Shapes:
    """The types that each member has had in the values that were added under one title."""

    NAMES = (
        (bool, "boolean"),
        (int, "integer"),
        (float, "number"),
        (str, "string"),
        (list, "array"),
        (dict, "object"),
    )

    def __init__(self, maps=(), opaque=()):
        """The keys of a member in `maps` are data. What lies within one in `opaque` is left out."""
        self.types = defaultdict(set)
        self.maps, self.opaque = maps, opaque

    def add(self, title, *values):
        assert values, title
        for value in values:
            self._add(title, (), value)

    def add_events(self, title, events):
        assert events, title
        for event in events:
            self.add(f"{title} {event['type']}", event)

    def _add(self, title, path, value):
        self.types[title, path].add(
            next((name for kind, name in self.NAMES if isinstance(value, kind)), "null")
        )
        if path and path[-1][1:] in self.opaque:
            return
        for item in value if isinstance(value, list) else []:
            self._add(title, (*path, "[]"), item)
        for key, member in value.items() if isinstance(value, dict) else []:
            self._add(title, (*path, ".*" if path and path[-1][1:] in self.maps else f".{key}"), member)

    def lines(self):
        return [
            f"{title} {''.join(path) or '.'}: {' or '.join(sorted(types))}"
            for (title, path), types in self.types.items()
        ]
