"""`steno live`. Its microphone is always SDL's `disk` driver, which plays a file."""

import array
import contextlib
import os
import re
import signal

import pytest
from cli_support import (
    EARLY_WORD,
    LATE_WORD,
    PATIENCE,
    RATE,
    SAMPLE,
    SECONDS,
    SPEECH,
    Terminal,
    objects,
    sentence,
    silence,
    wait_until,
)

GREETING = SPEECH[: 2 * 2 * RATE]


def microphone(path):
    return {"SDL_AUDIODRIVER": "disk", "SDL_DISKAUDIOFILEIN": str(path)}


@pytest.fixture
def live(quick):
    return ["live", *quick[1:]]


@pytest.fixture
def start(steno, live):
    with contextlib.ExitStack() as stack:

        def start(*arguments, **options):
            process = stack.enter_context(steno.start(*live, *arguments, **options))
            stack.callback(process.kill)
            return process

        yield start


@pytest.fixture
def pipe():
    """Its two ends, as files."""
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as reader, os.fdopen(writing, "wb", buffering=0) as writer:
        yield reader, writer


def read_until(process, kind):
    events = []
    while not events or events[-1]["type"] != kind:
        [event] = objects(process.stdout.readline().decode())
        events.append(event)
    return events


def text_of(events, kind):
    return "".join(event["text"] for event in events if event["type"] == kind)


def test_json_has_an_event_on_each_line(steno, live):
    audio = SPEECH + silence(20) + GREETING
    events = objects(steno(*live, "-", "-f", "json", "--word-times", input=audio).stdout)
    letters = "".join(event["type"] + " " for event in events if event["type"] not in ["progress", "partial"])
    assert re.fullmatch(r"(speech_start (delta segment )+endpoint ){2}end ", letters)
    text = text_of(events, "segment")
    assert text == text_of(events, "delta")
    assert (text.count(EARLY_WORD), text.count(LATE_WORD)) == (2, 1)
    assert all(event["words"] for event in events if event["type"] == "segment")
    assert [event["cause"] for event in events if event["type"] == "endpoint"] == ["pause", "flush"]
    first, second = (event["time"] for event in events if event["type"] == "speech_start")
    assert second - first == pytest.approx(SECONDS + 20, abs=0.1)
    assert events[-1]["duration"] == pytest.approx(SECONDS + 22, abs=0.001)


@pytest.mark.parametrize(
    ("name", "rate"), [("s24le", 48000), ("s32le", 44100), ("f32le", 22050), ("u8", 8000)]
)
def test_any_rate_and_format_gives_plain_lines(steno, live, ffmpeg, tmp_path, name, rate):
    ffmpeg("-i", SAMPLE, "-t", 2, "-f", name, "-ar", rate, tmp_path / "raw")
    with (tmp_path / "raw").open("rb") as raw:
        result = steno(*live, "-", "--pcm-format", name, "--sample-rate", rate, "--chunk-ms", 9000, stdin=raw)
    assert re.fullmatch(r"Good morning[ -~]+\n", result.stdout)
    assert not result.stderr


def test_no_audio_gives_nothing(steno, live):
    assert steno(*live, "-", input=b"").stdout == ""
    assert [event["type"] for event in objects(steno(*live, "-", "-f", "json", input=b"").stdout)] == ["end"]


def test_audio_in_the_wrong_format_is_named(steno, live):
    assert "within a sample" in sentence(steno(*live, "-", input=bytes(101)))
    assert "WAV header" in sentence(steno(*live, "-", input=SAMPLE.read_bytes()[:44]))
    floats = array.array("f", [0, float("nan")]).tobytes()
    assert "--pcm-format" in sentence(steno(*live, "-", "--pcm-format", "f32le", input=floats, status=1))


@pytest.mark.parametrize("ending", ["mp3", "flac", "ogg", "mka", "m4a"])
def test_a_compressed_file_is_not_heard_as_noise(steno, live, ffmpeg, tmp_path, ending):
    path = tmp_path / f"talk.{ending}"
    ffmpeg("-i", SAMPLE, "-t", 0.1, path)
    assert "ffmpeg" in sentence(steno(*live, "-", input=path.read_bytes(), status=1))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "either --mic"),
        (["-", "--mic"], "either --mic"),
        (["talk.wav"], "steno transcribe"),
        (["-", "--pcm-format", "mp3"], "s16le"),
        (["-", "-f", "srt"], "text or json"),
        (["-", "--endpoint-ms", "-1"], "from 0 to"),
    ],
)
def test_wrong_usage_needs_no_model(steno, arguments, words):
    assert words in sentence(steno("live", *arguments, env=microphone("none"), status=2))


def test_ctrl_c_finishes_the_open_utterance(start, pipe):
    process = start("-", "-f", "json", stdin=pipe[0])
    pipe[1].write(GREETING)
    assert not text_of(read_until(process, "partial"), "delta")
    process.send_signal(signal.SIGINT)
    assert EARLY_WORD in text_of(read_until(process, "end"), "segment")
    assert process.wait(PATIENCE) == 130


def test_a_terminal_shows_the_open_utterance_and_keeps_only_finals(start, pipe):
    with Terminal(columns=16) as terminal:
        process = start(
            "-", stdin=pipe[0], stdout=terminal.device, stderr=terminal.device, env={"TERM": "xterm"}
        )
        pipe[1].write(GREETING)
        wait_until(lambda: "\x1b[m" in terminal.read(), process)
        pipe[1].close()
        assert process.wait(PATIENCE) == 0
        partials = re.findall(r"\x1b\[2m(.*?)\x1b\[m", terminal.read())
        assert all(0 < len(partial) < 16 for partial in partials)
        [line] = terminal.screen()
        assert re.fullmatch(r"Good morning[ -~]+", line)


def test_the_microphone_is_heard(start, tmp_path):
    (tmp_path / "room").write_bytes(GREETING)
    process = start("--mic", "-f", "json", env=microphone(tmp_path / "room"))
    events = read_until(process, "endpoint")
    assert EARLY_WORD in text_of(events, "segment")
    assert events[-1]["cause"] == "pause"
    process.send_signal(signal.SIGINT)
    read_until(process, "end")
    assert process.wait(PATIENCE) == 130


def test_a_missing_microphone_or_library_is_explained(steno, tmp_path):
    nothing = microphone(tmp_path / "none")
    assert "no microphone can be opened" in sentence(steno("live", "--mic", env=nothing, status=1))
    (tmp_path / "libSDL2-2.0.so.0").touch()
    broken = nothing | {"LD_LIBRARY_PATH": str(tmp_path)}
    assert "libsdl2-2.0-0" in sentence(steno("live", "--mic", env=broken, status=1))
