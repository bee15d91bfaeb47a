"""Clients below the level of a library, and what the fixtures' clips say."""

import socket
import wave
from pathlib import Path

from realtime_client import RATE
from server_support import PATIENCE
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.event import Event, read_event, write_event

WINDOW = "Please open the kitchen window."  # en-02
APPLES = "Hello, my brother will bring 12 apples tomorrow."  # en-03
LAMP = "¿Dónde está la lámpara de Lucía?"  # es-02

with wave.open(str(Path(__file__).resolve().parents[3] / "samples/hello.wav")) as sample:
    GREETING = sample.readframes(2 * RATE)

TEXT, BINARY, CLOSE, PING = 0x81, 0x82, 0x88, 0x89
HANDSHAKE = (
    b"GET /v1/realtime HTTP/1.1\r\nHost: localhost\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
    b"Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\nSec-WebSocket-Version: 13\r\n\r\n"
)


def address(server, path="/v1/realtime"):
    return server.url.replace("http", "ws", 1) + path


def frame(first_byte, payload):
    """With a mask of zeros."""
    size = len(payload)
    if size < 126:
        return bytes([first_byte, 0x80 | size]) + bytes(4) + payload
    length = b"\xfe" + size.to_bytes(2) if size < 65536 else b"\xff" + size.to_bytes(8)
    return bytes([first_byte]) + length + bytes(4) + payload


class Connection:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE)
        self.reader = self.socket.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.reader.close()
        self.socket.close()


class RawSocket(Connection):
    """A WebSocket that reads only when it is told to, and answers nothing."""

    def __init__(self, server, opening=HANDSHAKE):
        super().__init__(server.port)
        self.socket.sendall(opening)

    def status(self):
        status = int(self.reader.readline().split()[1])
        while self.reader.readline().strip():
            pass
        return status

    def receive(self):
        first_byte, size = self.reader.read(2)
        if size >= 126:
            size = int.from_bytes(self.reader.read(2 if size == 126 else 8))
        return first_byte, self.reader.read(size)


class Wyoming(Connection):
    def __init__(self, server):
        super().__init__(server.wyoming_port)

    def send(self, *messages):
        with self.socket.makefile("wb") as writer:
            for message in messages:
                if isinstance(message, bytes):
                    writer.write(message)
                else:
                    write_event(message if isinstance(message, Event) else message.event(), writer)

    def receive(self):
        """None at the end."""
        return read_event(self.reader)

    def until(self, wanted):
        events = [self.receive()]
        while events[-1].type != wanted:
            assert events[-1].type != "error", events[-1]
            events.append(self.receive())
        return events

    def say(self, samples, rate=RATE, width=2, channels=1):
        size = 1024 * width * channels
        chunks = (samples[at : at + size] for at in range(0, len(samples), size))
        self.send(
            AudioStart(rate, width, channels), *(AudioChunk(rate, width, channels, it) for it in chunks)
        )

    def stop(self):
        self.send(AudioStop())
        return self.until("transcript-stop")
