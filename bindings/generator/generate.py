"""Generates files from include/qrl.h and the library's schema.

The library is built from the first of them, and so it takes two runs: one without --schema, and one
with the program that prints the built library's schema.
"""

import argparse
import shutil
import sys
from pathlib import Path

import emit_choices
import emit_julia
import emit_python
import emit_reference
import emit_types
from header import Header, read_header
from schema import Schema, read_schema

ROOT = Path(__file__).resolve().parents[2]
FROM_SCHEMA = {
    "bindings/python/libqrl/_raw.py": emit_python.emit,
    "bindings/python/libqrl/_types.py": emit_types.emit,
    "bindings/julia/src/raw.jl": emit_julia.emit,
    "docs/reference.md": emit_reference.emit,
}


def check_rows(header: Header, schema: Schema) -> None:
    """Every plain option needs a row, and so does every flag or choice in a result."""
    for struct in header.structs.values():
        wants_all = struct.name.endswith("_options") or struct.name == "qrl_progress"
        for field in struct.fields[1:] if struct.is_sized else ():
            plain = field.type in ("double", "uint32_t", "uint64_t")
            plain &= not field.name.endswith("_length")
            needed = field.type == "int32_t" or (plain and wants_all)
            if needed and field.name not in schema.records.get(struct.name, {}):
                sys.exit(f"{struct.name}.{field.name} needs a row in libqrl/base/schema_rows.c")


def outputs(header: Header, program: Path | None) -> dict[str, str]:
    if not program:
        return {"libqrl/base/choices.h": emit_choices.emit(header)}
    schema = read_schema(program)
    check_rows(header, schema)
    return {name: emit(header, schema) for name, emit in FROM_SCHEMA.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if stale")
    parser.add_argument("--clang", default="clang", help="the Clang program")
    parser.add_argument("--schema", type=Path, help="the program built from dump_schema.c")
    arguments = parser.parse_args()
    if not shutil.which(arguments.clang):
        sys.exit(f"The generator needs {arguments.clang}: install the package clang")

    header = read_header(ROOT / "include/qrl.h", arguments.clang)
    for name, text in outputs(header, arguments.schema).items():
        path = ROOT / name
        if path.exists() and path.read_bytes() == text.encode():
            continue
        if arguments.check:
            sys.exit(f"{name} is stale: run 'make bindings'")
        path.write_bytes(text.encode())


if __name__ == "__main__":
    main()
