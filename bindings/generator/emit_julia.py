"""Writes the ccall layer."""

from header import Alias, Callback, Declaration, Enum, Function, Handle, Header, Struct, split_type
from layout import NOTICE, listing, wrap
from schema import Row, Schema

PREAMBLE = f"""# The C API through ccall, name for name.
# {NOTICE}"""

TYPES = {
    "void": "Cvoid",
    "char": "Cchar",
    "double": "Float64",
    "size_t": "Csize_t",
    "uint8_t": "UInt8",
    "int32_t": "Int32",
    "uint32_t": "UInt32",
    "uint64_t": "UInt64",
}


def emit(header: Header, schema: Schema) -> str:
    blocks = [
        f"{wrap(declaration.doc, '# ')}\n{_declaration(declaration, schema)}"
        for declaration in header.declarations
    ]
    return "\n\n".join([PREAMBLE, *blocks]) + "\n"


def _declaration(declaration: Declaration, schema: Schema) -> str:
    name = declaration.name
    match declaration:
        case Alias():
            return f"const {name} = {_type(declaration.type)}"
        case Handle():
            return f"abstract type {name} end"
        case Enum():
            constants = [f"const {each.name} = {each.value}" for each in declaration.constants]
            choices = (f"{choice} = {value}" for choice, value in declaration.choices.items())
            return "\n".join([*constants, listing(f"const {name} = (; ", choices, ")")])
        case Struct():
            return _struct(declaration, schema.rows(name))
        case Callback():
            return f"const {name} = Ptr{{Cvoid}}"
        case Function():
            return _function(declaration)
    raise ValueError(f"no Julia form for {name}")


def _struct(struct: Struct, rows: dict[str, Row]) -> str:
    name = struct.name
    fields = [f"    {field.name}::{_type(field.type)}" for field in struct.fields]
    if not struct.is_sized:
        return "\n".join([f"struct {name}", *fields, "end"])
    lines = [f"mutable struct {name} <: Sized", *fields, f"    {name}() = new()", "end"]
    meanings = [f"{key} = {meaning}" for key, row in rows.items() if (meaning := _meaning(row))]
    if meanings:
        lines.append(listing(f"meanings(::{name}) = (; ", meanings, ")"))
    return "\n".join(lines)


def _meaning(row: Row) -> str:
    if row.may_be_auto:
        return "NumberOr(:auto, QRL_VALIDATE_AUTO)"
    if row.may_be_none:
        return "NumberOr(nothing, Inf)"
    return "Bool" if row.kind == "flag" else row.enum


def _function(function: Function) -> str:
    names = [parameter.name for parameter in function.parameters]
    typed = [f"{parameter.name}::{_type(parameter.type)}" for parameter in function.parameters]
    return "\n".join(
        [
            listing(f"function {function.name}(", names, ")"),
            listing(f"    @ccall library.{function.name}(", typed, f")::{_type(function.result)}"),
            "end",
        ]
    )


def _type(spelling: str) -> str:
    if spelling == "const char *":
        return "Cstring"
    base, depth = split_type(spelling)
    return "Ptr{" * depth + TYPES.get(base, base) + "}" * depth
