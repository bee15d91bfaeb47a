"""`parakeet-cli` and `parakeet-server`."""

import json
import re

import pytest
from conformer_support import SAMPLE, TEXTS, runner
from gpu_support import BEST_TIER, on_new_lavapipe

TDT, NEMOTRON = "parakeet-tdt.parakeet-cpp.f16", "nemotron.parakeet-cpp.q8_0"
REPORTED = ["transcribe", "--model", "tdt-0.6b-v3-f16.gguf", "--input", "short.wav"]

# As parakeet.cpp prints them for these models, and the first for en-04.
WORD_LINES = """\
0.24-0.48  Where  (1.00)
0.48-0.72  did  (1.00)
0.72-1.04  Alice  (1.00)
1.20-1.44  find  (1.00)
1.44-1.60  the  (1.00)
1.60-2.00  yellow  (1.00)
2.00-2.56  basket?  (1.00)
"""
INFO = {
    TDT: """\
  arch            : tdt
  d_model/layers/heads: 256 / 3 / 2
  conv_kernel/norm: 9 / batch_norm
  xscaling        : false
  subsampling     : x8 (ch=64)
  mel/n_fft/win/hop: 128 / 512 / 400 / 160
  vocab/blank     : 256 / 256
  tdt durations   : [0,1,2,3,4]
  att_context     : [-1,-1] regular
  causal ds/conv  : false / false
""",
    NEMOTRON: """\
  arch            : rnnt
  d_model/layers/heads: 256 / 3 / 2
  conv_kernel/norm: 9 / layer_norm
  xscaling        : false
  subsampling     : x8 (ch=64)
  mel/n_fft/win/hop: 128 / 512 / 400 / 160
  vocab/blank     : 287 / 287
  att_context     : [56,3] chunked_limited
  causal ds/conv  : true / true
  streaming       : enabled
    chunk_size    : [25,32]
    shift_size    : [25,32]
    pre_enc_cache : [0,9]
    cache_drop     : 0
    last_ch_cache  : 56
    valid_out_len  : 4
    drop_extra_pre : 2
""",
}


@pytest.fixture
def cli(steno):
    return runner(steno, "parakeet-cli")


@pytest.fixture
def transcribe(cli, trained, wav):
    def run(*options, model=TDT, clip="en-03", **how):
        return cli("transcribe", "--model", trained(model), "--input", wav(clip), *options, **how)

    return run


@pytest.fixture(params=["f16", "q4_k"])
def reported_model(request, trained, wav, tmp_path):
    """The files of the command that crashes parakeet.cpp on a Radeon 880M."""
    model = trained(f"parakeet-tdt.parakeet-cpp.{request.param}")
    (tmp_path / "tdt-0.6b-v3-f16.gguf").symlink_to(model)
    (tmp_path / "short.wav").symlink_to(wav("en-02"))
    return model


def test_the_reported_command_runs_on_the_cpu(cli, reported_model):
    result = cli(*REPORTED)
    assert (result.stdout, result.stderr) == (TEXTS["en-02"] + "\n", "")


@pytest.mark.slow
@on_new_lavapipe
def test_the_reported_command_runs_on_vulkan_as_a_radeon_880m(cli, crowded_gpu, reported_model):
    played = crowded_gpu("radeon-880m", 96)
    result = cli(*REPORTED)
    assert result.stdout == TEXTS["en-02"] + "\n"
    assert re.fullmatch(r"steno: using vulkan:0: .*880M.*\n", result.stderr)
    played.assert_ran("vulkan:0", BEST_TIER)
    assert "vulkan:1" in cli(*REPORTED, env={"PARAKEET_DEVICE": "Vulkan1"}, status=1).stderr


def test_words_have_parakeet_cpps_lines(transcribe):
    assert transcribe("--timestamps", clip="en-04").stdout == WORD_LINES


def test_json_wins_over_word_lines_and_reads_standard_input(cli, trained, wav):
    options = ["--model", trained(NEMOTRON), "--input", "-", "--lang", "es-ES", "--timestamps", "--json"]
    line = cli("transcribe", *options, "--threads", 1, input=wav("es-02").read_bytes()).stdout
    document = json.loads(line)
    assert line.startswith(
        f'{{"text":"{TEXTS["es-02"]}","frame_sec":0.080000,"words":[{{"w":"¿Dónde","start":0.'
    )
    assert line.count("\n") == 1
    assert " ".join(word["w"] for word in document["words"]) == document["text"]
    assert len(document["tokens"]) > len(document["words"])


def test_beams_list_the_best_texts(transcribe):
    document = json.loads(transcribe("--beam-size", 4, "--nbest", 2, "--no-score-norm").stdout)
    best, second = document["hypotheses"]
    assert (document["beam_size"], document["score_norm"], best["text"]) == (4, False, TEXTS["en-03"])
    assert best["score"] > second["score"]
    assert best["normalized_score"] == pytest.approx(best["score"] / (len(best["tokens"]) + 1), abs=1e-6)
    assert len(json.loads(transcribe("--beam-size", 3).stdout)["hypotheses"]) == 3


@pytest.mark.parametrize("model", [NEMOTRON, TDT])
def test_any_model_streams(transcribe, model):
    text = TEXTS["en-02"]
    running, final, *words = transcribe(
        "--stream", "--timestamps", model=model, clip="en-02"
    ).stdout.splitlines()
    assert (running, final) == (f"[stream] {text}", f"[stream:final] {text}")
    assert [
        re.fullmatch(r"\d\.\d\d-\d\.\d\d  (\S+)  \(\d\.\d\d\)", line)[1] for line in words
    ] == text.split()


def test_a_stream_marks_the_ends_of_utterances_if_the_model_has_that_tag(cli, trained, wav, ffmpeg, tmp_path):
    (tmp_path / "eou.gguf").write_bytes(trained(NEMOTRON).read_bytes().replace(b"<unk>", b"<EOU>", 1))
    ffmpeg("-i", wav("en-02"), "-af", "apad=pad_dur=2", tmp_path / "paused.wav")
    printed = cli("transcribe", "--model", "eou.gguf", "--input", "paused.wav", "--stream").stdout
    text = re.escape(TEXTS["en-02"])
    assert re.fullmatch(rf"\[stream\] {text} \[EOU @ [23]\.\d\ds\]\n\[stream:final\] {text}\n", printed)


def test_a_decoder_is_chosen_or_refused(cli, transcribe, shared, wav):
    ctc = ["transcribe", "--model", shared("fixtures/parakeet-ctc"), "--input", wav("en-02"), "--decoder"]
    assert cli(*ctc, "ctc").stdout == "please open the kitchen window\n"
    assert "no TDT or RNNT" in cli(*ctc, "tdt", status=1).stderr
    assert "no CTC head" in transcribe("--decoder", "ctc", status=1).stderr
    assert "--lang has no effect" in transcribe("--decoder", "tdt", "--lang", "de").stderr


def test_whisper_is_taken_too(cli, tiny):
    document = json.loads(
        cli("transcribe", "--model", tiny, "--input", SAMPLE, "--lang", "en", "--json").stdout
    )
    assert "morning" in [word["w"].strip(".,") for word in document["words"]]
    assert 0 <= document["tokens"][0]["t"] < document["tokens"][-1]["t"]
    assert "  arch            : whisper\n  d_model/layers/heads: 384 / 4 / 6\n" in cli("info", tiny).stdout


@pytest.mark.parametrize("model", INFO)
def test_info_has_parakeet_cpps_lines(cli, trained, model):
    version, rest = cli("info", trained(model)).stdout.split("\n", 1)
    assert version.startswith("parakeet.cpp 0.5.0 (steno ")
    assert rest == f"model: {trained(model)}\n{INFO[model]}"


def test_bench_times_each_line_of_a_manifest(cli, trained, wav, tmp_path):
    odd = tmp_path / 'a "quoted" name.wav'
    odd.symlink_to(wav("en-03"))
    (tmp_path / "list").write_bytes(
        f"\ufeff# clips\r\n\r\n{wav('en-02')}\tits text\r\n  {odd.name} \r\n".encode()
    )
    bench = ["bench", "--model", trained(TDT), "--manifest", "list", "--threads", 1]
    assert cli(*bench, "--json", "times.json").stdout == ""
    for report in json.loads(cli(*bench).stdout), json.loads((tmp_path / "times.json").read_text()):
        assert list(report) == ["model", "threads", "load_ms", "files"]
        assert report["threads"] == 1
        assert [(it["path"], round(it["audio_sec"], 3), it["text"]) for it in report["files"]] == [
            (str(wav("en-02")), 2.534, TEXTS["en-02"]),
            (odd.name, 4.195, TEXTS["en-03"]),
        ]
    odd.unlink()
    failed = cli(*bench, status=1)
    assert failed.stdout == ""
    assert odd.name in failed.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("", 2, "needs a command"),
        ("-m model.bin -f a.wav", 2, "needs a command"),
        ("quantize a b q4_k", 2, "'quantize' is refused"),
        ("bench-batch", 2, "'bench-batch' is refused"),
        ("info", 2, "one model"),
        ("info none.gguf", 1, "none.gguf"),
        ("transcribe --model m", 2, "--input"),
        ("transcribe --model m --input a.wav --fast", 2, "--fast"),
        ("transcribe --model m --input a.wav --stream --json", 2, "--json"),
        ("transcribe --model m --input a.wav --nbest 2", 2, "--beam-size"),
        ("transcribe --model m --input a.wav --beam-size 2 --nbest 4", 2, "nbest"),
        ("transcribe --model m --input a.wav --decoder rnn", 2, "ctc or tdt"),
        ("transcribe --model m --input none.wav", 1, "none.wav"),
        ("transcribe --model none.gguf --input a.wav --stream", 1, "none.gguf"),
        ("bench --model m --manifest a.wav", 1, "not UTF-8 text"),
    ],
)
def test_a_failure_is_a_sentence_and_a_status(cli, tmp_path, arguments, status, words):
    (tmp_path / "a.wav").symlink_to(SAMPLE)
    result = cli(*arguments.split(), status=status)
    assert result.stdout == ""
    assert words in result.stderr


def test_the_environment_names_the_device(transcribe):
    assert transcribe(env={"PARAKEET_DEVICE": "CPU"}).stdout == TEXTS["en-03"] + "\n"
    assert "PARAKEET_DEVICE=CUDA0 is refused" in transcribe(env={"PARAKEET_DEVICE": "CUDA0"}, status=1).stderr
    assert "no Vulkan driver" in transcribe(env={"PARAKEET_DEVICE": "Vulkan1"}, status=1).stderr


@pytest.mark.parametrize("program", ["parakeet-cli", "parakeet-server"])
def test_version_and_help(steno, program):
    assert runner(steno, program)("-V").stdout.startswith(f"{program} 0.5.0 (steno ")
    assert f"usage: {program} " in runner(steno, program)("--help").stdout


@pytest.fixture
def start_server(steno, serve):
    command = [runner(steno, "parakeet-server").program, "--port", "0"]
    return lambda *arguments, **env: serve(*arguments, command=command, env=steno.env | env)


def test_the_server_finds_what_parakeet_cpp_downloaded(start_server, trained, wav, tmp_path):
    earlier = tmp_path / "caches/parakeet.cpp/models/realtime_eou_120m-v1-f16.gguf"
    earlier.parent.mkdir(parents=True)
    earlier.symlink_to(trained(TDT))
    server = start_server("--model", "eou-120m", "--host", "127.0.0.1", "--threads", 1)
    assert f"parakeet-server: listening on {server.url} (model: {earlier})\n" in server.log
    assert server.upload(wav("en-02"), {"model": "parakeet"}).json() == {"text": TEXTS["en-02"]}


@pytest.mark.parametrize(
    "name",
    [
        "tdt-0.6b-v3",
        "tdt-0.6b-v3-f16.gguf",
        "https://huggingface.co/mudler/parakeet-cpp-gguf/resolve/main/tdt-0.6b-v3-f16.gguf?download=true",
    ],
)
def test_the_server_downloads_by_parakeet_cpps_names(start_server, hub, trained, tmp_path, name):
    hub.files["tdt-0.6b-v3-f16.gguf"] = trained(TDT).read_bytes()
    server = start_server("--model", name, HF_ENDPOINT=hub.url, PARAKEET_CACHE_DIR=str(tmp_path / "own"))
    assert f"(model: {tmp_path}/own/" in server.log
    assert "mudler/parakeet-cpp-gguf/" in hub.requests[0].target


def test_the_server_refuses_what_it_cannot_load(steno):
    server = runner(steno, "parakeet-server")
    assert "--model" in server("--port", 0, status=2).stderr
    assert "none/such/file.bin" in server("--port", 0, "--model", "./none/such/file.bin", status=1).stderr
    assert "owner/repo" in server("--port", 0, "--model", "none://host/model.gguf", status=2).stderr
