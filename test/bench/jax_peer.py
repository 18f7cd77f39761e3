"""The RegQPG circuit in JAX, tuned as far as we could: some thirty times the textbook version.

Each wire's rotations in a layer are one unitary, the input-free start is a product state, a CZ
layer is a vector of signs, the batch is the last axis, sine and cosine are polynomials, and the
backward pass is a hand-written adjoint. The barriers stop XLA from fusing a value into each of its
users and so computing it many times.
"""

import math
import os
from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from harness import Job
from jax import Array, lax
from jax.lax import optimization_barrier as barrier

QUBITS, LAYERS = 4, 3
AMPLITUDES = 2**QUBITS
CHUNK = 64  # samples that run together in a large batch, to stay in the cache

# Both vectors are symmetric in the qubits, so the order of an index's bits does not matter.
ONES = np.array([index.bit_count() for index in range(AMPLITUDES)])
CZ_SIGNS = np.where(ONES * (ONES - 1) // 2 % 2, -1, 1)
PARITIES = np.where(ONES % 2, -1, 1)

# Without these, jaxlib 0.10.2 takes 15 to 20 times as long.
XLA_FLAGS = (
    "--xla_cpu_multi_thread_eigen=false",
    "--xla_disable_hlo_passes=cse_barrier_expander",
    "--xla_cpu_use_fusion_emitters=false",
)


class Bound(NamedTuple):
    """What depends on the parameters alone. Angles are halved and indexed by layer and qubit."""

    start: Array  # real and imaginary parts
    scalings: Array  # of the encoding Ry and Rz
    z_offsets: Array  # the variational Rz, which adds to the encoding one
    y_sines: Array  # of the variational Ry
    y_cosines: Array


class Tape(NamedTuple):
    """What the backward pass keeps from the forward one."""

    bound: Bound
    inputs: Array
    unitaries: tuple[Array, ...]
    z_sines: Array
    z_cosines: Array
    states: list[Array]  # after each unitary


def sincos(angle: Array) -> tuple[Array, Array]:
    """Taylor series around the nearest multiple of pi. Unlike XLA's own, they vectorise."""
    multiple = jnp.round(angle * (1 / math.pi))
    pi_head = 3.140625
    rest = (angle - multiple * pi_head) - multiple * (math.pi - pi_head)
    sign = 1 - 2 * (multiple - 2 * jnp.floor(multiple * 0.5))
    square = rest * rest
    sine: Any = 0.0
    cosine: Any = 0.0
    for power in reversed(range(11 if angle.dtype == np.float64 else 7)):
        sine = sine * square + (-1) ** power / math.factorial(2 * power + 1)
        cosine = cosine * square + (-1) ** power / math.factorial(2 * power)
    return sign * rest * sine, sign * cosine


def bind(params: Array) -> Bound:
    """`params` holds the variational angles, then the scalings."""
    count = 2 * QUBITS * (LAYERS + 1)
    halves = params[:count].reshape(LAYERS + 1, QUBITS, 2) / 2
    z, y = halves[..., 0], halves[..., 1]
    phase = jnp.exp(1j * z[0]) * math.sqrt(0.5)
    sine, cosine = jnp.sin(y[0]), jnp.cos(y[0])
    wires = jnp.stack(
        [cosine * phase.conj() - sine * phase, sine * phase.conj() + cosine * phase], axis=1
    )
    start = reduce(jnp.kron, list(wires)) * CZ_SIGNS.astype(params.dtype)
    scalings = params[count:].reshape(LAYERS, QUBITS, 2) / 2
    return Bound(
        jnp.stack([start.real, start.imag]), scalings, z[1:], jnp.sin(y[1:]), jnp.cos(y[1:])
    )


def multiply(unitary: Any, amplitudes: Any) -> tuple[tuple[Array, Array], tuple[Array, Array]]:
    """{{a, -b*}, {b, a*}} times a pair of amplitudes, as (real parts, imaginary parts)."""
    a_re, a_im, b_re, b_im = unitary
    re0, re1, im0, im1 = amplitudes
    return (
        a_re * re0 - a_im * im0 - b_re * re1 - b_im * im1,
        b_re * re0 - b_im * im0 + a_re * re1 + a_im * im1,
    ), (
        a_re * im0 + a_im * re0 - b_re * im1 + b_im * re1,
        b_re * im0 + b_im * re0 + a_re * im1 - a_im * re1,
    )


def run_taped(bound: Bound, inputs: Array) -> tuple[Array, Tape]:
    """The parity's expectation for each column of `inputs`."""
    batch = inputs.shape[1]
    (sin_y, cos_y), (sin_z, cos_z) = barrier(
        (
            sincos(bound.scalings[..., :1] * inputs),
            sincos(bound.scalings[..., 1:] * inputs + bound.z_offsets[..., None]),
        )
    )
    sin_v, cos_v = bound.y_sines[..., None], bound.y_cosines[..., None]
    unitaries = barrier(
        (
            cos_z * (cos_v * cos_y - sin_v * sin_y),
            -sin_z * (cos_v * cos_y + sin_v * sin_y),
            cos_z * (sin_v * cos_y + cos_v * sin_y),
            sin_z * (cos_v * sin_y - sin_v * cos_y),
        )
    )
    state = jnp.broadcast_to(bound.start[..., None], (2, AMPLITUDES, batch))
    states = []
    for layer in range(LAYERS):
        if layer > 0:
            state = state * CZ_SIGNS.astype(state.dtype)[:, None]
        for qubit in range(QUBITS):
            # The unitary acts on the highest bit, which then becomes the lowest.
            unitary = [part[layer, qubit] for part in unitaries]
            parts = multiply(unitary, state.reshape(4, AMPLITUDES // 2, batch))
            state = barrier(jnp.stack([jnp.stack(pair, 1) for pair in parts]).reshape(state.shape))
            states.append(state)
    outputs = PARITIES.astype(state.dtype) @ (state[0] ** 2 + state[1] ** 2)
    return outputs, Tape(bound, inputs, unitaries, sin_z, cos_z, states)


def split_lowest_bit(state: Array) -> tuple[Array, Array, Array, Array]:
    """The amplitudes as multiply() takes them."""
    pairs = state.reshape(2, AMPLITUDES // 2, 2, -1)
    return pairs[0, :, 0], pairs[0, :, 1], pairs[1, :, 0], pairs[1, :, 1]


def torque(cotangent: Any, state: Any) -> Any:
    """Im <cotangent| P |state> for P in X, Y and Z."""
    (a0, a1, b0, b1), (re0, re1, im0, im1) = cotangent, state
    summands = (
        a0 * im1 - b0 * re1 + a1 * im0 - b1 * re0,
        a1 * re0 + b1 * im0 - a0 * re1 - b0 * im1,
        a0 * im0 - b0 * re0 - a1 * im1 + b1 * re1,
    )
    return barrier([sum(rows) for rows in summands])


def run_backward(tape: Tape, weights: Array) -> Bound:
    """The gradient of weights @ outputs."""
    real = weights.dtype
    cotangent = barrier(tape.states[-1] * PARITIES.astype(real)[:, None] * weights)
    torques: list[Any] = []
    for step in reversed(range(LAYERS * QUBITS)):
        layer, qubit = divmod(step, QUBITS)
        if qubit == QUBITS - 1 and layer < LAYERS - 1:
            cotangent = barrier(cotangent * CZ_SIGNS.astype(real)[:, None])
        pairs = split_lowest_bit(cotangent)
        torques.insert(0, torque(pairs, split_lowest_bit(tape.states[step])))
        a_re, a_im, b_re, b_im = (part[layer, qubit] for part in tape.unitaries)
        re, im = multiply((a_re, -a_im, -b_re, -b_im), pairs)
        cotangent = barrier(jnp.stack(re + im).reshape(cotangent.shape))
    x, y, z = (jnp.stack(axis).reshape(LAYERS, QUBITS, -1) for axis in zip(*torques, strict=True))
    sin_v, cos_v = tape.bound.y_sines, tape.bound.y_cosines
    sin_2v, cos_2v = (2 * sin_v * cos_v)[..., None], (cos_v * cos_v - sin_v * sin_v)[..., None]
    sin_z, cos_z = tape.z_sines, tape.z_cosines
    d_z = cos_2v * z + sin_2v * x
    d_y = (cos_z * cos_z - sin_z * sin_z) * y - 2 * sin_z * cos_z * (cos_2v * x - sin_2v * z)
    ones = jnp.ones_like(weights)
    by_y, by_z, by_offset, by_v = (
        2 * jnp.stack([d_y * tape.inputs, d_z * tape.inputs, d_z, y]) @ ones
    )
    return Bound(
        2 * (cotangent @ ones), jnp.stack([by_y, by_z], -1), by_offset, by_v * cos_v, -by_v * sin_v
    )


def in_chunks(inputs: Array) -> Array:
    """A large batch, which must be a multiple of CHUNK, with a leading axis of chunks."""
    return inputs.reshape(QUBITS, -1, CHUNK).transpose(1, 0, 2)


def forward(bound: Bound, inputs: Array) -> Array:
    """The outputs."""
    if inputs.shape[1] <= CHUNK:
        return run_taped(bound, inputs)[0]
    return jnp.ravel(lax.map(lambda chunk: run_taped(bound, chunk)[0], in_chunks(inputs)))


def gradient(params: Array, inputs: Array, weights: Array) -> tuple[Array, Array]:
    """The outputs, and the gradient of weights @ outputs."""
    bound, unbind = jax.vjp(bind, params)

    def differentiate(chunk: Array, chunk_weights: Array) -> tuple[Bound, Array]:
        outputs, tape = run_taped(bound, chunk)
        return run_backward(tape, chunk_weights), outputs

    def accumulate(total: Bound, chunk: tuple[Array, Array]) -> tuple[Bound, Array]:
        d_bound, outputs = differentiate(*chunk)
        return jax.tree.map(jnp.add, total, d_bound), outputs

    if len(weights) <= CHUNK:
        d_bound, outputs = differentiate(inputs, weights)
    else:
        chunks = in_chunks(inputs), weights.reshape(-1, CHUNK)
        d_bound, outputs = lax.scan(accumulate, jax.tree.map(jnp.zeros_like, bound), chunks)
    return outputs.ravel(), unbind(d_bound)[0]


def prepare(job: Job, precision: str, repeats: int) -> Callable[[], tuple[Any, Any]]:
    """Compiles the job. Repeats run inside one compiled loop, free of Python's dispatch.

    Each repeat's answer feeds the next, so that XLA can skip none. Forward repeats share their
    parameters, as a rollout's steps do; each gradient has new ones, as in training.
    """
    os.environ.update(XLA_FLAGS=" ".join(XLA_FLAGS), PJRT_NPROC="1")
    jax.config.update("jax_enable_x64", precision == "float64")
    jax.config.update("jax_cpu_enable_async_dispatch", False)

    def answer(params: Array, inputs: Array, weights: Array) -> tuple[Array, Any]:
        if job.gradient:
            return gradient(params, inputs, weights)
        return forward(bind(params), inputs), None

    def repeat(params: Array, inputs: Array, weights: Array) -> Any:
        if not job.gradient:
            bound = bind(params)
            return lax.fori_loop(0, repeats, lambda _, x: x + 1e-3 * forward(bound, x), inputs)

        def descend(_: int, point: tuple[Array, Array]) -> tuple[Array, Array]:
            outputs, d_params = gradient(*point, weights)
            return point[0] + 1e-3 * d_params, point[1] + 1e-3 * outputs

        return lax.fori_loop(0, repeats, descend, (params, inputs))

    # The job's parameters are in the order of their gates: rows of either kind take turns.
    rows = np.arange(len(job.params)).reshape(-1, 2 * QUBITS)
    order = np.concatenate([rows[::2], rows[1::2]]).ravel()
    values = job.params[order], job.inputs.T, np.ones(len(job.inputs))
    arguments = [jnp.array(value, precision) for value in values]
    timed = jax.jit(answer).lower(*arguments).compile()
    outputs, d_params = timed(*arguments)
    results = outputs, np.asarray(d_params)[np.argsort(order)] if job.gradient else None
    if repeats > 1:
        timed = jax.jit(repeat).lower(*arguments).compile()

    def call() -> tuple[Any, Any]:
        jax.block_until_ready(timed(*arguments))
        return results

    return call
