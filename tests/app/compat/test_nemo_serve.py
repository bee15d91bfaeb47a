"""`nemo-speech serve`: its flags. The server's own tests have the routes."""

import json

import pytest
from conformer_support import TEXTS, runner, samples_of
from gpu_support import BEST_TIER, on_new_lavapipe
from realtime_client import Realtime, check_silence_pattern, silence, transcripts

NEMOTRON = "nemotron.nemo-speech.q8_0"
# After a long silence NeMo-Speech.cpp gives no more text, or aborts on Lunar Lake's GPU. The port was 8080.
REPORTED = (
    "--asr-model nemotron-3.5 --device {} --no-ui --no-warmup --asr.endpointing.enable=true "
    "--host 127.0.0.1 --port 0"
)


@pytest.fixture
def start(steno, serve, trained):
    """With the small Nemotron in steno's cache under the real one's name."""
    slot = steno.cache / "models-v1/mudler+parakeet-cpp-gguf+nemotron-3.5-asr-streaming-0.6b-q8_0.gguf"
    slot.mkdir(parents=True)
    (slot / "nemotron-3.5-asr-streaming-0.6b-q8_0.gguf").symlink_to(trained(NEMOTRON))
    command = [runner(steno, "nemo-speech").program, "serve"]
    return lambda *arguments, **env: serve(*arguments, command=command, env=steno.env | env, vulkan=True)


def socket_of(server):
    return f"ws://127.0.0.1:{server.port}/v1/realtime"


def check_reported_command(start, wav, device, gaps):
    server = start(*REPORTED.format(device).split())
    assert f"HTTP API listening on {server.url}\n" in server.log
    assert server.get("/").status == 404
    for gap, clear in gaps:
        finals = check_silence_pattern(socket_of(server), samples_of(wav("es-02")), gap, clear)
        assert [final["transcript"] for final in finals] == [TEXTS["es-02"]] * 2
    assert server.get("/ready").json()["device"] == device
    assert "warning" not in server.log
    server.stop()


def test_the_reported_command_outlasts_silence_on_the_cpu(start, wav):
    check_reported_command(start, wav, "cpu", [(15, False), (120, True)])


@pytest.mark.slow
@on_new_lavapipe
def test_the_reported_command_outlasts_silence_on_vulkan_as_lunar_lake(start, crowded_gpu, wav):
    played = crowded_gpu("lunar-lake", 160)
    check_reported_command(start, wav, "vulkan:0", [(15, False)])
    played.assert_ran("vulkan:0", BEST_TIER)


@pytest.mark.parametrize(
    ("flags", "utterances"),
    [("", 1), ("--endpointing", 2), ("--endpointing --stop-history-eou-ms 2500", 1)],
)
def test_pauses_end_utterances_only_if_asked(start, wav, flags, utterances):
    server = start("--asr.enabled", "true", "--port", 0, *flags.split())
    with Realtime(socket_of(server)) as client:
        client.say(samples_of(wav("en-02")) + silence(1.2) + samples_of(wav("en-03")))
        assert len(transcripts(client.commit())) == utterances


def test_http_keys_reach_the_server(start, wav, tmp_path):
    (tmp_path / "server.yaml").write_text(
        "http:\n  enabled: true\n  port: 0\n  threads: 2\n  max-upload-mb: 1\n  access-log: true\n"
        "  cors-origin: https://example.org\n"
        "asr:\n  model:\n    path: nemotron-asr\n    name: dictation\n"
        "tts:\n  enabled: false\n"
    )
    server = start("--config", tmp_path / "server.yaml", "--json", NEMO_SPEECH_HTTP_API_KEY="made-up")
    ready = {"capabilities": ["asr"], "event": "listener.ready", "transport": "http", "url": server.url + "/"}
    assert server.log == json.dumps(ready, separators=(",", ":")) + "\n"
    assert server.get("/").status == 200
    assert server.upload(wav("en-02")).status == 401

    server.headers = {"Authorization": "Bearer made-up", "Origin": "https://example.org"}
    reply = server.upload(wav("en-02"))
    assert reply.json() == {"text": TEXTS["en-02"]}
    assert reply.headers["Access-Control-Allow-Origin"] == "https://example.org"
    assert [model["id"] for model in server.get("/v1/models").json()["data"]] == ["dictation"]
    too_large = {"Content-Length": str(2**20 + 1), "Content-Type": "multipart/form-data; boundary=b"}
    assert server.request("POST", "/v1/audio/transcriptions", headers=too_large).status == 413
    server.stop()
    assert len([json.loads(line) for line in server.log.splitlines()]) == 6
