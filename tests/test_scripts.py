"""The count on the last line of scripts/test must never hide a failure."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[1] / "scripts/count_tests.py"

PASSES = "[ RUN      ] a\n[       OK ] a\n"
FAILS = "[ RUN      ] b\n[  FAILED  ] b\n[  FAILED  ] 1 test(s), listed below:\n[  FAILED  ] b\n"
SKIPS = "[ RUN      ] c\n[  SKIPPED ] c\n[  SKIPPED ] 1 test(s), listed below:\n[  SKIPPED ] c\n"
CRASHES = "[ RUN      ] d\n"


def program(output, failure=""):
    return f"<testcase>{failure}<system-out>{output}</system-out></testcase>"


@pytest.mark.parametrize(
    ("entries", "counts"),
    [
        (program(2 * PASSES + SKIPS), (2, 0, 1)),
        (program(PASSES + 2 * FAILS, "<failure/>"), (1, 2, 0)),
        (program(PASSES + CRASHES, "<failure/>"), (1, 1, 0)),
        (program(PASSES, "<failure/>"), (1, 1, 0)),
        (program("", "<failure/>"), (0, 1, 0)),
        ('<testcase status="notrun"><skipped/></testcase>', (0, 1, 0)),
        ("<testcase/><testcase><skipped/></testcase><testcase><error/></testcase>", (1, 1, 1)),
        ("", (0, 1, 0)),
        ("<testcase", (0, 1, 0)),
    ],
    ids=["skip", "failures", "crash", "leak", "no start", "not built", "pytest", "empty", "cut off"],
)
def test_cases_are_counted(tmp_path, entries, counts):
    report = tmp_path / "report.xml"
    report.write_text(f"<testsuite>{entries}</testsuite>")
    result = subprocess.run([sys.executable, SCRIPT, report], capture_output=True, text=True)
    assert result.stdout == "{} passed, {} failed, {} skipped\n".format(*counts)
    assert result.returncode == (counts[1] > 0)
