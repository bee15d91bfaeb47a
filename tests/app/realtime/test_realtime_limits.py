"""Limits, back-pressure, callers that leave, and the drain."""

import json
import select

import pytest
from realtime_client import Realtime, silence, transcripts
from realtime_support import (
    BINARY,
    CLOSE,
    HANDSHAKE,
    PING,
    TEXT,
    WINDOW,
    RawSocket,
    Wyoming,
    address,
    frame,
)
from server_support import PATIENCE, eventually
from websockets.exceptions import ConnectionClosed, InvalidStatus
from wyoming.asr import Transcript
from wyoming.ping import Ping

pytestmark = pytest.mark.threads

HEARD = "steno_stream_audio_seconds_total"
OPEN = "steno_open_streams"


def close_code(client):
    with pytest.raises(ConnectionClosed) as closed:
        client.receive()
    return closed.value.rcvd.code


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [(b"Upgrade: websocket", b"Upgrade: h2c", 400), (b"ZQ==", b"", 400), (b": 13", b": 8", 426)],
)
def test_a_bad_handshake_is_refused(server, old, new, status):
    with RawSocket(server, HANDSHAKE.replace(old, new)) as client:
        assert client.status() == status


def test_bytes_that_come_with_the_handshake_are_not_lost(server):
    with RawSocket(server, HANDSHAKE + frame(PING, b"early")) as client:
        assert client.status() == 101
        assert [client.receive()[1] for _ in range(2)][1] == b"early"


def test_streams_and_messages_have_limits(serve, nemotron):
    server = serve("-m", nemotron, "--max-streams", 2, "--max-message-size", "64K", "--wyoming-port", 0)
    with Realtime(address(server)) as client, Wyoming(server) as second:
        second.send(Ping())
        second.until("pong")
        with pytest.raises(InvalidStatus, match="429") as refusal:
            Realtime(address(server))
        assert refusal.value.response.headers["Retry-After"]
        with Wyoming(server) as third:
            assert third.receive().data["code"] == "too_many_streams"
        client.socket.send(bytes(64 << 10))
        assert transcripts(client.commit()) == []
        client.socket.send([bytes(64 << 10), bytes(2)])
        assert close_code(client) == 1009
    eventually(lambda: server.metrics()[OPEN] == 0)
    Realtime(address(server)).socket.close()


def test_an_idle_client_stays_only_if_it_answers_pings(serve, nemotron):
    server = serve("-m", nemotron, "--idle-timeout", 2, "--wyoming-port", 0)
    with Realtime(address(server)) as answering, Wyoming(server) as mute, RawSocket(server) as deaf:
        assert deaf.status() == 101
        assert [deaf.receive()[0] for _ in range(2)] == [TEXT, PING]
        first_byte, payload = deaf.receive()
        assert (first_byte, int.from_bytes(payload[:2])) == (CLOSE, 1008)
        assert mute.receive() is None
        assert transcripts(answering.commit()) == []


def test_a_slow_reader_is_held_back_and_loses_nothing(server):
    """Each message gets an answer as large as itself."""
    message = frame(TEXT, json.dumps({"event_id": "x" * 30000}).encode())
    with RawSocket(server) as client:
        client.socket.setblocking(False)
        sent = 0
        while select.select([], [client.socket], [], 0.5)[1]:
            sent += client.socket.send(message[sent % len(message) :])
            assert sent < 100 << 20  # far more than the server's and the system's buffers
        client.socket.settimeout(PATIENCE)
        assert client.status() == 101
        answers = [json.loads(client.receive()[1])["type"] for _ in range(1 + sent // len(message))]
    assert set(answers[1:]) == {"error"}


def test_a_caller_that_leaves_cancels_its_work(server, clip):
    speech = clip("en-03") * 100
    heard = server.metrics()[HEARD]
    with RawSocket(server, HANDSHAKE + frame(BINARY, speech)) as client:
        assert client.status() == 101
        while b"delta" not in client.receive()[1]:
            pass
    eventually(lambda: server.metrics()[OPEN] == 0)
    assert 0 < server.metrics()[HEARD] - heard < len(speech) / 32000 / 2


def test_an_open_socket_holds_its_model_only_within_a_turn(serve, nemotron, clip):
    server = serve("-m", nemotron, "--idle-unload", 0.05, "-v")
    with Realtime(address(server)) as client:
        for _ in range(2):
            unloads = server.log.count("unloaded")
            client.say(clip("en-02"))
            assert transcripts(client.commit()) == [WINDOW]
            eventually(lambda unloads=unloads: server.log.count("unloaded") > unloads)


def test_a_drain_lets_each_turn_end(serve, nemotron, clip):
    server = serve("-m", nemotron, "--wyoming-port", 0)
    start, rest = clip("en-02")[:40000], clip("en-02")[40000:]
    url = address(server)
    with Realtime(url) as idle, Realtime(url) as pausing, Realtime(url) as pushing, Wyoming(server) as home:
        pushing.update(endpointing=False)
        begun = {}
        for client in [pausing, pushing]:
            client.say(start)
            begun[client] = client.until("delta")
        home.say(start)
        home.until("transcript-chunk")
        server.terminate()
        assert close_code(idle) == 1001

        pausing.say(rest + silence(2), frame_bytes=1 << 20)
        assert transcripts(begun[pausing] + pausing.until("completed")) == [WINDOW]
        pushing.say(rest)
        assert transcripts(begun[pushing] + pushing.commit()) == [WINDOW]
        home.say(rest)
        assert Transcript.from_event(home.stop()[-2]).text == WINDOW
        assert (close_code(pausing), close_code(pushing), home.receive()) == (1001, 1001, None)
    server.wait()


def test_a_turn_that_outlasts_the_drain_still_gets_its_text(serve, nemotron, clip):
    server = serve("-m", nemotron, "--drain-timeout", 4)
    with Realtime(address(server)) as client:
        client.update(endpointing=False)
        client.say(clip("en-02"), frame_bytes=1 << 20)
        events = client.until("delta")
        server.terminate()
        assert transcripts(events + client.until("completed")) == [WINDOW]
        assert close_code(client) == 1001
    server.wait()
