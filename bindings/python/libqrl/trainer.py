"""The loop that validates a policy, collects episodes and updates it."""

import ctypes
import math
import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _convert as convert
from . import _raw as raw
from ._convert import FilePath, Floats, span
from ._handle import Handle, call, pointer_of
from .env import Env, Start
from .errors import ArgumentError
from .policy import Policy
from .records import Episode, History, Progress, Stage, c_episodes


class Trainer(Handle):
    """Trains `policy` in place on `env`, which may be None for a caller that only uses `update`.

    `algorithm` names a set of defaults, and every option left at None keeps its own; `options`
    shows those in force, and docs/reference.md explains each under qrl_trainer_options.

    `lipschitz` is the weight of the penalty: a number, or one for each input. `target_return` is
    the environment's unless given, and None means that nothing counts as solved. `curriculum` lists
    the start ranges to pass in turn, each a dict laid over the environment's own.
    """

    __slots__ = ("_env", "_policy", "_validation_env")
    _c_type = raw.qrl_trainer
    _free = raw.qrl_trainer_free

    def __init__(
        self,
        policy: Policy,
        env: Env | None = None,
        algorithm: Literal["auto", "natural", "regqpg", "bandit"] = "auto",
        *,
        seed: int | None = None,
        threads: int | None = None,
        batch_episodes: int | None = None,
        max_episodes: int | None = None,
        max_failures: int | None = None,
        target_return: float | Literal["auto"] | None = "auto",
        curriculum: Iterable[Start] | None = None,
        loss: Literal["paper", "advantage", "replay"] | None = None,
        optimizer: Literal["adam", "amsgrad", "natural"] | None = None,
        exploration: Literal["sample", "epsilon_greedy"] | None = None,
        learning_rate: float | None = None,
        gamma: float | None = None,
        gae_lambda: float | None = None,
        lipschitz: ArrayLike | None = None,
        epsilon: float | None = None,
        optimism: float | None = None,
        leak_penalty: float | None = None,
        validate_every: int | None = None,
        validation_episodes: int | None = None,
        validation_env: Env | None = None,
        validate_greedy: bool | None = None,
        keep_best: bool | None = None,
    ) -> None:
        handles = pointer_of("policy", policy, Policy), _env_pointer("env", env)
        options = raw.qrl_trainer_options()
        preset = convert.choice("algorithm", algorithm, raw.qrl_algorithm)
        arguments = *handles, preset, options, ctypes.sizeof(options)
        call(_present(policy, env), raw.qrl_trainer_options_init, *arguments)
        if curriculum is not None:
            ranges = _curriculum_ranges(curriculum, env)
            call((), raw.qrl_trainer_options_set_curriculum, options, *span(ranges))
        if target_return != "auto":
            target = math.inf if target_return is None else target_return
            convert.set_fields(options, target_return=target)
        if lipschitz is not None:
            _set_lipschitz(options, lipschitz, policy.observation_size)
        options.validation_env = _env_pointer("validation_env", validation_env)
        convert.set_fields(
            options,
            seed=seed,
            threads=threads,
            batch_episodes=batch_episodes,
            max_episodes=max_episodes,
            max_failures=max_failures,
            loss=loss,
            optimizer=optimizer,
            exploration=exploration,
            learning_rate=learning_rate,
            gamma=gamma,
            gae_lambda=gae_lambda,
            epsilon=epsilon,
            optimism=optimism,
            leak_penalty=leak_penalty,
            validate_every=validate_every,
            validation_episodes=validation_episodes,
            validate_greedy=validate_greedy,
            keep_best=keep_best,
        )
        self._policy, self._env, self._validation_env = policy, env, validation_env
        self._open(self._group, raw.qrl_trainer_create, *handles, options)

    @classmethod
    def load(
        cls, path: FilePath, env: Env | None = None, validation_env: Env | None = None
    ) -> "Trainer":
        """Resumes from a checkpoint, on environments that match those that it was saved with."""
        return cls._resume(env, validation_env, raw.qrl_trainer_load, convert.path(path))

    @classmethod
    def from_json(
        cls, text: str, env: Env | None = None, validation_env: Env | None = None
    ) -> "Trainer":
        """Resumes from a checkpoint's text."""
        document = convert.text("text", text)
        return cls._resume(env, validation_env, raw.qrl_trainer_from_json, document, len(document))

    def save(self, path: FilePath) -> None:
        """Writes a checkpoint atomically, from which training resumes bit for bit."""
        self._call(raw.qrl_trainer_save, convert.path(path))

    def to_json(self) -> str:
        """The checkpoint's text."""
        return self._text(raw.qrl_trainer_to_json)

    @property
    def policy(self) -> Policy:
        """The policy in training, not a copy."""
        return self._policy

    @property
    def env(self) -> Env | None:
        """The training environment."""
        return self._env

    @property
    def validation_env(self) -> Env | None:
        """The validation environment, if there is a separate one."""
        return self._validation_env

    @property
    def options(self) -> dict[str, Any]:
        """The options in force, as keywords for another `Trainer`."""
        options = self._options()
        values = convert.get_fields(options) | {"validation_env": self._validation_env}
        if math.isinf(options.target_return):
            values["target_return"] = None
        if length := options.lipschitz_weights_length:
            values["lipschitz"] *= convert.copy_array(options.lipschitz_weights, length)
        values["curriculum"] = None
        if self._env and (length := options.curriculum_length):
            names = list(self._env.start)
            ranges = convert.copy_array(options.curriculum, length).reshape(-1, len(names), 2)
            stages = (zip(names, map(tuple, stage), strict=True) for stage in ranges.tolist())
            values["curriculum"] = [dict(stage) for stage in stages]
        return values

    @property
    def progress(self) -> Progress:
        """Where training stands."""
        return self._progress(raw.qrl_trainer_get_progress)

    @property
    def history(self) -> History:
        """The progress, with the record of every update and curriculum stage."""
        progress = self.progress

        def series(name: str) -> Floats:
            values = np.empty(progress.updates)
            self._call(raw.qrl_trainer_get_history, raw.qrl_series[name], *span(values))
            return values

        return History(
            **vars(progress),
            mean_returns=series("mean_return"),
            validation_returns=series("validation_return"),
            cumulative_episodes=series("episodes").astype(np.int64),
            cumulative_failures=series("failures").astype(np.int64),
            cumulative_regret=series("regret"),
            stages=[self._stage(index) for index in range(progress.stages_passed)],
        )

    def step(self) -> Progress:
        """Validates if that is due, collects a batch and makes one update. It goes on training
        when called after the progress says `finished`."""
        return self._progress(raw.qrl_trainer_step)

    def update(self, episodes: Iterable[Episode | Mapping[str, Any]]) -> Progress:
        """Makes one update from episodes that the caller recorded, and runs no environment."""
        recorded = c_episodes(episodes, self._policy.observation_size)
        return self._progress(raw.qrl_trainer_update, recorded)

    def train(self, progress: bool | None = None) -> History:
        """Steps until the task is solved or the budget is spent. After Ctrl-C or an error, the
        updates made so far stay, and another call goes on from them.

        A `progress` bar shows by default in a terminal or a notebook.
        """
        if progress is None:
            progress = "ipykernel" in sys.modules or os.isatty(2)
        if progress:
            self._train_with_bar()
        else:
            self._progress(raw.qrl_trainer_train)
        return self.history

    def set_budget(self, max_episodes: int | None = None, max_failures: int | None = None) -> None:
        """Replaces either limit, so that a run that used it up can go on."""
        options = self._options()
        convert.set_fields(options, max_episodes=max_episodes, max_failures=max_failures)
        self._call(raw.qrl_trainer_set_budget, options.max_episodes, options.max_failures)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_json, (self.to_json(), self._env, self._validation_env)

    def __repr__(self) -> str:
        algorithm, progress = convert.get_field(self._options(), "algorithm"), self.progress
        return (
            f"<libqrl.Trainer algorithm={algorithm!r} updates={progress.updates}"
            f" episodes={progress.episodes} solved={progress.solved}>"
        )

    @property
    def _group(self) -> tuple[Handle, ...]:
        return _present(self, self._policy, self._env, self._validation_env)

    @classmethod
    def _resume(
        cls, env: Env | None, validation_env: Env | None, function: Any, *source: Any
    ) -> "Trainer":
        envs = _env_pointer("env", env), _env_pointer("validation_env", validation_env)
        self = cls._new(_present(env, validation_env), function, *source, *envs)
        self._env, self._validation_env = env, validation_env
        self._policy = Policy._new((), raw.qrl_trainer_get_policy, self._pointer)
        return self

    def _options(self) -> raw.qrl_trainer_options:
        return self._result(raw.qrl_trainer_options, raw.qrl_trainer_get_options)

    def _progress(self, function: Any, *arguments: Any) -> Progress:
        progress = raw.qrl_progress()
        self._run(function, *arguments, progress, ctypes.sizeof(progress))
        return Progress(**convert.get_fields(progress))

    def _stage(self, index: int) -> Stage:
        policy = Policy.__new__(Policy)
        policy._pointer = ctypes.POINTER(raw.qrl_policy)()
        stage = self._result(raw.qrl_stage, raw.qrl_trainer_get_stage, index, policy._pointer)
        return Stage(policy=policy, **convert.get_fields(stage))

    def _train_with_bar(self) -> None:
        from tqdm import tqdm

        now = self.progress
        total = self._options().max_episodes
        with tqdm(initial=now.episodes, total=total, unit=" episodes") as bar:
            while not now.finished:
                now = self.step()
                bar.set_postfix_str(_summary(now), refresh=False)
                bar.update(now.episodes - bar.n)
            bar.total = now.episodes


def _present(*handles: Handle | None) -> tuple[Handle, ...]:
    return tuple(handle for handle in handles if handle is not None)


def _env_pointer(name: str, env: Env | None) -> Any:
    return None if env is None else pointer_of(name, env, Env)


def _summary(progress: Progress) -> str:
    returns = {"return": progress.mean_return, "validation": progress.validation_return}
    parts = [f"{name} {value:.1f}" for name, value in returns.items() if not math.isnan(value)]
    return ", ".join([*parts, "solved"] if progress.solved else parts)


def _set_lipschitz(options: raw.qrl_trainer_options, lipschitz: ArrayLike, inputs: int) -> None:
    weights = convert.array("lipschitz", lipschitz, (), (inputs,))
    if weights.ndim == 0:
        convert.set_fields(options, lipschitz=weights)
    else:
        convert.set_fields(options, lipschitz=float(weights.any()), lipschitz_weights=weights)


def _curriculum_ranges(curriculum: Iterable[Start], env: Env | None) -> Floats:
    own = dict(env.start) if env else {}
    if not own:
        raise ArgumentError(
            "a curriculum needs an environment with start ranges, as Env.custom's start gives"
        )
    ranges = []
    for stage in curriculum:
        if not isinstance(stage, Mapping):
            raise TypeError(f"curriculum must be a list of dicts of start ranges, not of {stage!r}")
        for name in stage:
            convert.choice("a start's name", name, dict.fromkeys(own, 0))
        ranges.append(list((own | convert.ranges("a stage", stage)).values()))
    if not ranges:
        raise ArgumentError("curriculum is empty; it needs at least one range")
    return np.array(ranges)
