"""The rows of docs/limits.md, the trials that go with them, and the caps under which those run."""

import re
import resource
from typing import NamedTuple

from server_support import ROOT

UNITS = {"KiB": 2**10, "MiB": 2**20, "MB": 10**6, "hours": 3600}
CPU_SECONDS, MEMORY_BYTES = 10, 1 << 30


class Limit(NamedTuple):
    value: int
    spellings: list[str]  # of which a refusal must hold one


def read_limits():
    """By the first cell of each row. The library's options are left to tests/faults/test_option_limits.c."""
    page = (ROOT / "docs/limits.md").read_text()
    tables = page[page.index("## Other options") : page.index("## Stated elsewhere")]
    limits = {}
    for what, cell in re.findall(r"^\| (.+?) \| (.*?\d.*?) \|", tables, re.MULTILINE):
        number, unit = re.search(r"(\d+) ?(\w*)", cell.replace(",", "")).groups()
        value = int(number) * UNITS.get(unit, 1)
        assert what not in limits
        limits[what] = Limit(value, [str(value), f"{number} {unit}"] if unit in UNITS else [number])
    return limits


def cap(pid=0, threads=0):
    """The stacks of threads count as memory, touched or not."""
    memory = MEMORY_BYTES + threads * (17 << 20)
    resource.prlimit(pid, resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    resource.prlimit(pid, resource.RLIMIT_DATA, (memory, memory))
