"""`nemo-speech transcribe`, `pull` and `model list`."""

import json
import os
import re
import shlex
import signal
from pathlib import Path

import pytest
from conformer_support import SAMPLE, TEXTS, runner, samples_of

NEMOTRON, TDT = "nemotron.nemo-speech.q8_0", "parakeet-tdt.nemo-speech.q8_0"
ENDINGS = ["txt", "json", "srt", "vtt"]


@pytest.fixture
def nemo(steno):
    return runner(steno, "nemo-speech")


@pytest.fixture
def transcribe(nemo, trained):
    return lambda *arguments, **how: nemo("transcribe", "-m", trained(NEMOTRON), *arguments, **how)


def place(source, *paths):
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(source)


def results_in(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*") if path.is_file()}


# ---- Beside NeMo-Speech.cpp


def without_numbers(text):
    return re.sub(r"\d+(\.\d+)?", "0", text)


def test_recorded_commands_give_the_same_bytes_and_status(nemo, shared, trained, wav, tmp_path):
    for name in NEMOTRON, TDT, "parakeet-tdt.parakeet-cpp.q4_k":
        place(trained(name), tmp_path / f"{name}.gguf")
    for name in "en-02", "en-03", "es-02":
        place(wav(name), tmp_path / f"{name}.wav", *[tmp_path / f"clips/{name}.wav"] * (name != "es-02"))
    (tmp_path / "text.wav").write_text("no audio\n")
    # steno reads these, streams any model, has a version of its own, and refuses the last.
    otherwise = re.compile(r"empty\.wav|\.flac|parakeet-cpp|--stream en-02|--version|model info")
    lines = shared("fixtures/peers/exchanges/nemo-speech-cli.jsonl").read_text().splitlines()
    exchanges = [json.loads(line.replace("<cwd>", str(tmp_path))) for line in lines]
    exchanges = [exchange for exchange in exchanges if not otherwise.search(exchange["command"])]
    assert len(exchanges) == 16
    for recorded in exchanges:
        result = nemo(*shlex.split(recorded["command"])[1:], status=recorded["status"])
        # It streams on a shifted grid of frames.
        same = without_numbers if "--stream" in recorded["command"] else str
        assert same(result.stdout) == same(recorded["stdout"]), recorded["command"]
        if recorded["stderr"].startswith("{"):
            ours, theirs = (
                json.loads(text)["error"] | {"message": ""} for text in [result.stderr, recorded["stderr"]]
            )
            assert list(ours.items()) == list(theirs.items())
        elif recorded["status"]:
            assert re.fullmatch(r"nemo-speech transcribe: .+\n", result.stderr)
        else:
            assert re.sub(r"\[asr\].*\n", "", result.stderr) == re.sub(r"\[asr\].*\n", "", recorded["stderr"])
    assert (tmp_path / "out.txt").read_text() == TEXTS["en-02"] + "\n"
    assert results_in(tmp_path / "transcripts") == {
        f"{it}.txt": TEXTS[it] + "\n" for it in ["en-02", "en-03"]
    }


@pytest.mark.peer
@pytest.mark.parametrize("model", [NEMOTRON, TDT])
def test_beside_the_real_program(steno, nemo, shared, trained, wav, tmp_path, model):
    if "STENO_PEER_NEMO_SPEECH" not in os.environ:
        pytest.skip("STENO_PEER_NEMO_SPEECH does not name NeMo-Speech.cpp's program")
    real = runner(steno, Path(os.environ["STENO_PEER_NEMO_SPEECH"]))
    names = [path.stem for path in shared("fixtures/speech").glob("*.flac")]
    for name in names:
        place(wav(name), tmp_path / f"clips/{name}.wav")
    for program, folder in (real, "theirs"), (nemo, "ours"):
        for ending in ENDINGS:
            program(
                "transcribe",
                "clips",
                "-m",
                trained(model),
                "-f",
                ending,
                "--output-dir",
                folder,
                "--no-warmup",
            )
    ours, theirs = results_in(tmp_path / "ours"), results_in(tmp_path / "theirs")
    assert ours.keys() == theirs.keys()
    agreed = 0
    for name in names:
        our_words, their_words = (json.loads(files[f"{name}.json"])["words"] for files in [ours, theirs])
        agreed += our_words == their_words
        for file in (f"{name}.{ending}" for ending in ENDINGS):
            if our_words == their_words:
                assert ours[file] == theirs[file]
            elif [word["word"] for word in our_words] == [word["word"] for word in their_words]:
                assert without_numbers(ours[file]) == without_numbers(theirs[file])
    assert agreed > len(names) / 2

    our_list, their_list = (json.loads(program("model", "list", "--json").stdout) for program in [nemo, real])
    assert our_list["defaults"]["asr"] == their_list["defaults"]["asr"]
    for our, their in zip(our_list["models"], their_list["models"], strict=False):
        assert our.keys() == their.keys() | {"source"}
        assert all(our[key] == their[key] for key in their.keys() - {"commands", "revision"})


# ---- Inputs and outputs


def test_a_folder_is_mirrored_and_a_failure_spares_the_rest(transcribe, wav, tmp_path):
    names = [f"{number:02}" for number in range(10)]
    place(wav("en-02"), *(tmp_path / f"in/{name}.wav" for name in names), tmp_path / "in/00.mp3")
    place(wav("es-02"), tmp_path / "in/deeper/LOUD.WAV")
    place(tmp_path / "in", tmp_path / "in/deeper/back")
    (tmp_path / "in/05.wav").unlink()
    (tmp_path / "in/05.wav").write_text("no audio")
    expected = {f"{name}.txt": TEXTS["en-02"] + "\n" for name in names if name != "05"}

    first = transcribe("in", "--output-dir", "out", "-c", 3, status=1)
    assert results_in(tmp_path / "out") == expected
    assert re.findall(r"in/(\d\d)\.wav", first.stderr) == names
    assert "transcribed 10 files (1 failed)\n" in first.stderr

    (tmp_path / "out/00.txt").write_text("corrected by hand")
    assert "(10 failed)" in transcribe("in", "--output-dir", "out", "-r", status=1).stderr
    assert (tmp_path / "out/00.txt").read_text() == "corrected by hand"
    transcribe("in", "--output-dir", "out", "-r", "--force", "--stream", status=1)
    assert results_in(tmp_path / "out") == expected | {"deeper/LOUD.txt": TEXTS["es-02"] + "\n"}


def test_silence_and_odd_names_give_valid_files(transcribe, ffmpeg, tmp_path):
    name = b'"quiet"\n\xff.wav'
    ffmpeg("-i", SAMPLE, "-t", 0.5, "-af", "volume=0", tmp_path / "quiet.wav")
    os.link(tmp_path / "quiet.wav", os.fsencode(tmp_path) + b"/" + name)
    assert json.loads(transcribe(name, "--json").stdout) == {
        "file": f'{tmp_path}/"quiet"\n\ufffd.wav',
        "text": "",
        "confidence": 1,
        "duration": 0.5,
        "languages": [],
        "words": [],
    }
    assert [transcribe(name, "-f", ending).stdout for ending in ["text", "srt", "vtt"]] == [
        "\n",
        "",
        "WEBVTT\n\n",
    ]
    transcribe(name, "-f", "srt", "-o", "new/quiet.srt")
    assert (tmp_path / "new/quiet.srt").read_text() == ""
    assert "would replace" in transcribe(name, "-o", "quiet.wav", "--force", status=2).stderr


def test_any_model_and_any_format_of_audio_is_taken(nemo, shared, trained, tiny):
    flac = shared("fixtures/speech/en-02.flac")
    streamed = nemo(
        "transcribe", flac, "-m", trained(TDT), "--stream", "--asr.streaming.rnnt_right_context", 1
    )
    assert streamed.stdout == TEXTS["en-02"] + "\n"
    document = json.loads(nemo("transcribe", SAMPLE, "-m", tiny, "-l", "en", "--json").stdout)
    assert " ".join(word["word"] for word in document["words"]) == document["text"]
    assert document["languages"] == ["en"]
    assert 0.3 < document["confidence"] < 1


def test_the_microphone_is_heard_until_ctrl_c(nemo, trained, wav, tmp_path):
    (tmp_path / "room").write_bytes(samples_of(wav("en-02")))
    microphone = {"SDL_AUDIODRIVER": "disk", "SDL_DISKAUDIOFILEIN": str(tmp_path / "room")}
    options = ["-m", trained(NEMOTRON), "--endpointing", "--endpointing-ms", 300, "-f", "json"]
    with nemo.start("transcribe", "--live", *options, env=microphone) as process:
        heard = b""
        while b"[live final @ " not in heard and (line := process.stderr.readline()):
            heard += line
        process.send_signal(signal.SIGINT)
        document = json.loads(process.communicate()[0])
    assert b"[live partial @ " in heard
    assert (process.returncode, document["file"], document["text"]) == (0, "<microphone>", TEXTS["en-02"])


# ---- Settings

CONFIGURATION = """\ufeff---
# As on Windows.\r
asr:\r
  backend:\r
    gpu: -1   # the CPU\r
  model:
    name:
    path: 'it''s # here.gguf'  # quoted
  decoder:
      kind: greedy
      lm_path: ""
  postproc:
  streaming:
    rnnt_right_context: 2
  endpointing.enable: true
"""


def test_the_command_line_beats_the_environment_which_beats_the_file(nemo, trained, wav, tmp_path):
    place(trained(NEMOTRON), tmp_path / "it's # here.gguf")
    (tmp_path / "asr.yaml").write_bytes(CONFIGURATION.encode())
    command = ["transcribe", wav("en-02"), "--stream", "--config", "asr.yaml"]
    result = nemo(*command)
    assert result.stdout == TEXTS["en-02"] + "\n"
    assert "backend=cpu" in result.stderr
    variable = {"NEMO_SPEECH_ASR_MODEL_PATH": "variable.gguf"}
    assert "variable.gguf" in nemo(*command, env=variable, status=3).stderr
    assert "flag.gguf" in nemo(*command, "--asr.model.path=flag.gguf", env=variable, status=3).stderr
    refused = nemo(*command, env={"NEMO_SPEECH_ASR_DIAR_MODEL_PATH": "sortformer"}, status=4)
    assert "NEMO_SPEECH_ASR_DIAR_MODEL_PATH is refused" in refused.stderr


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        ("asr:\n  model:\n    pth: a", 2, "line 3: there is no key 'asr.model.pth'"),
        ("model: a", 2, "there is no key 'model'"),
        ("asr:\n  backend:\n    gpu: first", 2, "asr.backend.gpu takes a whole number"),
        ("asr:\n\tmodel:", 2, "indented by spaces"),
        ("asr:\n  - model: a", 2, "key: value"),
        ("asr: {model: a}", 2, "plain values"),
        ('asr.model.path: "a\\"', 2, "not closed"),
        ("a" * 500 + ":", 2, "there is no key"),
        ("".join(" " * depth + "a:\n" for depth in range(20)), 2, "there is no key"),
        ("asr:\n  decoder:\n    kind: flashlight", 4, "asr.decoder.kind is refused"),
    ],
    ids=range(10),
)
def test_a_wrong_configuration_is_explained(nemo, tmp_path, text, status, words):
    (tmp_path / "asr.yaml").write_text(text)
    assert words in nemo("transcribe", SAMPLE, "--config=asr.yaml", status=status).stderr


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("transcribe", 2, "one file"),
        ("transcribe a.wav --live", 2, "one file"),
        ("transcribe a.wav -f tsv", 2, "tsv"),
        ("transcribe a.wav --output-dir out", 2, "--output-dir"),
        ("transcribe . -o out", 2, "--output"),
        ("transcribe empty", 2, "no WAV file"),
        ("transcribe a.wav --config none.yaml", 2, "none.yaml"),
        ("transcribe a.wav --diarize", 4, "--diarize is refused"),
        ("transcribe a.wav --pnc-model pnc.gguf", 4, "--pnc-model is refused"),
        ("transcribe a.wav --device cuda:0", 4, "cuda:0 is refused"),
        ("transcribe a.wav --device gpu:1 -m a.wav", 4, "driver"),
        ("transcribe a.wav --device tpu -m a.wav", 2, "tpu"),
        ("transcribe a.wav -m a.wav", 1, "a.wav"),
        ("transcribe a.wav -m sortformer", 3, "sortformer"),
        ("serve", 2, "--asr-model"),
        ("serve --asr-model none.gguf", 3, "none.gguf"),
        ("serve --asr-model a.wav --port 0", 1, "a.wav"),
        ("serve --asr-model a.wav --tls-cert a --tls-key b", 4, "--tls-cert is refused"),
        ("serve --asr-model a.wav --log-format xml", 2, "xml"),
        ("serve --asr-model a.wav --asr.endpointing.enable true", 2, "'true'"),
        ("synthesize hello", 4, "'synthesize' is refused"),
        ("model info a.wav", 4, "'model info' is refused"),
        ("pull", 2, "one model"),
        ("dance", 2, "dance"),
        ("model list --quiet --verbose", 2, "--verbose"),
    ],
)
def test_a_failure_is_one_line_of_json(nemo, tmp_path, arguments, status, words):
    place(SAMPLE, tmp_path / "a.wav")
    (tmp_path / "empty").mkdir()
    result = nemo("--json", *arguments.split(), status=status)
    error = json.loads(result.stderr)["error"]
    types = {1: "runtime_error", 2: "invalid_argument", 3: "missing_model", 4: "unsupported_feature"}
    assert (result.stdout, error["type"], error["exit_code"]) == ("", types[status], status)
    assert words in error["message"]


def test_version_and_help(nemo):
    assert nemo("--version").stdout.startswith("nemo-speech 0.1.0 (steno ")
    assert "usage: nemo-speech serve" in nemo().stdout
    assert "--asr.endpointing.enable" in nemo("help", "serve").stdout
    assert nemo("help", "transcribe").stdout == nemo("transcribe", "--help").stdout


# ---- Models


def test_the_list_has_nemo_speechs_names(nemo):
    index = json.loads(nemo("model", "list", "--json").stdout)
    assert index["defaults"] == {"asr": index["models"][0]["repo"]}
    assert [model["aliases"] for model in index["models"]] == [
        ["nemotron-3.5", "nemotron-asr"],
        ["nemotron-en"],
        ["parakeet-ctc"],
        ["parakeet-tdt"],
    ]
    assert f"  * nemotron-3.5\n      repo: {index['defaults']['asr']}\n" in nemo("model", "list").stdout


def test_its_own_download_serves_until_a_pull(nemo, hub, trained, wav, tmp_path):
    repository, file = "nvidia/nemotron-3.5-asr-streaming-0.6b", "nemotron-3.5-asr-streaming-0.6b"
    earlier = f"{repository}/1c8deaecc64b91f034d73e08dd8b64625eb3395d/{file}.q8_0.gguf"
    place(trained(TDT), tmp_path / "caches/nemo-speech/models" / earlier, tmp_path / "own" / earlier)
    assert "model=parakeet" in nemo("transcribe", wav("en-02")).stderr

    hub.files[f"{file}-q8_0.gguf"] = trained("nemotron.parakeet-cpp.q8_0").read_bytes()
    nemo.env |= {"NEMO_SPEECH_HF_BASE_URL": hub.url, "NEMO_SPEECH_MODEL_DIR": str(tmp_path / "own")}
    assert "model=parakeet" in nemo("transcribe", wav("en-02"), "-m", repository).stderr
    assert not hub.requests
    name, role, path = nemo("pull", "nemotron-asr").stdout.removesuffix("\n").split("\t")
    assert (name, role, Path(path).is_relative_to(tmp_path / "own")) == (repository, "asr", True)
    assert "model=nemotron" in nemo("transcribe", wav("en-02")).stderr
    assert json.loads(nemo("--json", "model", "pull", "nemotron-3.5").stdout) == {
        "artifacts": [{"cached": True, "path": path, "repo": repository, "role": "asr"}],
        "repo": "nemotron-3.5",
    }
    assert nemo("pull", "parakeet-tdt", status=3).stdout == ""
    assert (
        "INDEX is refused"
        in nemo("pull", name, env={"NEMO_SPEECH_MODEL_INDEX": "index.json"}, status=4).stderr
    )
