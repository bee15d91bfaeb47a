"""The progress bar and Ctrl-C."""

import contextlib
import json
import os
import re
import signal

import pytest
from cli_support import (
    EARLY_WORD,
    PATIENCE,
    SAMPLE,
    SPEECH,
    Terminal,
    files_in,
    objects,
    silence,
    wait_until,
    write_quiet,
    write_wav,
)

XTERM = {"TERM": "xterm"}


@pytest.fixture(scope="module")
def long_recording(tmp_path_factory):
    """More than any test waits for on one thread. Twice in a window, the sample would pass for a loop."""
    return write_wav(tmp_path_factory.mktemp("audio") / "long.wav", (SPEECH + silence(17)) * 70)


@pytest.fixture
def start(steno, quick):
    """Starts a transcription, which does not outlive the test."""
    with contextlib.ExitStack() as stack:

        def start(*arguments, **options):
            process = stack.enter_context(steno.start(*quick, *arguments, **options))
            stack.callback(process.kill)
            return process

        yield start


def interrupt(process, number=signal.SIGINT):
    process.send_signal(number)
    assert process.wait(PATIENCE) == 130


def test_the_bar_gives_way_to_results_and_leaves_nothing(start, long_recording):
    with Terminal(columns=70) as terminal:
        streams = {"stdout": terminal.device, "stderr": terminal.device}
        process = start(long_recording, "-t", "1", "--sequential", env=XTERM, **streams)
        bar = r"\r\[=* *\] +\d+%  [\d:]+ of [\d:]+  [\d:]+ left\x1b\[K"
        wait_until(lambda: re.search(bar, terminal.read()) and EARLY_WORD in terminal.read().lower(), process)
        process.send_signal(signal.SIGINT)
        wait_until(lambda: terminal.read() and process.poll() is not None)
        assert process.returncode == 130
        assert all(len(line) < 70 for line in re.findall(r"\r([^\r\n]*)\x1b\[K", terminal.read()))
        assert not [line for line in terminal.screen() if re.search(r"%|loading|^$", line)]


@pytest.mark.parametrize(("arguments", "env"), [(["-q"], XTERM), ([], {"TERM": "dumb"})])
def test_no_bar_where_none_is_wanted(steno, transcribe, arguments, env):
    write_quiet(steno.folder, "a.wav")
    with Terminal() as terminal:
        transcribe("a.wav", *arguments, stderr=terminal.device, env=env)
        assert terminal.read() == ""


@pytest.mark.slow
def test_on_a_terminal_each_of_several_inputs_is_named(transcribe):
    with Terminal() as terminal:
        transcribe(SAMPLE, SAMPLE, stdout=terminal.device, stderr=terminal.device, env=XTERM)
        lines = terminal.screen()
    assert lines[0] == f"==> {SAMPLE} <=="
    assert lines == lines[: len(lines) // 2] * 2


@pytest.mark.slow
def test_ctrl_c_keeps_the_text_so_far_well_formed(steno, start, long_recording):
    process = start(long_recording, "-t", "1", "--output-dir", "out", "-f", "srt,json")
    subtitles = steno.folder / "out/long.srt.partial"
    wait_until(lambda: subtitles.exists() and subtitles.stat().st_size > 0, process)
    interrupt(process)
    assert b"out/long.srt.partial" in process.stderr.read()
    assert {path.name for path in subtitles.parent.iterdir()} == {"long.json.partial", "long.srt.partial"}
    assert re.fullmatch(r"(\d+\n[\d:,]{12} --> [\d:,]{12}\n(.+\n)+\n)+", subtitles.read_text())
    document = json.loads((steno.folder / "out/long.json.partial").read_text())
    assert EARLY_WORD in document["text"].lower()
    assert document["error"]["code"] == "cancelled"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_input_that_never_comes_can_be_interrupted(steno, start, number):
    write_quiet(steno.folder, "a.wav")
    os.mkfifo(steno.folder / "never.wav")
    process = start("a.wav", "never.wav", "-f", "json")
    assert json.loads(process.stdout.readline())["file"] == "a.wav"
    interrupt(process, number)
    assert all(document["error"]["code"] == "cancelled" for document in objects(process.stdout.read()))


def test_a_reader_that_does_not_read_can_be_interrupted(steno, start):
    write_quiet(steno.folder, "a.wav")
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(writing, bytes(4096))
    os.set_blocking(writing, True)
    process = start("a.wav", "-f", "json", "-v", stdout=writing)
    assert any(b"loaded" in line for line in process.stderr)
    interrupt(process)
    os.close(reading)
    os.close(writing)


def test_an_interrupted_conversion_leaves_nothing(steno, tiny):
    with steno.start("models", "convert", tiny, "-o", "tiny.gguf") as process:
        wait_until(lambda: files_in(steno.folder), process, pause=0.001)
        interrupt(process)
    assert files_in(steno.folder) == []
