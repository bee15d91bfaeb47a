"""The WebSocket in OpenAI's dialect, through the `openai` package."""

import base64
import math
import re

import openai
import pydantic
import pytest
from openai.types.realtime import RealtimeServerEvent
from realtime_client import Realtime, kind, of_kind, transcripts
from realtime_support import APPLES, LAMP, WINDOW, address
from websockets.exceptions import InvalidStatus

RATE = 24000
PAUSE = bytes(2 * 2 * RATE)
EVENT = pydantic.TypeAdapter(RealtimeServerEvent)


@pytest.fixture(scope="module")
def sdk(server):
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key="unused") as client:
        yield client


def until(connection, wanted, validate=True):
    """The package does not check events against its own types, so that is done here."""
    events = []
    while not events or kind(events[-1]) != wanted:
        events.append(connection.recv().to_dict(warnings=False))
        assert kind(events[-1]) != "error" or wanted == "error", events[-1]
        if validate:
            EVENT.validate_python(events[-1])
    return events


def configure(connection, **settings):
    connection.session.update(session={"type": "transcription", "audio": {"input": settings}})
    return until(connection, "updated")


def say(connection, samples):
    for at in range(0, len(samples), 4800):
        connection.input_audio_buffer.append(audio=base64.b64encode(samples[at : at + 4800]).decode())


def kinds(events):
    return " ".join(map(kind, events))


@pytest.mark.parametrize("model", ["gpt-realtime", "parakeet"])
def test_turns_are_detected_without_any_update(sdk, clip, model):
    with sdk.realtime.connect(model=model) as connection:
        assert until(connection, "created")[0]["session"]["audio"]["input"]["format"]["rate"] == RATE
        say(connection, clip("en-02", rate=RATE) + PAUSE + clip("en-03", rate=RATE) + PAUSE)
        first, second = until(connection, "done"), until(connection, "done")
    assert transcripts(first + second) == [WINDOW, APPLES]
    for turn, previous in [(first, None), (second, first[0]["item_id"])]:
        assert re.fullmatch(
            r"speech_started (delta )+speech_stopped committed added completed done", kinds(turn)
        )
        assert {event.get("item_id") or event["item"]["id"] for event in turn} == {turn[0]["item_id"]}
        assert of_kind(turn, "committed")[0]["previous_item_id"] == previous
    assert second[0]["audio_start_ms"] == pytest.approx(2534 + 2000 + 200 - 300, abs=150)
    assert len({event["event_id"] for event in first + second}) == len(first + second)


def test_a_client_may_commit_itself(sdk, clip):
    with sdk.realtime.connect(extra_query={"intent": "transcription"}) as connection:
        transcription = {
            "model": "gpt-4o-transcribe",
            "languages": ["es"],
            "keywords": ["Lucía"],
            "delay": "high",
        }
        session = configure(connection, transcription=transcription, turn_detection=None)[-1]["session"]
        assert session["audio"]["input"]["turn_detection"] is None
        assert session["audio"]["input"]["transcription"]["model"] == "nemotron"
        connection.input_audio_buffer.commit(event_id="early")
        error = until(connection, "error")[0]["error"]
        assert (error["code"], error["event_id"]) == ("input_audio_buffer_commit_empty", "early")

        say(connection, clip("en-02", rate=RATE))
        connection.input_audio_buffer.clear()
        until(connection, "cleared")
        include = ["item.input_audio_transcription.logprobs"]
        connection.session.update(session={"type": "transcription", "include": include})
        say(connection, clip("es-02", rate=RATE) + PAUSE)
        connection.input_audio_buffer.commit()
        events = until(connection, "done")
    assert re.fullmatch(r"updated (delta )+committed added completed done", kinds(events))
    final = events[-2]
    assert (transcripts(events), final["languages"]) == ([LAMP], [{"code": "es"}])
    assert final["usage"]["seconds"] == pytest.approx(2.487 + 2, abs=0.002)
    assert final["start"] > 2.534  # the clock has run on
    assert b"".join(bytes(token["bytes"]) for token in final["logprobs"]).decode().strip() == LAMP
    assert all(0 < math.exp(token["logprob"]) <= 1 for token in final["logprobs"])


@pytest.mark.parametrize("detection", [None, {"type": "server_vad", "silence_duration_ms": 5000}])
def test_settings_change_in_mid_stream_and_lose_nothing(sdk, clip, detection):
    with sdk.realtime.connect() as connection:
        events = configure(connection, turn_detection=detection)
        say(connection, clip("en-02", rate=RATE)[:60000])
        events += configure(connection, turn_detection=detection)  # the same again does not cut the word
        say(connection, clip("en-02", rate=RATE)[60000:])
        events += configure(connection, transcription={"language": "en"})
        say(connection, clip("en-03", rate=RATE))
        connection.input_audio_buffer.commit()
        for _ in range(2 if detection else 1):
            events += until(connection, "done")
    assert transcripts(events) == ([WINDOW, APPLES] if detection else [f"{WINDOW} {APPLES}"])


@pytest.mark.parametrize("name", ["g711_ulaw", "g711_alaw"])
def test_the_beta_client_and_telephone_audio(sdk, server, clip, name):
    sdk = sdk.with_options(websocket_base_url=address(server, "/v1"))  # the beta client would use TLS
    with sdk.beta.realtime.connect(model="whisper-1", extra_query={"intent": "transcription"}) as connection:
        connection.transcription_session.update(session={"input_audio_format": name, "turn_detection": None})
        greeting, updated = until(connection, "updated", validate=False)
        say(connection, clip("en-02", rate=8000, encoding={"g711_ulaw": "mulaw", "g711_alaw": "alaw"}[name]))
        connection.input_audio_buffer.commit()
        events = until(connection, "completed", validate=False)
    assert (greeting["type"], updated["type"]) == (
        "transcription_session.created",
        "transcription_session.updated",
    )
    assert updated["session"]["input_audio_format"] == name
    assert kinds(events).endswith("delta committed created completed")
    assert "open" in transcripts(events)[0]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"format": {"type": "audio/opus"}}, "audio/pcm"),
        ({"format": {"rate": 1e300}}, "between 8000 and 96000"),
        ({"transcription": {"model": "large"}}, "nemotron, parakeet"),
        ({"transcription": {"language": "ö" * 99}}, "not a language"),
        ({"transcription": {"languages": [1]}}, "list of codes"),
        ({"transcription": {"prompt": "a" * 4096}}, "4095 bytes"),
        ({"transcription": {"keywords": "one"}}, "must be an array"),
        ({"transcription": {"keywords": [""] * 20000}}, "10000 commas"),
        ({"turn_detection": {"type": "clairvoyant"}}, "server_vad"),
        ({"turn_detection": {"threshold": 2}}, "between 0 and 1"),
    ],
)
def test_a_refused_update_says_why_and_changes_nothing(server, settings, words):
    with Realtime(address(server, "/v1/realtime?intent=transcription")) as client:
        client.send("session.update", session={"audio": {"input": {"turn_detection": None} | settings}})
        assert words in client.receive()["error"]["message"]
        assert client.update(type="transcription") == client.greeting["session"]


def test_the_first_update_or_audio_corrects_the_guess(server, clip):
    with Realtime(address(server)) as client:
        assert client.update(type="transcription")["sample_rate"] == RATE
        client.send("session.update", session={"sample_rate": 16000})
        assert "OpenAI's dialect" in client.receive()["error"]["message"]
    with Realtime(address(server, "/v1/realtime?model=nemotron")) as client:
        client.say(clip("en-02"))
        assert transcripts(client.commit()) == [WINDOW]
    with pytest.raises(InvalidStatus, match="404"):
        Realtime(address(server, "/v1/realtime?model=large"))


def test_a_hint_without_effect_is_told_once(server, clip):
    with Realtime(address(server)) as client:
        client.update(audio={"input": {"transcription": {"prompt": "Windows."}}})
        events = []
        for _ in range(2):
            client.append(clip("en-02", rate=RATE))
            events += client.commit(until="done")
    [warning] = of_kind(events, "warning")
    assert warning["warning"]["code"] == "option_without_effect"
