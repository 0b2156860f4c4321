"""The `algo.*` settings of DDPG. TD3 is the same with other defaults."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Interval

from sparring.core.ranges import Fraction, NonNegative, Positive
from sparring.learners.offpolicy import OffPolicySettings
from sparring.learners.traced import trace_floats

Critics = Annotated[int, Interval(ge=1, le=10)]
Delay = Annotated[int, Interval(ge=1, le=1000)]


@trace_floats
@dataclass(frozen=True)
class DDPGSettings(OffPolicySettings):
    actor_rate: Positive = 1.0
    critics: Critics = 1
    delay: Delay = 1
    smoothing: NonNegative = 0.0
    smoothing_clip: NonNegative = 0.5
    output_penalty: NonNegative = 1e-3
    temperature: Positive = 1.0
    explore_start: NonNegative = 0.3
    explore_end: NonNegative = 0.1
    explore_fraction: Positive = 1.0
    epsilon: Fraction = 0.0

    @property
    def recipe(self) -> str:
        critics = "one critic" if self.critics == 1 else f"the least of {self.critics} critics"
        delay = f", an actor step every {self.delay}" * (self.delay > 1)
        smoothing = f", target smoothing {self.smoothing:g}" * (self.smoothing > 0)
        return f"{self.returns} from {critics}{delay}{smoothing}, replay of {self.buffer:,} steps"


@trace_floats
@dataclass(frozen=True)
class TD3Settings(DDPGSettings):
    critics: Critics = 2
    delay: Delay = 2
    smoothing: NonNegative = 0.2
