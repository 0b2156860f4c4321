"""One remote sampler, as it runs in a Ray actor."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np

from sparring.adapters.sources import Factory
from sparring.core.data import Chunk
from sparring.core.errors import SparringError
from sparring.core.protocols import Policy
from sparring.engine.collect import Collector, open_collector
from sparring.runs import cluster, mirror
from sparring.runs.config import resolve
from sparring.runs.tables import Table


class Delivery(NamedTuple):
    chunk: Chunk
    version: int
    """Of the policies that played it: how many chunks the learner had been given by then."""
    seeds: np.ndarray
    """Of each copy's next episode."""


class Sampler:
    """The host collector, in an actor. It is opened by its first call, so errors come back."""

    def __init__(self, files: mirror.Changes, table: Table, factory: Factory | None) -> None:
        os.environ.update(cluster.ONE_THREAD)
        os.chdir(cluster.scratch())
        mirror.unpack(files, Path())
        self.table, self.factory = table, factory
        self.collector: Collector | None = None

    def collect(
        self,
        shape: tuple,
        seeds: np.ndarray,
        policies: Mapping[str, Policy],
        version: int,
        draw: np.ndarray,
    ) -> Delivery | SparringError:
        try:
            if self.collector is None:
                self.collector = open_collector(
                    resolve(self.factory, self.table).arena.game, *shape
                )
                self.collector.restart(policies, np.array(seeds))
            chunk = self.collector.collect(policies, draw, lambda: None)
        except SparringError as error:
            return error
        return Delivery(jax.tree.map(np.asarray, chunk), version, self.collector.state)

    def close(self) -> None:
        if self.collector is not None:
            self.collector.close()
