"""The key, foreign pages, and the limits."""

import contextlib
import struct

import pytest
from server_support import SAMPLE, Reply, eventually, form

KEY = {"Authorization": "Bearer secret"}
HANDSHAKE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}


@pytest.fixture(scope="module")
def keyed(serve_module, small):
    return serve_module("-m", small, env={"STENO_API_KEY": "secret"})


@pytest.fixture(scope="module")
def server(serve_module, small):
    pages = ["--allow-origin", "https://app.example", "--allow-host", "speech.example"]
    limits = ["--max-upload-size", "1M", "--max-duration", 10, "--max-uploads", 2, "--max-streams", 1]
    return serve_module("-m", small, *pages, *limits)


@pytest.fixture
def idle(server):
    server.await_metric("steno_open_uploads", 0)
    server.await_metric("steno_open_streams", 0)
    return server


# ---- Who may call ----


def test_only_probes_need_no_key(keyed):
    for path in ["/health", "/ready", "/version", "/openapi.json"]:
        assert keyed.get(path).status == 200
    for path in ["/v1/models", "/v1/models/x", "/metrics", "/v1/realtime", "/metrics?api_key=secret"]:
        assert keyed.get(path).refusal() == (401, "invalid_api_key")
    for path in ["/v1/audio/transcriptions", "/v1/audio/translations", "/inference"]:
        assert keyed.upload(SAMPLE, path=path).status == 401


def test_the_key_must_be_exact(keyed):
    for given in ["secret", "Bearer", "Bearer secre", "Bearer secrets", "Bearer SECRET", "Basic secret"]:
        assert keyed.get("/v1/models", {"Authorization": given}).status == 401
    assert keyed.get("/v1/models", {"Authorization": "bearer  secret"}).status == 200


def test_a_socket_takes_the_key_as_a_browser_can_give_it(keyed):
    for key, status in [("secret", 101), ("secrets", 401)]:
        protocols = {"Sec-WebSocket-Protocol": f"realtime, openai-insecure-api-key.{key}, other"}
        assert keyed.get("/v1/realtime", HANDSHAKE | protocols).status == status
        assert keyed.get(f"/v1/realtime?api_key={key}", HANDSHAKE).status == status


@pytest.mark.parametrize(
    "origin", ["https://other.example", "null", "http://127.0.0.1:1", "https://app.example.org"]
)
def test_a_foreign_page_is_refused(server, keyed, origin):
    headers = {"Origin": origin}
    for reply in [
        server.upload(SAMPLE, headers=headers),
        server.get("/v1/realtime", HANDSHAKE | headers),
        server.request("OPTIONS", "/v1/audio/transcriptions", headers=headers),
        keyed.get("/v1/models", KEY | headers),
    ]:
        assert reply.refusal() == (403, "origin_not_allowed")
        assert "Access-Control-Allow-Origin" not in reply.headers


def test_an_allowed_page_can_read_replies_and_errors(server):
    origin = {"Origin": "https://app.example"}
    asked = {"Access-Control-Request-Headers": "authorization,x-stainless-os"}
    preflight = server.request("OPTIONS", "/v1/audio/transcriptions", headers=origin | asked)
    assert (preflight.status, preflight.headers["Access-Control-Allow-Headers"]) == (204, *asked.values())
    for reply in [preflight, server.get("/v1/models", origin), server.upload(b"", headers=origin)]:
        assert reply.headers["Access-Control-Allow-Origin"] == "https://app.example"


@pytest.mark.parametrize(
    "host", ["localhost:8080", "127.0.0.1", "[::1]:80", "a.localhost", "SPEECH.example:443"]
)
def test_the_servers_own_page_may_call(server, host):
    assert server.get("/v1/models", {"Host": host, "Origin": f"http://{host}"}).status == 200


@pytest.mark.parametrize("host", ["rebound.example:8080", "127.0.0.1.rebound.example", "localhost.example"])
def test_a_page_whose_name_was_pointed_here_is_refused(server, keyed, host):
    page = {"Host": host, "Origin": f"http://{host}"}
    assert server.upload(SAMPLE, headers=page).refusal() == (403, "host_not_allowed")
    assert server.get("/metrics", {"Host": host}).refusal() == (403, "host_not_allowed")
    assert server.get("/ready", {"Host": host}).status == 200
    assert keyed.get("/v1/models", KEY | page).status == 200


# ---- Limits ----


def test_too_large_an_upload_is_refused_by_its_header(idle):
    with idle.begin_upload(2**20 + 1) as connection:
        assert Reply.receive(connection).refusal() == (413, "upload_too_large")
    assert idle.upload(bytes(20 << 20)).refusal() == (
        413,
        "upload_too_large",
    )  # it listens only once it is done


def test_an_upload_in_chunks_is_refused_before_its_end(idle):
    start = form(bytes(2**20 + 100))[:-30]
    with idle.begin_upload(None) as connection:
        connection.sendall(b"%x\r\n%s\r\n" % (len(start), start))
        assert Reply.receive(connection).refusal() == (413, "upload_too_large")


@pytest.mark.parametrize("options", [["-f", "flac"], ["-f", "webm", "-live", 1]], ids=["stated", "unstated"])
def test_too_much_audio_is_refused_before_any_text(idle, ffmpeg, tmp_path, options):
    for seconds in [9.9, 11]:
        ffmpeg("-f", "lavfi", "-i", "anullsrc", "-t", seconds, *options, tmp_path / str(seconds))
    assert idle.upload(tmp_path / "9.9").status == 200
    idle.await_metric("steno_open_uploads", 0)
    assert idle.upload(tmp_path / "9.9", {"split_channels": "true"}).refusal() == (413, "audio_too_long")
    idle.await_metric("steno_open_uploads", 0)
    assert idle.upload(tmp_path / "11", {"stream": "true"}).refusal() == (413, "audio_too_long")


def test_a_header_that_understates_the_audio_does_not_help(idle, ffmpeg, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "anullsrc=r=16000:cl=mono", "-t", 100, tmp_path / "a.flac")
    flac = bytearray((tmp_path / "a.flac").read_bytes())
    struct.pack_into(">I", flac, 22, 16000)  # the count of samples
    assert idle.upload(bytes(flac)).refusal() == (413, "audio_too_long")
    assert idle.upload(bytes(flac), {"stream": "true"}).events()[-1]["error"]["code"] == "audio_too_long"


def assert_busy(reply):
    assert (*reply.refusal(), reply.headers["Retry-After"]) == (429, "server_busy", "1")


def test_uploads_at_once(idle):
    with idle.begin_upload(10**6) as first, idle.begin_upload(10**6):
        idle.await_metric("steno_open_uploads", 2)
        assert_busy(idle.upload(SAMPLE))
        first.close()
        idle.await_metric("steno_open_uploads", 1)
        assert idle.upload(SAMPLE).status == 200


def test_streams_at_once(idle):
    with idle.connect() as connection:
        lines = ["GET /v1/realtime HTTP/1.1", "Host: localhost", *map(": ".join, HANDSHAKE.items()), "", ""]
        connection.sendall("\r\n".join(lines).encode())
        idle.await_metric("steno_open_streams", 1)
        assert_busy(idle.get("/v1/realtime", HANDSHAKE))
        assert idle.upload(SAMPLE).status == 200


def test_a_server_full_of_connections_says_so_and_stays_alive(serve, small):
    server = serve("-m", small, "--max-connections", 3)
    with contextlib.ExitStack() as stack:
        for _ in range(3):
            stack.enter_context(server.connect())
        assert_busy(server.upload(SAMPLE))
        assert server.get("/health").status == 200
    eventually(lambda: server.upload(SAMPLE).status == 200)


def test_silent_and_trickling_callers_are_sent_away(serve, small):
    server = serve("-m", small, "--idle-timeout", 1)
    with (
        server.connect() as silent,
        server.begin_upload(10**6) as stalled,
        server.begin_upload(10**6) as slow,
    ):
        slow.settimeout(0.1)
        for byte in form(SAMPLE):
            try:
                slow.sendall(bytes([byte]))
                answer = slow.recv(12)
                break
            except TimeoutError:
                continue
        assert answer in [b"HTTP/1.1 408", b""]  # the second if this test was itself held up for a second
        assert silent.recv(1) == stalled.recv(1) == b""
