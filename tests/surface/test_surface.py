"""Holds the built product to the record of its public surface. docs/compatibility.md is the manual."""

import os
import re

import pytest
import surface_commands
import surface_library
import surface_server
from surface_support import RECORD, ROOT

ADD = "STENO_SURFACE=add build/venv/bin/pytest tests/surface"
PARTS = [
    surface_library.libsteno,
    surface_library.libparakeet,
    surface_commands.commands,
    surface_commands.stand_ins,
    surface_commands.json_output,
    surface_server.server,
    surface_server.stand_in_servers,
    surface_server.codes,
]

pytestmark = pytest.mark.slow  # a sanitizer's runtime changes the exports, and must be loaded first


def breaks(recorded, found):
    """The recorded lines that no longer hold. One that ends in ">= N" holds with a larger N."""
    bounds = dict(line.split(" >= ") for line in found if " >= " in line)

    def has_grown(line):
        subject, _, least = line.partition(" >= ")
        return subject in bounds and int(bounds[subject]) > int(least)

    return sorted(line for line in recorded - found if not has_grown(line))


def verdict(recorded, found):
    """What to tell the author of a change; None if it leaves the surface alone."""
    gone, new = breaks(recorded, found), sorted(found - recorded)
    listing = "".join([*(f"\n- {line}" for line in gone), *(f"\n+ {line}" for line in new)])
    if gone:
        return (
            f"This breaks the public surface, which is not allowed. Bring back each line with a '-':{listing}"
        )
    return (
        f"This adds to the public surface, for good. If that is meant, run\n{ADD}\n{listing}" if new else None
    )


def recorded_lines(part):
    return set((RECORD / f"{part.__name__}.txt").read_text().splitlines())


@pytest.mark.parametrize("part", PARTS, ids=lambda part: part.__name__)
def test_the_surface_is_as_recorded(product, part):
    product.restore("0.1.0")
    found = set(part(product))
    assert found
    if os.environ.get("STENO_SURFACE") == "add" and not breaks(recorded_lines(part), found):
        (RECORD / f"{part.__name__}.txt").write_text("".join(f"{line}\n" for line in sorted(found)))
    if message := verdict(recorded_lines(part), found):
        pytest.fail(message, pytrace=False)


def test_no_options_struct_ends_in_padding():
    """The next field must change the size. Where the struct would end in padding, add a reserved field."""
    lines = recorded_lines(surface_library.libsteno)
    names = {found[1] for line in lines if (found := re.match(r"struct (\w+_options) ", line))}
    assert len(names) >= 3
    for name in names:
        assert not max(line for line in lines if line.startswith(f"struct {name} +")).endswith("padding")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (
            "double start, end;\n    float prob",
            "double end, start;\n    float prob",
            "- struct steno_word +008 start",
        ),
        ("} steno_token;", "void *more; } steno_token;", "- struct steno_token size = 32"),
        (
            "    double start_time;",
            "int more; double start_time;",
            "- struct steno_stream_options +012 padding",
        ),
        ("int timeout_ms,", "long timeout_ms,", "- function steno_stream_next"),
        ("STENO_LOG_INFO = 1", "STENO_LOG_INFO = 3", "- enum steno_log_level STENO_LOG_INFO = 1"),
        ("} steno_segment;", "void *more; } steno_segment;", "This adds to the public surface"),
    ],
)
def test_a_changed_header_is_noticed(tmp_path, old, new, words):
    header = tmp_path / "steno.h"
    header.write_text((ROOT / "include/steno.h").read_text().replace(old, new))
    found = set(surface_library.describe(header, "libsteno.so", tmp_path))
    message = verdict(recorded_lines(surface_library.libsteno), found)
    assert words in message
    assert ("not allowed" in message) == words.startswith("-")
