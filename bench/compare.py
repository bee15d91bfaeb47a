#!/usr/bin/env python3
"""Runs steno beside whisper.cpp and faster-whisper, and prints time, peak memory and error rate.

docs/performance.md describes the method.
"""

import argparse
import json
import os
import platform
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict, dataclass
from pathlib import Path

import corpus
import engines

BUILD = Path(__file__).resolve().parents[1] / "build"


@dataclass(frozen=True)
class Run:
    wall_seconds: float
    cpu_seconds: float
    peak_bytes: int
    texts: list[str]


@dataclass(frozen=True)
class Result:
    name: str
    command: list[str]
    wall_seconds: float  # the median
    ratio: float  # to the first engine's
    peak_bytes: int
    error_rate: float
    errors: dict[str, int]  # of the run whose error count is the median
    runs: list[Run]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="audio files and transcripts.tsv: a file's name, a tab, its text")
    add("--model", type=Path, required=True, help="a Hugging Face folder")
    add("--minutes", type=float, default=5, help="the most audio to use (default: %(default)s)")
    add("--clips", action="store_true", help="keep the clips apart instead of joining them")
    add("--language", default="en", help="a code (default: %(default)s)")
    add("--threads", type=int, default=2, help="default: %(default)s")
    add("--beam-size", type=int, default=5, help="default: %(default)s")
    add("--repeats", type=int, default=3, help="default: %(default)s")
    add("--json", type=Path, metavar="FILE", help="also write every run and its text here")
    add("--steno", type=Path, default=BUILD / "release/bin/steno", metavar="PROGRAM")
    add("--variant", action="append", default=[], metavar="=FLAGS", help="steno again, with these flags too")
    add("--whisper-cpp", type=Path, metavar="PROGRAM", help="its whisper-cli")
    add("--ggml-model", type=Path, action="append", default=[], metavar="FILE", help="each gets a row")
    add("--whisper-cpp-variant", action="append", default=[], metavar="=FLAGS", help="as --variant")
    add("--faster-whisper", nargs="+", choices=["sequential", "batched"], default=[])
    add("--ct2-cache", type=Path, default=BUILD / "ct2", metavar="FOLDER", help="for converted models")
    arguments = parser.parse_args()
    if bool(arguments.whisper_cpp) != bool(arguments.ggml_model):
        parser.error("--whisper-cpp and --ggml-model go together")
    if min(arguments.threads, arguments.beam_size, arguments.repeats) < 1:
        parser.error("--threads, --beam-size and --repeats must be at least 1")
    if not arguments.model.is_dir():
        parser.error(f"--model {arguments.model} is not a folder")
    return arguments


def choose_engines(arguments: argparse.Namespace, settings: engines.Settings) -> list[engines.Engine]:
    chosen = [engines.steno(arguments.steno, arguments.model, f, settings) for f in ["", *arguments.variant]]
    chosen += [
        engines.whisper_cpp(arguments.whisper_cpp, model, flags, settings)
        for model in arguments.ggml_model
        for flags in ["", *arguments.whisper_cpp_variant]
    ]
    for mode in arguments.faster_whisper:
        converted = engines.convert_for_faster_whisper(arguments.model, arguments.ct2_cache)
        chosen.append(engines.faster_whisper(converted, mode, settings))
    return chosen


def measure(engine: engines.Engine, recordings: list[corpus.Recording]) -> Run:
    """One whole process. Its peak memory starts from this one's, so this one keeps no audio in memory."""
    paths = [recording.path for recording in recordings]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(
            [*engine.command, *paths], stdin=subprocess.DEVNULL, stdout=output, stderr=log
        )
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


def summarise(
    chosen: list[engines.Engine],
    runs: list[list[Run]],
    recordings: list[corpus.Recording],
    scorer: corpus.Scorer,
) -> list[Result]:
    units = sum(len(scorer.units(recording.reference)) for recording in recordings)
    walls = [statistics.median(run.wall_seconds for run in own) for own in runs]
    results = []
    for engine, own, wall in zip(chosen, runs, walls, strict=True):
        counts = sorted((scorer.count(recordings, run.texts) for run in own), key=lambda c: sum(c.values()))
        errors = counts[len(counts) // 2]
        peak = max(run.peak_bytes for run in own)
        rate = sum(errors.values()) / max(units, 1)
        results.append(Result(engine.name, engine.command, wall, wall / walls[0], peak, rate, errors, own))
    return results


def print_table(results: list[Result], rate_name: str) -> None:
    """In Markdown."""
    rows = [["engine", "wall s", "range", "ratio", "CPU s", "peak MB", f"{rate_name} %", "sub/del/ins"]]
    for result in results:
        walls = [run.wall_seconds for run in result.runs]
        rows.append(
            [
                result.name,
                f"{result.wall_seconds:.2f}",
                f"{min(walls):.2f}-{max(walls):.2f}",
                f"{result.ratio:.2f}",
                f"{statistics.median(run.cpu_seconds for run in result.runs):.2f}",
                f"{result.peak_bytes / 1e6:.0f}",
                f"{100 * result.error_rate:.2f}",
                "/".join(map(str, result.errors.values())),
            ]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * widths[0], *(":".rjust(width, "-") for width in widths[1:])])
    for name, *figures in rows:
        cells = [name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]
        print("|", " | ".join(cells), "|")


def processor_name() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.machine())


def main() -> None:
    arguments = parse_arguments()
    settings = engines.Settings(arguments.threads, arguments.beam_size, arguments.language)
    chosen = choose_engines(arguments, settings)
    load = os.getloadavg()[0]
    with tempfile.TemporaryDirectory() as scratch:
        recordings = corpus.prepare(
            arguments.folder, Path(scratch), arguments.minutes, joined=not arguments.clips
        )
        if not recordings:
            sys.exit(f"no clip of {arguments.folder} fits in {arguments.minutes} minutes")
        # Untimed: it brings programs and models into the page cache, and finds a broken engine early.
        warm_up = corpus.write_recording(Path(scratch, "warm-up.wav"), [(corpus.PAUSE * 4, "")])
        for engine in chosen:
            measure(engine, [warm_up])
        runs = run_in_turns(chosen, recordings, arguments.repeats)

    scorer = corpus.Scorer(arguments.language)
    results = summarise(chosen, runs, recordings, scorer)
    conditions = {
        "model": arguments.model.resolve().name,
        "recordings": len(recordings),
        "audio_seconds": round(sum(recording.seconds for recording in recordings), 1),
        **asdict(settings),
        "repeats": arguments.repeats,
        "processor": processor_name(),
        "load_before": round(load, 2),
    }
    print(", ".join(f"{name.replace('_', ' ')} {value}" for name, value in conditions.items()), end="\n\n")
    print_table(results, "CER" if scorer.by_character else "WER")
    if arguments.json:
        report = conditions | {"results": [asdict(result) for result in results]}
        arguments.json.write_text(json.dumps(report, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
