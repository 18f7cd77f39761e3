"""What every study needs: runs, a seed count, and ways to show results."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from runner import Runner

from libqrl.analysis import mean_interval


@dataclass(frozen=True)
class Study:
    runner: Runner
    seeds: range
    output: Path

    def write_csv(self, name: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
        with (self.output / f"{name}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([header, *rows])

    def save_plot(self, name: str, figure: Figure, title: str) -> None:
        figure.suptitle(f"{title} ({len(self.seeds)} seeds)")
        figure.savefig(self.output / f"{name}.png", dpi=100)
        pyplot.close(figure)


def subplots(rows: int, columns: int, size: tuple[float, float], **options: Any) -> Any:
    return pyplot.subplots(rows, columns, figsize=size, layout="constrained", **options)


def plot_mean(ax: Axes, x: ArrayLike, samples: ArrayLike, label: str, **style: Any) -> Any:
    """Draws the mean over seeds with its 95% band, and gives the line's colour."""
    estimate = mean_interval(samples)
    (line,) = ax.plot(x, estimate.mean, label=label, **style)
    ax.fill_between(x, estimate.low, estimate.high, color=line.get_color(), alpha=0.2, linewidth=0)
    ax.grid(True, alpha=0.3)
    return line.get_color()


def interval(samples: ArrayLike) -> list[float]:
    """The mean over seeds and the ends of its 95% interval, as CSV columns."""
    estimate = mean_interval(samples)
    return [float(estimate.mean), float(estimate.low), float(estimate.high)]


def plus_minus(samples: ArrayLike, digits: int = 0) -> str:
    mean, _, high = interval(samples)
    return f"{mean:.{digits}f} ± {high - mean:.{digits}f}"


def percent(flags: ArrayLike) -> str:
    return f"{np.mean(np.asarray(flags, float)):.0%}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Prints a table that also reads as Markdown."""
    cells = [[str(cell) for cell in row] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    print(f"\n{title}\n")
    for row in cells:
        print("|", " | ".join(map(str.ljust, row, widths)), "|", flush=True)
