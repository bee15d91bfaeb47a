#!/usr/bin/env python3
"""Runs Parakeet and Nemotron in steno beside parakeet.cpp, NeMo-Speech.cpp and whisper.cpp.

docs/performance.md describes the method.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import busy
import corpus
import engines
import report
import timing

PEERS = ["parakeet-cpp", "nemo-speech", "whisper-cpp"]
OPENING_SECONDS = 4


@dataclass(frozen=True)
class Contest:
    """One table."""

    model: str
    chunk_ms: int | None  # None: the recording is decoded whole
    entrants: list[engines.Engine]


def engine_and_file(text: str) -> tuple[str, Path]:
    engine, _, path = text.partition("=")
    if engine not in ["steno", *PEERS] or not path or not Path(path).exists():
        raise argparse.ArgumentTypeError(f"give steno, {', '.join(PEERS)}, then = and a path that exists")
    return engine, Path(path).resolve()


def program_of(arguments: argparse.Namespace, engine: str) -> Path:
    program: Path = getattr(arguments, engine.replace("-", "_"))
    return program


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="audio files and transcripts.tsv: a file's name, a tab, its text")
    for model in ["--parakeet", "--nemotron"]:
        add(model, type=engine_and_file, nargs="+", default=[], metavar="ENGINE=FILE", help="steno's first")
    add("--random", nargs="+", choices=["parakeet", "nemotron"], default=[], help="these have random weights")
    add("--seconds", type=float, default=30, help="the most audio to use (default: %(default)s)")
    add("--chunk-ms", type=int, nargs="*", default=[160], help="each gets a table (default: 160)")
    add("--default-chunk-ms", type=int, default=320, help="the Nemotron model's own (default: %(default)s)")
    add("--language", default="en", help="a code (default: %(default)s)")
    add("--threads", type=int, default=2, help="default: %(default)s")
    add("--repeats", type=int, default=3, help="default: %(default)s")
    add("--json", type=Path, metavar="FILE", help="also write every run and its text here")
    add("--steno", type=Path, default=engines.STENO, metavar="PROGRAM")
    for peer, program in zip(PEERS, ["parakeet-cli", "nemo-speech", "parakeet-cli"], strict=True):
        add(f"--{peer}", type=Path, metavar="PROGRAM", help=f"its {program}")
    busy.add_arguments(parser)
    arguments = parser.parse_args()
    if {files[0][0] for files in [arguments.parakeet, arguments.nemotron] if files} != {"steno"}:
        parser.error("give --parakeet or --nemotron, each starting with steno=FILE")
    for engine, _ in arguments.parakeet + arguments.nemotron:
        if not program_of(arguments, engine):
            parser.error(f"{engine}=FILE needs --{engine}")
    if min(arguments.threads, arguments.repeats) < 1:
        parser.error("--threads and --repeats must be at least 1")
    return arguments


def start_offline(engine: str, program: Path, file: Path, settings: engines.Settings) -> engines.Engine:
    if engine == "steno":
        return engines.steno(program, file, "", settings)
    if engine == "parakeet-cpp":
        return engines.parakeet_cpp(program, file, settings)
    if engine == "nemo-speech":
        return engines.nemo_speech(program, file, settings)
    return engines.whisper_cpp_parakeet(program, file, settings)


def start_streaming(
    engine: str, program: Path, file: Path, settings: engines.Settings, chunk_ms: int
) -> list[engines.Engine]:
    if engine == "steno":
        feeds = [engines.Feed(chunk_ms, paced) for paced in [True, False]]
        return [engines.steno_live(program, file, feed, settings) for feed in feeds]
    if engine == "parakeet-cpp":
        return [engines.parakeet_cpp(program, file, settings, streaming=True)]
    return [engines.nemo_speech(program, file, settings, chunk_ms=chunk_ms)]


def plan(arguments: argparse.Namespace, settings: engines.Settings) -> Iterator[Contest]:
    tables = [("parakeet", None), *(("nemotron", chunk_ms) for chunk_ms in [None, *arguments.chunk_ms])]
    for model, chunk_ms in tables:
        entrants = []
        for engine, file in getattr(arguments, model):
            program = program_of(arguments, engine)
            started = []
            if not chunk_ms:
                started = [start_offline(engine, program, file, settings)]
            elif engine != "parakeet-cpp" or chunk_ms == arguments.default_chunk_ms:
                started = start_streaming(engine, program, file, settings, chunk_ms)
            entrants += [replace(entrant, name=f"{entrant.name}, {file.name}") for entrant in started]
        if entrants:
            yield Contest(model, chunk_ms, entrants)


def median_times(runs: list[timing.Run]) -> tuple[float, float]:
    """Wall and CPU."""
    return (
        statistics.median(run.wall_seconds for run in runs),
        statistics.median(run.cpu_seconds for run in runs),
    )


def chunk_rows(
    contest: Contest, results: list[report.Result], openings: list[list[timing.Run]], chunks: float
) -> list[dict[str, str]]:
    """What the `chunks` after the opening add to a run, which leaves out starting, loading and the end."""
    costs = [
        [1000 * (all_of_it - part) / chunks for all_of_it, part in zip(*map(median_times, both), strict=True)]
        for both in zip((result.runs for result in results), openings, strict=True)
    ]
    return [
        {
            "engine": engine.name,
            "CPU ms a chunk": f"{cpu:.1f}",
            "ratio": f"{cpu / costs[0][1]:.2f}",
            "wall ms a chunk": "-" if engine.feed and engine.feed.paced else f"{wall:.1f}",
            "peak MB": report.time_cells(result)["peak MB"],
        }
        for engine, result, (wall, cpu) in zip(contest.entrants, results, costs, strict=True)
    ]


def hold(
    contest: Contest, recording: corpus.Recording, opening: corpus.Recording, arguments: argparse.Namespace
) -> dict[str, object]:
    """Prints the contest's table, and gives all that was measured."""
    for engine in contest.entrants:  # untimed, for the page cache
        timing.measure(engine, [opening])
    runs = timing.run_in_turns(contest.entrants, [recording], arguments.repeats)
    scorer = corpus.Scorer(arguments.language)
    results = report.summarise(contest.entrants, runs, [recording], scorer)
    openings = []
    if contest.chunk_ms:
        openings = timing.run_in_turns(contest.entrants, [opening], arguments.repeats)
        chunks = (recording.seconds - opening.seconds) * 1000 / contest.chunk_ms
        rows = chunk_rows(contest, results, openings, chunks)
    else:
        rows = [report.time_cells(result) for result in results]
    is_random = contest.model in arguments.random
    busy_cells = busy.measure_cells(contest.entrants, results, [recording], arguments)
    for row, cells, result in zip(rows, busy_cells, results, strict=True):
        row.update(cells)
        words = {"words": str(len(result.runs[0].texts[0].split()))}
        row.update(words if is_random else report.error_cells(result, scorer))
    mode = f"in chunks of {contest.chunk_ms} ms" if contest.chunk_ms else "offline"
    title = f"{contest.model}, {'random' if is_random else 'real'} weights, {mode}"
    print(title, end="\n\n")
    report.print_table(rows)
    print(flush=True)
    return {
        "title": title,
        "table": rows,
        "results": [asdict(result) for result in results],
        "openings": [[asdict(run) for run in own] for own in openings],
    }


def main() -> None:
    arguments = parse_arguments()
    settings = engines.Settings(arguments.threads, 1, arguments.language)
    with tempfile.TemporaryDirectory() as scratch:
        recordings = corpus.prepare(arguments.folder, Path(scratch), arguments.seconds / 60, joined=True)
        if not recordings or recordings[0].seconds < OPENING_SECONDS + 1:
            sys.exit(f"the clips of {arguments.folder} that fit are too short; raise --seconds")
        opening = corpus.write_opening(Path(scratch, "opening.wav"), recordings[0], OPENING_SECONDS)
        conditions = {
            "audio_seconds": round(recordings[0].seconds, 1),
            **asdict(settings),
            "repeats": arguments.repeats,
            "busy_programs": arguments.busy,
            "processor": report.processor_name(),
            "load_before": round(os.getloadavg()[0], 2),
        }
        report.print_conditions(conditions)
        contests = [hold(contest, recordings[0], opening, arguments) for contest in plan(arguments, settings)]
    if arguments.json:
        report.write_json(arguments.json, conditions | {"contests": contests})


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
