"""Runs a policy without learning."""

import ctypes
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from . import _convert as convert
from . import _raw as raw
from ._callbacks import interruptibly
from ._convert import Floats, span
from ._handle import call, defaults, pointer_of
from .env import Env
from .policy import Policy


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Each episode's return and length, and their summary. `attraction_rate` is the share of
    episodes that did not fail, or NaN if the environment's `failure` is "unknown". `mean_regret` is
    NaN unless the environment reports regret."""

    mean_return: float
    attraction_rate: float
    failures: int
    mean_regret: float
    returns: Floats = field(repr=False)
    lengths: NDArray[np.int64] = field(repr=False)


def evaluate(
    policy: Policy,
    env: Env,
    episodes: int | None = None,
    *,
    greedy: bool | None = None,
    seed: int | None = None,
    threads: int | None = None,
) -> Evaluation:
    """Runs `episodes` episodes, with the most probable actions unless `greedy` is False.

    Options left at None take the library's defaults. Results do not depend on `threads`.
    """
    handles = pointer_of("policy", policy, Policy), pointer_of("env", env, Env)
    options = defaults(
        raw.qrl_evaluate_options, episodes=episodes, greedy=greedy, seed=seed, threads=threads
    )
    returns, lengths = np.empty(options.episodes), np.empty(options.episodes, np.uint32)
    summary = raw.qrl_evaluation()
    results = *span(returns), *span(lengths), summary, ctypes.sizeof(summary)
    call([policy, env], interruptibly, raw.qrl_evaluate, *handles, options, *results)
    fields = convert.get_fields(summary)
    return Evaluation(returns=returns, lengths=lengths.astype(np.int64), **fields)
