"""Reproduces both papers, as CSV files and plots. An interrupted run continues where it stopped."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import bandits
import beyond
import regqpg
from report import Study
from runner import open_runner

PARTS: dict[str, Callable[[Study], None]] = {
    "regqpg-figure3": regqpg.figure3,
    "regqpg-figure4": regqpg.figure4,
    "regqpg-figure5": regqpg.figure5,
    "regqpg-table2": regqpg.table2,
    "regqpg-figure6": regqpg.figure6,
    "bandits-figure5": bandits.figure5,
    "bandits-figure6": bandits.figure6,
    "beyond-bounds": beyond.bounds,
    "beyond-tables": bandits.other_tables,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog="parts: " + ", ".join(PARTS))
    parser.add_argument(
        "parts",
        nargs="*",
        default=["regqpg", "bandits"],
        help="parts by name, or by their first word (default: regqpg bandits)",
    )
    parser.add_argument("--seeds", type=int, default=100, help="runs for each setting (100)")
    parser.add_argument("--output", type=Path, default=Path("build/papers"), help="the folder")
    parser.add_argument("--scheduler", help="a Dask scheduler's address; its workers need libqrl")
    arguments = parser.parse_args()
    if arguments.seeds < 2:
        parser.error("--seeds must be at least 2, for the confidence intervals")
    for word in arguments.parts:
        if not select([word]):
            parser.error(f"unknown part {word!r}; the parts are {', '.join(PARTS)}")
    return arguments


def select(words: list[str]) -> list[str]:
    return [name for name in PARTS if name in words or name.split("-")[0] in words]


def main() -> None:
    arguments = parse_arguments()
    start = time.monotonic()
    with open_runner(arguments.output / "runs", arguments.scheduler) as runner:
        study = Study(runner, range(arguments.seeds), arguments.output)
        for name in select(arguments.parts):
            PARTS[name](study)
            print(f"\n{name} done at {time.monotonic() - start:.0f} s", flush=True)
    print(f"The plots and tables are in {arguments.output}")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        raise SystemExit("Interrupted. The same command continues from here.") from None
