"""The C interfaces: a header says what to ask, and the compiler and the built library answer."""

import re
import struct
import subprocess

import pytest
from pycparser import c_ast, c_generator, c_parser
from surface_support import CC, LIBRARIES, ROOT, needed

STANDARD_TYPES = ["bool", "size_t", *(f"{sign}int{bits}_t" for sign in ["", "u"] for bits in [8, 16, 32, 64])]

PRELUDE = r"""
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

static void number(const char *line, double value) { printf("%s %g\n", line, value); }
static void text(const char *line, const char *it) { printf(it ? "%s \"%s\"\n" : "%s NULL\n", line, it); }
static void pointer(const char *line, int is_set) { printf("%s %s\n", line, is_set ? "set" : "NULL"); }
"""


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def parse(header):
    """Without the system's headers and GNU C, of which the parser knows nothing."""
    source = re.sub(r"^#include.*", "", header.read_text(), flags=re.MULTILINE)
    known = "".join(f"typedef int {name};" for name in STANDARD_TYPES)
    plain = output_of(CC, "-E", "-P", "-undef", "-xc", "-", input=known + source)
    return c_parser.CParser().parse(plain).ext[len(STANDARD_TYPES) :]


def spell(declaration):
    """Its type. Parameters' names are no part of that."""

    def forget_names(node):
        if isinstance(node, c_ast.TypeDecl):
            node.declname = None
        for child in node:
            forget_names(child)

    forget_names(declaration)
    return c_generator.CGenerator().visit(declaration.type).strip()


class Questions:
    """The statements of a C program that prints the lines."""

    def __init__(self, header):
        self.source = header.read_text()
        self.declarations = parse(header)
        self.names = {declaration.name for declaration in self.declarations}
        self.statements = []
        for name in re.findall(r"^#define (\w+) +[\d(]", self.source, re.MULTILINE):
            self.say(f"constant {name} = %d", name)
        for declaration in self.declarations:
            self.ask(declaration)

    def say(self, line, *values):
        arguments = ", ".join([f'"{line}\\n"', *values])
        self.statements.append(f"printf({arguments});")

    def ask(self, declaration):
        name, is_typedef = declaration.name, isinstance(declaration, c_ast.Typedef)
        inner = declaration.type.type if is_typedef else declaration.type
        if isinstance(inner, c_ast.Enum):
            self.ask_enum(name, [value.name for value in inner.values.enumerators])
        elif isinstance(inner, c_ast.Struct) and inner.decls:
            self.ask_struct(name, {field.name: spell(field) for field in inner.decls})
        else:
            self.say(f"{'type' if is_typedef else 'function'} {name}: {spell(declaration)}")

    def ask_enum(self, name, values):
        namer = f"{(name or '').removesuffix('_type')}_name"
        if name:
            self.say(f"enum {name}: %zu bytes", f"sizeof({name})")
        for value in values:
            self.say(f"enum {name} {value} = %d" if name else f"constant {value} = %d", f"(int){value}")
            if namer in self.names:
                self.say(f"enum {name} {value} is called %s", f"{namer}({value})")

    def ask_struct(self, name, fields):
        is_fixed = not name.startswith("steno_") or re.search(
            rf"never grows\. \*/\ntypedef struct {name} ", self.source
        )
        self.say(f"struct {name} size {'=' if is_fixed else '>='} %zu", f"sizeof({name})")
        for field, spelling in fields.items():
            self.say(f"struct {name} +%03zu {field}: {spelling}", f"offsetof({name}, {field})")
        if f"{name}_init" in self.names:
            self.ask_options(name, fields)

    def ask_options(self, name, fields):
        """A field in what is padding today would not change the size, by which versions are told apart."""
        self.statements.append(f"{{ {name} it; {name}_init(&it, sizeof it);")
        starts = [f"offsetof({name}, {field})" for field in fields]
        for (field, spelling), start, following in zip(
            fields.items(), starts, [*starts[1:], "sizeof it"], strict=True
        ):
            end = f"{start} + sizeof it.{field}"
            self.statements.append(f"if ({end} < {following})")
            self.say(f"struct {name} +%03zu padding", end)
            show = "text" if spelling == "const char *" else "pointer" if "*" in spelling else "number"
            if field != "size":
                self.statements.append(
                    f'{show}("default {name}.{field} =", {"!!" * (show == "pointer")}it.{field});'
                )
        self.statements.append("}")


def describe(header, library, folder):
    if struct.calcsize("P") != 8:
        pytest.skip("the record has the layouts of 64-bit machines")
    library = needed(LIBRARIES / library)
    statements = "\n".join(Questions(header).statements)
    source = f'#include "{header}"\n{PRELUDE}\nint main(void) {{\n{statements}\n}}\n'
    program = folder / header.stem
    output_of(
        CC, "-std=c11", "-xc", "-", "-xnone", library, f"-Wl,-rpath,{LIBRARIES}", "-o", program, input=source
    )
    exported = output_of("nm", "--dynamic", "--defined-only", "--format=just-symbols", library).split()
    soname = re.search(r"SONAME.*\[(.+)\]", output_of("readelf", "--dynamic", library))[1]
    return [*output_of(program).splitlines(), *(f"export {soname} {name.split('@')[0]}" for name in exported)]


def libsteno(product):
    return describe(ROOT / "include/steno.h", "libsteno.so", product.folder)


def libparakeet(product):
    return describe(ROOT / "compat/parakeet/parakeet_capi.h", "libparakeet.so", product.folder)
