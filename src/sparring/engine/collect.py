"""What both collectors promise, and which one a game gets."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

import numpy as np

from sparring.adapters.host.batch import HostGame
from sparring.adapters.sources import Playable
from sparring.core.data import Chunk, Reads
from sparring.core.protocols import Policy
from sparring.core.rows import Weights
from sparring.engine.compiled import CompiledCollector
from sparring.engine.host import HostCollector


class Collector(Protocol):
    copies: int
    exact: bool
    """Whether `state` holds the open episodes too."""
    state: Any
    """What a checkpoint keeps. It may be set straight after `restart`."""

    def restart(
        self, policies: Mapping[str, Policy], seeds: np.ndarray, once: bool = False
    ) -> None:
        """Drop all episodes; each copy's next one has its entry of `seeds`.

        With `once`, only those episodes are wanted, and a copy may then stand idle.
        """

    def collect(
        self, policies: Mapping[str, Policy], draw: np.ndarray, pulse: Callable[[], None]
    ) -> Chunk:
        """Play on for a chunk. The two integers of `draw` decide the policies' chance.

        `pulse` is called often, and may raise to abandon the chunk.
        """

    def close(self) -> None: ...


def open_collector(
    game: Playable, weights: Weights, reads: Reads, copies: int, rollout: int
) -> Collector:
    if isinstance(game, HostGame):
        return HostCollector(game, weights, reads, copies, rollout)
    return CompiledCollector(game, weights, reads, copies, rollout)
