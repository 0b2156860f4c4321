"""Policies with random weights, and a way to replay episodes under onnxruntime alone."""

from pathlib import Path

import jax
import numpy as np
from gymnasium.spaces import Dict, Discrete, MultiDiscrete
from pettingzoo import ParallelEnv

from kit import runs
from sparring.engine.trainer import Kept
from sparring.learners import ALGORITHMS
from sparring.runs import assembly, config, policy_file, tables

REPLAY = """
import sys
import numpy as np, onnxruntime

session, steps = onnxruntime.InferenceSession(sys.argv[1]), dict(np.load("steps.npz"))
outputs, results = [port.name for port in session.get_outputs()], []
for step, first in enumerate(steps["first"]):
    if first:
        kept = {p.name: np.zeros(p.shape, "f") for p in session.get_inputs() if p.name == "memory"}
    feed = {p.name: steps[p.name][step] for p in session.get_inputs() if p.name != "memory"}
    results.append(dict(zip(outputs, session.run(None, feed | kept))))
    kept = {name: results[-1]["next_memory"] for name in kept}
np.savez("results.npz", **{name: [one[name] for one in results] for name in outputs})
assert not {"jax", "sparring", "onnx"} & set(sys.modules)
"""


def replay(file, episodes):
    """The graph's outputs at every step of the episodes, which are lists of its inputs."""
    steps = [step | {"first": at == 0} for episode in episodes for at, step in enumerate(episode)]
    np.savez("steps.npz", **{name: [step[name] for step in steps] for name in steps[0]})
    runs.python("-c", REPLAY, str(file))
    return dict(np.load("results.npz"))


def untrained(game, algo, settings, file="policy.safetensors"):
    """A policy file in which every weight, bias and moment matters, as after training."""
    resolved = config.resolve(game, tables.nest(settings | {"algo.name": algo}))
    rng = np.random.default_rng(0)

    def stirred(path, leaf):
        name = path[-1].name
        if name == "variance":
            return rng.uniform(0.2, 1, leaf.shape).astype("f")
        if name == "weight" and leaf.ndim:
            return rng.normal(0, 1.5 / leaf.shape[-2] ** 0.5, leaf.shape).astype("f")
        return np.asarray(leaf) + rng.normal(0, 0.1, leaf.shape).astype("f")

    policies = {
        group.name: ALGORITHMS[algo].policy(rng, group, resolved.net)
        for group in resolved.side.groups
    }
    policies = jax.tree.map_with_path(stirred, policies)
    header = assembly.policy_header(resolved, resolved)
    policy_file.save(Path(file), Kept(policies, None), header)
    return file


class Noise(ParallelEnv):
    """Has the given spaces, and shows samples of them."""

    def __init__(self, spaces, masked=False):
        self.spaces, self.masked = spaces, masked
        self.possible_agents, self.metadata = list(spaces), {}

    def observation_space(self, agent):
        return self.spaces[agent][0]

    def action_space(self, agent):
        return self.spaces[agent][1]

    def reset(self, seed=None, options=None):
        self.rng, self.agents = np.random.default_rng(seed), list(self.spaces)
        for agent in self.agents:
            self.observation_space(agent).seed(seed)
        return self.show()

    def show(self):
        obs = {agent: self.observation_space(agent).sample() for agent in self.agents}
        return obs, {agent: self.info(agent) for agent in self.agents}

    def info(self, agent):
        return {"action_mask": self.legal(self.action_space(agent))} if self.masked else {}

    def legal(self, space):
        """Two options of each choice, nested as Gymnasium nests masks."""
        if isinstance(space, Dict):
            return {key: self.legal(part) for key, part in space.items()}
        if isinstance(space, MultiDiscrete):
            return tuple(self.legal(part) for part in space)
        return self.rng.permutation(space.n) < 2 if isinstance(space, Discrete) else None

    def state(self):
        raise NotImplementedError
