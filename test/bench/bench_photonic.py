"""Times two 32-gate photonic circuits beside Strawberry Fields and Piquasso.

Every call of every program has new parameters, so none can reuse a gate's matrix.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations, count
from typing import Any

import harness
import numpy as np
from harness import Angle, Array, Circuit, Job, Result, format_bytes, format_ratio, format_seconds

MODES = 4
PAIRS = list(combinations(range(MODES), 2))
CUTOFFS = (6, 8, 10)
SPEED_TARGETS = {6: 50, 10: 25}
GRADIENT_LIMIT = 3
# Piquasso truncates the total photon number, so it agrees with us only where nothing is lost.
CONVERGED_CUTOFF = 24


def with_input_displacements(cutoff: int) -> Circuit:
    """A circuit that displaces each mode by an input, and observes each photon number."""
    observables = [f"n{mode}" for mode in range(MODES)]
    circuit = Circuit(modes=MODES, cutoff=cutoff, inputs=MODES, observables=observables)
    for mode in range(MODES):
        circuit.add("displace", [mode], Angle(coefficient=0.7, input=mode), Angle())
    return circuit


def add_row(circuit: Circuit, name: str) -> None:
    """Appends a trained gate on each mode. Displacements and squeezers are kept weak."""
    for mode in range(MODES):
        angles = [circuit.trained()]
        if name in ("displace", "squeeze"):
            angles = [angles[0]._replace(coefficient=0.2), circuit.trained()]
        circuit.add(name, [mode], *angles)


def add_beamsplitters(circuit: Circuit, pairs: list[tuple[int, int]]) -> None:
    """Appends a trained beamsplitter on each pair."""
    for pair in pairs:
        circuit.add("beamsplitter", pair, circuit.trained(), circuit.trained())


def paper_circuit(cutoff: int) -> Circuit:
    """Our reconstruction of the circuit of Hu and Hu."""
    circuit = with_input_displacements(cutoff)
    add_beamsplitters(circuit, sorted(2 * PAIRS))
    for name in ("displace", "rotate", "squeeze", "kerr"):
        add_row(circuit, name)
    return circuit


def standard_layer(cutoff: int) -> Circuit:
    """The layer of Killoran et al."""
    circuit = with_input_displacements(cutoff)
    for name in ("squeeze", "displace"):
        add_beamsplitters(circuit, PAIRS)
        add_row(circuit, "rotate")
        add_row(circuit, name)
    add_row(circuit, "kerr")
    return circuit


def fresh_gates(job: Job) -> Iterator[list[tuple[str, tuple[int, ...], list[float]]]]:
    """The job's gates again and again, with parameters that never repeat but barely move."""
    for call in count():
        params = job.params + 1e-15 * call
        yield [
            (name, wires, [angle.value(params, job.inputs[0]) for angle in angles])
            for name, wires, angles in job.circuit.gates
        ]


def strawberry_fields(job: Job) -> Callable[[], tuple[Array, None]]:
    """Runs the job on the pure-state Fock back end."""
    import strawberryfields as sf

    gates = {
        "displace": sf.ops.Dgate,
        "squeeze": sf.ops.Sgate,
        "rotate": sf.ops.Rgate,
        "kerr": sf.ops.Kgate,
        "beamsplitter": sf.ops.BSgate,
    }
    cutoff = job.circuit.cutoff
    photons = np.indices([cutoff] * MODES).reshape(MODES, -1)
    calls = fresh_gates(job)

    def run() -> tuple[Array, None]:
        program = sf.Program(MODES)
        with program.context:
            for name, wires, arguments in next(calls):
                gates[name](*arguments) | wires
        ket = sf.Engine("fock", backend_options={"cutoff_dim": cutoff}).run(program).state.ket()
        return photons @ np.abs(ket.ravel()) ** 2, None

    run()  # compiles
    return run


def piquasso(job: Job) -> Callable[[], tuple[Array, None]]:
    """Runs the job on the pure-state Fock simulator, without its checks."""
    import piquasso as pq

    gates = {
        "displace": pq.Displacement,
        "squeeze": pq.Squeezing,
        "rotate": pq.Phaseshifter,
        "kerr": pq.Kerr,
        "beamsplitter": pq.Beamsplitter,
    }
    config = pq.Config(cutoff=job.circuit.cutoff, validate=False)
    simulator = pq.PureFockSimulator(d=MODES, config=config)
    calls = fresh_gates(job)

    def final_state() -> Any:
        steps = [gates[name](*arguments).on_modes(*wires) for name, wires, arguments in next(calls)]
        return simulator.execute(pq.Program(instructions=[pq.Vacuum(), *steps])).state

    photons = np.transpose(list(final_state().fock_probabilities_map))
    return lambda: (photons @ final_state().fock_probabilities, None)


def beside(ours: Result, theirs: Result, target: float | None = None) -> list[str]:
    """A peer's time, peak memory and ratio to ours."""
    ratio = format_ratio(theirs.seconds / ours.seconds, target)
    return [format_seconds(theirs.seconds), format_bytes(theirs.peak_bytes), ratio]


def measure(circuit: Circuit) -> list[object]:
    """A row of the table."""
    job = harness.random_job(circuit, batch=1, gradient=False, budget=0.5)
    ours = harness.time_libqrl(job)
    gradient = harness.time_libqrl(replace(job, gradient=True))
    fields = harness.time_peer(strawberry_fields, job)
    harness.check_agreement("Strawberry Fields", ours, fields)
    cost = gradient.seconds / ours.seconds
    verdict = "within" if cost <= GRADIENT_LIMIT else "OVER"
    return [
        circuit.cutoff,
        format_seconds(ours.seconds),
        format_seconds(gradient.seconds),
        f"{cost:.2f}x ({verdict} {GRADIENT_LIMIT}x)",
        format_bytes(gradient.peak_bytes),
        *beside(ours, fields, SPEED_TARGETS.get(circuit.cutoff)),
        *beside(ours, harness.time_peer(piquasso, job)),
    ]


def main() -> None:
    """Prints a table for each circuit."""
    header = ["cutoff", "forward", "with gradient", "its cost", "memory"]
    for peer in ("Strawberry Fields", "Piquasso"):
        header += [peer, "memory", "speed-up"]
    for title, build in (("The paper's circuit", paper_circuit), ("A layer", standard_layer)):
        job = harness.random_job(build(CONVERGED_CUTOFF), batch=1, gradient=False, budget=0)
        theirs = harness.time_peer(piquasso, job)
        harness.check_agreement("Piquasso", harness.time_libqrl(job), theirs, 1e-6)
        rows = [measure(build(cutoff)) for cutoff in CUTOFFS]
        harness.print_table(f"{title}: 32 gates on {MODES} modes, one sample", header, rows)
    print("\nPiquasso's cutoff bounds the total photon number, so its states are smaller.")


if __name__ == "__main__":
    main()
