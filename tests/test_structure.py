"""The rules that keep the tree in order and the library fit to embed."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
LIBRARIES = Path(os.environ.get("STENO_BIN", ROOT / "build/test/bin/steno")).parents[1] / "lib"

# A room includes only itself and rooms before it.
LIBRARY_ROOMS = ["base", "audio", "text", "formats", "compute", "models", "engine"]
PROGRAM_ROOMS = ["media", "output", "hub", "server", "cli"]


def sources(folder):
    return sorted((ROOT / folder).rglob("*.[ch]"))


def includes(folder, pattern=r'"(.+?)"'):
    """Every (file, header) of a folder."""
    for path in sources(folder):
        for header in re.findall(rf"^\s*#\s*include\s*{pattern}", path.read_text(), re.MULTILINE):
            yield path.relative_to(ROOT), header


def room_of(header):
    return header.split("/")[0]


def rooms_up_to(rooms, path):
    return rooms[: rooms.index(path.parts[1]) + 1]


def is_own(path, header):
    """Whether a header is found beside the file, or is generated."""
    return ".." not in header and ((ROOT / path.parent / header).exists() or "/" not in header)


def test_library_rooms_include_only_rooms_above():
    found = list(includes("src"))
    assert found
    assert not [
        (path, header)
        for path, header in found
        if not is_own(path, header) and room_of(header) not in rooms_up_to(LIBRARY_ROOMS, path)
    ]


def test_program_reaches_the_library_through_its_header():
    found = list(includes("app"))
    assert found
    assert not [
        (path, header)
        for path, header in found
        if not is_own(path, header)
        and header != "engine/tools.h"
        and room_of(header) not in ["base", *rooms_up_to(PROGRAM_ROOMS, path)]
    ]


def test_models_know_no_back_end():
    """But for opening one on the CPU, where the VAD and a transducer's decoder always run."""
    inside = r"compute/(cpu/(?!cpu\.h$)|vulkan/)"
    assert not [entry for entry in includes("src/models") if re.match(inside, entry[1])]


def test_only_base_knows_the_system():
    system = r"<(windows\.h|unistd\.h|pthread\.h|dlfcn\.h|dirent\.h|fcntl\.h|sched\.h|sys/.+?)>"
    assert not [entry for entry in includes("src", system) if entry[0].parts[1] != "base"]


def symbols(library, *options):
    """Each symbol of a built library, with its section."""
    path = LIBRARIES / library
    if not path.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{path} is missing")
    table = subprocess.run(
        ["nm", "--format=sysv", *options, path], check=True, capture_output=True, text=True
    )
    rows = [line.split("|") for line in table.stdout.splitlines() if "|" in line]
    found = {row[0].strip().split("@")[0]: row[-1].strip() for row in rows}
    assert found
    return {name: section for name, section in found.items() if not re.match(r"__(odr_|ub|a)+san", name)}


def test_shared_library_exports_exactly_the_header():
    declared = set(re.findall(r"STENO_API[^#;(]*?\b(steno_\w+)\(", (ROOT / "include/steno.h").read_text()))
    assert set(symbols("libsteno.so", "--dynamic", "--defined-only")) == declared


def test_static_library_keeps_to_its_prefix():
    names = symbols("libsteno.a", "--defined-only", "--extern-only")
    assert not [name for name in names if not name.startswith("steno_")]


def test_library_never_exits_prints_or_reads_the_environment():
    forbidden = {
        *("exit", "_exit", "_Exit", "quick_exit", "abort", "__assert_fail", "atexit", "signal", "sigaction"),
        *("stdout", "stderr", "printf", "vprintf", "__printf_chk", "puts", "putchar", "perror"),
        *("getenv", "secure_getenv", "setenv", "environ", "setlocale", "system", "rand", "strtok"),
    }
    assert not forbidden & set(symbols("libsteno.a", "--undefined-only"))


def test_library_has_no_mutable_globals():
    writable = re.compile(r"\.t?(bss|data)(?!\.rel\.ro)|\*COM\*")
    sections = symbols("libsteno.a", "--defined-only")
    assert not [name for name, section in sections.items() if writable.match(section)]
