"""Writes the C API reference."""

import math
import re
from collections.abc import Sequence

from header import Alias, Callback, Declaration, Enum, Function, Handle, Header, Struct, Variable
from layout import NOTICE, listing, wrap
from schema import Gate, Row, Schema


def emit(header: Header, schema: Schema) -> str:
    names = {declaration.name for declaration in header.declarations}
    contents = " · ".join(f"[{title}](#{title.lower()})" for title in header.sections)
    blocks = [f"<!-- {NOTICE} -->", "# C API reference", contents]
    blocks.append(wrap(_prose(header.introduction, names)))
    for title, declarations in header.sections.items():
        blocks.append(f"## {title}")
        for declaration in declarations:
            blocks.append(f"### {declaration.name}")
            blocks.append(wrap(_prose(declaration.doc, names)))
            if declaration.name.endswith("_options") and isinstance(declaration, Struct):
                blocks.append(_options(declaration, header, schema, names))
            else:
                blocks.append(_details(declaration, names))
            if declaration.name == "qrl_trainer_options":
                blocks.append(_algorithms(header, schema))
            if declaration.name == "qrl_circuit_add":
                blocks.append(_gates(schema.gates, names))
    return "\n\n".join(blocks) + "\n"


def _details(declaration: Declaration, names: set[str]) -> str:
    name = declaration.name
    match declaration:
        case Enum():
            rows = [
                (f"`{each.name}`", f"`{each.value}`", _prose(each.doc, names))
                for each in declaration.constants
            ]
            return _table(("Constant", "Value", "Meaning"), rows)
        case Struct():
            rows = [
                (f"`{field.name}`", f"`{field.type}`", _prose(field.doc, names))
                for field in declaration.fields
            ]
            return _table(("Field", "Type", "Meaning"), rows)
        case Alias():
            code = f"typedef {declaration.type} {name};"
        case Handle():
            code = f"typedef struct {name} {name};"
        case Callback():
            opening = f"typedef {declaration.result} (*{name})("
            code = listing(opening, map(_spell, declaration.parameters), ");")
        case Function():
            opening = _spell(Variable(name, declaration.result)) + "("
            code = listing(opening, [*map(_spell, declaration.parameters)] or ["void"], ");")
    return f"```c\n{code}\n```"


def _spell(variable: Variable) -> str:
    return f"{variable.type} {variable.name}".replace("* ", "*")


def _options(struct: Struct, header: Header, schema: Schema, names: set[str]) -> str:
    rows, lines = schema.rows(struct.name), []
    varying = _varying(schema) if struct.name == "qrl_trainer_options" else []
    for field in struct.fields:
        legal, usual, doc = "", "", field.doc
        if row := rows.get(field.name):
            legal = _prose(_range(row), names)
            usual = "below" if field.name in varying else _value(row, row.usual, header)
            doc += f" Since 1.{row.since}." if row.since else ""
        lines.append((f"`{field.name}`", f"`{field.type}`", legal, usual, _prose(doc, names)))
    return _table(("Field", "Type", "Range", "Default", "Meaning"), lines)


def _varying(schema: Schema) -> list[str]:
    """The options whose default depends on the algorithm."""
    return [
        name
        for name, row in schema.rows("qrl_trainer_options").items()
        if name != "algorithm" and any(own[name] != row.usual for own in schema.algorithms.values())
    ]


def _algorithms(header: Header, schema: Schema) -> str:
    rows, algorithms = schema.rows("qrl_trainer_options"), schema.algorithms.values()
    lines = [
        (f"`{name}`", *(_value(rows[name], own[name], header) for own in algorithms))
        for name in _varying(schema)
    ]
    steps = (_number(own["default_steps"]) for own in algorithms)
    return _table(("Default", *schema.algorithms), [*lines, ("Steps, if no budget", *steps)])


def _gates(gates: list[Gate], names: set[str]) -> str:
    lines = [
        (
            f"`{gate.name}`",
            f"{gate.wires} {'mode' if gate.photonic else 'qubit'}{'s' * (gate.wires > 1)}",
            ", ".join(gate.angles),
            _prose(gate.description, names),
        )
        for gate in gates
    ]
    return _table(("Gate", "Wires", "Angles", "Meaning"), lines)


def _range(row: Row) -> str:
    if row.enum or row.kind == "flag":
        return row.enum or "0 or 1"
    if row.most:
        return f"{_number(row.least)} to {_number(row.most)}"
    if math.isinf(row.least):
        return "any"
    return f"{'above' if row.above_least else 'from'} {_number(row.least)}"


def _value(row: Row, value: float, header: Header) -> str:
    if row.enum:
        return list(header.enums[row.enum].choices)[int(value)]
    automatic = header.enums["qrl_schedule"].constants[0].value
    return "auto" if row.may_be_auto and value == automatic else _number(value)


def _number(value: float) -> str:
    return "infinity" if math.isinf(value) else f"{value:,.12g}"


def _table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (heading, *rows)]
    return "\n".join([lines[0], "|---" * len(heading) + "|", *lines[1:]])


def _prose(text: str, names: set[str]) -> str:
    """Links declared names and escapes Markdown's punctuation, except in code spans."""

    def convert(found: re.Match[str]) -> str:
        token = found[0]
        if token in "*|<>[]":
            return "\\" + token
        if token.startswith("`"):
            return token
        name = token.removesuffix("()")
        return f"[`{token}`](#{name})" if name in names else f"`{token}`"

    return re.sub(r"`[^`]*`|\b(?:qrl|QRL)_\w+(?:\(\))?|[*|<>\[\]]", convert, text)
