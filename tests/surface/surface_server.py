"""Routes, fields, replies, events and codes.

The sources' strings are only guesses at names: a line is written for what the running server answers to.
"""

import re
import socket
from contextlib import contextmanager

from realtime_client import Realtime, silence
from server_support import PATIENCE, Server
from surface_commands import STEADY
from surface_support import GREETING, NEMOTRON, PARAKEET, PROGRAMS, RECORD, ROOT, WHISPER, Shapes
from wyoming.event import Event, read_event, write_event

UPLOAD = "/v1/audio/transcriptions"


def sources(*folders):
    return "".join(path.read_text() for folder in folders for path in sorted((ROOT / folder).rglob("*.c")))


def guesses(pattern):
    return sorted(set(re.findall(f'"({pattern})"', sources("app/server"))))


@contextmanager
def serving(product, *words):
    server = Server(product.command(*words, "--port", 0), product.folder, product.env)
    try:
        yield server
    finally:
        server.stop()


def fields_of(server, program, path, file):
    """The server names the first field that it reads and finds wrong, and says what it must be."""
    unread = dict.fromkeys(guesses(r"[a-z][\w\[\]]*"), b"\xff")
    unread.pop("file", None)
    while found := re.search(r"([\w\[\]]+) must be UTF-8", server.upload(file, unread, path).text):
        name = found[1]
        del unread[name]
        wanted = re.search(
            rf"{re.escape(name)} must be ([a-z][\w, ]+)", server.upload(b"", {name: "?"}, path).text
        )
        kind = wanted[1].strip() if wanted else "text"
        yield from (f"{program} {path} field {name}: {choice}" for choice in re.split(", | or ", kind))


def routes_of(server, program):
    """But for the page's own files."""
    for path in guesses(r"(?!/web/)/[\w/.{}]*"):
        reply = server.request("DELETE", path)
        if reply.status == 405:
            yield from (f"{program} {path} {method}" for method in reply.headers["Allow"].split(", "))


def add_replies(shapes, server, product):
    for path in ["/health", "/ready", "/version", "/v1/models"]:
        shapes.add(f"reply {path}", server.get(path).json())
    shapes.add("reply /v1/models/{model}", server.get(f"/v1/models/{NEMOTRON}").json())
    shapes.add("reply error", server.get("/none").json())
    wishes = {
        "timestamp_granularities[]": ["word", "segment"],
        "include[]": "logprobs",
        "documents[]": ["text", "json", "srt", "vtt", "tsv", "lrc"],
        "split_channels": "true",
        "language": "en",
    }
    for name in ["json", "verbose_json", "diarized_json"]:
        fields = wishes | {"response_format": name}
        shapes.add(f"reply {UPLOAD} {name}", server.upload(product.damaged_stereo, fields).json())
        events = server.upload(product.damaged_stereo, fields | {"stream": "true"}).events()
        shapes.add_events(f"event {UPLOAD} {name}", events)
    for name in ["json", "verbose_json"]:
        fields = {"response_format": name, "model": WHISPER, "beam_size": 1}
        shapes.add(f"reply /inference {name}", server.upload(product.greeting, fields, "/inference").json())


def connect(server, query=""):
    return Realtime(f"{server.url.replace('http', 'ws')}/v1/realtime{query}")


def converse(client, session, last):
    """An update, a turn, a clear and a mistake."""
    client.send("session.update", session=session)
    client.append(GREETING)
    events = [client.greeting, *client.until("partial")]  # which is left out if more audio is waiting
    client.append(silence(4))
    events += [*client.until(last), *client.clear()]
    client.send("none", event_id="mine")
    return [*events, *client.until("error")]


def add_realtime(shapes, server):
    wishes = dict.fromkeys(["word_timestamps", "partials", "speech_events"], True)
    with connect(server) as client:
        events = converse(client, wishes | {"language": "en", "profanity_filter": True}, "completed")
        shapes.add_events("realtime nemo", events + client.commit())
    heard = {"format": {"type": "audio/pcm", "rate": 16000}, "transcription": {"language": "en"}}
    wishes |= {"audio": {"input": heard}, "include": ["item.input_audio_transcription.logprobs"]}
    with connect(server, f"?model={NEMOTRON}") as client:
        shapes.add_events("realtime openai", converse(client, wishes, "done"))


def client_events(server):
    for name in guesses(r"[a-z_]+(?:\.[a-z_]+)+|config"):
        with connect(server) as client:
            client.send(name, event_id="guess")
            client.send("none", event_id="end")
            errors = {}
            while "end" not in errors:
                error = client.receive().get("error", {})
                errors[error.get("event_id")] = error.get("code")
            if errors.get("guess") != "unknown_event":
                yield f"realtime takes {name}"


def add_wyoming(shapes, server):
    audio = {"rate": 16000, "width": 2, "channels": 1}
    request = [Event("describe"), Event("ping"), Event("transcribe", {"language": "en"})]
    request += [Event("audio-start", audio), Event("audio-chunk", audio, GREETING), Event("audio-stop")]
    with socket.create_connection((server.host, server.wyoming_port), PATIENCE) as connection:
        stream = connection.makefile("rwb")
        for event in request:
            write_event(event, stream)
        for event in iter(lambda: read_event(stream), None):
            shapes.add(f"wyoming {event.type}", event.data)
            if event.type == "transcript-stop":
                break


def metrics_of(server):
    text = server.get("/metrics").text
    yield from (
        f"metric {name}: {kind}" for name, kind in re.findall(r"^# TYPE (\S+) (\S+)", text, re.MULTILINE)
    )
    for name, labels in re.findall(r"^(\w+)\{(.*)\} ", text, re.MULTILINE):
        yield from (f"metric {name} has the label {label}" for label in re.findall(r'(\w+)="', labels))


def server(product):
    shapes = Shapes(maps=["language_probabilities"])
    models = ["-m", NEMOTRON, "-m", WHISPER, "--wyoming-port", 0]
    with serving(product, "steno", "serve", *models, *STEADY) as steno:
        add_replies(shapes, steno, product)
        add_realtime(shapes, steno)
        add_wyoming(shapes, steno)
        yield from shapes.lines()
        yield from client_events(steno)
        yield from routes_of(steno, "route")
        for path in [UPLOAD, "/v1/audio/translations", "/inference"]:
            yield from fields_of(steno, "route", path, product.greeting)
        yield from metrics_of(steno)
        headers = steno.upload(product.damaged_stereo).headers
        yield from (f"header {name}" for name in headers if name.startswith("X-"))


def stand_in_servers(product):
    [model] = product.run("steno", "models", "pull", PARAKEET).splitlines()
    for path, program, *words in [
        ("/inference", "whisper-server", "--model"),
        (UPLOAD, "parakeet-server", "--model"),
        (UPLOAD, "nemo-speech", "serve", "--asr-model"),
    ]:
        with serving(product, program, *words, model) as stand_in:
            yield from routes_of(stand_in, program)
            yield from fields_of(stand_in, program, path, product.greeting)


def codes(_):
    """Of warnings and errors. Many take a failing GPU or a full server to provoke, so a code counts if the
    program holds it. New ones are guessed from the statements that warn or refuse."""
    tells = r"_warn(ing)?\b|(request|session)_refuse|\bcode\b|>error\(|handlers\[\] =|refuse\(s"
    statements = sources("src/engine", "app").split(";\n")
    telling = "".join(text for text in statements if re.search(tells, text) and "json_" not in text)
    known = RECORD / "codes.txt"
    names = re.findall(r'"([a-z]+(?:_[a-z]+)+)"', telling) + (
        known.read_text().split() if known.exists() else []
    )
    program = (PROGRAMS / "steno").read_bytes()
    return [
        name for name in names if any((form % name).encode() in program for form in ["%s\0", '"code":"%s"'])
    ]
