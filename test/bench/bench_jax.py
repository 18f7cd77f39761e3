"""Times the RegQPG circuit on 4 qubits and 3 layers beside tuned JAX, on one thread."""

import argparse
from functools import partial
from itertools import product

import harness
import jax_peer

TARGETS = {1: 4.0, 10: 4.0, 4096: 2.0}  # by batch
TOLERANCES = {"float64": 1e-9, "float32": 2e-3}
HEADER = ("precision", "batch", "pass", "libqrl", "JAX", "ratio", "libqrl peak", "JAX peak")


def compare(precision: str, batch: int, gradient: bool) -> list[object]:
    """One row of the table."""
    circuit = harness.regqpg(jax_peer.QUBITS, jax_peer.LAYERS)
    job = harness.random_job(circuit, batch, gradient)
    repeats = 200 if batch <= jax_peer.CHUNK else 1
    prepare = partial(jax_peer.prepare, precision=precision, repeats=repeats)
    theirs = harness.time_peer(prepare, job, repeats)
    # libqrl gets new parameters whenever JAX does.
    ours = harness.time_libqrl(job, precision=precision, new_params=gradient or repeats == 1)
    harness.check_agreement("JAX", ours, theirs, TOLERANCES[precision])
    return [
        precision,
        batch,
        "gradient" if gradient else "forward",
        harness.format_seconds(ours.seconds),
        harness.format_seconds(theirs.seconds),
        harness.format_ratio(theirs.seconds / ours.seconds, TARGETS[batch]),
        harness.format_bytes(ours.peak_bytes),
        harness.format_bytes(theirs.peak_bytes),
    ]


def main() -> None:
    """Prints a table for each precision."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--precision", nargs="+", choices=TOLERANCES, default=list(TOLERANCES))
    parser.add_argument("--batch", nargs="+", type=int, choices=TARGETS, default=list(TARGETS))
    options = parser.parse_args()
    for precision in options.precision:
        rows = [compare(precision, *case) for case in product(options.batch, (False, True))]
        harness.print_table("RegQPG on 4 qubits beside tuned JAX, time a sample", HEADER, rows)


if __name__ == "__main__":
    main()
