#!/usr/bin/env python3
"""Writes the recording that compare.py would use, as speech for bench-jobs."""

import argparse
from pathlib import Path

import corpus


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="as for compare.py, like the options")
    parser.add_argument("wav", type=Path)
    parser.add_argument("--minutes", type=float, default=5)
    parser.add_argument("--copies", type=int, default=1)
    arguments = parser.parse_args()
    clips = corpus.repeat_clips(arguments.folder, arguments.minutes, arguments.copies)
    print(f"{corpus.write_recording(arguments.wav, clips).seconds:.1f} s")


if __name__ == "__main__":
    main()
