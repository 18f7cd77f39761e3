"""Writes the ctypes layer."""

from header import (
    Alias,
    Callback,
    Declaration,
    Enum,
    Function,
    Handle,
    Header,
    Signature,
    Struct,
    split_type,
)
from layout import NOTICE, listing, wrap
from schema import Row, Schema

PREAMBLE = '''"""The C API through ctypes, name for name.

{notice}
"""
# fmt: off

import ctypes as c

from ._library import Struct, declare

VERSION = "{version}"'''

NUMBERS = {"double", "size_t", "uint8_t", "int32_t", "uint32_t", "uint64_t"}


def emit(header: Header, schema: Schema) -> str:
    blocks = [
        f"{wrap(declaration.doc, '# ')}\n{_declaration(declaration, schema)}"
        for declaration in header.declarations
    ]
    return "\n\n".join([PREAMBLE.format(notice=NOTICE, version=header.version), *blocks]) + "\n"


def _declaration(declaration: Declaration, schema: Schema) -> str:
    name = declaration.name
    match declaration:
        case Alias():
            return f"{name} = {_type(declaration.type)}"
        case Handle():
            return f"class {name}(c.Structure):\n    pass"
        case Enum():
            constants = [f"{each.name} = {each.value}" for each in declaration.constants]
            choices = (f'"{choice}": {value}' for choice, value in declaration.choices.items())
            return "\n".join([*constants, listing(f"{name} = {{", choices, "}")])
        case Struct():
            return _struct(declaration, schema.rows(name))
        case Callback():
            return listing(f"{name} = c.CFUNCTYPE(", _signature(declaration), ")")
        case Function():
            return listing(f"{name} = declare(", [f'"{name}"', *_signature(declaration)], ")")
    raise ValueError(f"no Python form for {name}")


def _struct(struct: Struct, rows: dict[str, Row]) -> str:
    fields = (f'("{field.name}", {_type(field.type)})' for field in struct.fields)
    lines = [f"class {struct.name}(Struct):", listing("    _fields_ = (", fields, ")")]
    meanings = {
        "_enums_": [f'"{name}": {row.enum}' for name, row in rows.items() if row.enum],
        "_flags_": [f'"{name}"' for name, row in rows.items() if row.kind == "flag"],
        "_may_be_auto_": [f'"{name}"' for name, row in rows.items() if row.may_be_auto],
    }
    lines += [listing(f"    {key} = {{", items, "}") for key, items in meanings.items() if items]
    return "\n".join(lines)


def _signature(signature: Signature) -> list[str]:
    """An array argument is a plain address, which NumPy's `ctypes` attribute can stand for."""
    arguments = [
        "c.c_void_p" if _is_array(parameter.type) else _type(parameter.type)
        for parameter in signature.parameters
    ]
    return [_type(signature.result), *arguments]


def _is_array(spelling: str) -> bool:
    base, depth = split_type(spelling)
    return base in NUMBERS and depth == 1


def _type(spelling: str) -> str:
    base, depth = split_type(spelling)
    if base == "void" and depth == 0:
        return "None"
    if base in ("void", "char"):
        base, depth = f"c.c_{base}_p", depth - 1
    elif base in NUMBERS:
        base = "c.c_" + (base if base == "size_t" else base.removesuffix("_t"))
    return "c.POINTER(" * depth + base + ")" * depth
