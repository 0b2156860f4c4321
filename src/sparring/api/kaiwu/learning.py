"""One of our learners, fed by a workflow."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from sparring.api.kaiwu import features
from sparring.api.kaiwu.samples import Samples
from sparring.core.errors import SparringError, choose
from sparring.engine.trainer import Kept, Trainer
from sparring.games.realm import FAMILY
from sparring.games.realm.game import HERO, WHOLE
from sparring.learners import find_algorithm
from sparring.runs import assembly, policy_file, tables
from sparring.runs.config import Config, resolve
from sparring.runs.inheritance import inherited_critic
from sparring.runs.policy_file import PolicyFile
from sparring.runs.tables import Table

ALGOS = ("dqn", "ppo")


def configure(width: int, *layers: Table) -> Config:
    """The config of a run on realm, for a hero who observes that many features."""
    wishes = tables.merge(*map(FAMILY.adopt, layers))
    algo = choose("algorithm", str(tables.section(wishes, "algo").get("name", ALGOS[0])), ALGOS)
    own = tables.read(Path(__file__).with_name("agent.toml"))
    fixed = {"algo": {"name": algo}, "game": {"observation": "kaiwu"}}
    config = resolve(WHOLE, own["both"], own[algo], wishes, fixed)
    if config.run.budget.timed:
        raise SparringError("An agent's schedules follow its samples: give run.steps, not minutes.")
    group = dataclasses.replace(config.side.groups[0], observation=features.layout(width))
    return dataclasses.replace(config, side=dataclasses.replace(config.side, groups=(group,)))


class Learning:
    def __init__(self, config: Config) -> None:
        self.steps = self.rounds = 0
        self._start(config)

    def learn(self, samples: Iterable[Any]) -> dict[str, float]:
        """The metrics of the last round, if the samples completed one."""
        self.samples.add(samples)
        metrics: dict[str, float] = {}
        while self.samples.ready:
            progress = min(self.steps / self.config.run.budget.amount, 1.0)
            round_ = self.trainer.round(self.rounds, progress, lambda: None)
            self.steps, self.rounds = self.steps + round_.steps, self.rounds + 1
            metrics = round_.metrics[HERO]
        return metrics

    def save(self, path: Path) -> None:
        header = dataclasses.replace(
            assembly.policy_header(self.config, self.config), steps=self.steps
        )
        policy_file.save(path, self.trainer.kept()[HERO], header)

    def load(self, file: PolicyFile) -> None:
        """Take a file's network. If it is of another shape, replay and the optimiser start anew."""
        config, header = self.config, file.header
        if file.algorithm.policy is not find_algorithm(config.algo).policy:
            raise SparringError(
                f"{file.path} was trained by {header.algo}, and this agent's algo is {config.algo}."
            )
        if [group.observation for group in header.groups] != [config.side.groups[0].observation]:
            raise SparringError(
                f"{file.path} observes other features than this agent. A run fits if it was "
                "trained on realm with game.observation=kaiwu."
            )
        policies = file.seat(self.spec, config.side)
        if file.net != config.net:
            self._start(dataclasses.replace(config, net=file.net))
        self.trainer.inherit(
            HERO, Kept(policies, inherited_critic(file, self.trainer.kept()[HERO]))
        )
        self.steps = header.steps

    def _start(self, config: Config) -> None:
        self.config, arena, seed = config, config.arena, config.run.seed
        self.spec = dataclasses.replace(arena.game.spec, sides=(config.side,))
        learner = find_algorithm(config.algo).make(
            self.spec, config.side, config.settings, config.net
        )
        self.trainer = Trainer(arena.game, {HERO: learner}, {}, arena.weights, 1, seed)
        self.trainer.collector = self.samples = Samples(self.spec, learner.rollout)
        self.samples.restart(self.trainer.policies(), np.array([seed]))
