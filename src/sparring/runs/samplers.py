"""Remote samplers on Ray: actors play an outside game while the learner updates."""

import contextlib
import functools
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np

from sparring.adapters.host.batch import HostGame
from sparring.adapters.sources import Playable
from sparring.core.data import Chunk, Reads
from sparring.core.errors import SparringError
from sparring.core.protocols import Policy
from sparring.core.rows import Weights
from sparring.core.seeds import Purpose
from sparring.engine.collect import Collector
from sparring.runs import cluster
from sparring.runs.config import Config
from sparring.runs.sampler import Delivery, Luggage, Order, Sampler

log = logging.getLogger("sparring")
STRETCH = 2**20
"""The distance between the episode seeds of neighbouring samplers."""


def source(config: Config) -> Callable[..., Collector]:
    """What the trainer calls in place of `open_collector`."""
    run = config.run
    if not isinstance(config.arena.game, HostGame):
        raise SparringError(
            f"run.samplers is for slow outside environments. {config.arena.name} is compiled, "
            "and is faster without them."
        )
    if run.samplers > run.copies:
        raise SparringError(
            f"Each sampler plays its share of run.copies, so run.samplers cannot pass {run.copies}."
        )
    return functools.partial(Samplers, config)


@dataclass
class Seat:
    """One sampler's share of the copies."""

    number: int
    copies: np.ndarray
    actor: Any = None
    playing: Any = None
    """The chunk that it is playing."""


class Samplers:
    """A collector whose chunks are the samplers' side by side, each copy always in its column.

    A sampler starts its next chunk as the learner starts on the last, so that no chunk is more
    than one update old. One that dies is replaced, and only its open episodes are lost.
    """

    exact = False

    def __init__(
        self, config: Config, _: Playable, weights: Weights, reads: Reads, copies: int, rollout: int
    ) -> None:
        self.copies, luggage = copies, Luggage.of(config)
        shares = np.array_split(np.arange(copies), config.run.samplers)
        self.seats = [Seat(number, share) for number, share in enumerate(shares)]
        self.version = 0
        self.lags: list[int] = []
        """By how many updates each sampler's part of the latest chunk was behind."""
        self.connection = contextlib.ExitStack()
        self.ray = self.connection.enter_context(cluster.connected(config.run.ray))
        # A sliver of a core keeps them off nodes that offer none, and never leaves one waiting.
        kind = self.ray.remote(num_cpus=0.001, scheduling_strategy="SPREAD")(Sampler)
        self.hire = functools.partial(kind.remote, luggage, weights, reads, rollout)

    def restart(
        self, policies: Mapping[str, Policy], seeds: np.ndarray, once: bool = False
    ) -> None:
        """Each sampler counts its seeds on by itself, so each is given a stretch of its own."""
        self._dismiss()
        first, length = Purpose.TRAINING.value
        shifts = [np.full(len(seat.copies), seat.number * STRETCH) for seat in self.seats]
        self.state = (first + (seeds + np.concatenate(shifts)) % length).astype(np.int32)

    def collect(
        self, policies: Mapping[str, Policy], draw: np.ndarray, pulse: Callable[[], None]
    ) -> Chunk:
        sent = self.ray.put(jax.tree.map(np.array, policies))
        for seat in self.seats:
            if seat.playing is None:
                self._order(seat, sent, draw, ahead=False)
        parts = [self._receive(seat, sent, draw, pulse) for seat in self.seats]
        self.state = np.concatenate([part.seeds for part in parts])
        self.lags = [self.version - part.version for part in parts]
        for seat in self.seats:
            self._order(seat, sent, draw, ahead=True)
        self.version += 1
        timed = _joined([part.chunk._replace(memory={}) for part in parts], 1)
        return timed._replace(memory=_joined([part.chunk.memory for part in parts], 0))

    def close(self) -> None:
        with self.connection:
            self._dismiss()

    def _order(self, seat: Seat, policies: Any, draw: np.ndarray, ahead: bool) -> None:
        seat.actor = seat.actor or self.hire()
        own = np.random.default_rng([*draw, seat.number, ahead]).integers(0, 2**31, 2, np.int32)
        order = Order(self.version, own, self.state[seat.copies])
        seat.playing = seat.actor.collect.remote(policies, order)

    def _receive(
        self, seat: Seat, policies: Any, draw: np.ndarray, pulse: Callable[[], None]
    ) -> Delivery:
        for attempt in range(1, cluster.ATTEMPTS + 1):
            pulse()
            while not self.ray.wait([seat.playing], timeout=0.2)[0]:
                pulse()
            try:
                delivery = self.ray.get(seat.playing)
                break
            except self.ray.exceptions.RayError as error:
                if attempt == cluster.ATTEMPTS:
                    raise SparringError(
                        f"Sampler {seat.number} died {attempt} times in a row: {error}"
                    ) from error
            log.warning("Sampler %s died, and a new one takes its place.", seat.number)
            self.ray.kill(seat.actor)
            seat.actor = None
            self._order(seat, policies, draw, ahead=False)
        if isinstance(delivery, SparringError):
            raise delivery
        return delivery

    def _dismiss(self) -> None:
        """Environments get a few seconds to close, since they may own a simulator's process."""
        hired = [seat for seat in self.seats if seat.actor]
        if closing := [seat.actor.close.remote() for seat in hired]:
            self.ray.wait(closing, num_returns=len(closing), timeout=5)
        for seat in hired:
            self.ray.kill(seat.actor)
            seat.actor = seat.playing = None


def _joined(trees: list, axis: int) -> Any:
    return jax.tree.map(lambda *leaves: np.concatenate(leaves, axis), *trees)
