"""`steno transcribe` on real weights: inputs, options and where the results go."""

import fcntl
import json
import os
import re
import resource
import shutil
from pathlib import Path

import pytest
from cli_support import (
    EARLY_WORD,
    LATE_WORD,
    SAMPLE,
    SECONDS,
    SPEECH,
    files_in,
    objects,
    sentence,
    silence,
    write_quiet,
    write_wav,
)


@pytest.mark.slow
def test_the_defaults_print_the_words_and_nothing_else(steno, tiny):
    result = steno("transcribe", "-m", tiny, SAMPLE)
    assert EARLY_WORD in result.stdout.lower()
    assert LATE_WORD in result.stdout.lower()
    assert result.stderr == ""


@pytest.mark.slow
def test_standard_input_to_json_with_more_beams_than_usual(transcribe, tiny):
    result = transcribe("-", "-f", "json", "-v", "--beam-size", "12", input=SAMPLE.read_bytes())
    [document] = objects(result.stdout)
    assert [document[key] for key in ("file", "model", "device", "language")] == ["-", str(tiny), "cpu", "en"]
    assert document["duration"] == pytest.approx(SECONDS, abs=0.01)
    assert LATE_WORD in document["text"].lower()
    assert "words" not in document["segments"][0]
    assert re.search(r"loaded whisper-tiny .* on cpu \(.+\)", result.stderr)


@pytest.mark.slow
def test_results_keep_the_order_given_and_a_bad_file_stops_nothing(steno, transcribe):
    quiet = [f"quiet-{number}.wav" for number in range(70, 0, -1)]
    write_quiet(steno.folder, *quiet)
    (steno.folder / "bad.wav").write_text("not audio")
    names = [str(SAMPLE), "missing.wav", *quiet, "bad.wav", str(SAMPLE)]
    result = transcribe(*names, "-f", "json", status=1)
    documents = objects(result.stdout)
    assert [document["file"] for document in documents] == names
    failures = {document["file"]: document["error"]["code"] for document in documents if "error" in document}
    assert failures == {"missing.wav": "io", "bad.wav": "format"}
    assert documents[0]["segments"]
    assert documents[0] == documents[-1]
    assert len(result.stderr.splitlines()) == 3
    assert "2 of 74 inputs failed" in result.stderr


def test_folders_are_walked_in_order_and_mirrored(steno, transcribe):
    source = steno.folder / "in"
    odd = os.fsdecode(b"caf\xe9\n")
    write_quiet(source, "b.WAV", "a/z.v1.wav", "a/deep/y.wav", f"{odd}.wav", "._b.wav", ".trash/x.wav")
    (source / "notes.txt").write_text("not audio")
    (source / "a/loop").symlink_to("..")
    os.mkfifo(source / "pipe.wav")
    listed = [document["file"] for document in objects(transcribe("in/", "-f", "json").stdout)]
    assert listed == ["in/a/deep/y.wav", "in/a/z.v1.wav", "in/b.WAV", "in/caf\ufffd\n.wav"]

    assert transcribe("in", "--output-dir", "out/new", "-f", "text,vtt").stdout == ""
    stems = ["a/deep/y", "a/z.v1", "b", odd]
    assert files_in(steno.folder / "out/new") == [f"{stem}.{end}" for stem in stems for end in ("txt", "vtt")]


def test_every_format_beside_the_input(steno, transcribe):
    shutil.copy(SAMPLE, steno.folder / "talk.wav")
    layout = ["--max-line-width", "20", "--max-line-count", "1"]
    transcribe("talk.wav", "--beside-input", "-f", "text,json,srt,vtt,tsv,lrc", *layout)
    assert files_in(steno.folder) == [
        f"talk.{end}" for end in ["json", "lrc", "srt", "tsv", "txt", "vtt", "wav"]
    ]
    for end in ["json", "lrc", "srt", "tsv", "txt", "vtt"]:
        assert LATE_WORD in (steno.folder / f"talk.{end}").read_text().lower()
    assert json.loads((steno.folder / "talk.json").read_text())["segments"][0]["words"]
    for cue in (steno.folder / "talk.srt").read_text().strip().split("\n\n"):
        _, _, line = cue.split("\n")
        assert len(line) <= 20


def test_an_output_is_replaced_unless_it_is_skipped(steno, transcribe):
    write_quiet(steno.folder, "a.wav", "b.wav")
    for name in ["a.vtt", "a.json", "b.vtt", "b.json.partial"]:
        (steno.folder / name).write_text("old")
    arguments = ["a.wav", "b.wav", "--beside-input", "-f", "vtt,json", "--skip-existing"]
    assert "skipping 1 of 2" in transcribe(*arguments).stderr
    assert files_in(steno.folder) == ["a.json", "a.vtt", "a.wav", "b.json", "b.vtt", "b.wav"]
    assert (steno.folder / "b.vtt").read_text() == "old"
    assert json.loads((steno.folder / "b.json").read_text())["text"] == ""
    assert "skipping 2 of 2" in steno("transcribe", "-m", "not-needed", *arguments).stderr

    (steno.folder / "link.VTT").symlink_to("a.vtt")
    transcribe("a.wav", "-o", "link.VTT")
    assert (steno.folder / "link.VTT").is_symlink()
    assert (steno.folder / "a.vtt").read_text().startswith("WEBVTT")


def test_another_runs_unfinished_file_is_left_alone(steno, transcribe):
    with (steno.folder / "out.txt.partial").open("w") as other:
        fcntl.flock(other, fcntl.LOCK_EX)
        print("so far", file=other, flush=True)
        assert "another process" in sentence(transcribe(SAMPLE, "-o", "out.txt", status=1))
    assert (steno.folder / "out.txt.partial").read_text() == "so far\n"


@pytest.mark.slow
def test_a_part_of_a_track_stays_on_the_inputs_clock(steno, transcribe, ffmpeg):
    first = write_wav(steno.folder / "first.wav", silence(1))
    second = write_wav(
        steno.folder / "second.wav", SPEECH + silence(62 - SECONDS) + SPEECH + silence(3) + SPEECH
    )
    ffmpeg("-i", first, "-i", second, "-map", "0", "-map", "1", "-c", "copy", steno.folder / "both.mka")
    part = ["--track", "2", "--offset", "1:01", "--duration", SECONDS + 2]
    [document] = objects(transcribe("both.mka", *part, "-f", "json").stdout)
    assert document["text"].lower().count(LATE_WORD) == 1
    assert 61 <= document["segments"][0]["start"] < 63
    assert document["segments"][-1]["end"] <= 63.01 + SECONDS

    assert "both.mka" in sentence(transcribe("both.mka", "--track", "3", "-o", "out.srt", status=1))
    assert "second.wav" in sentence(transcribe("second.wav", "--offset", "9:00", "-o", "out.srt", status=1))
    assert not list(steno.folder.glob("out.*"))


@pytest.mark.slow
def test_split_channels_are_merged_in_time_order(steno, transcribe):
    left = SPEECH + silence(100 - SECONDS) + SPEECH
    write_wav(steno.folder / "call.wav", left, silence(50) + SPEECH, silence(1))
    [document] = objects(transcribe("call.wav", "--split-channels", "-f", "json").stdout)
    starts = [segment["start"] for segment in document["segments"]]
    assert starts == sorted(starts)
    turns = {(int(segment["start"] + 1) // 50, segment["channel"]) for segment in document["segments"]}
    left_label = document["segments"][0]["channel"]
    assert turns == {(0, left_label), (1, left_label + 1), (2, left_label)}


def test_damage_is_a_warning_that_quiet_hides(steno, transcribe):
    whole = write_wav(steno.folder / "cut.wav", silence(10)).read_bytes()
    (steno.folder / "cut.wav").write_bytes(whole[: len(whole) // 2])
    result = transcribe("cut.wav", "-f", "json")
    [warning] = objects(result.stdout)[0]["warnings"]
    assert sentence(result).startswith("steno: warning: 'cut.wav'")
    assert warning["message"] in result.stderr
    assert transcribe("cut.wav", "-q").stderr == ""


def test_a_demand_that_cannot_be_met_is_refused_once(transcribe):
    assert "klingon" in sentence(transcribe(SAMPLE, SAMPLE, "-l", "klingon", status=2))
    assert "vad.onnx" in sentence(transcribe(SAMPLE, SAMPLE, "--vad-model", "vad.onnx", status=1))


@pytest.mark.parametrize("name", ["missing.gguf", "audio.gguf", "empty", "cut"])
def test_a_bad_model_is_one_sentence(steno, tiny, name):
    shutil.copy(SAMPLE, steno.folder / "audio.gguf")
    (steno.folder / "empty").mkdir()
    shutil.copytree(tiny, steno.folder / "cut", ignore=shutil.ignore_patterns("*.safetensors", "*.bin", ".*"))
    with (tiny / "model.safetensors").open("rb") as weights:
        (steno.folder / "cut/model.safetensors").write_bytes(weights.read(1 << 20))
    result = steno("transcribe", "-m", name, SAMPLE, "-o", "out.txt", status=1)
    assert name in sentence(result)
    assert not list(steno.folder.glob("out.*"))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no full device")
def test_a_full_standard_output_is_said_once(steno, transcribe):
    write_quiet(steno.folder, "a.wav", "b.wav", "c.wav")
    with Path("/dev/full").open("wb") as full:
        assert "No space left" in sentence(transcribe(".", "-f", "json", stdout=full, status=1))


@pytest.mark.slow
def test_a_file_that_cannot_be_written_whole_does_not_replace_the_old_one(steno, transcribe):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))

    (steno.folder / "out.txt").write_text("old")
    result = transcribe(SAMPLE, "-o", "out.txt", "-q", preexec_fn=limit_files, status=1)
    assert "out.txt" in sentence(result)
    assert (steno.folder / "out.txt").read_text() == "old"


def test_a_reader_that_has_left_ends_the_run_quietly(steno, transcribe):
    write_quiet(steno.folder, "a.wav")
    os.mkfifo(steno.folder / "never.wav")
    reading, writing = os.pipe()
    os.close(reading)
    result = transcribe("a.wav", "never.wav", "-f", "json", stdout=writing, status=1)
    os.close(writing)
    assert result.stderr == ""
