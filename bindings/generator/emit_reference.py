"""Writes the C API reference."""

import re

from header import Alias, Callback, Declaration, Enum, Function, Handle, Header, Struct, Variable
from layout import NOTICE, listing, wrap


def emit(header: Header) -> str:
    names = {declaration.name for declaration in header.declarations}
    contents = " · ".join(f"[{title}](#{title.lower()})" for title in header.sections)
    blocks = [f"<!-- {NOTICE} -->", "# C API reference", contents]
    blocks.append(wrap(_prose(header.introduction, names)))
    for title, declarations in header.sections.items():
        blocks.append(f"## {title}")
        for declaration in declarations:
            blocks.append(f"### {declaration.name}")
            blocks.append(wrap(_prose(declaration.doc, names)))
            blocks.append(_details(declaration, names))
    return "\n\n".join(blocks) + "\n"


def _details(declaration: Declaration, names: set[str]) -> str:
    name = declaration.name
    match declaration:
        case Enum():
            rows = [(each.name, str(each.value), each.doc) for each in declaration.constants]
            return _table("| Constant | Value | Meaning |", rows, names)
        case Struct():
            rows = [(field.name, field.type, field.doc) for field in declaration.fields]
            return _table("| Field | Type | Meaning |", rows, names)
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


def _table(heading: str, rows: list[tuple[str, str, str]], names: set[str]) -> str:
    lines = [f"| `{name}` | `{kind}` | {_prose(doc, names)} |" for name, kind, doc in rows]
    return "\n".join([heading, "|---|---|---|", *lines])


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
