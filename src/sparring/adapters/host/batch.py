"""Many copies of an outside environment, stepped in turn in this process."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from sparring.adapters.host.gymnasium import GymnasiumCopy
from sparring.adapters.host.pettingzoo import ParallelCopy, TurnCopy
from sparring.adapters.host.smac import SmacCopy
from sparring.core.data import Reads, Row
from sparring.core.errors import SparringError, failure
from sparring.core.protocols import HostBatch, Policy
from sparring.core.rows import blank_row
from sparring.core.specs import GameSpec

MAX_COPIES = 4096
Adapter = type[GymnasiumCopy | ParallelCopy | TurnCopy | SmacCopy]


@dataclass(frozen=True)
class HostGame:
    """A game that cannot be compiled: what it is like, and how to make copies of it."""

    spec: GameSpec
    make: Callable[[], Any]
    """Gives one environment, as its own library would."""
    open: Callable[[int, Reads], HostBatch]
    """Gives a batch of that many copies."""

    def scripts(self, group: str) -> dict[str, Policy]:
        return {}


class SerialBatch:
    def __init__(
        self, spec: GameSpec, make: Callable[[], Any], adapter: Adapter, copies: int, reads: Reads
    ) -> None:
        self.spec, self.groups = spec, spec.groups
        self.row = blank_row(spec, reads, copies)
        self.copies = [adapter(make(), spec, self.row, index) for index in range(copies)]
        if len({id(getattr(copy.env, "unwrapped", copy.env)) for copy in self.copies}) < copies:
            raise SparringError(
                f"{spec.name} returns the same environment on every call. "
                "It must make a new one each time."
            )

    def step(self, actions: dict[str, np.ndarray], seeds: np.ndarray) -> Row:
        row = self.row
        chosen = {}
        for group in self.groups:
            batch = actions[group.name]
            chosen[group.name] = group.action.to_env(batch.reshape(-1, *batch.shape[2:]))
            row.terms[group.name].fill(0)
        row.time[:] += row.end == 0
        try:
            # A number too large for float32 is stored as inf, which the collector reports.
            with np.errstate(over="ignore"):
                for index, (copy, ended) in enumerate(
                    zip(self.copies, row.end.tolist(), strict=True)
                ):
                    if not ended:
                        row.end[index] = copy.step(chosen)
                    elif seeds[index] >= 0:
                        row.time[index] = row.end[index] = 0
                        copy.reset(int(seeds[index]))
        except SparringError:
            raise
        except Exception as error:
            doing = f"{self.spec.name} failed at step {row.time[index]} of an episode"
            raise failure(doing, error) from error
        return row

    def interrupt(self) -> None:
        self.row.end.fill(1)
        for view in self.row.views.values():
            view.acts.fill(False)

    def picture(self) -> np.ndarray | None:
        render = getattr(self.copies[0].env, "render", None)
        return render() if render else None

    def close(self) -> None:
        for copy in self.copies:
            close(copy.env)


def close(env: Any) -> None:
    if hasattr(env, "close"):
        env.close()
