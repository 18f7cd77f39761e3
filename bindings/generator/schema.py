"""The library's schema, as dump_schema.c prints it."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Row:
    """A plain field's type, range, default and first minor version."""

    kind: str
    enum: str
    least: float
    most: float
    usual: float
    above_least: bool
    may_be_none: bool
    may_be_auto: bool
    since: int

    def __post_init__(self) -> None:
        # JSON spells NaN and the infinities as strings.
        self.least, self.most, self.usual = map(float, (self.least, self.most, self.usual))


@dataclass
class Gate:
    name: str
    description: str
    wires: int
    photonic: bool
    angles: list[str]


@dataclass
class Schema:
    records: dict[str, dict[str, Row]]
    algorithms: dict[str, dict[str, float]]
    gates: list[Gate]

    def rows(self, struct: str) -> dict[str, Row]:
        """A struct's rows by name, less those that only serve its layout."""
        rows = self.records.get(struct, {})
        return {name: row for name, row in rows.items() if row.kind != "reserved"}


def read_schema(program: Path) -> Schema:
    dump = json.loads(subprocess.check_output([program]))
    return Schema(
        {
            struct: {name: Row(**row) for name, row in rows.items()}
            for struct, rows in dump["records"].items()
        },
        {
            algorithm: {name: float(value) for name, value in values.items()}
            for algorithm, values in dump["algorithms"].items()
        },
        [Gate(**gate) for gate in dump["gates"]],
    )
