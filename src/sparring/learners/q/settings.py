"""The `algo.*` settings of Q learning. Each mixer adds its own."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from annotated_types import Interval

from sparring.core.ranges import NonNegative
from sparring.learners.offpolicy import OffPolicySettings
from sparring.learners.traced import trace_floats
from sparring.nets.mixers import QMIX, QPLEX, QTRAN, VDN, Mixer, Sizes
from sparring.nets.settings import Width


@trace_floats
@dataclass(frozen=True)
class QSettings(OffPolicySettings):
    replay: Literal["sequences", "episodes"] = "sequences"
    optimiser: Literal["adam", "rmsprop"] = "adam"
    loss: Literal["mse", "huber"] = "mse"
    double: bool = True
    target: Literal["hard", "soft", "none"] = "hard"
    target_period: Annotated[int, Interval(ge=1, le=10**9)] = 200
    exploration: Literal["epsilon", "softmax"] = "epsilon"

    reads_state: ClassVar[bool] = False

    def mixer(self, rng: np.random.Generator, sizes: Sizes) -> Mixer | None:
        return None

    @property
    def recipe(self) -> str:
        target = {"none": "no", "hard": "a hard", "soft": "a soft"}[self.target]
        double = ", double-Q" * (self.double and self.target != "none")
        replay = f"{self.replay} replayed from the last {self.buffer:,} steps"
        return f"{self.returns}, {target} target network{double}, {replay}"


@trace_floats
@dataclass(frozen=True)
class VDNSettings(QSettings):
    def mixer(self, rng: np.random.Generator, sizes: Sizes) -> Mixer:
        return VDN()


@trace_floats
@dataclass(frozen=True)
class QMIXSettings(QSettings):
    reads_state: ClassVar[bool] = True
    mixer_width: Width = 32
    hyper_width: Width = 64

    def mixer(self, rng: np.random.Generator, sizes: Sizes) -> Mixer:
        return QMIX(rng, sizes, self.mixer_width, self.hyper_width)


@trace_floats
@dataclass(frozen=True)
class QPLEXSettings(QSettings):
    reads_state: ClassVar[bool] = True
    hyper_width: Width = 64
    heads: Annotated[int, Interval(ge=1, le=64)] = 4
    head_layers: Annotated[int, Interval(ge=1, le=8)] = 1

    def mixer(self, rng: np.random.Generator, sizes: Sizes) -> Mixer:
        return QPLEX(rng, sizes, self.hyper_width, self.heads, self.head_layers)


@trace_floats
@dataclass(frozen=True)
class QTRANSettings(QSettings):
    reads_state: ClassVar[bool] = True
    hyper_width: Width = 64
    optimal_weight: NonNegative = 1.0
    nonoptimal_weight: NonNegative = 0.1

    def mixer(self, rng: np.random.Generator, sizes: Sizes) -> Mixer:
        return QTRAN(rng, sizes, self.hyper_width)
