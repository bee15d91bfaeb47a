#!/usr/bin/env python3
"""Runs steno beside whisper.cpp and faster-whisper, and prints time, peak memory and error rate.

docs/performance.md describes the method.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import busy
import corpus
import engines
import report
import timing


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="audio files and transcripts.tsv: a file's name, a tab, its text")
    add("--model", type=Path, required=True, help="steno's: a Hugging Face folder or a model's file")
    add("--minutes", type=float, default=5, help="the most audio to use (default: %(default)s)")
    add("--copies", type=int, default=1, help="use that audio so many times over (default: %(default)s)")
    add("--clips", action="store_true", help="keep the clips apart instead of joining them")
    add("--language", default="en", help="a code (default: %(default)s)")
    add("--device", choices=["cpu", "vulkan"], default="cpu", help="default: %(default)s")
    add("--threads", type=int, default=2, help="default: %(default)s")
    add("--beam-size", type=int, default=5, help="default: %(default)s")
    add("--repeats", type=int, default=3, help="default: %(default)s")
    add("--json", type=Path, metavar="FILE", help="also write every run and its text here")
    add("--steno", type=Path, default=engines.STENO, metavar="PROGRAM")
    add("--variant", action="append", default=[], metavar="=FLAGS", help="steno again, with these flags too")
    add("--whisper-cpp", type=Path, metavar="PROGRAM", help="its whisper-cli")
    add("--ggml-model", type=Path, action="append", default=[], metavar="FILE", help="each gets a row")
    add("--whisper-cpp-variant", action="append", default=[], metavar="=FLAGS", help="as --variant")
    add("--faster-whisper", nargs="+", choices=["sequential", "batched"], default=[])
    add(
        "--ct2-cache", type=Path, default=engines.BUILD / "ct2", metavar="FOLDER", help="for converted models"
    )
    busy.add_arguments(parser)
    arguments = parser.parse_args()
    if bool(arguments.whisper_cpp) != bool(arguments.ggml_model):
        parser.error("--whisper-cpp and --ggml-model go together")
    if min(arguments.threads, arguments.beam_size, arguments.repeats, arguments.copies) < 1:
        parser.error("--threads, --beam-size, --repeats and --copies must be at least 1")
    if arguments.faster_whisper and (arguments.device != "cpu" or not arguments.model.is_dir()):
        parser.error("--faster-whisper needs --device cpu, and a Hugging Face folder as --model")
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


def main() -> None:
    arguments = parse_arguments()
    settings = engines.Settings(arguments.threads, arguments.beam_size, arguments.language, arguments.device)
    chosen = choose_engines(arguments, settings)
    load = os.getloadavg()[0]
    with tempfile.TemporaryDirectory() as scratch:
        recordings = corpus.prepare(
            arguments.folder,
            Path(scratch),
            arguments.minutes,
            joined=not arguments.clips,
            copies=arguments.copies,
        )
        if not recordings:
            sys.exit(f"no clip of {arguments.folder} fits in {arguments.minutes} minutes")
        # Untimed: it brings programs and models into the page cache, and finds a broken engine early.
        warm_up = corpus.write_recording(Path(scratch, "warm-up.wav"), [(corpus.PAUSE * 4, "")])
        for engine in chosen:
            timing.measure(engine, [warm_up])
        runs = timing.run_in_turns(chosen, recordings, arguments.repeats)
        scorer = corpus.Scorer(arguments.language)
        results = report.summarise(chosen, runs, recordings, scorer)
        busy_cells = busy.measure_cells(chosen, results, recordings, arguments)

    conditions = {
        "model": arguments.model.resolve().name,
        "recordings": len(recordings),
        "audio_seconds": round(sum(recording.seconds for recording in recordings), 1),
        **asdict(settings),
        "repeats": arguments.repeats,
        "busy_programs": arguments.busy,
        "processor": report.processor_name(),
        "load_before": round(load, 2),
    }
    report.print_conditions(conditions)
    table = [
        report.time_cells(result) | cells | report.error_cells(result, scorer)
        for result, cells in zip(results, busy_cells, strict=True)
    ]
    report.print_table(table)
    if arguments.json:
        title = f"{conditions['model']}, {settings.beam_size} beams, {conditions['audio_seconds']} s"
        contest = {"title": title, "table": table, "results": [asdict(result) for result in results]}
        report.write_json(arguments.json, conditions | {"contests": [contest]})


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(str(error))
