"""Help, and everything that is refused before a model is needed. None of these tests has one."""

import os
import re
from pathlib import Path

import pytest
from cli_support import SAMPLE, Terminal, files_in, objects, sentence, write_quiet

COMMANDS = [
    "serve",
    "doctor",
    "transcribe",
    "live",
    "bench",
    *(f"models {word}" for word in ["list", "pull", "remove", "info", "convert"]),
]


def test_version_and_devices(steno):
    assert re.fullmatch(r"steno \d+\.\d+\.\d+\n", steno("--version").stdout)
    assert steno("--list-devices").stdout.startswith("cpu ")


@pytest.mark.parametrize("command", COMMANDS)
def test_help_fits_a_terminal_and_the_manual_has_every_option(steno, command):
    assert f"  {command} " in steno("--help").stdout
    text = steno(*command.split(), "--help").stdout
    assert text.startswith(f"Usage: steno {command} ")
    assert steno("help", *command.split()).stdout == text
    assert max(map(len, text.splitlines())) <= 80
    manual = (Path(__file__).parents[3] / "docs/cli.md").read_text()
    assert set(re.findall(r"--[a-z-]+", text)) <= set(re.findall(r"--[a-z-]+", manual))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("", "name a COMMAND"),
        ("talk.mp3 -m x", "'talk.mp3' is not a command"),
        ("a.wav", "put 'transcribe' before it"),
        ("transcibe a.wav", "did you mean 'steno transcribe'?"),
        ("pull whisper-tiny", "did you mean 'steno models pull'?"),
        ("model list", "did you mean 'steno models'?"),
        ("models lsit", "did you mean 'steno models list'?"),
        ("version", "did you mean 'steno --version'?"),
        ("dance", "see 'steno --help'"),
        ("doctor --precision f32", "no option '--precision'"),
        ("models", "see 'steno models --help'"),
        ("models info a b", "'b' is one argument too many"),
        ("models convert a", "--output"),
        ("models convert a -o b --type q4", "f16 or q8_0, not 'q4'"),
        ("bench -m a --shape b", "only one of"),
        ("bench --translate", "no option '--translate'"),
        ("transcribe", "name a FILE"),
        ("transcribe a --colour=red", "no option '--colour'; see"),
        ("transcribe a --langauge en", "did you mean --language?"),
        ("transcribe a --lang en", "did you mean --language?"),
        ("transcribe a --beam=1", "no option '--beam'; did you mean --beam-size?"),
        ("transcribe a --mode", "did you mean --model?"),
        ("transcribe a --Output_Dir x", "did you mean --output-dir?"),
        ("transcribe a --output_format srt", "did you mean --format?"),
        ("transcribe a --initial_prompt x", "did you mean --prompt?"),
        ("transcribe a --word_timestamps", "did you mean --word-times?"),
        (f"transcribe a --{'long' * 20}", "see 'steno transcribe --help'"),
        ("transcribe a -qx", "no option '-qx'"),
        ("transcribe a --out x", "no option '--out'"),
        ("transcribe a --model", "--model needs a value"),
        ("transcribe a --model=", "--model takes a name"),
        ("transcribe a --translate=no", "--translate takes no value"),
        ("transcribe a --beam-size 33", "from 1 to 32, not '33'"),
        ("transcribe a --beam-size 0", "from 1 to 32"),
        ("transcribe a -t 2x", "--threads takes a whole number"),
        ("transcribe a -t 1.5", "--threads takes a whole number"),
        ("transcribe a -t 4294967297", "--threads takes a whole number"),
        ("transcribe a --track 0", "--track"),
        ("transcribe a --vad-threshold nan", "from 0 to 1"),
        ("transcribe a --vad-threshold 1.1", "from 0 to 1"),
        ("transcribe a --offset -1", "h:mm:ss"),
        ("transcribe a --duration 0", "above zero"),
        ("transcribe a --memory-limit 512", "512M"),
        ("transcribe a --precision q8", "auto, f32, f16 or int8"),
        ("transcribe a -f docx", "not 'docx'"),
        ("transcribe a -f srt,", "not 'srt,'"),
        ("transcribe a -f srt,json", "--output-dir"),
        ("transcribe a -f srt -f json -o x", "--output-dir"),
        ("transcribe a -o x --beside-input", "only one of"),
        ("transcribe a -o .", "is a folder"),
        ("transcribe a --skip-existing", "--skip-existing needs"),
        ("transcribe a --word-times --no-word-times", "only one of"),
        ("transcribe a --prompt \udcff", "UTF-8"),
        ("transcribe - -", "only once"),
        ("transcribe - --beside-input", "standard input has no folder"),
        ("transcribe a.wav --device abacus", "abacus"),
        ("transcribe a.wav b.wav -f srt", "subtitles for several inputs"),
        ("transcribe a.wav b.wav -o out.txt", "'a.wav' and 'b.wav' would both be written to 'out.txt'"),
        ("transcribe a.wav sub/../a.mp3 --beside-input", "would both be written"),
        ("transcribe a.wav sub/a.wav --output-dir out", "would both be written to 'out/a.txt'"),
        ("transcribe a.wav -o ./a.wav", "would overwrite the input 'a.wav'"),
        ("transcribe -o a.wav b.wav", "'a.wav' is the name of a recording"),
        ("transcribe a.wav -o link.txt", "would overwrite the input 'a.wav'"),
        ("transcribe b.wav --beside-input --hotwords-file b.txt", "would overwrite the input 'b.txt'"),
        ("transcribe a.wav -m b.txt -o b.txt", "would overwrite the input 'b.txt'"),
        ("models convert b.txt -o ./b.txt", "would overwrite the model"),
    ],
)
def test_wrong_usage(steno, arguments, words):
    write_quiet(steno.folder, "a.wav", "a.mp3", "b.wav", "sub/a.wav")
    (steno.folder / "b.txt").write_text("steno\n")
    (steno.folder / "link.txt").symlink_to("a.wav")
    before = files_in(steno.folder)
    result = steno(*map(os.fsencode, arguments.split()), status=2)
    assert words in sentence(result)
    assert not result.stdout
    assert files_in(steno.folder) == before


def test_a_terminal_is_not_audio(steno):
    with Terminal() as terminal:
        assert "is a terminal" in sentence(steno("transcribe", "-", stdin=terminal.device, status=2))


@pytest.mark.parametrize("name", ["missing.wav", "notes.txt", "empty.wav", "cut.wav", "folder"])
def test_a_bad_input_is_noticed_before_the_model_is_fetched(steno, name):
    (steno.folder / "notes.txt").write_text("not audio\n" * 100)
    (steno.folder / "empty.wav").touch()
    (steno.folder / "cut.wav").write_bytes(SAMPLE.read_bytes()[:20])
    (steno.folder / "folder").mkdir()
    result = steno("transcribe", name, "-f", "json", status=1)
    assert f"'{name}'" in sentence(result)
    [failure] = objects(result.stdout)
    assert failure.keys() == {"file", "error"}
    assert failure["file"] == name
    assert f"steno: {failure['error']['message']}\n" == result.stderr
    assert not steno.cache.exists()


def test_an_address_is_not_taken_for_a_missing_file(steno):
    assert "curl -sL URL | steno" in sentence(steno("transcribe", "none://host/talk.mp3", status=1))


@pytest.mark.parametrize(
    ("arguments", "warns"),
    [("-osrt", True), ("-o a.csv", True), ("-o a.csv -f tsv", False), ("-o a.md", False), ("-o text", False)],
)
def test_a_name_that_promises_another_format_gets_a_warning(steno, arguments, warns):
    messages = steno("transcribe", "missing.wav", *arguments.split(), status=1).stderr
    assert ("will hold plain text" in messages) == warns


def test_verbose_names_what_a_folder_passes_over(steno):
    write_quiet(steno.folder, "phone/memo", "phone/._memo.wav")
    assert "memo" not in steno("transcribe", "phone", status=1).stderr
    assert re.findall("passing over '(.*)'", steno("transcribe", "phone", "-v", status=1).stderr) == [
        "phone/memo"
    ]


def test_a_name_stays_text(steno):
    name = b'caf\xe9 "\x1b[2J\n\xc2\x9b%s.wav'
    result = steno("transcribe", "-f", "json", name, status=1)
    assert sentence(result)[:-1].isprintable()
    assert objects(result.stdout)[0]["file"] == name.decode(errors="replace")


def test_two_dashes_end_the_options(steno):
    assert "'--help'" in sentence(steno("transcribe", "--", "--help", status=1))


def test_an_unwritable_place_is_noticed_before_the_model_is_fetched(steno):
    (steno.folder / "file").touch()
    assert "file/out" in sentence(steno("transcribe", SAMPLE, "--output-dir", "file/out", status=1))


def hot_words(steno, *arguments):
    messages = steno("transcribe", "missing.wav", "-vv", *arguments, status=1).stderr
    return re.findall(r"^steno: hot word: (.*)$", messages, re.MULTILINE)


@pytest.mark.parametrize(
    "text",
    [
        "Zoë\nNew York, NY\n",
        "\ufeffZoë\r\nNew York, NY",
        "Zoë\rNew York, NY\r",
        "\n\n  Zoë\t\n \u3000\nNew\u00a0York,  NY \n\n",
        "Zoe\u0308\n\ufeffNew York, NY\n\x1a",
    ],
)
def test_hot_words_as_people_save_them(steno, text):
    (steno.folder / "terms").write_bytes(text.encode())
    words = hot_words(steno, "--hotwords", " steno ", "--hotwords-file", "terms", "--hotwords", "")
    assert words == ["steno", "Zoë", "New York, NY"]


@pytest.mark.parametrize(
    ("content", "words"),
    [("Zoë".encode("cp1252"), "not UTF-8"), ("Zoë".encode("utf-16"), "not UTF-8"), (b"a\n" * 2**20, "1 MiB")],
    ids=["cp1252", "utf-16", "huge"],
)
def test_hot_words_that_cannot_be_read(steno, content, words):
    (steno.folder / "terms").write_bytes(content)
    assert words in sentence(steno("transcribe", SAMPLE, "--hotwords-file", "terms", status=1))
