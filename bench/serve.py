#!/usr/bin/env python3
"""Finds how many live streams a server holds in real time, and how soon after the speech each final comes.

docs/realtime.md describes the method.
"""

import argparse
import array
import asyncio
import contextlib
import itertools
import json
import math
import os
import shlex
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import corpus
import engines
import report
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

FRAME_SECONDS = 0.08
FRAME_BYTES = round(FRAME_SECONDS * corpus.BYTES_PER_SECOND)
SPEECH_RANGE_DB = 30
START_SECONDS = 300


@dataclass(frozen=True)
class Clip:
    samples: bytes
    speech_end: float


@dataclass(frozen=True)
class Talk:
    """What one stream says."""

    samples: bytes
    speech_ends: list[float]


@dataclass(frozen=True)
class Trial:
    streams: int
    delays: list[float]  # of the finals that came
    missed: int
    is_held: bool


def find_speech_end(samples: bytes) -> float:
    """The end of the last 20 ms that are within SPEECH_RANGE_DB of the loudest."""
    values, size = array.array("h", samples), corpus.SAMPLE_RATE // 50
    powers = [sum(value * value for value in values[at : at + size]) for at in range(0, len(values), size)]
    least = max(powers) / 10 ** (SPEECH_RANGE_DB / 10)
    return max(index + 1 for index, power in enumerate(powers) if power >= least) / 50


def compose(clips: list[Clip], first: int, arguments: argparse.Namespace) -> Talk:
    """Clips from the `first` on, each with a pause that is long enough to end it."""
    pause = bytes(2 * round((arguments.endpoint_ms / 1000 + 1) * corpus.SAMPLE_RATE))
    samples, ends = bytearray(), []
    for clip in itertools.islice(itertools.cycle(clips), first, None):
        start = len(samples) / corpus.BYTES_PER_SECOND
        if start >= arguments.seconds:
            break
        ends.append(start + clip.speech_end)
        samples += clip.samples + pause
    return Talk(bytes(samples), ends)


async def speak(connection: ClientConnection, talk: Talk, start: float) -> None:
    """As a microphone does, a frame is sent when its last sample has been spoken."""
    for at in range(0, len(talk.samples), FRAME_BYTES):
        await asyncio.sleep(start + (at + FRAME_BYTES) / corpus.BYTES_PER_SECOND - time.monotonic())
        await connection.send(talk.samples[at : at + FRAME_BYTES])
    await connection.send(json.dumps({"type": "input_audio_buffer.commit"}))


async def listen(connection: ClientConnection, finals: list[tuple[float, float]], start: float) -> None:
    """Gathers, for each final, the audio that it answers and the time at which it came."""
    async for message in connection:
        event = json.loads(message)
        if event["type"] == "error":
            sys.exit(f"the server said: {event['error']['message']}")
        if event["type"] == "input_audio_buffer.committed":
            return
        if "transcript" in event:
            finals.append((event["audio_processed"], time.monotonic() - start))


async def run_stream(url: str, talk: Talk, start: float, arguments: argparse.Namespace) -> list[float | None]:
    """The delay of each clip's final; None if there was none before the next clip's end, or in time."""
    session = {"language": arguments.language, "endpointing_ms": arguments.endpoint_ms, "speech_events": True}
    finals: list[tuple[float, float]] = []
    left = start + len(talk.samples) / corpus.BYTES_PER_SECOND + 2 * arguments.allowance - time.monotonic()
    with contextlib.suppress(TimeoutError, WebSocketException):
        async with asyncio.timeout(left), connect(url, ping_interval=None, proxy=None) as connection:
            await connection.send(json.dumps({"type": "session.update", "session": session}))
            await asyncio.gather(speak(connection, talk, start), listen(connection, finals, start))
    return [
        next((came - end for heard, came in finals if end <= heard < next_end), None)
        for end, next_end in itertools.pairwise([*talk.speech_ends, math.inf])
    ]


def percentile(values: list[float], share: float) -> float:
    return sorted(values)[math.ceil(share * len(values)) - 1]


async def run_trial(url: str, clips: list[Clip], streams: int, arguments: argparse.Namespace) -> Trial:
    """Streams begin one after another over a clip's length, so that their pauses do not coincide."""
    talks = [compose(clips, stream, arguments) for stream in range(streams)]
    spread = statistics.median(clip.speech_end for clip in clips)
    start = time.monotonic() + 1
    runs = [run_stream(url, talk, start + spread * i / streams, arguments) for i, talk in enumerate(talks)]
    outcomes = list(itertools.chain.from_iterable(await asyncio.gather(*runs)))
    slowest = percentile([math.inf if delay is None else delay for delay in outcomes], 0.99)
    is_held = slowest <= arguments.endpoint_ms / 1000 + arguments.allowance
    return Trial(streams, [delay for delay in outcomes if delay is not None], outcomes.count(None), is_held)


def search(attempt: Callable[[int], Trial], most: int) -> list[Trial]:
    """Doubles the streams until they are too many, then halves the difference down to an eighth."""
    trials, held, failed = [], 0, most + 1
    while failed - held > max(1, held // 8) and held < most:
        streams = min(max(1, 2 * held), most) if failed > most else (held + failed) // 2
        trials.append(attempt(streams))
        held, failed = (streams, failed) if trials[-1].is_held else (held, streams)
    return sorted(trials, key=lambda trial: trial.streams)


@contextlib.contextmanager
def serving(command: list[str]) -> Iterator[str]:
    """Gives the WebSocket's URL. Each trial has a server of its own, so none inherits a backlog."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen([*command, "--port", str(port)], stdout=log, stderr=log) as process,
    ):
        try:
            deadline = time.monotonic() + START_SECONDS
            while process.poll() is None and time.monotonic() < deadline:
                try:
                    opener.open(f"http://127.0.0.1:{port}/ready", timeout=10).close()
                except OSError:
                    time.sleep(0.2)
                    continue
                yield f"ws://127.0.0.1:{port}/v1/realtime"
                return
            log.seek(0)
            sys.exit(f"{shlex.join(command)} did not start:\n{log.read().decode(errors='replace')[-2000:]}")
        finally:
            process.kill()


def commands(arguments: argparse.Namespace) -> Iterator[tuple[str, list[str]]]:
    most, chunk_ms = str(arguments.most), arguments.chunk_ms
    command = [str(arguments.steno), "serve", "-m", arguments.model, "--device", arguments.device]
    yield (
        "steno",
        [*command, "-t", str(arguments.threads), "--max-streams", most, "--chunk-ms", str(chunk_ms)],
    )
    if arguments.nemo_speech:
        command = ["env", f"OMP_THREAD_LIMIT={arguments.threads}", str(arguments.nemo_speech), "serve"]
        command += ["--asr-model", arguments.model, "--no-ui"]
        command += ["--device", arguments.device, "--endpointing", "--threads", str(arguments.most + 1)]
        command += ["--asr.streaming.rnnt_right_context", str(chunk_ms // 80 - 1)]
        yield "nemo-speech", [*command, "--asr.batching.state_arena_slots", most]


def measure(name: str, command: list[str], clips: list[Clip], arguments: argparse.Namespace) -> list[Trial]:
    def attempt(streams: int) -> Trial:
        with serving(command) as url:
            trial = asyncio.run(run_trial(url, clips, streams, arguments))
        print(f"{name}, {streams} streams: {'held' if trial.is_held else 'not held'}", file=sys.stderr)
        return trial

    return list(map(attempt, arguments.streams)) if arguments.streams else search(attempt, arguments.most)


def cells(name: str, trial: Trial) -> dict[str, str]:
    return {
        "server": name,
        "streams": str(trial.streams),
        "held": "yes" if trial.is_held else "no",
        "finals": str(len(trial.delays)),
        "missed": str(trial.missed),
        "median s": f"{statistics.median(trial.delays):.2f}" if trial.delays else "-",
        "p99 s": f"{percentile(trial.delays, 0.99):.2f}" if trial.delays else "-",
    }


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="short utterances and transcripts.tsv: a file's name, a tab, its text")
    add("--model", required=True, help="with --nemo-speech, a file that both can read")
    add("--device", default="cpu", help="default: %(default)s")
    add("--threads", type=int, default=2, help="default: %(default)s")
    add("--language", default="auto", help="default: %(default)s")
    add("--chunk-ms", type=int, default=320, help="default: %(default)s")
    add("--endpoint-ms", type=int, default=800, help="default: %(default)s")
    add("--allowance", type=float, default=2, help="seconds past the endpoint for a final (default: 2)")
    add("--seconds", type=float, default=30, help="of each stream (default: %(default)s)")
    add("--streams", type=int, nargs="+", help="try these numbers instead of searching")
    add("--most", type=int, default=64, help="streams that the server has room for (default: %(default)s)")
    add("--json", type=Path, metavar="FILE", help="also write every delay here")
    add("--steno", type=Path, default=engines.STENO, metavar="PROGRAM")
    add("--nemo-speech", type=Path, metavar="PROGRAM", help="measure NeMo-Speech.cpp's server too")
    arguments = parser.parse_args()
    if min(arguments.most, arguments.endpoint_ms, arguments.seconds, *(arguments.streams or [])) <= 0:
        parser.error("--most, --streams, --seconds and --endpoint-ms must be positive")
    arguments.most = max([arguments.most, *(arguments.streams or [])])
    return arguments


def main() -> None:
    arguments = parse_arguments()
    clips = [Clip(samples, find_speech_end(samples)) for samples, _ in corpus.read_clips(arguments.folder, 3)]
    if not clips:
        sys.exit(f"{arguments.folder} has no clips")
    named = ["device", "threads", "chunk_ms", "endpoint_ms", "allowance", "seconds"]
    conditions: dict[str, object] = {
        "model": Path(arguments.model).name,
        **{name: getattr(arguments, name) for name in named},
        "processor": report.processor_name(),
        "load_before": round(os.getloadavg()[0], 2),
    }
    report.print_conditions(conditions)
    results = {name: measure(name, command, clips, arguments) for name, command in commands(arguments)}
    report.print_table([cells(name, trial) for name, trials in results.items() for trial in trials])
    for name, trials in results.items():
        held = max((trial.streams for trial in trials if trial.is_held), default=0)
        print(f"\nstreams that {name} held in real time: {held}")
    if arguments.json:
        everything = {name: list(map(asdict, trials)) for name, trials in results.items()}
        report.write_json(arguments.json, conditions | {"trials": everything})


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
