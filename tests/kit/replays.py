"""Players and environments to watch."""

import numpy as np
from gymnasium.spaces import Box, Dict, Discrete

from kit import envs
from sparring.engine.trainer import Kept
from sparring.learners import ALGORITHMS
from sparring.runs import assembly, config, policy_file, tables


def untrained(path, game, algo, settings):
    """A policy file of random networks, which takes no compiling to make."""
    table = tables.nest({"net.hidden": [16]} | settings | {"algo.name": algo})
    resolved = config.resolve(game, table)
    spec, role = resolved.arena.game.spec, resolved.roles[0]
    learner = ALGORITHMS[algo].make(spec, role.side, role.settings, role.net)
    state = learner.init(np.random.default_rng(0), 1)
    kept = Kept(learner.policy(state), learner.critic(state))
    policy_file.save(path, kept, assembly.policy_header(resolved, role))
    return path


class Lamp(envs.Probe):
    """Its frame spells out its episode's seed, its step and its last action."""

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(self, render_mode=None):
        super().__init__()
        self.render_mode = render_mode

    def begin(self):
        self.length, self.action = 3 + self.np_random_seed % 4, 0

    def pay(self, action):
        self.action = action
        return float(action)

    def render(self):
        colour = np.uint8([self.np_random_seed, self.time, self.action])
        return np.tile(colour, (30, 41, 1)) if self.render_mode else None


class Cockpit(envs.Probe):
    """A nested action of two choices and a number. Its reward spells out the first and the last."""

    action_space = Dict(gear=Discrete(3, start=1), lights=Discrete(2), throttle=Box(2, 10, (1,)))

    def pay(self, action):
        return float(100 * action["gear"] + action["throttle"][0])


class Wander(envs.Probe):
    """Forty steps of noise, which outlast a chunk."""

    action_space = Discrete(4)

    def __init__(self):
        super().__init__(length=40)

    def observe(self):
        return self.np_random.normal(size=2).astype(np.float32)
