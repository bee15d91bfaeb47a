"""whisper-cli without its peer. test_whisper_peer.py holds the real one to the same formats."""

import re
import shutil
import subprocess
from itertools import pairwise

import pytest
from gpu_support import BEST_TIER, on_new_lavapipe
from whisper_support import (
    SAMPLE,
    beside,
    colour,
    console,
    read_json,
    run_all_formats,
    spoken,
    write_dialogue,
)

# As a user of a Radeon 780M reported it.
REPORTED = (
    "-m models/ggml-large-v2.bin -f audio.wav -l zh -t 8 --beam-size 8 --max-context 128 --max-len 150 "
    "--suppress-nst --no-flash-attn --vad -vm models/{} --vad-min-speech-duration-ms 500 "
    "--vad-min-silence-duration-ms 300 --vad-speech-pad-ms 100"
)
IDLE = "-p 2 -et 2.8 -wt 0.1 -vo 0.2 -fa -debug -oved CPU --grammar-penalty 100.0"
VAD_FILES = ["for-tests-silero-v6.2.0-ggml.bin", "silero_vad.onnx"]


@pytest.fixture
def cli(steno):
    shutil.copy(SAMPLE, steno.folder / "hello.wav")
    return beside(steno, "whisper-cli")


@pytest.fixture
def quick(cli, shared):
    """A small Parakeet, and a clip that it knows."""
    shutil.copy(shared("fixtures/speech/en-08.flac"), cli.folder / "a.flac")
    return ["-m", shared("fixtures/parakeet-tdt"), "-np"]


@pytest.fixture
def reported(cli, tiny, shared):
    """Runs that command line with a VAD file, and gives its log."""
    (cli.folder / "models").mkdir()
    (cli.folder / "models/ggml-large-v2.bin").symlink_to(tiny)
    (cli.folder / "audio.wav").symlink_to(shared("speech/zh/BAC009S0252W0139.wav"))

    def run(vad):
        (cli.folder / "models" / vad).symlink_to(shared(f"models/{vad}"))
        result = cli(*REPORTED.format(vad).split())
        assert re.fullmatch(r"\n(\[00:00:0\d\.\d\d0 --> 00:00:0\d\.\d\d0\]  .+\n)+", result.stdout)
        assert re.search("各大.*商在主流.*高峰期", result.stdout)
        assert "warning" not in result.stderr
        return result.stderr

    return run


@pytest.mark.slow
@pytest.mark.parametrize("vad", VAD_FILES)
def test_the_reported_command_on_the_cpu(reported, vad):
    assert " on cpu " in reported(vad)


@pytest.mark.slow
@on_new_lavapipe
@pytest.mark.parametrize("vad", VAD_FILES)
def test_the_reported_command_on_vulkan_as_a_radeon_780m(cli, reported, gpu, vad):
    played = gpu("radeon-780m")
    cli.env["GALLIVM_PERF"] = ""  # real weights repay optimising the kernels
    assert re.search(r" on vulkan:0 \(.*780M", reported(vad))
    played.assert_ran("vulkan:0", BEST_TIER)


@pytest.mark.slow
def test_every_format(cli, tiny):
    document, printed = run_all_formats(cli, tiny, "hello.wav", "-l", "English", "-dtw", "tiny", first_cue=8)
    segments = document["transcription"]
    assert printed == console(segments)
    assert list(document) == ["systeminfo", "model", "params", "result", "transcription"]
    stack = {"state": 384, "head": 6, "layer": 4}
    assert document["model"] == {
        "type": "tiny",
        "multilingual": True,
        "vocab": 51865,
        "audio": {"ctx": 1500} | stack,
        "text": {"ctx": 448} | stack,
        "mels": 80,
        "ftype": 0,
    }
    assert document["params"] == {"model": str(tiny), "language": "english", "translate": False}
    assert document["result"] == {"language": "en"}
    assert "can turn speech into text" in "".join(segment["text"] for segment in segments)
    assert segments[0]["tokens"][0]["text"] == "[_BEG_]"
    last = segments[-1]["tokens"][-1]
    assert last["text"] == f"[_TT_{last['id'] - 50364}]"
    for segment in segments:
        assert len(segment["text"]) <= 60
        assert "".join(token["text"] for token in spoken(segment)) == segment["text"]
        assert all(token["t_dtw"] * 10 == token["offsets"]["to"] for token in spoken(segment))
        times = [time for token in segment["tokens"] for time in token["offsets"].values()]
        assert times == sorted(times)


@pytest.mark.slow
def test_stereo_speakers(cli, tiny, ffmpeg):
    write_dialogue(ffmpeg, cli.folder / "dialogue.wav")
    document, printed = run_all_formats(cli, tiny, "dialogue.wav", "-di", "-pc", "-bs", 1, "-sow")
    segments = document["transcription"]
    assert printed == console(segments, style=colour)
    assert [it["speaker"] for it in segments] == [str(int(it["offsets"]["to"] > 8500)) for it in segments]
    assert {it["speaker"] for it in segments} == {"0", "1"}


@pytest.mark.slow
def test_hiding_times_or_limiting_length_keeps_the_words(cli, tiny):
    plain = cli("-m", tiny, "-bs", 1, "-nt", "hello.wav").stdout
    assert re.fullmatch(r"\n [^\n]+", plain)
    rows = cli("-m", tiny, "-bs", 1, "-ml", 1, "-sow", "-ocsv", "-of", "-", "hello.wav").stdout
    words = re.findall(r'^(\d+),(\d+),"(.*)"$', rows, re.MULTILINE)
    assert [word for *_, word in words] == re.findall(r" \S+", plain)
    assert all(int(a[0]) <= int(a[1]) <= int(b[0]) for a, b in pairwise(words))


@pytest.mark.slow
def test_only_detecting_the_language(cli, tiny, shared):
    clip = shared("speech/de/fleurs-de-000.ogg")
    result = cli("-m", tiny, "-np", "-dl", "-oj", "-of", "out", clip)
    assert result.stdout == ""
    assert re.fullmatch(r"steno: auto-detected language: de \(p = 0\.9\d{5}\)\n", result.stderr)
    document = read_json(cli.folder / "out.json")
    assert (document["result"]["language"], document["transcription"]) == ("de", [])


@pytest.mark.slow
def test_an_offset_and_a_duration_keep_the_clock(cli, tiny):
    result = cli("-m", tiny, "-bs", 1, "-ot", 2000, "-d", 3000, "hello.wav")
    assert re.match(r"\n\[00:00:02\.000 --> 00:00:0[3-5]", result.stdout)
    assert "recording" in result.stdout
    assert not re.search("morning|text", result.stdout)


def test_another_family_takes_the_same_flags(cli, quick):
    document, printed = run_all_formats(cli, quick[1], "a.flac", "-ml", 12)
    assert printed == console(document["transcription"])
    assert document["model"]["type"] == "unknown"
    assert len(document["transcription"]) > 1
    assert cli(*quick, "-nt", "a.flac").stderr == ""


def test_names_of_outputs_and_standard_streams(cli, quick):
    shutil.copy(cli.folder / "a.flac", cli.folder / "b.flac")
    result = cli(*quick, "-otxt", "-pp", "-of", "first", "-f", "a.flac", "b.flac")
    text = (cli.folder / "first.txt").read_text()
    assert text.startswith("Yes")
    assert (cli.folder / "b.flac.txt").read_text() == text
    assert result.stderr.count("whisper_print_progress_callback: progress = 100%\n") == 2
    piped = cli(*quick, "-osrt", "-otxt", "-", input=(cli.folder / "a.flac").read_bytes())
    assert piped.stdout == text
    assert "only the first" in piped.stderr


def test_arguments_from_a_file_saved_on_windows(cli, quick):
    lines = [*map(str, quick), "--prompt", "", "-nt", "a.flac", ""]
    (cli.folder / "flags").write_text("\r\n".join(lines) + "\r\n", encoding="utf-8-sig")
    assert cli("@flags").stdout.startswith("\n Yes")


def test_the_karaoke_script_keeps_names_as_names(cli, quick):
    name = "it's $(touch made) `touch made`.flac"
    shutil.copy(cli.folder / "a.flac", cli.folder / name)
    (cli.folder / "font.ttf").touch()
    cli(*quick, "-owts", "-fp", "font.ttf", "-of", "out", name)
    script = 'ffmpeg() { printf "%s\\n" "$2" "${@: -1}"; }; source out.wts'
    ran = subprocess.run(["bash", "-c", script], cwd=cli.folder, check=True, capture_output=True, text=True)
    assert ran.stdout.splitlines()[:2] == [name, f"{name}.mp4"]
    assert not (cli.folder / "made").exists()


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("--nonsense a.flac", 2, "'--nonsense'"),
        ("a.flac -t", 2, "-t needs a value"),
        ("-t four a.flac", 2, "-t takes a whole number, not 'four'"),
        ("-ac 1501 a.flac", 2, "from 0 to 1500"),
        ("-l xx a.flac", 2, "'xx'"),
        ("", 2, "name an input"),
        ("gone.wav", 2, "'gone.wav'"),
        ("-tdrz a.flac", 2, "-tdrz is refused"),
        ("--grammar g.gbnf a.flac", 2, "--grammar is refused"),
        ("--suppress-regex x a.flac", 2, "--suppress-regex is refused"),
        ("-oved GPU a.flac", 2, "OpenVINO"),
        ("-m models/gone.bin a.flac", 3, "models/gone.bin"),
        ("-m a.flac a.flac", 3, "a.flac"),
        ("-dtw huge a.flac", 3, "'huge'"),
        ("-dev 1 a.flac", 3, "Vulkan"),
        ("--vad -vm gone.bin a.flac", 10, "gone.bin"),
        ("-tr a.flac", 10, "translate"),
        ("-owts -fp gone.ttf a.flac", 1, "'gone.ttf'"),
        ("-otxt -of gone/out a.flac", 1, "gone/out.txt"),
    ],
)
def test_a_failure_has_its_status_and_names_its_cause(cli, quick, arguments, status, words):
    result = cli(*quick, *arguments.split(), status=status)
    assert words in result.stderr
    assert result.stdout == ""


def test_one_bad_input_fails_the_run_but_not_the_others(cli, quick):
    (cli.folder / "text.wav").write_text("not audio")
    for bad in ("gone.wav", "text.wav"):
        result = cli(*quick, "-otxt", "-of", "bad", "-of", "good", bad, "a.flac", status=1)
        assert f"'{bad}'" in result.stderr
        assert [path.name for path in cli.folder.glob("*.txt*")] == ["good.txt"]


def test_flags_that_ask_for_nothing_are_accepted(cli, quick):
    idle = ["--grammar", "", *IDLE.split()]
    assert cli(*quick, *idle, "a.flac").stdout == cli(*quick, "a.flac").stdout


def test_help_version_and_environment(cli):
    shown = cli("--help")
    assert shown.stdout == ""
    assert re.search(r"-ojf --output-json-full .*Accepted.*-nfa.*Refused.*--grammar", shown.stderr, re.DOTALL)
    assert re.fullmatch(r"whisper\.cpp version: \S+\n", cli("--version").stdout)
    assert "WHISPER_ARG_DEVICE" in cli("hello.wav", env={"WHISPER_ARG_DEVICE": "x"}, status=2).stderr
    assert "'gone'" in cli("@gone", status=1).stderr
