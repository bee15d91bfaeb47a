"""Many callers, well and badly behaved; and two replicas behind HAProxy."""

import os
import random
import signal
import socket
import struct
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from server_support import FORM_TYPE, ROOT, Client, eventually, form, tool

CALLERS = 8
PATH = "/v1/audio/transcriptions"
SENTENCES = {"en-02": "Please open the kitchen window.", "en-04": "Where did Alice find the yellow basket?"}


class Caller:
    """Each method is one request or connection, which varies with the seed."""

    def __init__(self, server, clip, seed):
        self.server, self.random = server, random.Random(seed)
        name = self.random.choice(sorted(SENTENCES))
        self.audio, self.text = clip(name).read_bytes(), SENTENCES[name]

    def transcribe(self):
        fields = {
            "response_format": self.random.choice(["json", "text", "verbose_json", "tsv"]),
            "stream": self.random.choice(["true", "false"]),
        }
        reply = self.server.upload(self.audio, fields, self.random.choice([PATH, PATH, "/inference"]))
        assert reply.status == 200 and self.text in reply.text

    def ask(self):
        assert self.server.get(self.random.choice(["/ready", "/metrics", "/v1/models", "/none"])).status < 500

    def damage(self, body, reach):
        body = bytearray(body)
        for _ in range(self.random.randint(1, 4)):
            at = self.random.randrange(reach)
            body[at : at + self.random.randint(0, 3)] = self.random.randbytes(self.random.randint(0, 3))
        return bytes(body)

    def send_damaged_form(self):
        body = self.damage(form(self.audio[:3000], {"response_format": "srt", "keywords[]": ["a", "b"]}), 450)
        assert self.server.request("POST", PATH, body, FORM_TYPE).status in [200, 400]

    def send_damaged_headers(self):
        request = f"POST {PATH}?a=b HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n"
        request += f"Content-Type: {FORM_TYPE['Content-Type']}\r\n\r\n2\r\n--\r\n0\r\n\r\n"
        with self.server.connect() as connection:
            connection.sendall(self.damage(request.encode(), len(request)))
            self.leave(connection)

    def leave(self, connection):
        """With a reset or without, and at once or a moment later."""
        if self.random.random() < 0.5:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        threading.Event().wait(self.random.choice([0, 0.002, 0.01]))

    def drop_upload(self):
        body = form(self.audio, {"stream": self.random.choice(["true", "false"])})
        with self.server.begin_upload(len(body)) as connection:
            connection.sendall(body[: self.random.choice([self.random.randrange(len(body)), len(body)])])
            self.leave(connection)

    def drop_socket(self):
        request = (
            "GET /v1/realtime HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
        )
        request += "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
        with self.server.connect() as connection:
            connection.sendall(request.encode() + self.random.randbytes(self.random.choice([0, 40])))
            self.leave(connection)

    def act(self):
        actions = [
            self.ask,
            self.send_damaged_form,
            self.send_damaged_headers,
            self.drop_upload,
            self.drop_socket,
        ]
        self.random.choices([self.transcribe, *actions], [1, 2, 2, 2, 2, 1])[0]()


@pytest.mark.threads
def test_memory_and_descriptors_stay_flat(serve, small, clip):
    server = serve("-m", small, "--max-uploads", 256, "--max-streams", 256, "--access-log")
    descriptors, threads, _ = server.footprint()
    is_sanitized = "san.so" in Path(f"/proc/{server.process.pid}/maps").read_text()
    requests = int(os.environ.get("STENO_SOAK_REQUESTS", 250 if is_sanitized else 1000))

    def resident_after(seeds):
        with ThreadPoolExecutor(CALLERS) as pool:
            list(pool.map(lambda seed: Caller(server, clip, seed).act(), seeds))
        eventually(lambda: server.footprint()[0] == descriptors and server.footprint()[1] <= threads + 1)
        time.sleep(0.3)  # an idle server gives freed memory back
        return server.footprint()[2]

    # A model's working memory becomes resident only when a batch first fills it.
    with ThreadPoolExecutor(4 * CALLERS) as pool:
        list(pool.map(lambda seed: Caller(server, clip, seed).transcribe(), range(4 * CALLERS)))
    warm, last = resident_after(range(requests // 3)), resident_after(range(requests // 3, requests))
    print(f"resident: {warm / 1e6:.1f} MB, then {last / 1e6:.1f} MB")
    # A sanitizer keeps freed memory, and looks for leaks itself when the server ends.
    assert last - warm < 16e6 or is_sanitized
    metrics = server.metrics()
    assert metrics["steno_open_uploads"] == metrics["steno_open_streams"] == 0
    assert metrics["steno_cancelled_uploads_total"] > 0


@pytest.fixture
def balance(tmp_path):
    """`balance(a, b)` gives a client of HAProxy, which runs the manual's configuration."""
    started = []

    def start(*replicas):
        command = [tool("haproxy"), "-db", "-f", ROOT / "docs/haproxy.cfg"]
        with socket.create_server(("127.0.0.1", 0)) as front, (tmp_path / "log").open("wb") as log:
            env = {"STENO_FRONT": f"fd@{front.fileno()}"}
            env |= {f"STENO_REPLICA_{n}": f"127.0.0.1:{r.port}" for n, r in zip("AB", replicas, strict=True)}
            started.append(subprocess.Popen(command, env=env, pass_fds=[front.fileno()], stderr=log))
            return Client(front.getsockname()[1])

    yield start
    for process in started:
        process.terminate()
        process.wait()


@pytest.mark.slow
def test_no_request_is_lost_while_a_replica_restarts(serve, balance, small, clip):
    options = ["-m", small, "--drain-delay", 2, "--threads", 1]
    first, second = serve(*options), serve(*options)
    front = balance(first, second)
    done = threading.Event()

    def call(caller):
        count = 0
        while not done.wait(0.05):
            Caller(front, clip, f"{caller} {count}").transcribe()
            count += 1
        return count

    def await_load(replica):
        eventually(
            lambda: (
                replica.metrics()["steno_upload_duration_seconds_count"] >= 10 or any(c.done() for c in calls)
            )
        )

    with ThreadPoolExecutor(4) as pool:
        calls = [pool.submit(call, caller) for caller in range(4)]
        try:
            await_load(first)
            first.stop()
            await_load(serve(*options, "--port", first.port))
        finally:
            done.set()
    assert sum(call.result() for call in calls) >= 20


def test_a_burst_far_past_the_limit_on_connections_passes(serve, small):
    server = serve("-m", small, "--max-connections", 4)
    descriptors = server.footprint()[0]
    server.process.send_signal(signal.SIGSTOP)  # so that it finds them all at once
    try:
        burst = [server.connect() for _ in range(300)]
    finally:
        server.process.send_signal(signal.SIGCONT)
    assert burst[-1].recv(1) == b""
    for connection in burst:
        connection.close()
    eventually(lambda: server.footprint()[0] == descriptors)
    assert server.get("/health").status == 200
