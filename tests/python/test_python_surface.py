"""That the package agrees with the C headers below it, and keeps its promises to the programs above it."""

import ast
import ctypes
import enum
import os
import re
import subprocess
from pathlib import Path

import pytest

steno = pytest.importorskip("steno")
native = steno._native

ROOT = Path(__file__).resolve().parents[2]
RECORD = Path(__file__).with_name("surface.txt")
HEADERS = re.sub(
    r"/\*.*?\*/",
    "",
    (ROOT / "include/steno.h").read_text() + (ROOT / "python/bridge/bridge.h").read_text(),
    flags=re.DOTALL,
)
SCALARS = {
    ctypes.c_bool: "bool",
    ctypes.c_int: "int",
    ctypes.c_size_t: "size_t",
    ctypes.c_double: "double",
    ctypes.c_float: "float",
}


def declared(base):
    return {name: it for name, it in vars(native).items() if isinstance(it, type) and issubclass(it, base)}


def kind_in_python(ctype):
    if ctype is None:
        return "void"
    return ctype.__name__ if issubclass(ctype, ctypes.Structure) else SCALARS.get(ctype, "pointer")


def kind_in_c(declaration):
    if re.search(r"[*[]", declaration):
        return "pointer"
    name = declaration.split()[0]
    if f"typedef enum {name} " in HEADERS:
        return "int"
    return SCALARS[ctypes.c_uint64] if name == "uint64_t" else name


def members(struct):
    """The name and kind of each, so that one that hides in padding or has another type is seen too."""
    for declaration in re.search(rf"struct {struct} {{(.*?);\s*}}", HEADERS, re.DOTALL)[1].split(";"):
        first, *others = re.sub(r"\)\(.*", "", declaration).split(",")
        for member in (first, *(re.sub(r"\*?\w+$", "", first) + other for other in others)):
            yield re.search(r"(\w+)(\[\d+\])?$", member)[1], kind_in_c(member)


def test_structs_have_the_headers_members():
    structs = declared(ctypes.Structure)
    assert "steno_stream_options" in structs
    for name, struct in structs.items():
        assert [(field, kind_in_python(ctype)) for field, ctype in struct._fields_] == list(members(name))


def test_layouts_and_constants_are_the_compilers():
    facts = [f"STENO_MAX_CHANNELS == {native.MAX_CHANNELS}"]
    for name, struct in declared(ctypes.Structure).items():
        facts.append(f"sizeof({name}) == {ctypes.sizeof(struct)}")
        for field, _ in struct._fields_:
            facts.append(f"offsetof({name}, {field}) == {getattr(struct, field).offset}")
            facts.append(f"sizeof((({name} *)0)->{field}) == {getattr(struct, field).size}")
    for name, values in declared(enum.IntEnum).items():
        prefix = re.sub(r"_(status|level|type|cause)$", "", name).upper()
        facts += [f"{prefix}_{value.name} == {value.value}" for value in values]
    source = '#include "bridge.h"\n' + "".join(f'_Static_assert({fact}, "{fact}");\n' for fact in facts)
    folders = [f"-I{ROOT / folder}" for folder in ("include", "python/bridge")]
    subprocess.run(["cc", "-fsyntax-only", *folders, "-xc", "-"], input=source, text=True, check=True)


def test_functions_and_callbacks_have_the_headers_signatures():
    signatures = native.FUNCTIONS | {
        name: (it._restype_, *it._argtypes_)
        for name, it in vars(native).items()
        if name.endswith("_callback")
    }
    signatures[r"\(\*is_cancelled\)"] = signatures.pop("cancel_callback")
    for name, types in signatures.items():
        result, parameters = re.search(rf"(\w+ \*?){name}\((.*?)\);", HEADERS, re.DOTALL).groups()
        declarations = [result, *([] if parameters == "void" else parameters.split(","))]
        assert list(map(kind_in_python, types)) == list(map(kind_in_c, declarations)), name


def test_version_is_the_projects():
    assert f"project(steno VERSION {steno.__version__} " in (ROOT / "CMakeLists.txt").read_text()


def spell(node):
    """From the source, which reads the same under every version of Python and NumPy."""
    if isinstance(node, ast.FunctionDef):
        if "property" in map(ast.unparse, node.decorator_list):
            return f"{node.name}: {ast.unparse(node.returns)}"
        return f"{node.name}({ast.unparse(node.args)}) -> {ast.unparse(node.returns)}"
    if isinstance(node, ast.ClassDef):
        return f"class {node.name}({', '.join(map(ast.unparse, node.bases + node.keywords))})"
    return ast.unparse(node)


def named(body):
    """The definitions among some statements."""
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name, node
        elif isinstance(node, ast.AnnAssign):
            yield ast.unparse(node.target), node


def surface():
    modules = [ast.parse(path.read_text()) for path in (ROOT / "python/steno").glob("*.py")]
    definitions = {name: node for module in modules for name, node in named(module.body)}
    for name in steno.__all__:
        yield spell(node := definitions[name])
        protocols = ["__iter__", "__next__", "__enter__"] + ["__init__"] * (name in ("Model", "Error"))
        for member, value in named(node.body if isinstance(node, ast.ClassDef) else []):
            if member[0] != "_" or member in protocols:
                yield f"{name}.{spell(value)}"


def test_surface_is_as_recorded():
    """A line that goes or changes breaks users. After an addition, run this with STENO_RECORD_SURFACE=1."""
    if os.environ.get("STENO_RECORD_SURFACE"):
        RECORD.write_text("".join(f"{line}\n" for line in surface()))
    assert list(surface()) == RECORD.read_text().splitlines()


def test_manual_names_everything():
    manual = (ROOT / "docs/python.md").read_text()
    names = {re.match(r"(?:class |\w+\.)?(\w+)", line)[1] for line in surface()}
    assert not [name for name in names if name[0] != "_" and not re.search(rf"\b{name}\b", manual)]
