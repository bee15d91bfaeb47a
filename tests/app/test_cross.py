"""What every build of the programs must do, on any system: these need no FFmpeg, hub or server."""

import json
import shutil
from pathlib import Path

import pytest
from compat.conformer_support import runner
from gpu_support import BEST_TIER, on_old_lavapipe

ROOT = Path(__file__).resolve().parents[2]
MODEL, CLIP = ROOT / "tests/fixtures/parakeet-ctc.gguf", ROOT / "tests/fixtures/window.wav"
WORDS = "please open the kitchen window"
FOREIGN = "Zoë 語 🎙"  # no code page but UTF-8 holds all of it


@pytest.fixture
def foreign(steno):
    """Copies of the model and the clip under such names, as relative paths."""
    (steno.folder / FOREIGN).mkdir()
    model, clip = f"{FOREIGN}/模型.gguf", f"{FOREIGN}/окно.wav"
    shutil.copy(MODEL, steno.folder / model)
    shutil.copy(CLIP, steno.folder / clip)
    return model, clip


@pytest.mark.slow
def test_a_real_model_hears_the_sample(steno, tiny):
    options = ("--device", "cpu", "--threads", 1, "--beam-size", 1, "--language", "en")
    result = steno("transcribe", "-m", tiny, *options, ROOT / "samples/hello.wav")
    assert "your computer can turn speech into text" in " ".join(result.stdout.split())
    assert result.stderr == ""


def test_any_name_is_read_and_a_result_replaces_the_last(steno, foreign):
    model, clip = foreign
    target = steno.folder / "résultats/окно.txt"
    target.parent.mkdir()
    target.write_text("old")
    steno("transcribe", "-m", model, "--device", "cpu", "-f", "txt,json", "--output-dir", "résultats", clip)
    assert sorted(path.name for path in target.parent.iterdir()) == ["окно.json", "окно.txt"]
    assert target.read_bytes() == f"{WORDS}\n".encode()
    assert json.loads(target.with_suffix(".json").read_text())["file"] == clip


def test_a_missing_file_is_named(steno):
    result = steno("transcribe", "-m", MODEL, f"{FOREIGN}.wav", status=1)
    assert result.stderr == f"steno: cannot open '{FOREIGN}.wav': No such file or directory\n"


@pytest.mark.parametrize("command", ["transcribe", "live"])
def test_standard_streams_carry_bytes_as_they_are(steno, command):
    sound = CLIP.read_bytes()
    assert b"\x1a" in sound[:20000]  # which ends a text file on Windows
    assert steno(command, "-m", MODEL, "--device", "cpu", "-", input=sound).stdout == f"{WORDS}\n"


def test_whisper_cli_takes_any_name(steno, foreign):
    model, clip = foreign
    runner(steno, "whisper-cli")("-m", model, "-ng", "-otxt", "-f", clip)
    assert (steno.folder / f"{clip}.txt").read_text().strip() == WORDS


def test_parakeet_cli_takes_any_name(steno, foreign):
    model, clip = foreign
    cli = runner(steno, "parakeet-cli")
    result = cli("transcribe", "--model", model, "--input", clip, env={"PARAKEET_DEVICE": "cpu"})
    assert result.stdout == f"{WORDS}\n"


def transcribe_with_cache(steno, played, model, clip, *options):
    """The device and the warnings. The probe is told the cache's name."""
    cache = played.cache.with_name(f"{FOREIGN} cache")
    result = steno(
        "transcribe", "-m", model, "-f", "json", *options, clip, env={"STENO_RUNTIME_CACHE": str(cache)}
    )
    transcript = json.loads(result.stdout)
    assert transcript["text"] == WORDS
    assert list(cache.iterdir())
    return transcript["device"], result.stderr


@on_old_lavapipe
@pytest.mark.slow
def test_vulkan_is_tried_in_a_child_and_then_used(steno, gpu, foreign):
    played = gpu("lavapipe")  # whose self-test is short
    options = ("--device", "vulkan", "--memory-limit", "32M")
    assert transcribe_with_cache(steno, played, *foreign, *options) == ("vulkan:0", "")
    played.assert_ran("vulkan:0", BEST_TIER)
    assert ["vulkan:0", BEST_TIER] in played.events("vkQueueSubmit", in_probe=True)


@on_old_lavapipe
def test_vulkan_that_crashes_a_child_leaves_the_work_to_the_cpu(steno, gpu, foreign):
    played = gpu("radeon-780m", "crash vkCreateComputePipelines")
    device, warning = transcribe_with_cache(steno, played, *foreign)
    assert device == "cpu"
    assert "using the CPU" in warning
    assert "a process died or hung while compiling the kernel" in warning
    assert played.events("injected", in_probe=True)
    assert played.events("vkCreateDevice") == []
