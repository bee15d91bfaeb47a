"""Starting, callers that leave or stall, idle models, a GPU that fails, and stopping."""

import shutil
import socket

import pytest
from gpu_support import BEST_TIER, on_old_lavapipe
from server_support import PATIENCE, Reply, eventually, form

WINDOW = "Please open the kitchen window."


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--port 65536", "from 0 to 65535"),
        ("-m a=b -m a=c", "two models would be called 'a'"),
        ("-m =b", "NAME=MODEL"),
        ("--allow-origin https://app.example/", "without a path"),
        ("--allow-origin app.example", "such as https://"),
    ],
)
def test_wrong_usage(steno, arguments, words):
    assert words in steno("serve", "--port", 0, *arguments.split(), status=2).stderr


def test_an_empty_key_does_not_leave_the_server_open(steno):
    assert "key is empty" in steno("serve", "--port", 0, env={"STENO_API_KEY": ""}, status=2).stderr


def test_what_cannot_work_is_refused_at_the_start(steno, small):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = steno("serve", "-m", small, "--port", taken.getsockname()[1], status=1)
    assert "in use" in result.stderr and "loaded" not in result.stderr
    assert "translate" in steno("serve", "-m", small, "--port", 0, "--translate", status=1).stderr


@pytest.mark.threads
@pytest.mark.parametrize("stream", ["false", "true"])
def test_a_caller_that_leaves_cancels_its_work(serve, small, lecture, stream):
    server = serve("-m", small)
    body = form(lecture, {"stream": stream})
    with server.begin_upload(len(body)) as connection:
        connection.sendall(body)
        received = b""
        while stream == "true" and b"transcript.text.delta" not in received:
            received += connection.recv(4096) or pytest.fail("the reply ended")
    server.await_metric("steno_cancelled_uploads_total", 1)
    server.await_metric("steno_open_uploads", 0)
    assert server.metrics()["steno_upload_audio_seconds_total"] == 0


def test_a_reader_that_stalls_holds_up_only_its_own_work(serve, small, lecture, clip):
    server = serve("-m", small, "--idle-timeout", 2)
    fields = {"response_format": "verbose_json", "timestamp_granularities[]": "word", "include[]": "logprobs"}
    body = form(lecture, {"stream": "true"} | fields)
    with socket.socket() as connection:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        connection.settimeout(PATIENCE)
        connection.connect((server.host, server.port))
        server.begin_upload(len(body), connection=connection).sendall(body)
        assert server.upload(clip("en-02")).json()["text"] == WINDOW
        server.await_metric("steno_cancelled_uploads_total", 1)
    assert server.metrics()["steno_upload_audio_seconds_total"] < 3


@pytest.mark.slow
def test_work_may_outlast_the_idle_limit(serve, small, lecture):
    server = serve("-m", small, "--idle-timeout", 1, "--threads", 1)
    fields = {"response_format": "verbose_json", "duration": 400_000}
    assert server.upload(lecture, fields, "/inference").json()["duration"] == 400


@pytest.mark.threads
def test_an_idle_model_is_unloaded_and_comes_back(serve, small, clip, tmp_path):
    copy = shutil.copytree(small, tmp_path / "copy", copy_function=shutil.copyfile)
    server = serve("-m", copy, "--idle-unload", 0.01)
    for _ in range(2):
        server.await_metric('steno_model_loaded{model="copy"}', 0)
        assert server.get("/v1/models/copy").json()["languages"] == ["en"]
        assert server.get("/ready").status == 200
        assert server.upload(clip("en-02")).json()["text"] == WINDOW

    server.await_metric('steno_model_loaded{model="copy"}', 0)
    copy.rename(tmp_path / "moved")
    reply = server.upload(clip("en-02"))
    assert reply.status == 500
    assert str(copy) in server.log and str(copy) not in reply.text
    (tmp_path / "moved").rename(copy)
    assert server.upload(clip("en-02")).status == 200


@pytest.mark.slow
@on_old_lavapipe
def test_ready_tells_when_vulkan_is_left_for_the_cpu(serve, play, small, clip):
    played = play("radeon-880m", warm=small)
    server = serve("-m", small, "--max-streams", 1, env=played.env, vulkan=True)
    ready = server.get("/ready").json()
    assert (ready["device"], ready["tier"], ready["fell_back"]) == ("vulkan:0", BEST_TIER, False)

    played.inject("lose vkQueueSubmit")
    result = server.upload(clip("en-02")).json()
    assert (result["text"], [warning["code"] for warning in result["warnings"]]) == (WINDOW, ["gpu_failed"])
    ready = server.get("/ready").json()
    assert (ready["ready"], ready["device"], ready["tier"], ready["fell_back"]) == (True, "cpu", None, True)
    assert ready["fallback_reason"]
    assert server.metrics()['steno_model_fell_back{model="parakeet-tdt"}'] == 1


@pytest.mark.threads
def test_sigterm_finishes_what_has_begun(serve, small, clip):
    server = serve("-m", small)
    body = form(clip("en-02"))
    with server.connect() as unused, server.begin_upload(len(body)) as connection:
        connection.sendall(body[:1000])
        server.await_metric("steno_open_uploads", 1)
        server.terminate()
        eventually(lambda: "stopping, with 1" in server.log)
        connection.sendall(body[1000:])
        reply = Reply.receive(connection)
        assert (reply.json()["text"], reply.headers["Connection"]) == (WINDOW, "close")
        server.wait()
        assert unused.recv(1) == b""


def test_a_delay_lets_a_load_balancer_notice(serve, small, clip):
    server = serve("-m", small, "--drain-delay", "1:00:00")
    server.terminate()
    eventually(lambda: server.get("/ready").status == 503)
    assert server.get("/health").status == 200
    assert server.upload(clip("en-02")).json()["text"] == WINDOW
    eventually(lambda: server.terminate() or server.process.poll())  # a later signal ends it at once
    assert server.process.returncode == 130


@pytest.mark.threads
def test_work_beyond_the_drain_is_told_so(serve, small, lecture):
    server = serve("-m", small, "--drain-timeout", 0, "--threads", 1)
    body = form(lecture, {"stream": "true"})
    with server.begin_upload(len(body)) as connection:
        connection.sendall(body)
        connection.recv(1, socket.MSG_PEEK)
        server.terminate()
        assert "shutting down" in Reply.receive(connection).events()[-1]["error"]["message"]
    server.wait()
