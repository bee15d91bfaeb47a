"""Recordings, a pseudo-terminal and small checks for the tests of the command line."""

import json
import os
import pty
import re
import select
import termios
import time
import wave
from pathlib import Path

SAMPLE = Path(__file__).resolve().parents[3] / "samples/hello.wav"
EARLY_WORD, LATE_WORD = "morning", "computer"
PATIENCE = 240  # seconds; only a broken program uses it up

with wave.open(str(SAMPLE)) as sample_file:
    RATE = sample_file.getframerate()
    SPEECH = sample_file.readframes(sample_file.getnframes())
SECONDS = len(SPEECH) / 2 / RATE


def silence(seconds):
    return bytes(2 * round(seconds * RATE))


def write_wav(path, *channels):
    """Each channel is 16-bit samples; shorter ones end in silence."""
    size = max(map(len, channels))
    frames = bytearray(size * len(channels))
    for index, channel in enumerate(channels):
        memoryview(frames).cast("h")[index :: len(channels)] = memoryview(channel.ljust(size, b"\0")).cast(
            "h"
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file, wave.open(file, "wb") as writer:
        writer.setparams((len(channels), 2, RATE, 0, "NONE", ""))
        writer.writeframes(frames)
    return path


def write_quiet(folder, *names):
    """Recordings that cost no decoding, for tests of names and places."""
    for name in names:
        write_wav(folder / name, silence(0.2))


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def objects(text):
    return [json.loads(line) for line in text.splitlines()]


def sentence(result):
    """The one line that a failure prints."""
    assert re.fullmatch(r"steno: [^\n]+\n", result.stderr), result.stderr
    return result.stderr


def wait_until(condition, process=None, pause=0.02):
    """`process` must not end meanwhile."""
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert not process or process.poll() is None, "the program ended first"
        assert time.monotonic() < deadline
        time.sleep(pause)


class Terminal:
    """A pseudo-terminal: give `device` to a program, and read what it showed."""

    def __init__(self, columns=80):
        self.control, self.device = pty.openpty()
        termios.tcsetwinsize(self.device, (24, columns))
        self.bytes = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self.control)
        os.close(self.device)

    def read(self):
        """Everything so far."""
        while select.select([self.control], [], [], 0.02)[0]:
            self.bytes += os.read(self.control, 65536)
        return self.bytes.decode(errors="replace")

    def screen(self):
        """The lines that are left to see."""
        lines, column = [""], 0
        for piece in re.split(r"(\r|\n|\x1b\[K)", self.read()):
            if piece == "\r":
                column = 0
            elif piece == "\n":
                lines.append("")
            elif piece == "\x1b[K":
                lines[-1] = lines[-1][:column]
            else:
                lines[-1] = lines[-1][:column] + piece + lines[-1][column + len(piece) :]
                column += len(piece)
        return lines if lines[-1] else lines[:-1]
