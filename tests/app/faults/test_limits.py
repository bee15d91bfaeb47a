"""Each limit of docs/limits.md is tried at its value and just past it, under a cap on memory and time.

A trial takes a number, and gives None if that works, else the sentence with which it was refused."""

import contextlib
import json
import re
import socket
import struct
import subprocess
import wave

import pytest
from cli_support import SAMPLE
from limits_page import cap, read_limits
from mock_hub import answer, describe, redirect
from realtime_client import Realtime, kind
from realtime_support import RawSocket, Wyoming, address
from server_support import ROOT, Reply
from websockets.exceptions import ConnectionClosed, InvalidStatus
from whisper_support import beside

pytestmark = pytest.mark.slow  # AddressSanitizer cannot live under a cap on memory

LIMITS = read_limits()
TRIALS = {}

# These would take minutes at their true values, or cannot be reached from outside; smaller ones are tried.
ELSEWHERE = {
    "a sample given to the library": "faults/test_option_limits.c: the_largest_sample",
    "silence for gaps in a file's [timestamps](input.md#times)": "app/media/test_timeline.c: 3 * 3600",
    "attempts in a row that bring nothing new": "app/hub/test_hub.py: test_retries_end_when",
    "a wait that the hub asks for": "app/hub/test_hub.py: Retry-After",
    "its audio, or a Wyoming request's, `--max-duration`": "app/server/test_guards.py: test_too_much_audio",
    "its pace, after the idle limit": "app/server/test_guards.py: test_silent_and_trickling",
    "connections, `--max-connections`": "app/server/test_guards.py: test_a_server_full_of_connections",
    "a peer's silence, `--idle-timeout`": "app/server/test_guards.py: test_silent_and_trickling",
}


def trial(what, *arguments, step=1, says=None):
    """`step` leads past the limit. `says` is for a refusal that has no place for the number."""

    def register(function):
        TRIALS[what] = (function, arguments, step, says)
        return function

    return register


class Bench:
    """The fixtures, by name, and capped programs."""

    def __init__(self, request):
        self.request = request

    def __getattr__(self, name):
        return self.request.getfixturevalue(name)

    def run(self, *arguments, program="steno", unless=None):
        """An error that holds `unless` comes from beyond the limit's check, and so counts as passing it."""
        options = {"stdout": subprocess.DEVNULL, "preexec_fn": cap}
        process = beside(self.steno, program).start(*arguments, **options)
        sentence = process.communicate()[1].decode()
        assert process.returncode in [0, 1, 2] and "not enough memory" not in sentence, sentence
        return None if process.returncode == 0 or (unless and unless in sentence) else sentence

    def transcribe(self, *arguments, **options):
        return self.run("transcribe", "-m", self.models / "parakeet.gguf", "-t", 1, *arguments, **options)


# ---- Options


@trial("`--offset` and other times", "--duration")
@trial("`--max-line-width`", "--max-line-width")
@trial("`--max-line-count`", "--max-line-count")
def subtitle_option(bench, value, option):
    return bench.transcribe(SAMPLE, "-f", "srt", option, value)


@trial("`--track`")
def track(bench, value):
    return bench.transcribe(SAMPLE, "--track", value, unless="audio track")


@trial("`--batch`", "bench", "--batch")
@trial("the value of `--max-uploads`", "serve", "--max-uploads")
@trial("the value of `--max-streams`", "serve", "--max-streams")
@trial("the value of `--max-connections`", "serve", "--max-connections")
def option_of_a_long_run(bench, value, command, option):
    return bench.run(command, "-m", "absent.gguf", option, value, unless="absent.gguf")


# ---- Audio and text


def transcribe_a_second(bench, rate, channels):
    with wave.open(str(bench.tmp_path / "a.wav"), "wb") as file:
        file.setparams((channels, 2, rate, 0, "NONE", ""))
        file.writeframes(bytes(2 * rate * channels))
    return bench.transcribe("a.wav", "--split-channels")


@trial("a file's lowest rate", step=-1)
@trial("a file's highest rate")
def rate(bench, value):
    return transcribe_a_second(bench, value, 1)


@trial("a file's channels")
def channels(bench, count):
    return transcribe_a_second(bench, 8000, count)


@trial("a file of hot words")
def hot_words(bench, size):
    """Half of it is many words, and half is one."""
    words = "".join(f"w{number}\n" for number in range(size // 16)).encode()
    (bench.tmp_path / "words").write_bytes(words.ljust(size, b"a"))
    whisper = bench.transcribe(SAMPLE, "--hotwords-file", "words", "-m", bench.models / "whisper.gguf")
    return whisper or bench.transcribe(SAMPLE, "--hotwords-file", "words", "--beam-size", 4)


@trial("accents on a letter of the command's hot words")
def accents(bench, count):
    """Out of Unicode's order, which takes quadratic time to restore."""
    letter = "a" + "\u0301" * (count // 2) + "\u0316" * (count - count // 2)
    (bench.tmp_path / "words").write_text(letter * 10_000)
    return bench.transcribe(SAMPLE, "--hotwords-file", "words")


@trial("Whisper's prompt and hot words")
def prompt(bench, tokens):
    """The small model's vocabulary has no merges for these letters, and one token is the leading space."""
    arguments = ["-m", bench.models / "whisper.gguf", "-f", "json", "--prompt", "a" * (tokens - 1)]
    arguments += ["-t", 1, "--beam-size", 1, SAMPLE]
    result = json.loads(bench.steno("transcribe", *arguments, preexec_fn=cap).stdout)
    return next((it["message"] for it in result["warnings"] if it["code"] == "hints_too_long"), None)


@trial("a stand-in's settings file or manifest")
def manifest(bench, size):
    (bench.tmp_path / "list").write_bytes((bytes(SAMPLE) + b"\n#").ljust(size, b"#"))
    arguments = ["bench", "--model", bench.models / "parakeet.gguf", "--manifest", "list"]
    return bench.run(*arguments, program="parakeet-cli")


# ---- Model files. None has the tensors that its configuration calls for, which is found out last.

WHISPER = {"model_type": "whisper", "num_mel_bins": 80, "d_model": 128, "vocab_size": 51865} | {
    f"{side}_{key}": value
    for side in ["encoder", "decoder"]
    for key, value in [("layers", 1), ("attention_heads", 1)]
}
PARAKEET = {"model_type": "parakeet_ctc", "vocab_size": 2, "encoder_config": {}}


def safetensors(name="t", header_size=0):
    header = json.dumps({name: {"dtype": "F32", "shape": [], "data_offsets": [0, 4]}}).ljust(header_size)
    return struct.pack("<Q", len(header)) + header.encode() + bytes(4)


def inspect(bench, files, tokens=1):
    tokenizer = {"model": {"vocab": {f"w{number}": number for number in range(tokens)}}}
    usual = {"config.json": PARAKEET, "tokenizer.json": tokenizer, "model.safetensors": safetensors()}
    for name, content in (usual | files).items():
        if content is not None:
            data = content if isinstance(content, bytes) else json.dumps(content).encode()
            (bench.tmp_path / name).write_bytes(data)
    return bench.run("models", "info", bench.tmp_path, unless="' is missing")


@trial("values in a JSON file, safetensors header or GGUF file")
def json_values(bench, count):
    """Nested objects take the most memory for their count."""
    nest = b'{"":' * 98 + b"{}" + b"}" * 98 + b","
    nests, rest = divmod(count - 2, 100)
    return inspect(bench, {"generation_config.json": b'{"a":[' + nest * nests + b"0," * rest + b"0]}"})


@trial("a safetensors header", says="not a safetensors file")
def header(bench, size):
    return inspect(bench, {"model.safetensors": safetensors(header_size=size)})


@trial("shards")
def shards(bench, count):
    names = [f"s{number}" for number in range(count)]
    index = {"model.safetensors.index.json": {"weight_map": {name: name for name in names}}}
    return inspect(bench, index | {"model.safetensors": None} | {name: safetensors(name) for name in names})


@trial("a token")
def token(bench, size):
    return inspect(bench, {"tokenizer.json": {"model": {"vocab": {"a" * size: 0}}}})


@trial("a token's id")
def token_id(bench, number):
    return inspect(bench, {"tokenizer.json": {"model": {"vocab": {"a": 0, "b": number}}}})


@trial("Whisper's layers, on each side", "decoder_layers")
@trial("Whisper's width", "d_model", step=32)
def whisper_dimension(bench, value, key):
    heads = {f"{side}_attention_heads": 32 for side in ["encoder", "decoder"] if key == "d_model"}
    return inspect(bench, {"config.json": WHISPER | heads | {key: value}}, tokens=WHISPER["vocab_size"])


@trial("Parakeet's and Nemotron's layers", "num_hidden_layers")
@trial("Parakeet's and Nemotron's width", "hidden_size", step=32)
def conformer_dimension(bench, value, key):
    encoder = {"num_attention_heads": 16, key: value}
    return inspect(bench, {"config.json": PARAKEET | {"encoder_config": encoder}})


@trial("Parakeet's and Nemotron's tokens")
def conformer_tokens(bench, count):
    return inspect(bench, {"config.json": PARAKEET | {"vocab_size": count + 1}}, tokens=count)


# ---- Downloads. The number is in the repository's name, so that no trial finds another's in the cache.


def pull(bench, number):
    return bench.run("models", "pull", f"me/{number}")


@trial("`owner/repo/path`")
def source(bench, size):
    assert bench.hub
    return bench.run("models", "pull", "me/".ljust(size, "a"))


@trial("a listing or an index of shards")
def answer_size(bench, size):
    bench.hub.faults["main"] = [answer(200, json.dumps({"sha": bench.hub.commit}).encode().ljust(size))]
    return pull(bench, size)


@trial("values in one of those")
def answer_values(bench, count):
    info = {"sha": bench.hub.commit, "a": [0] * (count - 2)}
    bench.hub.faults["main"] = [answer(200, json.dumps(info).encode())]
    return pull(bench, count)


@trial("files in a repository's folder")
def files(bench, count):
    """The index names the last of them over and over."""
    index = {"weight_map": dict.fromkeys(range(200_000), "z")}
    needed = {"config.json": b"{}", "z": b"", "model.safetensors.index.json": json.dumps(index).encode()}
    bench.hub.files, bench.hub.page_size = needed, count
    entries = [describe(f"f{number}", b"") for number in range(count - len(needed))]
    listing = json.dumps(entries + [describe(*it) for it in needed.items()]).encode()
    bench.hub.faults[bench.hub.commit] = [answer(200, listing)]
    return pull(bench, count)


@trial("pages of its listing")
def pages(bench, count):
    bench.hub.page_size = 1
    bench.hub.extra_entries = [describe(f"f{number}", b"") for number in range(count - 1)]
    return pull(bench, count)


@trial("redirects")
def redirects(bench, count):
    bench.hub.faults["main"] = [redirect(bench.hub.url)] * count
    return pull(bench, count)


# ---- The server


@pytest.fixture(scope="module")
def server(serve_module, models):
    started = serve_module("-m", models / "nemotron.gguf", "-t", 1, "--wyoming-port", 0)
    cap(started.process.pid, threads=150)
    return started


def refusal(reply, status):
    assert reply.status in [200, status], reply.text
    return reply.json()["error"]["message"] if reply.status == status else None


def upload(bench, fields):
    bench.server.await_metric("steno_open_uploads", 0)
    return refusal(bench.server.upload(SAMPLE, fields), 400)


@trial("an upload, `--max-upload-size`")
def upload_size(bench, size):
    """Sending it all would only try the disk. A refusal comes on the headers."""
    with bench.server.begin_upload(f"{size}\r\nExpect: 100-continue") as connection:
        if connection.recv(12, socket.MSG_PEEK | socket.MSG_WAITALL) == b"HTTP/1.1 100":
            return None
        return refusal(Reply.receive(connection), 413)


@trial("its fields")
def fields(bench, count):
    return upload(bench, {"other": ["a"] * count})


@trial("their names and values")
def field_bytes(bench, size):
    return upload(bench, {"other": "a" * (size - len("other") - 1)})


@trial("a field or list that is used")
def used_field(bench, size):
    return upload(bench, {"keywords[]": "a" * size})


@trial("uploads at once, `--max-uploads`")
def uploads(bench, count):
    bench.server.await_metric("steno_open_uploads", 0)
    with contextlib.ExitStack() as stack:
        for _ in range(count - 1):
            stack.enter_context(bench.server.begin_upload(1000))
        bench.server.await_metric("steno_open_uploads", count - 1)
        return refusal(bench.server.upload(SAMPLE), 429)


@trial("WebSockets and Wyoming connections, `--max-streams`")
def streams(bench, count):
    bench.server.await_metric("steno_open_streams", 0)
    with contextlib.ExitStack() as stack:
        for _ in range(count - 1):
            assert stack.enter_context(RawSocket(bench.server)).status() == 101
        try:
            stack.enter_context(Realtime(address(bench.server)))
        except InvalidStatus as refused:
            return refused.response.body.decode()
    return None


def objection(bench, text):
    """The message of the error or the warning that a WebSocket's text brings."""
    with Realtime(address(bench.server)) as client:
        try:
            client.socket.send(text)
            client.send("input_audio_buffer.clear")
            events = [client.receive()]
            while kind(events[-1]) != "cleared":
                events.append(client.receive())
        except ConnectionClosed as closed:
            return str(closed)
    return next((json.dumps(event) for event in events if kind(event) in ["error", "warning"]), None)


def update(**session):
    return json.dumps({"type": "session.update", "session": session})


@trial("a message, `--max-message-size`", says="1009")
def message_size(bench, size):
    return objection(bench, update().ljust(size))


@trial("commas and opening brackets in a message")
def message_values(bench, count):
    return objection(bench, json.dumps({"type": "input_audio_buffer.commit", "event_id": "," * (count - 2)}))


@trial("the line of a Wyoming event")
def wyoming_line(bench, size):
    with Wyoming(bench.server) as client:
        client.send(b'{"type": "ping"}'.ljust(size - 1) + b"\n")
        event = client.receive()
    return None if event.type == "pong" else event.data["text"]


@trial("a session's prompt")
def session_prompt(bench, size):
    return objection(bench, update(prompt="a" * size))


@trial("a session's hot words", says="more phrases")
def session_hot_words(bench, count):
    return objection(bench, update(speech_contexts=[{"phrases": ["a"] * count}]))


@trial("their bytes, and one more for each", says="more phrases")
def session_hot_word_bytes(bench, size):
    return objection(bench, update(speech_contexts=[{"phrases": ["a" * (size - 1)]}]))


# ---- The tests


@pytest.mark.parametrize("what", TRIALS)
def test_a_limit_is_as_the_page_says(request, what):
    function, arguments, step, says = TRIALS[what]
    limit, bench = LIMITS[what], Bench(request)
    assert function(bench, limit.value, *arguments) is None
    sentence = function(bench, limit.value + step, *arguments) or "it was not refused"
    spellings = [says] if says else limit.spellings
    assert any(words in sentence.replace(",", "") for words in spellings), sentence


def test_every_row_of_the_page_is_tried():
    assert set(LIMITS) == set(TRIALS) | set(ELSEWHERE)
    for place in ELSEWHERE.values():
        path, words = place.split(": ")
        assert words in (ROOT / "tests" / path).read_text(), place


def test_the_defaults_that_are_not_tried_are_those_of_the_help(steno):
    text = " ".join(steno("serve", "--help").stdout.split())
    for what in ELSEWHERE:
        for option in re.findall(r"`(--[\w-]+)`", what):
            parts = re.search(rf"{option} .*?\(([\d:]+)\)", text)[1].split(":")
            assert sum(int(part) * 60**i for i, part in enumerate(reversed(parts))) == LIMITS[what].value
