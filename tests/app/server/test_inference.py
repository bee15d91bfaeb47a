"""whisper-server's route, as `steno serve` has it."""

import re

import pytest
from server_support import SAMPLE


@pytest.fixture(scope="module")
def infer(serve_module, tiny):
    server = serve_module("-m", tiny, "--beam-size", 1)
    return lambda file=SAMPLE, **fields: server.upload(file, {"language": "en"} | fields, "/inference")


def test_json_keeps_the_space_and_ends_each_segment(infer):
    result = infer(response_format="anything", model="base.en", entropy_thold=2.4).json()
    assert list(result) == ["text"]
    assert re.fullmatch(r" Good morning.*text\.\n", result["text"], re.DOTALL)


def test_subtitles_of_a_part(infer):
    reply = infer(response_format="srt", offset_n=6, offset_t=1000, max_len=1, split_on_word="y")
    assert reply.headers["Content-Type"] == "application/x-subrip"
    cues = re.findall(r"(\d+)\n00:00:(\d\d),\d\d0 --> \S+\n (\S+)\n\n", reply.text)
    assert [int(number) for number, _, _ in cues] == list(range(7, 7 + reply.text.count("-->")))
    assert int(cues[0][1]) >= 1 and cues[-1][2] == "text."


def test_verbose_json(infer):
    result = infer(response_format="verbose_json", language="auto").json()
    assert result["language"] == result["detected_language"] == "english"
    assert result["detected_language_probability"] == result["language_probabilities"]["en"] > 0.5
    assert result["text"] == "".join(segment["text"] + "\n" for segment in result["segments"])
    for segment in result["segments"]:
        assert len(segment["text"]) <= 60
        assert "".join(token["word"] for token in segment["words"]) == segment["text"]
        assert segment["words"][0].keys() == {"word", "start", "end", "t_dtw", "probability"}


def test_a_speaker_is_the_louder_channel(infer, ffmpeg, tmp_path):
    ffmpeg("-i", SAMPLE, "-af", "pan=stereo|c0=0.2*c0|c1=c0", tmp_path / "right.wav")
    reply = infer(tmp_path / "right.wav", response_format="vtt", diarize="true")
    assert re.match(r"WEBVTT\n\n\S+ --> \S+\n<v Speaker1> Good morning", reply.text)


@pytest.mark.parametrize(
    ("file", "fields", "words"),
    [
        (None, {}, "'file' is required"),
        (b"text\n" * 99, {}, "not an audio"),
        (SAMPLE, {"beam_size": "many"}, "beam_size must be a whole number"),
        (SAMPLE, {"tinydiarize": "1"}, "no tinydiarize"),
    ],
    ids=["no file", "no audio", "no number", "no such feature"],
)
def test_errors(infer, file, fields, words):
    reply = infer(file, **fields)
    assert reply.status == 400
    assert reply.text.startswith("Invalid request") and words in reply.text
