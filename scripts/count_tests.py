"""Adds up the test cases in JUnit reports from CTest and pytest; the exit status is 1 if any failed."""

import re
import sys
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree


def count_entry(entry: ElementTree.Element) -> Counter[str]:
    """An entry is one case, or a whole cmocka program whose output names its cases."""
    failed = entry.find("failure") is not None or entry.find("error") is not None
    failed |= entry.get("status") == "notrun"  # CTest calls a program that is missing skipped
    output = entry.findtext("system-out", "")
    started = output.count("[ RUN      ] ")
    if not started:
        return Counter(["failed" if failed else "passed" if entry.find("skipped") is None else "skipped"])

    passed = output.count("[       OK ] ")
    skipped = sum(int(count) for count in re.findall(r"\[  SKIPPED \] (?:.*: )?(\d+) test\(s\)", output))
    # A program may fail with no case to blame, as when it leaks.
    return Counter(passed=passed, skipped=skipped, failed=max(started - passed - skipped, int(failed)))


def count_report(path: Path) -> Counter[str]:
    """A runner that left no report, or ran nothing, counts as a failure."""
    try:
        entries = list(ElementTree.parse(path).iter("testcase"))
    except (OSError, ElementTree.ParseError):
        entries = []
    if not entries:
        print(f"{path} reports no tests", file=sys.stderr)
        return Counter(failed=1)
    return sum(map(count_entry, entries), Counter())


def main() -> int:
    total: Counter[str] = sum((count_report(Path(name)) for name in sys.argv[1:]), Counter())
    print(f"{total['passed']} passed, {total['failed']} failed, {total['skipped']} skipped")
    return int(total["failed"] > 0)


if __name__ == "__main__":
    sys.exit(main())
