"""The `algo.*` settings of every learner that replays."""

from dataclasses import dataclass
from typing import Annotated

import jax.numpy as jnp
from annotated_types import Interval
from jaxtyping import Array

from sparring.core.errors import SparringError
from sparring.core.ranges import Count, Fraction, NonNegative, Positive
from sparring.maths.schedules import Schedule

Steps = Annotated[int, Interval(ge=0, le=10**9)]
Updates = Annotated[int, Interval(ge=0, le=10**6)]


@dataclass(frozen=True)
class OffPolicySettings:
    rollout: Count = 16
    updates: Updates = 8
    minibatch: Annotated[int, Interval(ge=1, le=10**6)] = 256
    sequence: Annotated[int, Interval(ge=1, le=10**4)] = 4
    buffer: Count = 100_000
    warmup: Steps = 0

    learning_rate: Positive = 1e-3
    schedule: Schedule = "linear"
    final_fraction: Fraction = 0.05
    max_gradient_norm: Positive = 10.0

    gamma: Fraction = 0.99
    td_lambda: Fraction = 0.0
    n_step: Annotated[int, Interval(ge=1, le=64)] = 1
    tau: Fraction = 0.01

    explore_start: NonNegative = 1.0
    explore_end: NonNegative = 0.05
    explore_fraction: Positive = 0.2
    explore_steps: Steps = 0

    @property
    def returns(self) -> str:
        return f"TD({self.td_lambda:g})" if self.n_step == 1 else f"{self.n_step}-step returns"

    def check_length(self, length: int) -> None:
        if self.n_step > length:
            raise SparringError("algo.n_step cannot be more than algo.sequence.")

    def updates_due(self, end: Array, steps: Array) -> Array:
        """The gradient steps for a chunk with these `end` codes, after `steps` in all."""
        return (self.updates or (end[1:] > 0).sum()) * (steps >= self.warmup)

    def explore(self, steps: Array, progress: Array) -> Array:
        through = (
            steps / self.explore_steps if self.explore_steps else progress / self.explore_fraction
        )
        return self.explore_start + jnp.minimum(through, 1) * (
            self.explore_end - self.explore_start
        )


def count_steps(steps: Array, end: Array) -> Array:
    """Adds a chunk's steps. It stops at 2**30, past any warm-up and any schedule in steps."""
    return jnp.minimum(steps + (end[:-1] == 0).sum(), 2**30)
