"""Writes the header's enumerations as lists that the library's own tables are built from."""

from header import Enum, Header
from layout import NOTICE

PREAMBLE = f"""/* {NOTICE}
 *
 * QRL_EACH_HEAD(X, AUTO) is X(constant, name) for each head, but AUTO(constant, name) for the one
 * that leaves the choice to the library. */
#ifndef QRL_BASE_CHOICES_H
#define QRL_BASE_CHOICES_H

/* clang-format off */
#define QRL_SKIP(constant, name)"""

ENDING = "/* clang-format on */\n\n#endif\n"


def emit(header: Header) -> str:
    lists = [_list(enum) for enum in header.enums.values() if enum.is_choice]
    return "\n\n".join([PREAMBLE, *lists, ENDING])


def _list(enum: Enum) -> str:
    entries = [
        f"    {'AUTO' if name == 'auto' else 'X'}({constant.name}, {name})"
        for constant, name in zip(enum.constants, enum.choices, strict=True)
    ]
    macro = enum.name.upper().replace("QRL_", "QRL_EACH_", 1)
    return " \\\n".join([f"#define {macro}(X, AUTO)", *entries])
