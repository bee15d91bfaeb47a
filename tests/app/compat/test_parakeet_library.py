"""libparakeet in other people's programs. test_libparakeet.c has its functions one by one."""

import importlib.util
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from conformer_support import TEXTS, runner
from gpu_support import BEST_TIER, PROGRAM, ROOT, on_new_lavapipe

LIBRARIES = PROGRAM.parents[1] / "lib"
TDT = "parakeet-tdt.parakeet-cpp.f16"
TEXT = f"text: {TEXTS['en-02']}\n"


def inspect(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def test_it_exports_its_header_and_nothing_else():
    header = (ROOT / "compat/parakeet/parakeet_capi.h").read_text()
    declared = set(re.findall(r"^PARAKEET_CAPI [^(]*?(\w+)\(", header, re.MULTILINE))
    exported = inspect(
        "nm", "--dynamic", "--defined-only", "--format=just-symbols", LIBRARIES / "libparakeet.so"
    )
    assert len(declared) == 27
    assert {name for name in exported.split() if not re.match(r"__(odr_|ub|a)+san", name)} == declared


def test_it_needs_no_more_libraries_than_libsteno():
    def needed(name):
        return set(re.findall(r"\(NEEDED\).*\[(lib.*)\]", inspect("readelf", "--dynamic", LIBRARIES / name)))

    assert set() < needed("libparakeet.so") <= needed("libsteno.so")


@pytest.fixture
def client(steno, trained, wav):
    program = runner(steno, "../tests/parakeet_client")
    return lambda **env: program(trained(TDT), wav("en-02"), env=env)


def test_a_c_program_gets_text_or_a_reason_on_the_cpu(client):
    assert (client().stdout, client().stderr) == (TEXT, "")
    assert re.fullmatch(r"no context: .*Vulkan.*\n", client(PARAKEET_DEVICE="Vulkan0").stdout)


@pytest.mark.slow
@on_new_lavapipe
def test_a_c_program_runs_on_vulkan_as_a_radeon_880m(client, crowded_gpu):
    played = crowded_gpu("radeon-880m", 96)
    result = client()
    assert result.stdout == TEXT
    assert re.fullmatch(r"\[parakeet\] using vulkan:0: .*880M.*\n", result.stderr)
    played.assert_ran("vulkan:0", BEST_TIER)


@pytest.mark.parametrize("call", ["vkCreateDevice", "vkAllocateMemory", "vkCreateComputePipelines"])
@pytest.mark.parametrize("device", ["auto", "Vulkan0"])
def test_a_c_program_gets_a_context_or_a_reason_when_vulkan_fails(client, gpu, call, device):
    played = gpu("radeon-880m", f"fail {call}")
    result = client(PARAKEET_DEVICE=device)
    if device == "auto":
        assert result.stdout == TEXT
        assert re.search(rf"^\[parakeet\] warning: .*{call}", result.stderr, re.MULTILINE)
    else:
        assert re.fullmatch(rf"no context: .*{call}.*\n", result.stdout)
    assert "880M" in result.stdout + result.stderr
    assert played.events("injected")
    assert played.ran() is None


# The binding is of a fork, and looks up that fork's functions for hot words when it is imported.
USE_BINDING = """
import array, ctypes, json, re, sys, types, wave

class Library(ctypes.CDLL):
    def __getattr__(self, name):
        is_forks = re.match("parakeet_capi_(context_|.*_contextual_)", name)
        return types.SimpleNamespace() if is_forks else super().__getattr__(name)

ctypes.CDLL = Library
import parakeet

nemotron, ctc, clip = sys.argv[1:]
with wave.open(clip) as file:
    samples = [sample / 32768 for sample in array.array("h", file.readframes(file.getnframes()))]
with parakeet.Model(nemotron) as model, model.stream() as stream:
    news = [stream.feed(samples[at : at + 8000]) for at in range(0, len(samples), 8000)] + [stream.finalize()]
    found = {
        "file": model.transcribe(clip),
        "samples": model.transcribe_pcm(samples, 16000),
        "words": " ".join(word["w"] for word in model.transcribe(clip, detail=True)["words"]),
        "stream": "".join(chunk.text for chunk in news),
    }
    try:
        model.transcribe("missing.wav")
    except parakeet.ParakeetError as error:
        failure = str(error)
with parakeet.Model(ctc) as model:
    bare = model.transcribe_pcm(samples, 16000, decoder=parakeet.Decoder.CTC, detail=True)["text"]
loaded = {line.split()[-1] for line in open("/proc/self/maps") if "libparakeet" in line or "ggml" in line}
print(json.dumps([parakeet.abi_version(), found, failure, bare, list(loaded)]))
"""


@pytest.mark.slow  # Python cannot load a library that was built for a sanitizer
def test_a_published_python_binding_takes_it_for_its_own(steno, trained, shared, wav):
    if not importlib.util.find_spec("parakeet"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("the package parakeet-cpp-cuda is missing")
    library = LIBRARIES / "libparakeet.so"
    models = trained("nemotron.parakeet-cpp.q8_0"), shared("fixtures/parakeet-ctc")
    python = runner(steno, Path(sys.executable))
    result = python("-c", USE_BINDING, *models, wav("en-02"), env={"PARAKEET_LIBRARY": str(library)})
    abi, texts, failure, bare, loaded = json.loads(result.stdout)
    assert (abi, bare, loaded) == (6, "please open the kitchen window", [str(library)])
    assert texts == dict.fromkeys(["file", "samples", "words", "stream"], TEXTS["en-02"])
    assert "missing.wav" in failure
