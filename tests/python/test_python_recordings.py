"""Files, arrays and their transcripts."""

import dataclasses
import io
import json
import logging
import os
import pickle
import threading
import tracemalloc
import wave
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

steno = pytest.importorskip("steno")

QUICK = {"language": "en", "beam_size": 1}
SILENCE = np.zeros(8000, np.int16)


def as_wav(samples, rate=16000):
    with wave.open(buffer := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    return buffer.getvalue()


@pytest.fixture(scope="module")
def greeting(whisper, speech):
    transcript = whisper.transcribe(speech, **QUICK)
    assert transcript.text.lower().replace(",", "").startswith("good morning and welcome")
    return transcript


def test_every_format_is_the_programs(whisper, tiny, hello, program, ffmpeg, tmp_path):
    talk = tmp_path / "réunion.m4a"
    ffmpeg("-i", hello, "-ar", 44100, "-ac", 2, talk)
    endings = {"text": "txt"} | {name: name for name in ("json", "srt", "vtt", "tsv", "lrc")}
    options = ["--offset", 0.1, "--hotwords", "computer", "--max-line-width", 30, "--word-times"]
    outputs = ["-f", ",".join(endings), "--beside-input"]
    program("transcribe", talk, "-m", tiny, "--device", "cpu", "-t", 1, *options, *outputs)

    transcript = whisper.transcribe(talk, offset=0.1, hotwords="computer", word_times=True)
    assert "your computer can turn speech into text" in transcript.text
    assert (transcript.language, transcript.language_probability) == ("en", pytest.approx(1, abs=0.05))
    for name, ending in endings.items():
        assert transcript.format(name, max_line_width=30) == talk.with_suffix(f".{ending}").read_text(), name
    assert all("".join(word.text for word in it.words) == it.text for it in transcript.segments)
    assert pickle.loads(pickle.dumps(transcript)) == transcript
    assert b"steno._" not in pickle.dumps(transcript)
    with pytest.raises(dataclasses.FrozenInstanceError):
        transcript.segments[0].text = ""


def test_transcript_of_ones_own_is_written_as_text():
    transcript = steno.Transcript(segments=(steno.Segment(start=1, end=2, text=' <b>"é"'),), duration=3)
    assert transcript.format("vtt") == 'WEBVTT\n\n00:00:01.000 --> 00:00:02.000\n&lt;b&gt;"é"\n\n'
    assert json.loads(transcript.format("json"))["text"] == transcript.text == '<b>"é"'
    assert steno.Transcript(segments=(), duration=0).format("srt") == ""
    with pytest.raises(steno.Error, match="'doc' is not text"):
        transcript.format("doc")
    with pytest.raises(steno.Error, match="max_line_width must be above 0"):
        transcript.format("srt", max_line_width=0)


def test_threads_share_a_model_whatever_holds_the_samples(whisper, speech, greeting):
    strided = np.repeat((speech / 32768).astype(">f8"), 2)[::2]
    channels_first = np.stack([speech, speech])
    with ThreadPoolExecutor() as pool:
        inputs = [as_wav(speech), strided, channels_first.T]
        for transcript in pool.map(lambda audio: whisper.transcribe(audio, **QUICK), inputs):
            assert transcript == greeting


def test_array_may_have_any_rate(whisper, speech, greeting):
    fast = np.interp(np.arange(3 * len(speech)) / 3, np.arange(len(speech)), speech / 32768)
    transcript = whisper.transcribe(fast, sample_rate=48000, **QUICK)
    assert (transcript.text[:12], transcript.duration) == (greeting.text[:12], greeting.duration)


def test_files_come_in_every_guise(whisper, tmp_path, ffmpeg):
    path, pipe = tmp_path / os.fsdecode(b"caf\xe9.wav"), tmp_path / "pipe"
    path.write_bytes(data := as_wav(SILENCE))
    ffmpeg("-i", path, m4a := tmp_path / "index-last.m4a")
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=(m4a.read_bytes(),), daemon=True).start()
    after_header = io.BytesIO(b"header" + data)
    after_header.seek(6)
    with path.open("rb") as file:
        for audio in (path, str(path), pipe, bytearray(data), memoryview(data), after_header, file):
            transcript = whisper.transcribe(audio)
            assert (transcript.text, transcript.duration) == ("", pytest.approx(0.5, abs=0.02))
        assert not file.closed
    assert json.loads(whisper.transcribe(path).format("json"))["file"].endswith("caf\ufffd.wav")
    assert whisper.transcribe(path, offset=0.1, duration=0.25).duration == 0.25
    assert whisper.transcribe(SILENCE[:0]).duration == 0


def test_long_file_is_read_as_it_is_needed_in_flat_memory(whisper, speech, greeting, tmp_path):
    path, hours = tmp_path / "long.wav", 100
    header = as_wav(speech)
    path.write_bytes(header[:40] + bytes(4) + header[44:])  # a size of zero means to the end
    os.truncate(path, 44 + hours * 3600 * 32000)
    tracemalloc.start()
    try:
        with whisper.segments(path, **QUICK) as segments:
            assert next(segments).text.lstrip()[:12] == greeting.text[:12]
            assert segments.duration == hours * 3600
            assert 0 < segments.progress.duration < segments.duration / 10
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()
    with pytest.raises(steno.Error, match="closed"):
        next(segments)


def test_text_before_a_failure_to_read_comes_first(whisper, speech, greeting):
    segments = whisper.segments(as_wav(np.pad(speech, (0, 40_000))) + as_wav(SILENCE, 8000), **QUICK)
    assert next(segments).text.lstrip()[:12] == greeting.text[:12]
    with pytest.raises(steno.Error, match="<bytes>"):
        list(segments)


def test_warnings_are_returned_and_logged(whisper, tmp_path, caplog):
    path = tmp_path / "100%s.wav"
    path.write_bytes(as_wav(np.zeros(48000, np.int16))[:-64000])
    transcript = whisper.transcribe(path)
    [warning] = transcript.warnings
    assert (warning.code, warning.start) == ("audio_cut_off", 1)
    assert json.loads(transcript.format("json"))["warnings"][0]["code"] == warning.code
    line = f"{str(path)!r}: {warning.message} (1.0 to 1.0 s)"
    assert caplog.record_tuples == [("steno", logging.WARNING, line)]


@pytest.mark.parametrize(
    ("audio", "options", "status", "words"),
    [
        ("nowhere.mp3", {}, "io", "'nowhere.mp3'"),
        ("/", {}, "io", "is a folder"),
        ("a\0b", {}, "argument", "null character"),
        (b"", {}, "format", "is empty"),
        (io.BytesIO(b"no sound"), {}, "format", "<file object>"),
        (as_wav(SILENCE), {"track": 2}, "argument", "track"),
        (as_wav(SILENCE), {"sample_rate": 8000}, "argument", "sample_rate is for arrays"),
        (SILENCE, {"offset": 0.1}, "argument", "slice an array"),
        (SILENCE, {"sample_rate": 0}, "argument", "sample rate must be from"),
        (SILENCE, {"beam_size": 2**32 + 1}, "argument", "beam_size is out of range"),
        (SILENCE, {"prompt": "a\0b"}, "argument", "null character"),
        (SILENCE, {"language": "Klingon"}, "argument", "Klingon"),
        (np.zeros((2, 16000)), {}, "argument", r"\(2, 16000\).*pass its \.T"),
        (np.zeros((2, 8)), {}, "argument", r"pass its \.T"),
        (np.zeros((100, 0)), {}, "argument", "neither"),
        (np.zeros((100, 2, 1)), {}, "argument", "neither"),
        (np.zeros(()), {}, "argument", "neither"),
        (np.full(10, np.nan), {}, "argument", "must be finite"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\0" not in value else "",
)
def test_refusal_has_a_status_and_a_sentence(whisper, audio, options, status, words):
    with pytest.raises(steno.Error, match=words) as caught:
        whisper.transcribe(audio, **options)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.status, str(copy)) == (status, str(caught.value))


@pytest.mark.parametrize(
    ("audio", "options", "words"),
    [
        ([0.0], {}, "not list"),
        (io.StringIO("text"), {}, "binary mode"),
        (np.zeros(10, np.int32), {}, "not int32"),
        (SILENCE, {"word_timestamps": True}, "'word_timestamps' is not an option.*word_times"),
        (SILENCE, {"live": True}, "not an option"),
        (SILENCE, {"vad": "no"}, "vad must be bool"),
        (SILENCE, {"language": 5}, "language must be str"),
        (SILENCE, {"hotwords": [5]}, "hot word must be str"),
        (SILENCE, {"temperature": [0, 0.2]}, "temperature must be float"),
        (SILENCE, {"sample_rate": 8000.5}, "sample_rate must be int"),
    ],
)
def test_wrong_type_is_named(whisper, audio, options, words):
    with pytest.raises(TypeError, match=words):
        whisper.transcribe(audio, **options)


def test_every_option_has_its_type_in_the_library():
    for name, annotation in steno.Options.__annotations__.items():
        value = {bool: True, int: np.int64(7), float: 0.5, str: "x"}[annotation.__args__[0]]
        stored = getattr(steno._options.stream_options(**{name: value}), name)
        stored = stored[0] if name == "hotwords" else stored
        assert stored == (b"x" if value == "x" else value), name
