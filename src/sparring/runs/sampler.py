"""One remote sampler, as it runs in a Ray actor."""

import dataclasses
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

import jax
import numpy as np

from sparring.adapters.host.making import UNNAMED, Factory
from sparring.adapters.host.workers import Hosting
from sparring.core import user_code
from sparring.core.data import Chunk, Reads
from sparring.core.errors import SparringError
from sparring.core.protocols import Policy
from sparring.core.rows import Weights
from sparring.engine.collect import Collector, open_collector
from sparring.runs import cluster, inputs, mirror
from sparring.runs.arena import open_arena
from sparring.runs.config import Config
from sparring.runs.tables import Table


class Luggage(NamedTuple):
    """What a sampler needs of the user's game and code, on a machine that has neither."""

    files: mirror.Changes
    modules: Table
    """The user's files by the learner's names for them, which its policies may refer to."""
    game: Table
    factory: Factory | None
    hosting: Hosting

    @classmethod
    def of(cls, config: Config) -> Self:
        table, arena = config.table(), config.arena
        code = {file for file in inputs.files_of(table) if file.suffix.lower() == ".py"}
        game, paths = {"game": table["game"]}, set(map(str, code))
        modules = {
            name: file
            for name, module in list(sys.modules.items())
            if name.startswith("sparring_user_") and (file := module.__file__) in paths
        }
        # Left to itself, every sampler would start a worker for each of its machine's cores.
        workers = 0 if arena.hosting.workers == "auto" else arena.hosting.workers
        return cls(
            inputs.parcel(code | inputs.files_of(game)),
            inputs.travelling(modules),
            inputs.travelling(game)["game"],
            arena.factory if arena.name.startswith(UNNAMED) else None,
            dataclasses.replace(arena.hosting, workers=workers),
        )


class Order(NamedTuple):
    version: int
    """Of the policies: how many updates the learner had made."""
    draw: np.ndarray
    seeds: np.ndarray
    """For a new sampler, the seed of each copy's first episode."""


class Delivery(NamedTuple):
    chunk: Chunk
    version: int
    """Of the policies that played it."""
    seeds: np.ndarray
    """Of each copy's next episode."""


class Sampler:
    """The host collector. Its first order opens the game, so that any error comes back."""

    def __init__(self, luggage: Luggage, weights: Weights, reads: Reads, rollout: int) -> None:
        os.environ.update(cluster.ONE_THREAD)
        os.chdir(cluster.scratch())
        mirror.unpack(luggage.files, Path())
        for name, file in luggage.modules.items():
            sys.modules[name] = user_code.load(Path(file).resolve())
        self.luggage, self.weights, self.reads, self.rollout = luggage, weights, reads, rollout
        self.collector: Collector | None = None

    def collect(self, policies: Mapping[str, Policy], order: Order) -> Delivery | SparringError:
        try:
            if self.collector is None:
                self.collector = self._open(len(order.seeds))
                self.collector.restart(policies, np.array(order.seeds))
            chunk = self.collector.collect(policies, order.draw, lambda: None)
        except SparringError as error:
            return error
        return Delivery(jax.tree.map(np.asarray, chunk), order.version, self.collector.state)

    def close(self) -> None:
        if self.collector is not None:
            self.collector.close()

    def _open(self, copies: int) -> Collector:
        luggage, options = self.luggage, dict(self.luggage.game)
        arena = open_arena(options.pop("name"), options, {}, luggage.factory, luggage.hosting)
        return open_collector(arena.game, self.weights, self.reads, copies, self.rollout)
