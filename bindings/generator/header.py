"""Reads qrl.h, through Clang, into the declarations that the emitters share."""

import json
import os.path
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Node = dict[str, Any]


@dataclass
class Variable:
    """A struct's field or a function's parameter."""

    name: str
    type: str
    doc: str = ""


@dataclass
class Constant:
    name: str
    value: int
    doc: str


@dataclass
class Declaration:
    name: str
    doc: str


@dataclass
class Alias(Declaration):
    type: str


@dataclass
class Handle(Declaration):
    pass


@dataclass
class Enum(Declaration):
    constants: list[Constant]

    @property
    def choices(self) -> dict[str, int]:
        """The values by the names that bindings use: lower case, less the shared prefix."""
        words = [constant.name.split("_")[:-1] for constant in self.constants]
        start = len("_".join(os.path.commonprefix(words))) + 1  # noqa: RUF071 (lists, not paths)
        return {constant.name[start:].lower(): constant.value for constant in self.constants}

    @property
    def is_choice(self) -> bool:
        """Whether it names alternatives, and not just numbers."""
        values = [constant.value for constant in self.constants]
        return values == list(range(len(values))) and self.name != "qrl_status_code"


@dataclass
class Struct(Declaration):
    fields: list[Variable]

    @property
    def is_sized(self) -> bool:
        """Such a struct is filled field by field; the others are elements of arrays."""
        return self.fields[0].name == "size"


@dataclass
class Signature(Declaration):
    result: str
    parameters: list[Variable]


class Callback(Signature):
    pass


class Function(Signature):
    pass


@dataclass
class Header:
    introduction: str
    sections: dict[str, list[Declaration]]

    @property
    def declarations(self) -> list[Declaration]:
        return [declaration for section in self.sections.values() for declaration in section]

    @property
    def enums(self) -> dict[str, Enum]:
        return {each.name: each for each in self.declarations if isinstance(each, Enum)}

    @property
    def structs(self) -> dict[str, Struct]:
        return {each.name: each for each in self.declarations if isinstance(each, Struct)}

    @property
    def version(self) -> str:
        return ".".join(str(each.value) for each in self.enums["qrl_version_number"].constants)


def split_type(spelling: str) -> tuple[str, int]:
    """Gives a type's base and its depth of pointers: "const char *const *" is ("char", 2)."""
    return re.sub(r"\bconst\b|[* ]", "", spelling), spelling.count("*")


def read_header(path: Path, clang: str) -> Header:
    source = path.read_text(encoding="ascii")  # Clang's offsets count bytes.
    dump = subprocess.check_output([clang, "-Xclang", "-ast-dump=json", "-fsyntax-only", path])
    headings = list(re.finditer(r"/\* -+ (.+) -+ \*/", source))
    sections: dict[str, list[Declaration]] = {heading[1]: [] for heading in headings}
    for node in json.loads(dump)["inner"]:
        if node.get("name", "").startswith("qrl_") and (declaration := _declaration(node, source)):
            above = [heading[1] for heading in headings if heading.start() < node["loc"]["offset"]]
            sections[above[-1]].append(declaration)
    return Header(_comment_from(source, len("/*")), sections)


def _declaration(node: Node, source: str) -> Declaration | None:
    name, doc = node["name"], _doc(node, source)
    spelling = node.get("type", {}).get("qualType", "")
    match node["kind"]:
        case "EnumDecl":
            constants = [_constant(child, source) for child in _children(node, "EnumConstantDecl")]
            return Enum(name, doc, constants)
        case "RecordDecl":
            fields = _variables(node, "FieldDecl", source)
            return Struct(name, doc, fields) if fields else None
        case "FunctionDecl":
            result = spelling.partition("(")[0].strip()
            return Function(name, doc, result, _variables(node, "ParmVarDecl", source))
        case "TypedefDecl" if "(*)" in spelling:
            result = spelling.partition("(")[0].strip()
            return Callback(name, doc, result, _callback_parameters(node, source))
        case "TypedefDecl" if spelling.startswith("struct "):
            return None if f"{spelling} {{" in source else Handle(name, doc)
        case "TypedefDecl":
            return Alias(name, doc, spelling)
    raise ValueError(f"{name} is a {node['kind']}, which the generator cannot bind")


def _children(node: Node, kind: str) -> Iterator[Node]:
    return (child for child in node.get("inner", []) if child["kind"] == kind)


def _constant(node: Node, source: str) -> Constant:
    (value,) = _children(node, "ConstantExpr")
    return Constant(node["name"], int(value["value"]), _doc(node, source))


def _variables(node: Node, kind: str, source: str) -> list[Variable]:
    return [
        Variable(child["name"], child["type"]["qualType"], _doc(child, source))
        for child in _children(node, kind)
    ]


def _callback_parameters(node: Node, source: str) -> list[Variable]:
    """Clang keeps no parameter names in a typedef, so these come from its text."""
    text = source[node["loc"]["offset"] : node["range"]["end"]["offset"]].partition(")(")[2]
    return [Variable(name, type) for type, name in re.findall(r"(\w[^,]*?) ?(\w+)(?:,|$)", text)]


def _doc(node: Node, source: str) -> str:
    comment = next(_children(node, "FullComment"), None)
    return _comment_from(source, comment["range"]["begin"]["offset"]) if comment else ""


def _comment_from(source: str, start: int) -> str:
    """Gives the comment that runs on from `start`, each paragraph on one line."""
    text = re.sub(r"\n +\*", "\n", source[start : source.index("*/", start)])
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in text.split("\n\n"))
