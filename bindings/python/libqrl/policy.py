"""Policies: circuits with parameters, which turn observations into actions."""

import ctypes
import math
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _convert as convert
from . import _raw as raw
from ._convert import FilePath, Floats, span
from ._handle import Simulated, call, defaults, info_field, pointer_of
from .circuit import Circuit, Precision
from .env import Env

Head = Literal["auto", "born", "softmax", "proportional"]

_Action = ctypes.c_int32 * 1


class Policy(Simulated):
    """A copy of `circuit`, its parameters, and a `head` that gives each action's probability.

    Observations are in the environment's own units: the circuit sees them divided by `scale`.
    `seed` draws the start values, unless `params` gives them, and seeds the sampled actions.
    `outcome_map` gives the Born head an action for each measurement outcome. Options left at None
    take the library's defaults.
    """

    __slots__ = ("_observation_shape",)
    _observation_shape: tuple[int]
    _c_type = raw.qrl_policy
    _free = raw.qrl_policy_free
    _clone = raw.qrl_policy_clone
    _set_threads = raw.qrl_policy_set_threads
    _to_json = raw.qrl_policy_to_json
    _from_json = raw.qrl_policy_from_json

    observation_size = info_field(int, "Numbers in an observation.")
    actions = info_field(int, "The number of actions.")
    head = info_field(str, "How measurements become action probabilities.")
    realtime = info_field(bool, "Whether the C library acts without allocating or locking.")

    def __init__(
        self,
        circuit: Circuit,
        actions: int | None = None,
        *,
        head: Head | None = None,
        scale: ArrayLike | None = None,
        params: ArrayLike | None = None,
        outcome_map: ArrayLike | None = None,
        seed: int | None = None,
    ) -> None:
        source = pointer_of("circuit", circuit, Circuit)
        options = defaults(
            raw.qrl_policy_options,
            actions=actions,
            head=head,
            seed=seed,
            scale=convert.optional("scale", scale, (circuit.inputs,)),
            params=convert.optional("params", params, ("params",)),
            outcome_map=convert.optional("outcome_map", outcome_map, ("outcomes",), np.int32),
        )
        self._open([circuit], raw.qrl_policy_create, source, options)
        self.threads = circuit.threads

    @classmethod
    def for_env(
        cls,
        env: Env,
        layers: int | None = None,
        *,
        qubits: int | None = None,
        head: Head | None = None,
        precision: Precision | None = None,
        seed: int | None = None,
    ) -> "Policy":
        """The RegQPG ansatz, with the scale of `env` and a head that suits it."""
        options = {"wires": qubits, "head": head, "precision": precision}
        return cls._ansatz(raw.qrl_policy_create_for_env, env, layers=layers, seed=seed, **options)

    @classmethod
    def photonic(
        cls,
        env: Env,
        layers: int | None = None,
        *,
        modes: int | None = None,
        cutoff: int | None = None,
        max_leak: float | None = None,
        head: Head | None = None,
        seed: int | None = None,
    ) -> "Policy":
        """Standard photonic layers, with the scale of `env` and a mode for each action."""
        options = {"wires": modes, "cutoff": cutoff, "max_leak": max_leak, "head": head}
        return cls._ansatz(raw.qrl_policy_create_photonic, env, layers=layers, seed=seed, **options)

    @classmethod
    def load(cls, path: FilePath) -> "Policy":
        """Reads a model file. Sampled actions start from seed 0."""
        return cls._new((), raw.qrl_policy_load, convert.path(path))

    def save(self, path: FilePath) -> None:
        """Writes a model file atomically."""
        self._call(raw.qrl_policy_save, convert.path(path))

    @property
    def params(self) -> Floats:
        """A read-only copy of the parameters: the circuit's, then the head's. Assign to change."""
        params = np.empty(self._info().params)
        self._call(raw.qrl_policy_get_params, *span(params))
        return convert.frozen(params)

    @params.setter
    def params(self, params: ArrayLike) -> None:
        values = convert.array("params", params, (self._info().params,))
        self._call(raw.qrl_policy_set_params, *span(values))

    @property
    def scale(self) -> Floats:
        """What an observation is divided by on its way into the circuit."""
        info = self._info()
        return convert.frozen(convert.copy_array(info.scale, info.observation_size))

    @property
    def circuit(self) -> Circuit:
        """A copy of the circuit."""
        circuit = Circuit._new(self._group, raw.qrl_policy_get_circuit, self._pointer)
        circuit.threads = self.threads
        return circuit

    def seed(self, seed: int) -> None:
        """Restarts the stream from which `act` samples."""
        self._call(raw.qrl_policy_set_seed, convert.integer("seed", seed, ctypes.c_uint64))

    def act(self, observation: ArrayLike, greedy: bool = True) -> int:
        """The most probable action for one observation, or a sampled one if not `greedy`."""
        # Control loops call this, so it takes short cuts: bytes convert faster than an array does.
        try:
            shape = self._observation_shape
        except AttributeError:
            shape = self._observation_shape = (self.observation_size,)
        values = convert.array("observation", observation, shape).tobytes()
        action = _Action()
        mode = convert.flag("greedy", greedy)
        call((self,), raw.qrl_policy_act, self._pointer, values, shape[0], mode, action)
        return action[0]

    def probabilities(self, observations: ArrayLike) -> Floats:
        """Each action's probability: (actions,) for one observation, or (batch, actions)."""
        info, values, samples = self._samples(observations)
        probabilities = np.empty((*values.shape[:-1], info.actions))
        self._run(raw.qrl_policy_probabilities, *samples, *span(probabilities))
        return probabilities

    def gradient(self, observations: ArrayLike, weights: ArrayLike) -> tuple[Floats, Floats]:
        """Gives (d_params, d_observations), the gradient of the sum of `weights` * probabilities.

        `weights` has the probabilities' shape, and `d_params` is summed over the batch.
        """
        info, values, samples = self._samples(observations)
        weights = convert.array("weights", weights, (*values.shape[:-1], info.actions))
        d_params, d_observations = np.zeros(info.params), np.empty_like(values)
        arrays = *span(weights), *span(d_params), *span(d_observations)
        self._run(raw.qrl_policy_gradient, *samples, *arrays)
        return d_params, d_observations

    def lipschitz(self, kind: Literal["tight", "paper"] = "tight") -> float:
        """Bounds the Euclidean change of the probabilities for a unit change of the scaled
        observation. "paper" is Equation 9 of Meyer et al."""
        bound = ctypes.c_double()
        number = convert.choice("kind", kind, raw.qrl_bound)
        self._call(raw.qrl_policy_lipschitz, number, ctypes.byref(bound))
        return bound.value

    def certified_radius(self, observation: ArrayLike) -> Floats:
        """A radius for each input, in the environment's own units: no joint change strictly inside
        them alters the greedy action. This certifies one decision, not the closed loop."""
        values = convert.array("observation", observation, (self.observation_size,))
        radii = np.empty_like(values)
        self._call(raw.qrl_policy_certified_radius, *span(values), *span(radii))
        return radii

    def to_qasm(self) -> str:
        """The policy as OpenQASM 3, with raw observations as the inputs s0, s1, ..."""
        return self._text(raw.qrl_policy_to_qasm)

    def to_c(self, name: str, precision: Precision = "float64") -> str:
        """The policy as one C99 file that defines `name`_act and `name`_probabilities."""
        number = convert.choice("precision", precision, raw.qrl_precision)
        return self._text(raw.qrl_policy_to_c, convert.text("name", name), number)

    def __repr__(self) -> str:
        return self._describe("observation_size", "actions", "head", "circuit")

    @classmethod
    def _ansatz(cls, function: Any, env: Env, **changes: Any) -> "Policy":
        options = defaults(raw.qrl_ansatz_options, **changes)
        return cls._new([env], function, pointer_of("env", env, Env), options)

    def _info(self) -> raw.qrl_policy_info:
        return self._result(raw.qrl_policy_info, raw.qrl_policy_get_info)

    def _samples(
        self, observations: ArrayLike
    ) -> tuple[raw.qrl_policy_info, Floats, tuple[Any, ...]]:
        """Gives the policy's sizes, the observations, and the C arguments that describe them."""
        info = self._info()
        size = info.observation_size
        values = convert.array("observations", observations, (size,), ("batch", size))
        return info, values, (math.prod(values.shape[:-1]), *span(values))
