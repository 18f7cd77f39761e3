"""Generates the ctypes layer, the ccall layer and the C API reference from include/qrl.h."""

import argparse
import shutil
import sys
from pathlib import Path

import emit_julia
import emit_python
import emit_reference
from header import read_header

OUTPUTS = {
    "bindings/python/libqrl/_raw.py": emit_python.emit,
    "bindings/julia/src/raw.jl": emit_julia.emit,
    "docs/reference.md": emit_reference.emit,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if stale")
    parser.add_argument("--clang", default="clang", help="the Clang program")
    arguments = parser.parse_args()
    if not shutil.which(arguments.clang):
        sys.exit(f"The generator needs {arguments.clang}: install the package clang")

    root = Path(__file__).resolve().parents[2]
    header = read_header(root / "include/qrl.h", arguments.clang)
    for name, emit in OUTPUTS.items():
        path, text = root / name, emit(header).encode()
        if not arguments.check:
            path.write_bytes(text)
        elif path.read_bytes() != text:
            sys.exit(f"{name} is stale: run 'make bindings'")


if __name__ == "__main__":
    main()
