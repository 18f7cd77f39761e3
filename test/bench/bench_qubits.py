"""Times 1 to 24 qubits beside Qulacs and Lightning, and shows how libqrl scales.

Writes qubits.csv and qubits.svg to the benchmarks' folder.
"""

import argparse
import resource
import time
from collections.abc import Collection
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import harness
import qubit_peers
from harness import Circuit, Result, format_bytes, format_ratio, format_seconds

WIDTHS = (1, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 24)
TARGET_WIDTHS = (8, 12, 16, 20)
TARGETS = {"RegQPG": (5.0, 8.0), "ring": (3.0, 3.0)}  # forward, and with gradient
PROGRAMS = ("libqrl", "Qulacs", "Lightning")
PASSES = ("forward", "gradient")
# A wider register takes a peer minutes, so only the fastest at the width before runs it.
WIDEST_FOR_ALL = 20


def ring(qubits: int, layers: int = 3) -> Circuit:
    """Layers of Rx(weight * input) Ry Rz on each qubit and a ring of CNOTs, observing each Z."""
    circuit = Circuit(qubits, inputs=qubits, observables=[f"Z{q}" for q in range(qubits)])
    for _ in range(layers):
        for q in range(qubits):
            circuit.add("rx", [q], circuit.trained(q))
            circuit.add("ry", [q], circuit.trained())
            circuit.add("rz", [q], circuit.trained())
        for q in range(qubits if qubits > 2 else qubits - 1):
            circuit.add("cx", [q, (q + 1) % qubits])
    return circuit


ANSATZES = {"RegQPG": harness.regqpg, "ring": ring}


class Case(NamedTuple):
    """Each program's fastest setting for one job, and its result."""

    ansatz: str
    qubits: int
    gradient: bool
    batch: int
    best: dict[str, tuple[str, Result]]

    def fastest_peer(self) -> str:
        """The name of the peer to beat."""
        return min(self.best.keys() - {"libqrl"}, key=lambda name: self.best[name][1].seconds)


def compare(ansatz: str, qubits: int, gradient: bool, narrower: Case | None) -> Case:
    """Times libqrl and the peers' settings, which must all agree."""
    batch = 10 if qubits <= 12 else 1
    job = harness.random_job(ANSATZES[ansatz](qubits), batch, gradient, budget=0.1)
    # The larger budget gives a wide register a second call, after the one that allocates it.
    ours = harness.time_libqrl(replace(job, budget=1.0) if qubits > 16 else job)
    ways = qubit_peers.settings(gradient)
    if narrower and qubits > WIDEST_FOR_ALL:
        way = narrower.fastest_peer(), narrower.best[narrower.fastest_peer()][0]
        ways = {way: ways[way]}
    best = {"libqrl": ("default", ours)}
    for (peer, setting), prepare in ways.items():
        theirs = harness.time_peer(prepare, job)
        harness.check_agreement(f"{peer} ({setting})", ours, theirs)
        if peer not in best or theirs.seconds < best[peer][1].seconds:
            best[peer] = setting, theirs
    return Case(ansatz, qubits, gradient, batch, best)


def table_row(case: Case) -> list[object]:
    """Times, the ratio to the faster peer, and the memory of libqrl and that peer."""
    ours, (setting, theirs) = case.best["libqrl"][1], case.best[case.fastest_peer()]
    target = TARGETS[case.ansatz][case.gradient] if case.qubits in TARGET_WIDTHS else None
    return [
        case.qubits,
        case.batch,
        *(format_seconds(case.best[p][1].seconds) if p in case.best else "" for p in PROGRAMS),
        f"{case.fastest_peer()}, {setting}",
        format_ratio(theirs.seconds / ours.seconds, target),
        format_bytes(ours.peak_bytes),
        format_bytes(theirs.peak_bytes),
    ]


def plot(cases: list[Case]) -> None:
    """Draws time by qubit count, with a panel for each pass."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.8), layout="constrained")
    for gradient, axes in enumerate(figure.subplots(1, 2, sharey=True)):
        for program, marker in zip(PROGRAMS, "os^", strict=True):
            shown = [case for case in cases if case.gradient == gradient and program in case.best]
            seconds = [case.best[program][1].seconds for case in shown]
            axes.semilogy([case.qubits for case in shown], seconds, marker=marker, label=program)
        axes.set(title=f"RegQPG, {PASSES[gradient]}", xlabel="qubits", xticks=(1, *range(4, 25, 4)))
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("seconds a sample, one thread")
    figure.axes[0].legend()
    figure.savefig(harness.DIRECTORY / "qubits.svg")


def show_peers(widths: Collection[int]) -> None:
    """The tables, the CSV file and the plot. The ring runs only at the widths with a target."""
    cases: list[Case] = []
    for ansatz, gradient in product(ANSATZES, (False, True)):
        series: list[Case] = []
        for qubits in sorted(widths):
            if ansatz == "RegQPG" or qubits in TARGET_WIDTHS:
                series.append(compare(ansatz, qubits, gradient, series[-1] if series else None))
        harness.print_table(
            f"{ansatz}, 3 layers, {PASSES[gradient]}: time a sample on one thread",
            ("qubits", "batch", *PROGRAMS, "faster peer", "ratio", "libqrl peak", "peer peak"),
            list(map(table_row, series)),
        )
        cases += series
    harness.write_csv(
        "qubits",
        ("ansatz", "qubits", "pass", "batch", "program", "setting", "seconds", "peak_bytes"),
        [
            (c.ansatz, c.qubits, PASSES[c.gradient], c.batch, name, way, r.seconds, r.peak_bytes)
            for c in cases
            for name, (way, r) in c.best.items()
        ],
    )
    plot([case for case in cases if case.ansatz == "RegQPG"])


def show_threads() -> None:
    """Two threads on one state."""
    rows = []
    for ansatz, gradient in product(ANSATZES, (False, True)):
        job = harness.random_job(ANSATZES[ansatz](20), 1, gradient, budget=1.0)
        one, two = (harness.time_libqrl(job, threads=n, new_params=False) for n in (1, 2))
        harness.check_agreement("two threads", one, two, tolerance=0)
        times = format_seconds(one.seconds), format_seconds(two.seconds)
        rows.append(
            (ansatz, PASSES[gradient], *times, format_ratio(one.seconds / two.seconds, 1.7))
        )
    header = ("ansatz", "pass", "one thread", "two threads", "ratio")
    harness.print_table("Threads at 20 qubits, batch 1", header, rows)


def run_gradient(qubits: int, layers: int, batch: int, budget: float) -> Result:
    """libqrl alone, on RegQPG."""
    circuit = harness.regqpg(qubits, layers)
    return harness.time_libqrl(harness.random_job(circuit, batch, True, budget))


def show_memory() -> None:
    """Peak memory in state vectors."""
    rows = []
    for layers, batch in ((3, 1), (12, 1), (3, 4)):
        peak = run_gradient(24, layers, batch, budget=0).peak_bytes
        rows.append((layers, batch, format_bytes(peak), f"{peak / (16 << 24):.2f}"))
    header = ("layers", "batch", "peak", "state vectors (at most 4)")
    harness.print_table("Memory of RegQPG's gradient at 24 qubits", header, rows)


def show_growth() -> None:
    """Linear growth keeps the last column level."""
    rows = []
    for layers, batch in ((3, 10), (30, 10), (3, 100)):
        each = run_gradient(16, layers, batch, budget=0.5).seconds
        rows.append((layers, batch, format_seconds(each * batch), format_seconds(each / layers)))
    header = ("layers", "batch", "time", "a layer and sample")
    harness.print_table("Depth and batch of RegQPG's gradient at 16 qubits", header, rows)


def refusal(qubits: int) -> tuple[int, str, str]:
    """How long a refusal takes, starting the process included, and what it says."""
    start = time.perf_counter()
    try:
        run_gradient(qubits, 1, 1, budget=0)
    except harness.RefusedError as error:
        return qubits, format_seconds(time.perf_counter() - start), str(error)
    raise AssertionError(f"{qubits} qubits were not refused")


def show_refusals() -> None:
    """A register past the limit, and one past the memory."""
    limits = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (8 << 30, limits[1]))
    rows = [refusal(31), refusal(30)]
    resource.setrlimit(resource.RLIMIT_AS, limits)
    harness.print_table("Refusals within 8 GiB of memory", ("qubits", "time", "message"), rows)


def main() -> None:
    """Runs the parts that the command line asks for, or all."""
    parser = argparse.ArgumentParser(description=__doc__)
    parts = {
        "peers": lambda: show_peers(options.qubits),
        "threads": show_threads,
        "memory": show_memory,
        "growth": show_growth,
        "refusals": show_refusals,
    }
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--qubits", nargs="+", type=int, default=WIDTHS)
    options = parser.parse_args()
    for part in options.parts:
        parts[part]()


if __name__ == "__main__":
    main()
