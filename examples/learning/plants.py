"""Small control plants in their natural units, and the best linear controller to score against.

Each drive is in [-1, 1], or one of -1, 0 and 1. States have a row for each episode.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

import libqrl as qrl

Floats = NDArray[np.float64]
Moved = tuple[list[Floats], Floats]  # the columns of the next states, and the rewards


@dataclass(frozen=True)
class Plant:
    move: Callable[..., Moved]  # takes the columns of the states, and then of the drives
    start: dict[str, tuple[float, float]]  # the range of each number that is observed
    steps: int
    hidden: int = 0  # further numbers of the state, which start at 0
    drives: int = 1
    edge: float = np.inf  # an episode ends when its first number is this far from 0

    def step(self, states: Floats, drives: Floats) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        columns, rewards = self.move(*states.T, *drives.T)
        return np.array(columns).T, rewards, abs(columns[0]) > self.edge

    def first_states(self, starts: Floats) -> Floats:
        return np.hstack([starts, np.zeros((len(starts), self.hidden))])


def leak(level: Floats, drive: Floats) -> Moved:
    level = 0.95 * level + 0.1 * drive
    return [level], -(level**2)


def boiler(kelvin: Floats, pascal: Floats, drive: Floats) -> Moved:
    """Hold the water at 350 K. The gauge follows the heating element."""
    pascal = pascal + 0.15 * (1e5 + 8e3 * drive - pascal)
    kelvin = kelvin + 1e-4 * (pascal - 1e5) - 0.004 * (kelvin - 293)
    return [kelvin, pascal], -(((kelvin - 350) / 5) ** 2)


def beam(metres: Floats, speed: Floats, radians: Floats, drive: Floats) -> Moved:
    """Centre a ball on a beam. Every step costs, and a fall ends the costs."""
    radians = np.clip(radians + 0.02 * drive, -0.25, 0.25)
    speed = speed + 0.14 * np.sin(radians)
    metres = metres + 0.02 * speed
    return [metres, speed, radians], -((metres / 0.2) ** 2)


def servo(counts: Floats, rpm: Floats, oldest: Floats, *queue: Floats) -> Moved:
    """Turn a shaft to 9,000 encoder counts. The drive acts 4 steps late."""
    rpm = rpm + 0.1 * (300 * oldest - rpm)
    counts = counts + 0.4 * rpm
    return [counts, rpm, *queue], -(((counts - 9000) / 500) ** 2)


def cruise(gap: Floats, km_h: Floats, thrust: Floats, drive: Floats) -> Moved:
    """Stay 40 m behind a car that does 90 km/h. The engine lags, unseen."""
    thrust = thrust + 0.3 * (drive - thrust)
    km_h = km_h + 1.8 * thrust - 4e-5 * km_h**2
    gap = gap + 0.2 * (90 - km_h) / 3.6
    return [gap, km_h, thrust], -abs(gap - 40)


def crane(mm: Floats, mm_s: Floats, degrees: Floats, turn: Floats, drive: Floats) -> Moved:
    """Bring a load on a 2 m rope to rest at 5,000 mm."""
    turn = turn - 0.1 * np.degrees(4.9 * np.sin(np.radians(degrees)) + 0.25 * drive)
    degrees = degrees + 0.1 * turn
    mm_s = 0.98 * mm_s + 50 * drive
    mm = mm + 0.1 * mm_s
    return [mm, mm_s, degrees, turn], -(((mm - 5000) / 1000) ** 2) - (degrees / 5) ** 2


def tanks(left: Floats, right: Floats, first: Floats, second: Floats) -> Moved:
    """Hold two joined tanks at 600 and 400 litres, with a pump each. The reward has an offset."""
    across = 0.01 * (left - right)
    left = np.maximum(left + 8 * (1 + first) - across - 0.3 * np.sqrt(left), 0)
    right = np.maximum(right + 8 * (1 + second) + across - 0.5 * np.sqrt(right), 0)
    return [left, right], 1000 - ((left - 600) ** 2 + (right - 400) ** 2) / 100


PLANTS = {
    "Leak": Plant(leak, {"level": (-1, 1)}, 100),
    "Boiler": Plant(boiler, {"kelvin": (342, 358), "pascal": (0.98e5, 1.02e5)}, 150),
    "Beam": Plant(beam, {"m": (-0.3, 0.3), "speed": (-0.1, 0.1), "rad": (0, 0)}, 200, edge=1),
    "Servo": Plant(servo, {"counts": (8000, 10000), "rpm": (0, 0)}, 120, hidden=4),
    "Cruise": Plant(cruise, {"gap": (25, 60), "km_h": (80, 100)}, 150, hidden=1),
    "Crane": Plant(
        crane, {"mm": (3000, 7000), "mm_s": (0, 0), "degrees": (-3, 3), "turn": (0, 0)}, 150
    ),
    "Tanks": Plant(tanks, {"left": (450, 750), "right": (250, 550)}, 100, drives=2),
}


def _reset(plant: Plant, batch: qrl.Batch) -> None:
    batch.states, batch.observations = plant.first_states(batch.starts), batch.starts


def _step(plant: Plant, real: bool, batch: qrl.Batch) -> None:
    drives = batch.actions.reshape(-1, plant.drives) - (0 if real else 1)
    batch.states, batch.rewards, batch.terminated = plant.step(batch.states, drives)
    batch.observations = batch.states[:, : len(plant.start)]


def as_env(plant: Plant, real: bool) -> qrl.Env:
    """The environment is told no scale and no target."""
    make = partial(
        qrl.Env.batched,
        partial(_reset, plant),
        partial(_step, plant, real),
        state_size=len(plant.start) + plant.hidden,
        observation_size=len(plant.start),
        max_steps=plant.steps,
        start=plant.start,
    )
    if real:
        return make(action_low=[-1.0] * plant.drives, action_high=[1.0] * plant.drives)
    return make(actions=3 if plant.drives == 1 else [3] * plant.drives)


def draw_starts(plant: Plant, count: int, seed: int) -> Floats:
    low, high = np.transpose(list(plant.start.values()))
    return np.random.default_rng(seed).uniform(low, high, (count, len(low)))


def returns(plant: Plant, control: Callable[[Floats], Floats], starts: Floats) -> Floats:
    """`control` turns observations into drives."""
    states, totals = plant.first_states(starts), np.zeros(len(starts))
    running = np.ones(len(starts), bool)
    for _ in range(plant.steps):
        moved, rewards, ended = plant.step(states, control(states[:, : len(plant.start)]))
        totals += running * rewards
        running &= ~ended
        states[running] = moved[running]
    return totals


def policy_control(policy: qrl.Policy, real: bool) -> Callable[[Floats], Floats]:
    """The greedy drives, for a whole batch at once."""
    if real:
        return lambda seen: np.tanh(np.hsplit(policy.scores(seen), 2)[0])
    return lambda seen: policy.scores(seen).reshape(len(seen), -1, 3).argmax(2) - 1.0


def random_control(plant: Plant, real: bool) -> Callable[[Floats], Floats]:
    random = np.random.default_rng(0)
    if real:
        return lambda seen: random.uniform(-1, 1, (len(seen), plant.drives))
    return lambda seen: random.choice([-1.0, 0.0, 1.0], (len(seen), plant.drives))


def best_linear_control(plant: Plant, real: bool) -> Callable[[Floats], Floats]:
    """The best saturated linear controller that a cross-entropy search finds."""
    tries, elite, episodes = 60, 10, 60
    states = plant.first_states(draw_starts(plant, 500, 0))
    shake = random_control(plant, real)
    for _ in range(10):
        states = plant.step(states, shake(states))[0]
    centre, spread = (each(states, 0)[: len(plant.start)] for each in (np.mean, np.std))

    def control(gains: Floats, seen: Floats) -> Floats:
        rows = ((seen - centre) / spread).reshape(len(gains), -1, len(centre))
        drives = np.clip(rows @ gains[:, 1:] + gains[:, :1], -1, 1).reshape(len(seen), -1)
        return drives if real else np.round(drives)

    random = np.random.default_rng(0)
    starts = np.tile(draw_starts(plant, episodes, 1), (tries, 1))
    mean = np.zeros((len(centre) + 1, plant.drives))
    deviation = mean + 4
    for _ in range(40):
        tried = random.normal(mean, deviation, (tries, *mean.shape))
        totals = returns(plant, partial(control, tried), starts).reshape(tries, -1).sum(1)
        best = tried[np.argsort(-totals)[:elite]]
        mean, deviation = best.mean(0), 0.5 * deviation + 0.7 * best.std(0)
    return partial(control, mean[None])
