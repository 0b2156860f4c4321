"""Agents that die, join, differ and take turns."""

import functools

import jax
import numpy as np
import pytest
from gymnasium import spaces
from kit import envs, runs
from kit.learners import every_family
from kit.outside import Duel

import sparring


class Comings(envs.Team):
    """Agent 0 dies at step 2, agent 1 stays, agent 2 joins at step 3, and agent 3 never does."""

    def __init__(self, junk=0):
        super().__init__(agents=4)
        self.junk = junk

    def present(self):
        here = [self.time < 2, self.time < 5, 3 <= self.time < 5, False]
        return [agent for agent, is_here in zip(self.possible_agents, here, strict=True) if is_here]

    def observe(self, agents):
        return dict.fromkeys(self.possible_agents, np.float32([self.junk] * 2)) | super().observe(
            self.agents
        )

    def pay(self, agent, actions):
        return {("agent_0", 2): -1.0, ("agent_1", 5): 7.0}.get((agent, self.time), 0.0)


@every_family
def test_agents_die_and_join(learner):
    trainer = runs.trainer(Comings, learner.algo, learner.table())
    chunk = runs.chunk(trainer)
    acts = chunk.rows.views["agent"].acts[1:7, 0].T.astype(int).tolist()
    assert acts == [[1, 1, 0, 0, 0, 0], [1, 1, 1, 1, 1, 0], [0, 0, 0, 1, 1, 0], [0] * 6]
    assert chunk.rewards["agent"][:7, 0, :2].T.tolist() == [
        [0, 0, -1, 0, 0, 0, 0],
        [0] * 5 + [7, 0],
    ]
    # Whatever memory the policy has, that of an agent who has not yet come is blank.
    assert not any(np.any(leaf[:, 3]) for leaf in jax.tree.leaves(trainer.collector.memory))


@every_family
def test_absent_agents_teach_nothing(learner):
    plain, littered = (learner.train(functools.partial(Comings, junk)) for junk in (0, 1e6))
    assert runs.weights(plain) == runs.weights(littered)
    assert plain.score == (7 - 1) / 4


class Unlike(envs.Team):
    """Sizes 3 and 11, with 3 and 5 actions or a box. Both are paid for choosing the highest."""

    def __init__(self, box):
        super().__init__(agents=2, length=1)
        second = spaces.Box(0, 4, ()) if box else spaces.Discrete(5)
        self.actions = {"agent_0": spaces.Discrete(3), "agent_1": second}

    def observation_space(self, agent):
        return spaces.Box(0, 1, (3 if agent == "agent_0" else 11,))

    def action_space(self, agent):
        return self.actions[agent]

    def observe(self, agents):
        return {agent: np.ones(self.observation_space(agent).shape, "f") for agent in agents}

    def pay(self, agent, actions):
        return float(sum(actions.values()))


@every_family
def test_unlike_agents_solve_their_task_or_are_refused_early(learner):
    box = "q" not in learner.algo and learner.algo != "vdn"
    assert learner.train(functools.partial(Unlike, box), 2500).score > 5.8
    if not box:
        with pytest.raises(sparring.SparringError, match="'agent_1' has continuous"):
            learner.train(functools.partial(Unlike, box=True))


@every_family
def test_a_loss_dealt_on_the_opponents_turn_is_learned_from(learner):
    run = learner.train(Duel, 2000, run__side="player_0")
    assert (run.score, run.test.facts) == (1, {"player_0_win": 1, "player_1_win": 0})
    assert min(runs.metrics(run, "train/score")) < 0.9
