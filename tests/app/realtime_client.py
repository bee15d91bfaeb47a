"""A client of the realtime WebSocket, for tests of `steno serve` and of the stand-in for `nemo-speech`."""

import base64
import json

from server_support import PATIENCE
from websockets.sync.client import connect

RATE = 16000
FRAME_BYTES = 2 * RATE * 160 // 1000


def silence(seconds):
    return bytes(2 * round(seconds * RATE))


def kind(event):
    """The last part of its type, such as "delta"."""
    return event["type"].rpartition(".")[2]


def of_kind(events, wanted):
    return [event for event in events if kind(event) == wanted]


def turns(events):
    """Each final among the events, with the text of the deltas that came before it."""
    found, deltas = [], ""
    for event in events:
        if kind(event) == "delta":
            deltas += event["delta"]
        elif kind(event) == "completed":
            found.append((event, deltas))
            deltas = ""
    return found


def transcripts(events):
    """Those that have text. Each must be its deltas joined."""
    assert all(final["transcript"] == deltas for final, deltas in turns(events)), events
    return [deltas for _, deltas in turns(events) if deltas]


class Realtime:
    """A connection that has been greeted. It reads in the background, so it may send any amount first."""

    def __init__(self, url, **options):
        usual = {"max_queue": None, "ping_interval": None, "proxy": None, "open_timeout": PATIENCE}
        self.socket = connect(url, **(usual | options)).__enter__()
        self.greeting = self.receive()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def send(self, type, **fields):
        self.socket.send(json.dumps({"type": type, **fields}))

    def receive(self):
        return json.loads(self.socket.recv(PATIENCE))

    def until(self, wanted):
        """The events up to the next of that kind. No error may come first."""
        events = [self.receive()]
        while kind(events[-1]) != wanted:
            assert events[-1]["type"] != "error", events[-1]
            events.append(self.receive())
        return events

    def update(self, **session):
        """Gives the settings in force."""
        self.send("session.update", session=session)
        return self.until("updated")[-1]["session"]

    def say(self, samples, frame_bytes=FRAME_BYTES):
        for at in range(0, len(samples), frame_bytes):
            self.socket.send(samples[at : at + frame_bytes])

    def append(self, samples):
        self.send("input_audio_buffer.append", audio=base64.b64encode(samples).decode())

    def commit(self, until="committed"):
        self.send("input_audio_buffer.commit")
        return self.until(until)

    def clear(self):
        self.send("input_audio_buffer.clear")
        return self.until("cleared")


def check_silence_pattern(url, clip, gap_seconds, clear=False):
    """A Spanish clip (16-bit, 16 kHz), a pause, a gap of zeros and the clip again, after which
    NeMo-Speech.cpp can fall silent for good. Both times a pause, not a commit, must bring deltas and the
    final. Gives the two finals."""
    with Realtime(url) as client:
        client.update(language="es-ES", sample_rate=RATE, endpointing_ms=2500)
        client.say(clip + silence(6) + silence(gap_seconds / 2))
        if clear:
            client.send("input_audio_buffer.clear")
        client.say(silence(gap_seconds / 2) + clip + silence(6))
        events = client.until("completed") + client.until("completed")
        assert transcripts(client.commit()) == []
    assert len(transcripts(events)) == 2, events
    assert len(of_kind(events, "cleared")) == clear
    assert not of_kind(events, "warning")
    first, second = of_kind(events, "completed")
    assert first["language"] == second["language"] == "es-ES"
    shift = gap_seconds / 2 if clear else len(clip) / 2 / RATE + 6 + gap_seconds
    assert abs(second["start"] - first["start"] - shift) < 0.5
    return first, second
