"""A running server on a free loopback port, for the tests of `steno serve` and of its stand-ins."""

import http.client
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("STENO_BIN", ROOT / "build/test/bin/steno")).resolve()
SAMPLE = ROOT / "samples/hello.wav"
PATIENCE = 240  # seconds; only a broken program uses it up
BOUNDARY = "7c1d5e0b93a4"
FORM_TYPE = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}


def eventually(condition):
    """The first true value that `condition()` gives."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def tool(name):
    """The path of a program that a test needs; without it a skip, or under CI a failure."""
    path = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], "/usr/sbin"]))
    return path or (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is missing")


def form(file=None, fields=None):
    """A multipart body. `file` is bytes or a path; a field's value is text, bytes or a list of them."""
    parts = [
        (f'name="{name}"', value if isinstance(value, bytes) else str(value).encode())
        for name, values in (fields or {}).items()
        for value in (values if isinstance(values, list) else [values])
    ]
    if file is not None:
        parts.append(
            ('name="file"; filename="upload"', file if isinstance(file, bytes) else file.read_bytes())
        )
    opening = f"--{BOUNDARY}\r\nContent-Disposition: form-data; %s\r\n\r\n"
    body = b"".join((opening % names).encode() + content + b"\r\n" for names, content in parts)
    return body + f"--{BOUNDARY}--\r\n".encode()


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str

    @classmethod
    def read(cls, response):
        return cls(response.status, response.headers, response.read().decode())

    @classmethod
    def receive(cls, connection):
        response = http.client.HTTPResponse(connection)
        response.begin()
        return cls.read(response)

    def refusal(self):
        """The status and the code of an error."""
        return self.status, self.json()["error"]["code"]

    def json(self):
        assert self.headers["Content-Type"] == "application/json"
        return json.loads(self.text)

    def events(self):
        assert self.headers["Content-Type"] == "text/event-stream"
        *events, last = re.findall(r"^data: (.*)\n\n", self.text, re.MULTILINE)
        assert last == "[DONE]"
        return [json.loads(event) for event in events]


class Client:
    """Requests to a port on loopback, each on a connection of its own."""

    host = "127.0.0.1"

    def __init__(self, port):
        self.port = port
        self.url = f"http://{self.host}:{port}"
        self.headers = {}  # sent with each

    def request(self, method, path, body=None, headers=None):
        connection = http.client.HTTPConnection(self.host, self.port, timeout=PATIENCE)
        try:
            connection.request(method, path, body, self.headers | (headers or {}))
            return Reply.read(connection.getresponse())
        finally:
            connection.close()

    def get(self, path, headers=None):
        return self.request("GET", path, headers=headers)

    def upload(self, file, fields=None, path="/v1/audio/transcriptions", headers=None):
        return self.request("POST", path, form(file, fields), FORM_TYPE | (headers or {}))

    def connect(self):
        return socket.create_connection((self.host, self.port), timeout=PATIENCE)

    def begin_upload(self, length, path="/v1/audio/transcriptions", connection=None):
        """A socket on which the headers have been sent. With no `length` the body is to come in chunks."""
        framing = {"Transfer-Encoding": "chunked"} if length is None else {"Content-Length": length}
        headers = {"Host": f"{self.host}:{self.port}"} | self.headers | FORM_TYPE | framing
        lines = [f"POST {path} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items()), "", ""]
        connection = connection or self.connect()
        connection.sendall("\r\n".join(lines).encode())
        return connection

    def await_metric(self, name, value):
        eventually(lambda: self.metrics().get(name) == value)

    def metrics(self):
        """Each value by its name and labels, as they are written."""
        lines = [line.rsplit(" ", 1) for line in self.get("/metrics").text.splitlines() if line[0] != "#"]
        return {name: float(value) for name, value in lines}


class Server(Client):
    """`command` must take port 0, and print its URL when it is ready."""

    def __init__(self, command, folder, env):
        self.log_path = folder / "log"
        with self.log_path.open("wb") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.process = subprocess.Popen(list(map(str, command)), cwd=folder, env=env, **streams)
        try:
            super().__init__(int(eventually(self._find_port)[1]))
        except BaseException:
            self.process.kill()
            self.process.wait()
            raise
        wyoming = re.search(r"Wyoming on [\d.]+:(\d+)", self.log)
        self.wyoming_port = wyoming and int(wyoming[1])

    def _find_port(self):
        assert self.process.poll() is None, self.log
        return re.search(r"http://[\d.]+:(\d+)\D", self.log)

    @property
    def log(self):
        """Standard output and standard error so far."""
        return self.log_path.read_text()

    def terminate(self):
        self.process.send_signal(signal.SIGTERM)

    def wait(self):
        """For its end, which must be a clean one: a sanitizer's report is not."""
        try:
            assert self.process.wait(PATIENCE) == 0, self.log
        finally:
            self.process.kill()

    def stop(self):
        self.terminate()
        self.wait()

    def footprint(self):
        """Open descriptors, threads, and resident memory in bytes."""
        folder = Path(f"/proc/{self.process.pid}")
        pages = int((folder / "statm").read_text().split()[1])
        descriptors, threads = (len(list((folder / name).iterdir())) for name in ["fd", "task"])
        return descriptors, threads, pages * os.sysconf("SC_PAGE_SIZE")


def _servers(tmp_path_factory):
    started = []

    def start(*arguments, env=None, command=(PROGRAM, "serve", "--port", "0"), vulkan=False):
        folder = tmp_path_factory.mktemp("server")
        own = {"STENO_CACHE": str(folder / "cache"), "HF_ENDPOINT": "none://"}
        if not vulkan:
            own["VK_DRIVER_FILES"] = str(folder / "no-driver.json")
        inherited = {name: value for name, value in os.environ.items() if name != "STENO_API_KEY"}
        started.append(
            Server([tool(command[0]), *command[1:], *arguments], folder, inherited | own | (env or {}))
        )
        return started[-1]

    yield start
    running = [server for server in started if server.process.returncode is None]
    for server in running:
        server.terminate()
    for server in running:
        server.wait()


@pytest.fixture
def serve(tmp_path_factory):
    """`serve(*arguments, env=None, command=..., vulkan=False)` gives a `Server` that is ready. It is stopped
    after the test, which fails unless that is clean. Only with `vulkan` does it see a driver."""
    yield from _servers(tmp_path_factory)


@pytest.fixture(scope="module")
def serve_module(tmp_path_factory):
    """As `serve`, for a server that a module's tests share."""
    yield from _servers(tmp_path_factory)
