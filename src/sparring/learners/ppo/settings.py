"""The `algo.*` settings of PPO."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Interval

from sparring.core.ranges import Count, Fraction, NonNegative, Positive
from sparring.learners.traced import trace_floats
from sparring.maths.schedules import Schedule


@trace_floats
@dataclass(frozen=True)
class PPOSettings:
    rollout: Count = 128
    minibatch: Count = 256
    epochs: Annotated[int, Interval(ge=1, le=1000)] = 4
    sequence: Count = 16
    learning_rate: Positive = 3e-4
    gamma: Fraction = 0.99
    gae_lambda: Fraction = 0.95
    clip: Positive = 0.2
    entropy: NonNegative = 0.01
    value_weight: NonNegative = 0.5
    max_gradient_norm: Positive = 0.5
    schedule: Schedule = "linear"
    final_fraction: Fraction = 0.05
    scheduled: tuple[Literal["learning_rate", "clip", "entropy"], ...] = ("learning_rate",)
    kl_target: NonNegative = 0.0
    kl_stop: NonNegative = 0.0
    normalise_returns: bool = True
    shared_trunk: bool = False
    initial_deviation: Positive = 1.0
    initial_value: NonNegative = 1.0
    start_temperature: Positive = 1.0
    critic_warmup: Fraction = 0.0
    anchor: NonNegative = 0.0
    anchor_fraction: Positive = 0.5
    modelling: NonNegative = 0.0

    @property
    def recipe(self) -> str:
        return f"{self.epochs} epochs, GAE({self.gae_lambda:g}), clip {self.clip:g}"
