"""Line breaking for generated text."""

import textwrap
from collections.abc import Iterable

WIDTH = 100
NOTICE = "Generated from include/qrl.h and the schema by `make bindings`. Do not edit."


def wrap(text: str, prefix: str = "") -> str:
    """Fills each paragraph, and starts every line with `prefix`."""
    filled = [
        textwrap.fill(
            paragraph,
            WIDTH,
            initial_indent=prefix,
            subsequent_indent=prefix,
            break_on_hyphens=False,
        )
        for paragraph in text.split("\n\n")
    ]
    return f"\n{prefix.rstrip()}\n".join(filled)


def listing(opening: str, items: Iterable[str], closing: str) -> str:
    """Separates `items` with commas, and breaks lines only between them."""
    first, *rest = (", \0".join(items) + closing).split(" \0")
    indent = " " * (len(opening) - len(opening.lstrip()) + 4)
    lines = [opening + first]
    for item in rest:
        if len(lines[-1]) + 1 + len(item) <= WIDTH:
            lines[-1] += " " + item
        else:
            lines.append(indent + item)
    return "\n".join(lines)
