#!/usr/bin/env python3
"""Draws the ratios in the JSON of compare.py and compare_nemo.py as one SVG, on standard output."""

import argparse
import html
import json
from collections.abc import Iterator
from pathlib import Path

WIDTH, LINE, BARS_AT, LONGEST_BAR = 680, 20, 250, 370  # pixels
OWN_COLOUR, PEER_COLOUR = "#1f6feb", "#9aa4b0"

Bars = list[tuple[str, float]]


def read_contests(paths: list[Path]) -> Iterator[tuple[str, Bars]]:
    """The first row is the one that the ratios are to; steno's others are left out."""
    for path in paths:
        for contest in json.loads(path.read_text(encoding="utf-8"))["contests"]:
            peers = [row for row in contest["table"] if not row["engine"].startswith("steno")]
            bars = [(row["engine"].partition(",")[0], float(row["ratio"])) for row in peers]
            yield contest["title"], [("steno", 1.0), *sorted(bars, key=lambda bar: bar[1])]


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{attributes}>{html.escape(words)}</text>'


def draw(contests: list[tuple[str, Bars]]) -> str:
    scale = LONGEST_BAR / max(ratio for _, bars in contests for _, ratio in bars)
    y = LINE + 4
    shapes = [text(12, y, "Time taken, as a multiple of steno's. Shorter is faster.")]
    for title, bars in contests:
        y += LINE * 3 // 2
        shapes.append(text(12, y, title, ' font-weight="bold"'))
        for name, ratio in bars:
            y += LINE
            colour = OWN_COLOUR if name == "steno" else PEER_COLOUR
            shapes += [
                text(BARS_AT - 8, y, name, ' text-anchor="end"'),
                f'<rect x="{BARS_AT}" y="{y - 12}" width="{ratio * scale:.0f}" height="15" fill="{colour}"/>',
                text(BARS_AT + ratio * scale + 6, y, f"{ratio:.1f}"),
            ]
    size = f'width="{WIDTH}" height="{y + LINE}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13">'
    return "\n".join([head, f'<rect {size} fill="white"/>', *shapes, "</svg>"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", metavar="JSON")
    print(draw(list(read_contests(parser.parse_args().results))))


if __name__ == "__main__":
    main()
