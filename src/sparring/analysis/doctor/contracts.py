"""Listens to an outside environment while it is played, for the faults that adapters put up with.

What they do not put up with raises an error, which says more than could be said here.
"""

import contextlib
import copy
import functools
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import gymnasium
import jax
import numpy as np
import pettingzoo

from sparring.adapters.host.smac import speaks_smac
from sparring.analysis.doctor.finding import SERIOUS, WARNING, Finding, figure, ranked
from sparring.analysis.doctor.observations import misfits
from sparring.core.spaces import find_mask

Findings = Iterator[Finding]


class Listener(contextlib.ExitStack):
    """On leaving it, the environments are as they were."""

    def __init__(self) -> None:
        super().__init__()
        self.findings: list[Finding] = []
        self.steps, self.seconds = 0, 0.0
        """Spent inside the environments."""

    def attach(self, env: Any) -> Any:
        kinds = gymnasium.Env, pettingzoo.ParallelEnv, pettingzoo.AECEnv
        contracts = zip(kinds, (Gymnasium, Parallel, Turns), strict=True)
        kind = (
            Smac
            if speaks_smac(env)
            else next((c for k, c in contracts if isinstance(env, k)), None)
        )
        if kind is not None:
            contract = kind(env)
            for method in kind.METHODS:
                setattr(env, method, self._heard(getattr(env, method), method, contract))
                self.callback(vars(env).pop, method, None)
        return env

    def _heard(self, call: Callable[..., Any], method: str, contract: "Contract") -> Callable:
        @functools.wraps(call)
        def heard(*arguments: Any, **options: Any) -> Any:
            began = time.perf_counter()
            result = call(*arguments, **options)
            self.seconds += time.perf_counter() - began
            self.steps += method == "step"
            # A result too malformed to take apart is for the adapter to explain.
            with contextlib.suppress(TypeError, ValueError, LookupError, AttributeError):
                for finding in getattr(contract, method)(result, *arguments):
                    self.findings = ranked([*self.findings, finding])
            return result

        return heard


class Contract:
    """Has a method for each that it listens to, which is given the result and the arguments."""

    METHODS: tuple[str, ...] = ("reset", "step")

    def __init__(self, env: Any) -> None:
        self.env = env
        self.held: dict[str, tuple[Any, Any]] = {}

    def shown(self, space: Any, seen: Any, info: Any, name: str = "The observation") -> Findings:
        yield from misfits(space, seen, name)
        yield from self.handed(name, (seen, find_mask(None, info)))

    def handed(self, name: str, value: Any) -> Findings:
        """Keeps what was handed over, and a copy, to see whether it changes afterwards."""
        old, kept = map(_contents, self.held.get(name, ((), ())))
        self.held[name] = value, copy.deepcopy(value)
        if old != kept:
            yield Finding(
                "reused-arrays",
                WARNING,
                f"{name}, or its mask, was changed after it had been returned.",
                "The environment writes into the same array on every step. Sparring copies it, but "
                "a wrapper or a toolkit that keeps it will see the future.",
                "Return a copy.",
            )

    def stepped(self, reward: Any, *flags: Any) -> Findings:
        if np.asarray(reward).dtype.kind not in "biuf":
            yield _broken(WARNING, f"A reward was {reward!r:.60}.", "A reward must be a number.")
        for flag in flags:
            if not np.isin(np.asarray(flag, object), (0, 1)).all():
                evidence = f"step gave {flag!r:.60} as terminated or truncated."
                order = "observation, reward, terminated, truncated, info"
                yield _broken(SERIOUS, evidence, f"Both are true or false. The order is {order}.")


class Gymnasium(Contract):
    def reset(self, result: Any) -> Findings:
        yield from self.shown(self.env.observation_space, *result)

    def step(self, result: Any, action: Any) -> Findings:
        seen, reward, terminated, truncated, info = result
        yield from self.stepped(reward, terminated, truncated)
        if not isinstance(info, Mapping):
            yield _broken(WARNING, f"step gave {info!r:.60} as its info.", "It must be a dict.")
        yield from self.shown(self.env.observation_space, seen, info)


class Parallel(Contract):
    def reset(self, result: Any) -> Findings:
        self.gone: set[Any] = set()
        seen, infos = result
        yield from self._all_shown(seen, infos, self.env.agents)

    def step(self, result: Any, actions: dict[Any, Any]) -> Findings:
        seen, rewards, terminated, truncated, infos = result
        present = set(self.env.agents)
        for agent in present & self.gone:
            yield _broken(WARNING, f"{agent!r} came back after its end.", "An end is final.")
        for agent in actions:
            flags = terminated.get(agent, False), truncated.get(agent, False)
            if agent not in rewards:
                evidence = f"{agent!r} acted, but the rewards are for {list(rewards)[:4]}."
                yield _broken(SERIOUS, evidence, "A reward under another name is read as 0.")
            yield from self.stepped(rewards.get(agent, 0), *flags)
            if any(flags) == (agent in present):
                state = "is finished but stays in" if any(flags) else "is not finished but left"
                rule = "An agent leaves on the step that marks it terminated or truncated."
                yield _broken(WARNING, f"{agent!r} {state} env.agents.", rule)
        self.gone |= actions.keys() - present
        yield from self._all_shown(seen, infos, present)

    def _all_shown(self, seen: Any, infos: Any, agents: Any) -> Findings:
        for agent in agents:
            space, name = self.env.observation_space(agent), f"The observation of {agent!r}"
            yield from self.shown(space, seen[agent], infos.get(agent), name)


class Turns(Contract):
    METHODS = ("reset", "step", "last")

    def reset(self, result: None) -> Findings:
        self.owed: dict[Any, float] = defaultdict(float)
        yield from ()

    def step(self, result: None, action: Any) -> Findings:
        for agent, reward in self.env.rewards.items():
            self.owed[agent] += reward
        yield from ()

    def last(self, result: Any) -> Findings:
        agent, (seen, reward, terminated, truncated, info) = self.env.agent_selection, result
        yield from self.stepped(reward, terminated, truncated)
        if not np.isclose(reward, owed := self.owed.pop(agent, 0)):
            yield _broken(
                SERIOUS,
                f"last() paid {agent!r} {figure(reward)}, but its env.rewards since its previous "
                f"move add up to {figure(owed)}.",
                "Rewards are lost or paid twice. In step, zero the mover's _cumulative_rewards, "
                "set every entry of rewards, and end with _accumulate_rewards().",
            )
        if not terminated:
            space, name = self.env.observation_space(agent), f"The observation of {agent!r}"
            yield from self.shown(space, seen, info, name)


class Smac(Contract):
    METHODS = ("step", "get_obs", "get_state")

    def step(self, result: Any, actions: Any) -> Findings:
        yield from self.stepped(*(result[1:] if len(result) == 5 else result)[:-1])

    def get_obs(self, result: Any) -> Findings:
        yield from self.handed("The observation", result)

    def get_state(self, result: Any) -> Findings:
        yield from self.handed("The state", result)


def _contents(value: Any) -> list[bytes]:
    arrays = map(np.asarray, jax.tree.leaves(value))
    return [array.tobytes() for array in arrays if array.dtype.kind in "biuf"]


def _broken(severity: str, evidence: str, rule: str) -> Finding:
    return Finding("broken-contract", severity, evidence, rule)
