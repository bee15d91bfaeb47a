"""Beside the real whisper-cli, $STENO_PEER_WHISPER_CLI, on a multilingual $STENO_PEER_WHISPER_MODEL.

Both programs' files must be the same function of their words and times: that of whisper_support.py.
"""

import json
import os
import re
import shutil
from pathlib import Path

import pytest
from whisper_support import (
    SAMPLE,
    beside,
    colour,
    confidence,
    console,
    keys_of,
    read_json,
    run_all_formats,
    write_dialogue,
)

pytestmark = [pytest.mark.peer, pytest.mark.slow]


def given(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable]).resolve()


@pytest.fixture
def programs(steno):
    shutil.copy(SAMPLE, steno.folder / "hello.wav")
    return beside(steno, given("STENO_PEER_WHISPER_CLI")), beside(steno, "whisper-cli")


@pytest.fixture
def ggml():
    return given("STENO_PEER_WHISPER_MODEL")


@pytest.mark.parametrize(
    ("name", "options", "shown"),
    [
        ("hello.wav", [], {}),
        ("hello.wav", ["-pc", "-ml", 20, "-sow", "-l", "English"], {"style": colour}),
        ("dialogue.wav", ["-di", "--print-confidence"], {"style": confidence}),
        ("dialogue.wav", ["-di", "-l", "auto", "-tr"], {}),
    ],
)
def test_every_format_is_the_same_function_of_words_and_times(programs, ggml, ffmpeg, name, options, shown):
    write_dialogue(ffmpeg, programs[0].folder / "dialogue.wav")
    results = []
    for program in programs:
        document, printed = run_all_formats(program, ggml, name, "-bs", 1, *options, first_cue=8)
        assert printed == console(document["transcription"], **shown)
        duration = re.search(r"duration=[\d.]+", (program.folder / "out.wts").read_text())[0]
        results.append(
            (keys_of(document), document["model"], document["params"], document["result"], duration)
        )
    assert results[0] == results[1]


def outputs_of(program, ggml, *options):
    formats = ["-otxt", "-ovtt", "-osrt", "-ocsv", "-olrc", "-oj"]
    printed = program("-m", ggml, "-t", 2, "-bs", 1, "-sns", *options, *formats, "clip.wav").stdout
    files = {path.suffix: path.read_bytes() for path in program.folder.glob("clip.wav.*")}
    assert len(files) == len(formats)
    return files | {"printed": printed, ".json": re.sub(rb'"systeminfo": .*', b"", files[".json"])}


def test_the_same_words_and_times_are_the_same_bytes(programs, ggml, ffmpeg):
    """The searches need not agree, so it takes the first excerpt on which they do."""
    for start in (2, 0, 1.9, 2.1, 4):
        ffmpeg("-i", SAMPLE, "-af", f"atrim=start={start}", programs[0].folder / "clip.wav")
        theirs, ours = (outputs_of(program, ggml) for program in programs)
        if json.loads(theirs[".json"])["transcription"] == json.loads(ours[".json"])["transcription"]:
            break
    assert theirs == ours
    theirs, ours = (outputs_of(program, ggml, "-ps", "-on", 3) for program in programs)
    assert theirs == ours


def test_plain_text_and_standard_output(programs, ggml):
    for program in programs:
        printed = program("-m", ggml, "-t", 2, "-bs", 1, "-nt", "-oj", "hello.wav").stdout
        document = json.loads((program.folder / "hello.wav.json").read_text())
        assert printed == console(document["transcription"], timestamps=False)
        piped = program(
            "-m", ggml, "-t", 2, "-bs", 1, "-osrt", "-otxt", "-", input=SAMPLE.read_bytes()
        ).stdout
        assert re.fullmatch(r"(\w[^\n]+\n)+", piped)
        assert "-->" not in piped


def test_detecting_the_language(programs, ggml):
    documents = []
    for program in programs:
        result = program("-m", ggml, "-t", 2, "-dl", "-oj", "hello.wav")
        assert re.search(r"auto-detected language: en \(p = 0\.9\d{5}\)\n", result.stderr)
        assert result.stdout == ""
        documents.append(read_json(program.folder / "hello.wav.json") | {"systeminfo": ""})
    assert documents[0] == documents[1]


def test_every_flag_of_its_help_is_known(programs):
    theirs, ours = (set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", it("-h").stderr)) for it in programs)
    assert len(theirs) > 100
    assert theirs <= ours
