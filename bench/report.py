"""From runs to results, and from results to tables."""

import json
import platform
import statistics
from dataclasses import dataclass
from pathlib import Path

import corpus
import engines
from timing import Run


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


def time_cells(result: Result) -> dict[str, str]:
    walls = [run.wall_seconds for run in result.runs]
    return {
        "engine": result.name,
        "wall s": f"{result.wall_seconds:.2f}",
        "range": f"{min(walls):.2f}-{max(walls):.2f}",
        "ratio": f"{result.ratio:.2f}",
        "CPU s": f"{statistics.median(run.cpu_seconds for run in result.runs):.2f}",
        "peak MB": f"{result.peak_bytes / 1e6:.0f}",
    }


def error_cells(result: Result, scorer: corpus.Scorer) -> dict[str, str]:
    return {
        "CER %" if scorer.by_character else "WER %": f"{100 * result.error_rate:.2f}",
        "sub/del/ins": "/".join(map(str, result.errors.values())),
    }


def print_table(table: list[dict[str, str]]) -> None:
    """In Markdown. Each row has its cells under their columns' headings."""
    rows = [list(table[0]), *(list(row.values()) for row in table)]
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


def print_conditions(conditions: dict[str, object]) -> None:
    print(", ".join(f"{name.replace('_', ' ')} {value}" for name, value in conditions.items()), end="\n\n")


def write_json(path: Path, report: dict[str, object]) -> None:
    path.write_text(json.dumps(report, ensure_ascii=False, indent=1) + "\n", encoding="utf-8")
