"""The benchmark of whole jobs must give its model the work that it claims to."""

import json
import wave
from pathlib import Path

import pytest

HELLO = Path(__file__).resolve().parents[2] / "samples/hello.wav"


@pytest.fixture
def bench(steno):
    steno.program = steno.program.with_name("bench-jobs")
    return steno


def test_a_recording_gets_the_tokens_of_speech(bench, shared, tmp_path):
    with wave.open(str(HELLO)) as clip, wave.open(str(tmp_path / "long.wav"), "wb") as long:
        long.setparams(clip.getparams())
        long.writeframes(clip.readframes(clip.getnframes()) * 8)
        seconds = long.getnframes() / long.getframerate()
    result = bench(shared("fixtures/parakeet-tdt"), "long.wav", "--device", "cpu", "--repeats", 2)
    first, second = json.loads(result.stdout)["runs"]
    assert first["audio_seconds"] == pytest.approx(seconds, abs=0.01)
    assert first["tokens_per_second"] == second["tokens_per_second"] == pytest.approx(3.5, abs=0.5)


def test_every_live_stream_is_played_to_its_end(bench, shared):
    options = ["--device", "cpu", "--repeats", 1, "--streams", 16, "--callers", 3, "--seconds", 2]
    (run,) = json.loads(bench(shared("fixtures/nemotron"), HELLO, *options).stdout)["runs"]
    assert run["audio_seconds"] == 16 * 2
    assert 2 < run["tokens_per_second"] < 5
    assert 0 < run["lag_ms"]["median"] <= run["lag_ms"]["p99"] <= run["lag_ms"]["most"]


def test_only_a_transducer_will_do(bench):
    assert "is no transducer" in bench("whisper-tiny", HELLO, "--device", "cpu", status=1).stderr
