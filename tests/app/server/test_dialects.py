"""The routes of the stand-ins for other servers, and NeMo-Speech.cpp's recorded exchanges."""

import itertools
import json

import pytest
from server_support import PROGRAM, SAMPLE

WINDOW = "Please open the kitchen window."


def stand_in(name, *arguments):
    return [PROGRAM.with_name(name), *arguments, "--port", "0"]


def test_whisper_server(serve, tiny):
    paths = ["--request-path", "/speech", "--inference-path", "/v1/audio/transcriptions"]
    server = serve("-m", tiny, *paths, command=stand_in("whisper-server"))
    route = "/speech/v1/audio/transcriptions"
    assert server.upload(SAMPLE, {"model": "any"}, route).json()["text"].startswith(" Good morning")
    assert server.upload(SAMPLE, {}, route + "?dialect=steno").json()["text"].startswith("Good morning")
    assert server.get("/speech/health").text == '{"status":"ok"}'
    for path in ["/health", "/speechless", "/speech/inference"]:
        assert server.get(path).status == 404
    assert server.upload(None, {"model": tiny}, "/speech/load")[::2] == (404, "File Not Found (/load)")


def test_parakeet_server(serve, shared, clip):
    model = shared("fixtures/peers/parakeet-tdt.parakeet-cpp.f16.gguf")
    server = serve("--model", model, command=stand_in("parakeet-server"))
    assert server.get("/health").json() == {"status": "ok"}
    assert server.upload(clip("en-02"), {"model": "any", "temperature": "any"}).json() == {"text": WINDOW}
    assert server.upload(clip("en-02"), {"response_format": "text"}).text == WINDOW
    assert server.upload(clip("en-02"), {"response_format": "srt"}).status == 400

    fields = {"response_format": "verbose_json"}
    timed = server.upload(clip("en-02"), fields | {"timestamp_granularities[]": "word"}).json()
    words = timed.pop("words")
    assert [word["word"] for word in words] == WINDOW.split()
    assert list(words[0]) == ["word", "start", "end", "conf"]
    segment = {"id": 0, "start": 0, "end": 2.534, "text": WINDOW}
    whole = {"task": "transcribe", "language": "en", "duration": 2.534, "text": WINDOW, "segments": [segment]}
    assert timed == server.upload(clip("en-02"), fields).json() == whole


# ---- nemo-speech ----

# The peer answers these with 500. steno gives their text, or blames the request.
MENDED = {"en-02.flac": WINDOW, "pcm24.wav": WINDOW, "empty.wav": "", "text.wav": None}


@pytest.fixture
def recording(clip, ffmpeg, tmp_path):
    """The files that the exchanges name."""

    def make(name):
        path = tmp_path / name
        if name == "text.wav":
            path.write_text("a line of text\n")
        elif name in ["empty.wav", "zeros-40s.wav"]:
            ffmpeg("-f", "lavfi", "-i", "anullsrc=r=16000:cl=mono", "-t", 0 if "empty" in name else 40, path)
        elif name == "pcm24.wav":
            ffmpeg("-i", clip("en-02"), "-c:a", "pcm_s24le", path)
        elif not path.exists():
            ffmpeg("-i", clip(path.stem), path)
        return path

    return make


def assert_alike(ours, theirs, key=None):
    """The same members in the same order, and the same values but for sentences, versions and rounding."""
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        for name in theirs:
            assert_alike(ours[name], theirs[name], name)
    elif isinstance(theirs, list):
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair)
    elif key in ["message", "version"]:
        assert isinstance(ours, str) and ours
    elif key in ["start", "end", "duration"]:
        assert ours == pytest.approx(theirs, abs=0.001 if key == "duration" else 0.081)  # one frame
    else:
        assert ours == theirs, key


def replay(server, exchange, recording):
    request = exchange["request"]
    name, headers = request.get("file"), request.get("headers")
    if request["method"] == "POST":
        reply = server.upload(name and recording(name), request.get("fields"), request["path"], headers)
    else:
        reply = server.request(request["method"], request["path"], headers=headers)
    mended_status = 400 if MENDED.get(name) is None else 200
    assert reply.status == (mended_status if name in MENDED else exchange["status"]), (request, reply.text)
    assert reply.headers["Content-Type"] == exchange["content_type"]
    assert reply.headers["X-Request-Id"]
    if name in MENDED:
        assert reply.json().get("text") == MENDED[name]
    elif exchange["content_type"] == "application/json":
        assert_alike(reply.json(), json.loads(exchange["body"]))
    else:
        assert reply.text == exchange["body"]


def test_the_exchanges_recorded_from_nemo_speech(serve, shared, recording):
    lines = shared("fixtures/peers/exchanges/nemo-speech-http.jsonl").read_text().splitlines()
    assert lines
    for flags, exchanges in itertools.groupby(map(json.loads, lines), lambda exchange: exchange["server"]):
        arguments = [shared("fixtures/peers") / a if a.endswith(".gguf") else a for a in flags.split()]
        server = serve(*arguments, "--no-ui", command=stand_in("nemo-speech", "serve"))
        for exchange in exchanges:
            replay(server, exchange, recording)
        server.stop()


def test_nemo_speech_takes_phrases_and_refuses_what_steno_lacks(serve, shared, clip):
    model = shared("fixtures/peers/nemotron.nemo-speech.q8_0.gguf")
    server = serve("--asr-model", model, command=stand_in("nemo-speech", "serve"))
    fields = {"prompt": "kitchen", "speech_contexts": '[{"phrases": ["window"], "boost": 3}]'}
    reply = server.upload(clip("en-02"), fields, "/v1/audio/transcriptions?response_format=text")
    assert (reply.text, reply.headers["X-Steno-Warnings"]) == (WINDOW + "\n", None)
    for fields in [{"speech_contexts": '["window"]'}, {"diarization": "on"}, {"profanity_filter": "YES"}]:
        reply = server.upload(clip("en-02"), fields)
        assert reply.status == 400 and next(iter(fields)) in reply.text
    assert server.upload(clip("en-02"), path="/v1/diarizations").status == 501
