"""OpenAI's routes, through its own package and curl, on a real Whisper."""

import json
import subprocess

import openai
import pytest
from server_support import PATIENCE, SAMPLE, tool


@pytest.fixture(scope="module")
def server(serve_module, tiny):
    return serve_module("-m", tiny, "--beam-size", 1, "--api-key", "secret")


@pytest.fixture(scope="module")
def client(server):
    server.headers = {"Authorization": "Bearer secret"}
    options = {"base_url": f"{server.url}/v1", "api_key": "secret", "timeout": PATIENCE, "max_retries": 0}
    direct = openai.DefaultHttpxClient(trust_env=False)
    with openai.OpenAI(**options, http_client=direct, _strict_response_validation=True) as client:
        yield client


@pytest.fixture(scope="module")
def transcribe(client):
    options = {"file": SAMPLE, "model": "whisper-1", "language": "en"}
    return lambda **more: client.audio.transcriptions.create(**options | more)


@pytest.fixture(scope="module")
def text(transcribe):
    text = transcribe().text
    assert text.startswith("Good morning") and "computer" in text
    return text


def test_text_and_subtitles(transcribe, text):
    assert transcribe(response_format="text") == text + "\n"
    assert transcribe(response_format="srt").startswith("1\n00:00:00,")
    assert transcribe(response_format="vtt").startswith("WEBVTT\n\n00:00:00.")


def test_word_and_segment_times(transcribe, text):
    result = transcribe(
        response_format="verbose_json",
        timestamp_granularities=["word", "segment"],
        language=openai.omit,
        temperature=0,
        chunking_strategy="auto",
    )
    assert (result.language, result.text) == ("english", text)
    assert result.usage.seconds - 1 < result.duration <= result.usage.seconds
    assert " ".join(word.word for word in result.words) == text
    assert "".join(segment.text for segment in result.segments) == " " + text
    times = [time for word in result.words for time in (word.start, word.end)]
    assert times == sorted(times) and 0 <= times[0] < times[-1] <= result.duration
    assert all(s.tokens and s.avg_logprob < 0 < s.compression_ratio for s in result.segments)


def test_streaming_with_log_probabilities(transcribe, text):
    *deltas, done = transcribe(stream=True, include=["logprobs"], model="gpt-4o-transcribe")
    assert {delta.type for delta in deltas} == {"transcript.text.delta"}
    assert done.type == "transcript.text.done"
    assert "".join(delta.delta for delta in deltas) == done.text == text
    assert b"".join(bytes(token.bytes) for token in done.logprobs).decode() == " " + text
    assert all(token.logprob <= 0 for token in done.logprobs)
    assert len(done.logprobs) == sum(len(delta.logprobs) for delta in deltas)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_translation(client, shared):
    file = shared("speech/es/fleurs-es-002.ogg")
    result = client.audio.translations.create(file=file, model="whisper-1", response_format="verbose_json")
    assert (result.task, result.language) == ("translate", "spanish")
    assert "people" in result.text


def test_models(client):
    [model] = client.models.list()
    assert model.id == "whisper-tiny"
    assert model.can_translate and "de" in model.languages
    assert client.models.retrieve("whisper-1") == model
    with pytest.raises(openai.NotFoundError, match="this server has whisper-tiny"):
        client.models.retrieve("owner/other")


def test_errors_are_the_packages_own(client, transcribe):
    with pytest.raises(openai.BadRequestError, match="not an audio or video file"):
        transcribe(file=("notes.mp3", b"no sound here\n" * 50))
    with pytest.raises(openai.BadRequestError, match="klingon"):
        transcribe(language="klingon", stream=True)
    with pytest.raises(openai.BadRequestError, match="temperature"):
        transcribe(temperature=7)
    with pytest.raises(openai.BadRequestError, match="voices apart"):
        transcribe(response_format="diarized_json")
    with pytest.raises(openai.NotFoundError, match="whisper-tiny"):
        transcribe(model=str(SAMPLE))
    with pytest.raises(openai.AuthenticationError):
        client.with_options(api_key="secre").models.list()


@pytest.mark.parametrize("framing", ["Expect: 100-continue", "Transfer-Encoding: chunked"])
def test_curl(server, text, framing):
    command = [tool("curl"), "-q", "--noproxy", "*", "-fsS", f"{server.url}/v1/audio/transcriptions"]
    options = [
        "-H",
        "Authorization: Bearer secret",
        "-H",
        framing,
        "-F",
        f"file=@{SAMPLE}",
        "-F",
        "language=en",
    ]
    result = subprocess.run([*command, *options], capture_output=True, check=True, timeout=PATIENCE)
    assert json.loads(result.stdout)["text"] == text
