"""Wyoming, through the `wyoming` package."""

import pytest
from realtime_support import LAMP, WINDOW, Wyoming
from wyoming.asr import Transcribe, Transcript, TranscriptChunk
from wyoming.audio import AudioChunk, AudioStop
from wyoming.error import Error
from wyoming.event import Event
from wyoming.info import Describe, Info, SelectProgram
from wyoming.ping import Ping, Pong


def test_it_describes_itself(server):
    with Wyoming(server) as client:
        client.send(SelectProgram("steno"), Describe(), Ping("ñ\n"))
        [program] = Info.from_event(client.receive()).asr
        assert Pong.from_event(client.receive()).text == "ñ\n"
    assert (program.name, program.installed, program.supports_transcript_streaming) == ("steno", True, True)
    assert [model.name for model in program.models] == ["nemotron", "parakeet"]
    assert all(model.installed and model.languages for model in program.models)
    assert "es-ES" in program.models[0].languages


def test_requests_follow_each_other(server, clip):
    with Wyoming(server) as client:
        client.send(Transcribe(language="es-ES", transcript_names=["Lucía"]))
        client.say(clip("es-02"))
        events = client.stop()
        assert Transcript.from_event(events[-2]) == Transcript(LAMP, language="es-ES")
        assert events[0].type == "transcript-start"
        chunks = [TranscriptChunk.from_event(event).text for event in events[1:-2]]
        assert chunks[-1] == LAMP
        assert all(map(LAMP.startswith, chunks))

        client.send(Transcribe(name="parakeet"))
        client.say(clip("en-02", rate=44100, encoding="s24le", channels=2), rate=44100, width=3, channels=2)
        assert Transcript.from_event(client.stop()[-2]) == Transcript(WINDOW, language="en")

        client.say(
            clip("en-02") + bytes(64000) + clip("en-02")
        )  # the settings are back, and a pause is no end
        assert Transcript.from_event(client.stop()[-2]) == Transcript(f"{WINDOW} {WINDOW}", language="en-US")
        assert Transcript.from_event(client.stop()[-2]).text == ""


def test_data_may_stand_in_the_line(server):
    with Wyoming(server) as client:
        client.socket.sendall(b'{"type": "ping", "data": {"text": "a"}, "data_length": 2}\n{}')
        assert Pong.from_event(client.receive()).text == "a"


@pytest.mark.parametrize(
    ("messages", "words"),
    [
        ([Transcribe(name="large")], "nemotron, parakeet"),
        ([Transcribe(language="tlh")], "not a language"),
        ([AudioChunk(16000, 2, 1, b"odd")], "whole samples"),
        ([AudioChunk(16000, 2, 0, b"")], "channels"),
        ([AudioChunk(16000, 2, 1, b"ab"), AudioChunk(8000, 2, 1, b"ab"), AudioStop()], "cannot change"),
        ([Event("audio-start", {"rate": "fast"})], "must be a number"),
        ([b"GET / HTTP/1.1\r\n\r\n"], "invalid JSON"),
        ([b'{"type": "ping", "data_length": -1}\n'], "data_length"),
        ([b'{"type": "audio-chunk", "payload_length": 99999999999}\n'], "limit"),
    ],
)
def test_an_error_says_why_and_ends_the_connection(server, messages, words):
    with Wyoming(server) as client:
        client.send(*messages)
        assert words in Error.from_event(client.until("error")[-1]).text
        assert client.receive() is None
