"""The WebSocket in NeMo-Speech.cpp's dialect, and what steno adds to it."""

import json
import re

import pytest
from realtime_client import Realtime, check_silence_pattern, kind, of_kind, silence, transcripts
from realtime_support import APPLES, GREETING, LAMP, WINDOW, address
from websockets.exceptions import InvalidStatus


@pytest.mark.parametrize("model", ["nemotron", "parakeet"])
def test_a_page_gets_tentative_text_word_times_and_boundaries(server, clip, model):
    with Realtime(address(server, f"/v1/audio/transcriptions/realtime?model={model}")) as client:
        session = client.update(partials=True, speech_events=True, word_timestamps=True)
        assert (session["model"], session["sample_rate"], session["endpointing_ms"]) == (model, 16000, 800)
        client.say(silence(1) + clip("en-02")[:64000])
        events = client.until("partial")
        assert not of_kind(events, "completed")
        client.say(clip("en-02")[64000:] + silence(2))
        events += client.until("completed")
    assert re.fullmatch(
        r"speech_started ((partial|delta) )+speech_stopped completed", " ".join(map(kind, events))
    )
    assert len({event["item_id"] for event in events}) == 1
    assert transcripts(events) == [WINDOW]
    assert of_kind(events, "partial")[-1]["text"] == WINDOW
    started, stopped, final = events[0], events[-2], events[-1]
    assert [word["word"] for word in final["words"]] == WINDOW.split()
    assert all(0 < word["confidence"] <= 1 and word["start"] < word["end"] for word in final["words"])
    assert 1 <= started["audio_start_ms"] / 1000 <= 1.4
    assert 1 <= final["start"] < final["end"] < stopped["audio_end_ms"] / 1000 < 4.5
    assert final["language"] == {"nemotron": "en-US", "parakeet": "en"}[model]


@pytest.mark.slow
def test_whisper_streams_too(serve, tiny):
    with Realtime(address(serve("-m", tiny, "--beam-size", 1))) as client:
        client.update(word_timestamps=True, prompt="A greeting.")
        client.say(GREETING)
        events = client.commit()
    [final] = of_kind(events, "completed")
    assert transcripts(events)[0].startswith("Good morning")
    assert (final["language"], final["words"][0]["word"]) == ("en", "Good")
    assert not of_kind(events, "warning")


def test_endpointing_belongs_to_the_connection(server, clip):
    def finals(**session):
        with Realtime(address(server)) as client:
            client.update(**session)
            client.say(clip("en-02") + silence(1.5) + clip("es-02"))
            events = client.commit()
        return transcripts(events), [final["language"] for final in of_kind(events, "completed")]

    assert finals() == finals(endpointing_ms=0) == ([WINDOW, LAMP], ["en-US", "es-ES"])
    assert finals(endpointing_ms=2900)[0] == finals(endpointing=False)[0] == [f"{WINDOW} {LAMP}"]


def test_a_clear_keeps_the_turns_that_ended_before_it(server, clip):
    with Realtime(address(server)) as client:
        client.say(clip("en-02") + silence(1) + clip("en-03")[:60000], frame_bytes=1 << 20)
        assert transcripts(client.clear()) == [WINDOW]
        client.say(clip("en-03"), frame_bytes=32)
        assert transcripts(client.commit()) == [APPLES]


def test_settings_are_reported_as_they_are_in_force(server, clip):
    with Realtime(address(server)) as client:
        session = client.update(language="tlh", sample_rate="8000", automatic_punctuation=False)
        assert (session["language"], session["sample_rate"]) == ("auto", 16000)
        assert re.search("sample_rate.*tlh", client.receive()["warning"]["message"])
        client.say(clip("en-02"))
        assert client.commit()[-2]["transcript"] == "please open the kitchen window"
        session = client.update(
            sample_rate=48000, prompt="kitchen", speech_contexts=[{"phrases": ["window"]}]
        )
        assert session["automatic_punctuation"]
        client.say(clip("en-02", rate=48000))
        events = client.commit()
    assert transcripts(events) == [WINDOW]
    assert not of_kind(events, "warning")


@pytest.mark.parametrize(
    ("gap", "clear"),
    [(15, False), (15, True), pytest.param(3600, False, marks=pytest.mark.slow), (120, True)],
)
def test_speech_after_any_silence_is_heard(server, clip, gap, clear):
    finals = check_silence_pattern(address(server), clip("es-02"), gap, clear)
    assert [final["transcript"] for final in finals] == [LAMP, LAMP]


# ---- The peer's recorded exchanges ----

DELTA = "conversation.item.input_audio_transcription.delta"


def play(client, line, clip):
    def samples(name, first, count):
        return bytes(2 * count) if name == "zeros" else clip(name)[2 * first : 2 * (first + count)]

    message = line.get("message", {})
    if isinstance(message.get("audio"), list):
        client.append(samples(*message["audio"]))
    elif "audio" in line:
        client.socket.send(samples(*line["audio"]))
    elif "binary" in line:
        client.socket.send(bytes.fromhex(line["binary"]))
    else:
        client.socket.send(line.get("text", json.dumps(message)))


def replay(url, lines, clip):
    """What steno and the peer answer to one connection's messages."""
    with Realtime(url) as client:
        for line in lines:
            if line["direction"] == "client":
                play(client, line, clip)
        client.send("the end", event_id="end")
        ours = [client.greeting]
        while (event := client.receive()).get("error", {}).get("event_id") != "end":
            ours.append(event)
    return ours, [line["message"] for line in lines if line["direction"] == "server"]


def connections(shared, name):
    found = []
    for text in shared(f"fixtures/peers/exchanges/nemo-speech-ws-{name}.jsonl").read_text().splitlines():
        line = json.loads(text)
        if line["direction"] == "connect":
            found.append((line["path"], []))
        else:
            found[-1][1].append(line)
    return found


def assert_has_shape(ours, theirs):
    """All the peer's fields, and of their types."""
    if isinstance(theirs, dict):
        for name in theirs:
            assert_has_shape(ours[name], theirs[name])
    elif isinstance(theirs, list):
        for our_item, their_item in zip(ours, theirs, strict=True):
            assert_has_shape(our_item, their_item)
    else:
        assert type(ours) is type(theirs) or {type(ours), type(theirs)} == {int, float}


def without_deltas(events):
    return [event for event in events if event["type"] != DELTA]


@pytest.fixture(scope="module")
def peer_like(serve_module, shared):
    """With the files, the chunk and the endpointing that the peer had. In f32, as one clip's second word is a
    near tie, which int8's rounding decides differently on different processors."""
    files = [shared(f"fixtures/peers/{name}.nemo-speech.q8_0.gguf") for name in ["nemotron", "parakeet-tdt"]]
    models = ["-m", f"nemotron.nemo-speech.q8_0={files[0]}", "-m", f"tdt={files[1]}"]
    return serve_module(
        *models, "--precision", "f32", "--chunk-ms", 160, "--endpoint-ms", 0, "--api-key", "secret"
    )


@pytest.mark.parametrize("name", ["commit", "endpointing", "clear"])
def test_recorded_exchanges_replay(peer_like, shared, clip, name):
    [(path, lines)] = connections(shared, name)
    ours, theirs = replay(address(peer_like, f"{path}?api_key=secret"), lines, clip)
    assert_has_shape(of_kind(ours, "delta")[0], of_kind(theirs, "delta")[0])
    assert_has_shape(without_deltas(ours), without_deltas(theirs))
    for our, their in zip(without_deltas(ours), without_deltas(theirs), strict=True):
        assert (our["type"], our.get("transcript")) == (their["type"], their.get("transcript"))
        assert our.get("session", {}).items() >= their.get("session", {}).items()
        assert our.get("audio_processed", 0) == pytest.approx(their.get("audio_processed", 0), abs=0.3)
        for our_word, their_word in zip(our.get("words", []), their.get("words", []), strict=True):
            assert our_word["word"] == their_word["word"]
            assert our_word["start"] == pytest.approx(their_word["start"], abs=0.4)


def test_recorded_errors_replay_but_for_the_peers_defects(peer_like, shared, clip):
    def both(lines, query=""):
        ours, theirs = replay(address(peer_like, f"/v1/realtime?api_key=secret{query}"), lines, clip)
        for error in of_kind(ours, "error"):
            assert_has_shape(error, of_kind(theirs, "error")[0])
        return ours, *([kind(event) for event in without_deltas(events)] for events in [ours, theirs])

    mistakes, transducer, _, upload = (lines for _, lines in connections(shared, "errors"))
    events, ours, theirs = both(mistakes)
    assert transcripts(events) == [WINDOW]
    assert ours.pop(8) == "warning"  # of the values that the peer skips in silence
    # Diarization is refused when it is asked for, not at the audio; a refused rate does not stay in force.
    assert " ".join(theirs[12:-3]) == "updated error cleared updated error error cleared error"
    assert " ".join(ours[12:-3]) == "error cleared updated error cleared updated"
    assert (ours[:12], ours[-3:]) == (theirs[:12], theirs[-3:])

    assert both(transducer, "&model=tdt")[1:] == (
        ["created", "completed", "committed"],
        ["created", "error", "error"],
    )
    assert both(upload)[1:] == (["created", "cleared"], ["created", "error", "cleared"])
    with pytest.raises(InvalidStatus, match="401"):
        Realtime(address(peer_like))


def test_a_browser_passes_its_key_as_a_subprotocol(peer_like):
    with Realtime(address(peer_like), subprotocols=["realtime", "openai-insecure-api-key.secret"]) as client:
        assert client.socket.subprotocol == "realtime"
