"""A server on 127.0.0.1 that answers as the Hugging Face hub does, and misbehaves on request."""

import hashlib
import json
import re
import threading
from collections import defaultdict, namedtuple
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

Request = namedtuple("Request", "target headers")
LFS_ENDINGS = (".safetensors", ".bin", ".gguf")


def describe(path, data):
    """An entry of a tree listing. For a file in LFS, the outer `oid` is that of its pointer."""
    blob = hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()
    entry = {"type": "file", "path": path, "size": len(data), "oid": blob}
    if path.endswith(LFS_ENDINGS):
        lfs = {"oid": hashlib.sha256(data).hexdigest(), "size": len(data), "pointerSize": 134}
        entry |= {"oid": "0" * 40, "lfs": lfs}
    return entry


class MockHub(ThreadingHTTPServer):
    """Every repository holds `files`. `faults[name]` answer, one each, the next requests for that name."""

    def __init__(self, files, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.files = dict(files)
        self.commit = "a" * 40
        self.extra_entries = []
        self.page_size = 1000
        self.link_base = self.url
        self.faults = defaultdict(list)
        self.requests = []
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.released.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up here on purpose."""

    def ranges(self, name):
        """The Range header of each request for a file."""
        return [r.headers["Range"] for r in self.requests if r.target.endswith("/" + name)]

    def entries(self, folder):
        prefix = folder + "/" if folder else ""
        found = {}
        for path, data in sorted(self.files.items()):
            if path.startswith(prefix):
                child = prefix + path.removeprefix(prefix).split("/")[0]
                directory = {"type": "directory", "path": child, "size": 0, "oid": "0" * 40}
                found[child] = describe(path, data) if child == path else directory
        return [*found.values(), *self.extra_entries]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        hub = self.server
        hub.requests.append(Request(self.path, self.headers))
        url = urlsplit(self.path)
        faults = hub.faults[url.path.rsplit("/", 1)[-1]]
        file = re.fullmatch(rf"/[^/]+/[^/]+/resolve/{hub.commit}/(.+)", url.path)
        tree = re.fullmatch(rf"/api/models/[^/]+/[^/]+/tree/{hub.commit}/?(.*)", url.path)
        self.data = hub.files.get(file[1]) if file else None
        if faults:
            faults.pop(0)(self)
        elif re.fullmatch("/api/models/[^/]+/[^/]+/revision/main", url.path):
            self.reply(200, json.dumps({"sha": hub.commit}).encode())
        elif tree:
            self.send_page(hub.entries(tree[1]), url)
        elif self.data is not None:
            self.send_file()
        else:
            self.reply(404, b"not found")

    def reply(self, code, body, headers=None, cut=None):
        self.send_response(code)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[:cut])
        self.close_connection = cut is not None

    def send_page(self, entries, url):
        start = int(parse_qs(url.query).get("cursor", [0])[0])
        end = start + self.server.page_size
        link = f'<{self.server.link_base}{url.path}?cursor={end}>; rel="next"' if end < len(entries) else None
        self.reply(200, json.dumps(entries[start:end]).encode(), {"Link": link})

    def send_file(self, headers=None, cut=None):
        if not self.headers["Range"]:
            self.reply(200, self.data, headers, cut)
            return
        start, size = int(self.headers["Range"].removeprefix("bytes=").rstrip("-")), len(self.data)
        part = {"Content-Range": f"bytes {start}-{size - 1}/{size}"}
        self.reply(206, self.data[start:], part | (headers or {}), cut)


def answer(code, body=b"an error page", headers=None, cut=None):
    return lambda handler: handler.reply(code, body, headers, cut)


def redirect(base):
    return lambda handler: handler.reply(302, b"found", {"Location": base + urlsplit(handler.path).path})


def drop_after(count, headers=None):
    return lambda handler: handler.send_file(headers, cut=count)


def hold_after(count):
    """Sends that much, falls silent until the hub is released, and hangs up."""

    def hold(handler):
        handler.send_file(cut=count)
        handler.server.released.wait()

    return hold
