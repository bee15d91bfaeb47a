"""Many callers at once, and many that misbehave. STENO_TEST_CONNECTIONS sets the number of those."""

import contextlib
import json
import operator
import os
import random
import socket
import struct
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from realtime_client import Realtime, of_kind, transcripts
from realtime_support import BINARY, CLOSE, HANDSHAKE, TEXT, WINDOW, RawSocket, Wyoming, address, frame
from server_support import PATIENCE, eventually

pytestmark = pytest.mark.threads

CONNECTIONS = int(os.environ.get("STENO_TEST_CONNECTIONS", "1000"))
GROUP = 8
NAMES = ["en-02", "en-05", "en-08", "en-13", "en-15", "es-01", "es-02", "es-03"]


@pytest.mark.slow
def test_64_streams_and_8_uploads_each_give_what_they_give_alone(server, clip, shared):
    def stream(index, meet=lambda: None):
        samples = clip(NAMES[index % 8])[:48000]
        with Realtime(address(server)) as client:
            client.update(word_timestamps=True)
            client.say(samples[:32000], frame_bytes=1000 + 200 * index)
            events = client.until("delta")
            meet()  # so all 64 are in mid-utterance at once
            client.say(samples[32000:], frame_bytes=1000 + 200 * index)
            events += client.commit()
        return transcripts(events), [final["words"] for final in of_kind(events, "completed")]

    def upload(index, meet=lambda: None):
        file = shared(f"fixtures/speech/{NAMES[index]}.flac")
        meet()
        fields = {"response_format": "verbose_json", "timestamp_granularities[]": "word"}
        result = server.upload(file, fields).json()
        return result["text"], result["words"]

    eventually(lambda: server.metrics()["steno_open_streams"] == 0)
    with ThreadPoolExecutor(72) as pool:
        streams_alone, uploads_alone = list(map(stream, range(8))), list(map(upload, range(8)))
        assert len({texts[0] for texts, _ in streams_alone}) == len({text for text, _ in uploads_alone}) == 8
        eventually(lambda: server.metrics()["steno_open_streams"] == 0)
        barrier = threading.Barrier(72, timeout=PATIENCE)
        streams = pool.map(stream, range(64), [barrier.wait] * 64)
        uploads = pool.map(upload, range(8), [barrier.wait] * 8)
        assert list(streams) == streams_alone * 8
        assert list(uploads) == uploads_alone


def conversations(speech):
    """A good one in each protocol, as what the client sends."""

    def events(*messages):
        return b"".join(frame(TEXT, json.dumps(message).encode()) for message in messages)

    update, commit = {"type": "session.update"}, {"type": "input_audio_buffer.commit"}
    flat = {"language": "en", "partials": True, "speech_contexts": [{"phrases": ["window"]}]}
    nested = {"audio": {"input": {"transcription": {"model": "parakeet"}, "turn_detection": None}}}
    append = {"type": "input_audio_buffer.append", "audio": "AAAA" * 40}
    chunk = b'{"type": "audio-chunk", "data_length": 15, "payload_length": %d}\n{"rate": 16000}' % len(speech)
    return [
        (RawSocket, HANDSHAKE + events(update | {"session": flat}) + frame(BINARY, speech) + events(commit)),
        (
            RawSocket,
            HANDSHAKE + events(update | {"session": nested}, append, update, commit) + frame(CLOSE, b""),
        ),
        (
            Wyoming,
            b'{"type": "describe"}\n{"type": "transcribe"}\n' + chunk + speech + b'{"type": "audio-stop"}\n',
        ),
    ]


def misbehave(server, talks, chance):
    """Sends a conversation that may be damaged or cut off, reads some of the answer or none, and goes."""
    kind, talk = chance.choice(talks)
    talk = bytearray(talk)
    if chance.random() < 0.5:
        talk[chance.randrange(min(len(talk), 450))] = chance.randrange(256)
    if chance.random() < 0.4:
        del talk[chance.randrange(min(len(talk), chance.choice([450, len(talk)]))) :]
    with (
        RawSocket(server, b"") if kind is RawSocket else Wyoming(server) as client,
        contextlib.suppress(OSError),
    ):
        client.socket.sendall(talk)
        client.socket.settimeout(0.02)
        if chance.random() < 0.5:  # a reset instead of a goodbye
            client.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        for _ in range(chance.randrange(4)):
            client.socket.recv(1 << 16)


def test_memory_and_descriptors_stay_flat(serve, both_models, clip):
    server = serve(*both_models)
    talks = conversations(clip("en-02")[:12000])

    def rest():
        eventually(lambda: all(map(operator.le, server.footprint(), at_rest)))

    def behave(barrier):
        with Realtime(address(server)) as client:
            client.say(clip("en-02"))
            events = client.until("delta")
            barrier.wait()
            return transcripts(events + client.commit())

    def after(seeds):
        """Its resident bytes. Callers come in groups, so that the peak does not depend on how far a busy
        machine falls behind; the last group behaves, and shows that peak."""
        with ThreadPoolExecutor(GROUP) as pool:
            for at in range(0, len(seeds), GROUP):
                list(
                    pool.map(
                        lambda seed: misbehave(server, talks, random.Random(seed)), seeds[at : at + GROUP]
                    )
                )
                rest()
            barrier = threading.Barrier(GROUP, timeout=PATIENCE)
            assert list(pool.map(behave, [barrier] * GROUP)) == [[WINDOW]] * GROUP
        rest()
        return server.footprint()[2]

    at_rest = server.footprint()[:2]
    warm = after(range(CONNECTIONS // 2))
    growth = after(range(CONNECTIONS // 2, CONNECTIONS)) - warm
    print(f"{warm / 1e6:.1f} MB resident, then {growth / 1e6:+.1f} MB")
    # A sanitizer holds on to freed memory, and itself reports at the exit what has leaked.
    assert growth < 12 << 20 or "san.so" in Path(f"/proc/{server.process.pid}/maps").read_text()
