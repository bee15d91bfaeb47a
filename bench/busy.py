"""How much engines slow down beside programs that keep cores busy."""

import argparse
import statistics

import corpus
import engines
import report
import timing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--busy", type=int, default=0, metavar="COUNT", help="run steno again beside so many busy programs")
    add("--busy-peers", action="store_true", help="and the peers too, which may take very long")


def measure_cells(
    chosen: list[engines.Engine],
    idle: list[report.Result],
    recordings: list[corpus.Recording],
    arguments: argparse.Namespace,
) -> list[dict[str, str]]:
    """For each engine's row. One that is fed at a microphone's pace takes the audio's time in any case."""
    if arguments.busy < 1:
        return [{} for _ in chosen]
    cells = [{"busy s": "-", "slowdown": "-"} for _ in chosen]
    picked = [
        index
        for index, engine in enumerate(chosen)
        if (arguments.busy_peers or engine.name.startswith("steno"))
        and not (engine.feed and engine.feed.paced)
    ]
    with timing.busy_programs(arguments.busy):
        runs = timing.run_in_turns([chosen[index] for index in picked], recordings, arguments.repeats)
    for index, own in zip(picked, runs, strict=True):
        wall = statistics.median(run.wall_seconds for run in own)
        cells[index] = {"busy s": f"{wall:.2f}", "slowdown": f"{wall / idle[index].wall_seconds:.2f}"}
    return cells
