"""`--device`. Only a test with `vulkan` in its name is given a driver."""

import json

import pytest
from cli_support import SAMPLE, sentence


def test_a_named_gpu_that_cannot_start_is_an_error(steno, tiny):
    result = steno("transcribe", "-m", tiny, "--device", "vulkan", SAMPLE, status=1)
    assert "Vulkan" in sentence(result)


def test_no_gpu_is_no_cause_for_a_warning(steno, shared):
    model, clip = shared("fixtures/parakeet-tdt"), shared("fixtures/speech/en-08.flac")
    result = steno("transcribe", "-m", model, "-f", "json", clip)
    assert (json.loads(result.stdout)["device"], result.stderr) == ("cpu", "")


@pytest.mark.slow
def test_vulkan_gives_the_words_of_the_cpu(steno, shared):
    model, clip = shared("fixtures/parakeet-tdt"), shared("fixtures/speech/en-08.flac")
    cpu, gpu = (
        json.loads(steno("transcribe", "-m", model, "--device", device, "-f", "json", clip).stdout)
        for device in ("cpu", "vulkan")
    )
    assert gpu["device"].startswith("vulkan:")
    assert gpu["text"] == cpu["text"]
    assert cpu["text"].startswith("Yes")
