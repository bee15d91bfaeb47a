"""The program on other machines' GPUs, which the test layer plays."""

import json
import subprocess

import pytest
from gpu_support import on_new_lavapipe, on_old_lavapipe

WORDS = "Yes, the doctor found the little black cat."


@pytest.fixture(scope="module")
def parakeet(shared):
    return shared("fixtures/parakeet-tdt")


@pytest.fixture
def transcribe(steno, shared, parakeet):
    """Checks the words, and gives the device that the program names and what it said."""

    def run(*options):
        clip = shared("fixtures/speech/en-08.flac")
        # Lavapipe pays for every idle workgroup of a large batch.
        result = steno("transcribe", "-m", parakeet, "--memory-limit", "48M", "-f", "json", *options, clip)
        transcript = json.loads(result.stdout)
        assert transcript["text"] == WORDS
        return transcript["device"], result.stderr

    return run


@pytest.mark.slow
@pytest.mark.parametrize(
    ("profile", "device", "tier"),
    [
        pytest.param("radeon-880m", "vulkan:0", "cooperative", marks=on_new_lavapipe),
        pytest.param("h100", "vulkan:0", "cooperative", marks=on_new_lavapipe),
        pytest.param("wave64-only", "vulkan:0", "plain", marks=on_new_lavapipe),
        pytest.param("integrated-before-discrete", "vulkan:1", "plain", marks=on_old_lavapipe),
    ],
)
def test_vulkan_auto_takes_the_best_gpu_without_a_word(gpu, transcribe, profile, device, tier):
    played = gpu(profile)
    assert transcribe() == (device, "")
    played.assert_ran(device, tier)
    assert {words[0] for words in played.events("vkCreateDevice")} == {device}


@pytest.mark.slow
@on_new_lavapipe
def test_vulkan_driver_that_lies_about_its_lanes_gets_the_plain_tier(gpu, transcribe):
    played = gpu("lying-subgroups")
    device, said = transcribe()
    assert device == "vulkan:0"
    assert "lanes" in said
    played.assert_ran("vulkan:0", "plain")


@pytest.mark.parametrize("profile", ["lavapipe", "no-driver", "no-loader"])
def test_vulkan_without_a_gpu_is_the_cpu_without_a_word(gpu, transcribe, profile):
    played = gpu(profile)
    assert transcribe() == ("cpu", "")
    assert played.events("vkCreateDevice") == []


@pytest.mark.parametrize(
    ("profile", "words"), [("no-driver", "no Vulkan driver"), ("no-loader", "no Vulkan loader")]
)
def test_vulkan_that_was_asked_for_and_is_missing_is_an_error(steno, gpu, shared, parakeet, profile, words):
    gpu(profile)
    clip = shared("fixtures/speech/en-08.flac")
    assert words in steno("transcribe", "-m", parakeet, "--device", "vulkan", clip, status=1).stderr


def test_vulkan_is_left_alone_when_the_cpu_is_asked_for(gpu, transcribe):
    played = gpu("radeon-780m", "crash vkCreateInstance")
    assert transcribe("--device", "cpu") == ("cpu", "")
    assert played.all_events() == []


def test_vulkan_compiler_that_crashes_at_once_costs_no_transcript(gpu, transcribe):
    played = gpu("radeon-780m", "crash vkCreateComputePipelines 1")
    device, said = transcribe()
    assert (device, played.ran()) == ("cpu", None)
    assert "780M" in said
    assert played.events("injected", in_probe=True)

    played.mark()
    device, said = transcribe()
    assert device == "cpu"
    assert "780M" in said
    assert played.events("injected", in_probe=True) == []


@pytest.mark.slow
@on_new_lavapipe
def test_vulkan_nan_after_a_clean_self_test_costs_no_transcript(gpu, transcribe, parakeet):
    played = gpu("radeon-880m", "spoil vkQueueSubmit cooperative", warm=parakeet)
    _, said = transcribe()
    played.assert_ran("vulkan:0", "cooperative")
    assert "not finite" in said
    assert "the CPU has taken over" in said


def batch_size(said):
    return int(said.split("batches of ")[1].split(",")[0])


@pytest.mark.slow
@on_new_lavapipe
def test_vulkan_small_heap_gets_a_smaller_batch_or_else_the_cpu(
    steno, gpu, tiny, ffmpeg, transcribe, tmp_path
):
    played = gpu("small-heap")
    assert transcribe() == ("vulkan:0", "")
    played.assert_ran("vulkan:0", "plain")

    ffmpeg("-f", "lavfi", "-i", "anullsrc", "-t", "0.1", tmp_path / "silence.wav")
    load = ["transcribe", "-v", "-m", tiny, tmp_path / "silence.wav"]
    played.mark()
    said = steno(*load).stderr
    assert "on vulkan:0 (GPU with 256 MiB (plain" in said
    assert 1 <= batch_size(said) < 8
    assert played.events("full") == []

    said = steno(*load, "--precision", "f32", "--beam-size", "32").stderr
    assert "warning: using the CPU" in said
    assert "GPU with 256 MiB" in said


def text_of(events, kind):
    return "".join(event["text"] for event in events if event["type"] == kind)


def read_events(process, seconds):
    """Until the stream has heard that much."""
    events = []
    while not events or events[-1]["type"] != "progress" or events[-1]["time"] < seconds:
        events.append(json.loads(process.stdout.readline()))
    return events


@pytest.mark.slow
@on_new_lavapipe
def test_vulkan_device_lost_after_a_long_silence_costs_no_words(steno, gpu, shared, ffmpeg, tmp_path):
    def samples(name):
        ffmpeg("-i", shared(f"fixtures/speech/{name}.flac"), "-f", "s16le", tmp_path / name)
        return (tmp_path / name).read_bytes()

    live = ["live", "-m", shared("fixtures/nemotron"), "-f", "json", "--chunk-ms", "1120", "-"]
    before, after = samples("en-02") + bytes(2 * 16000 * 60), samples("en-06")
    on_cpu = steno(*live, "--device", "cpu", "--precision", "f16", input=before + after).stdout
    expected = text_of(map(json.loads, on_cpu.splitlines()), "delta")
    assert "window" in expected
    assert "minutes" in expected

    played = gpu("lunar-lake")
    with steno.start(*live, stdin=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(before)
        events = read_events(process, 60)
        played.assert_ran("vulkan:0", "cooperative")
        played.mark()
        played.inject("lose vkQueueSubmit 3")  # in the second sentence
        output, said = process.communicate(after)
    events += map(json.loads, output.splitlines())

    assert process.returncode == 0, said
    assert played.events("injected") == [["lose", "vkQueueSubmit"]]
    assert b"VK_ERROR_DEVICE_LOST" in said
    assert [event["code"] for event in events if event["type"] == "warning"] == ["gpu_failed"]
    assert text_of(events, "delta") == text_of(events, "segment") == expected
