"""Running engines in turns, each as a whole process."""

import contextlib
import os
import shlex
import subprocess
import sys
import tempfile
import time
import wave
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import corpus
import engines


@dataclass(frozen=True)
class Run:
    wall_seconds: float
    cpu_seconds: float
    peak_bytes: int
    texts: list[str]


def send_samples(pipe: IO[bytes], path: Path, feed: engines.Feed) -> None:
    """An engine that stops reading has failed, which its exit status will tell."""
    with contextlib.suppress(BrokenPipeError), pipe, wave.open(str(path)) as file:
        while samples := file.readframes(corpus.SAMPLE_RATE * feed.chunk_ms // 1000):
            pipe.write(samples)
            pipe.flush()
            if feed.paced:
                time.sleep(feed.chunk_ms / 1000)


def measure(engine: engines.Engine, recordings: list[corpus.Recording]) -> Run:
    """One whole process. Its peak memory starts from this one's, so this one keeps no audio in memory."""
    paths = [recording.path for recording in recordings]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            [*engine.command, *([] if engine.feed else paths)],
            stdin=subprocess.PIPE if engine.feed else subprocess.DEVNULL,
            stdout=output,
            stderr=log,
        )
        if engine.feed and process.stdin:
            send_samples(process.stdin, paths[0], engine.feed)
        _, status, usage = os.wait4(process.pid, 0)
        wall_seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        log.seek(0)
        if process.returncode != 0:
            tail = log.read().decode(errors="replace")[-2000:]
            sys.exit(f"{shlex.join(engine.command)} ended with status {process.returncode}:\n{tail}")
        texts = engine.read_texts(output.read().decode(errors="replace"), paths)
    if len(texts) != len(paths):
        sys.exit(f"{engine.name} gave {len(texts)} texts for {len(paths)} recordings")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(wall_seconds, usage.ru_utime + usage.ru_stime, peak_bytes, texts)


@contextlib.contextmanager
def busy_programs(count: int) -> Iterator[None]:
    """Each spins until it is killed, or orphaned."""
    spin = f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(100_000))"
    with contextlib.ExitStack() as stack:
        for _ in range(count):
            stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-c", spin])).kill)
        yield


def run_in_turns(
    chosen: list[engines.Engine], recordings: list[corpus.Recording], repeats: int
) -> list[list[Run]]:
    """Each round starts one engine later, so that none always follows the same one."""
    runs: list[list[Run]] = [[] for _ in chosen]
    for repeat in range(repeats):
        for turn in range(len(chosen)):
            index = (repeat + turn) % len(chosen)
            run = measure(chosen[index], recordings)
            runs[index].append(run)
            print(f"{repeat + 1}/{repeats} {chosen[index].name}: {run.wall_seconds:.2f} s", file=sys.stderr)
    return runs
