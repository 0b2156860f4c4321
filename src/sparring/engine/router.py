"""A policy that hands control between others, by thresholds on what each agent observes."""

from typing import ClassVar, NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int, PRNGKeyArray

from sparring.core.data import Tree, View
from sparring.core.protocols import Policy
from sparring.maths.trees import replaced, select
from sparring.nets.chooser import Chooser


class Rule(NamedTuple):
    """Starts to hold when `sign * signal < level`, and holds until that is `margin` above it."""

    skill: int
    field: str | None
    """None for the number of steps that the agent has played."""
    element: int
    sign: int
    level: float
    margin: float


class Course(NamedTuple):
    """How an episode has gone so far, for each agent."""

    holds: Bool[Array, "copy agent rule"]
    skill: Int[Array, "copy agent"]
    steps: Int[Array, "copy agent"]
    switches: Int[Array, "copy agent"]
    handover: Int[Array, "copy agent"]
    """The steps before the first switch, or zero."""


class Router(eqx.Module):
    """The last skill with a rule that holds is in control, or else the first skill.

    All skills watch every step, so each takes over with its frame stack and memory warm.
    """

    omniscient: ClassVar[bool] = False
    skills: list[Policy]
    rules: tuple[Rule, ...] = eqx.field(static=True)
    agents: int = eqx.field(static=True)

    def memory(self, copies: int) -> tuple[Course, list[Tree]]:
        holds = np.zeros((copies, self.agents, len(self.rules)), bool)
        course = Course._make([holds, *np.zeros((4, copies, self.agents), np.int32)])
        return jax.device_put(course), [skill.memory(copies) for skill in self.skills]

    def __call__(self, memory: Tree, view: View, key: PRNGKeyArray) -> tuple[Array, Tree, Tree]:
        course = select(view.acts, self._steer(memory[0], view), memory[0])
        offers = [skill(own, view, key) for skill, own in zip(self.skills, memory[1], strict=True)]
        action = offers[0][0]
        for number, offer in enumerate(offers[1:], 1):
            action = select(course.skill == number, offer[0], action)
        memories = [
            skill.note(offer[1], action, view.acts) if isinstance(skill, Chooser) else offer[1]
            for skill, offer in zip(self.skills, offers, strict=True)
        ]
        switched = course.switches > 0
        facts = {
            "switched": switched.any(-1),
            "switches": course.switches.mean(-1),
            "steps_to_handover": course.handover.sum(-1) / jnp.maximum(switched.sum(-1), 1),
        }
        return action, (course, memories), {"facts": facts}

    def greedy(self) -> Self:
        return replaced(self, skills=[skill.greedy() for skill in self.skills])

    def _steer(self, course: Course, view: View) -> Course:
        holds, skill = [], jnp.zeros_like(course.skill)
        for number, rule in enumerate(self.rules):
            signal = course.steps
            if rule.field is not None:
                signal = view.obs[rule.field].reshape(*view.acts.shape, -1)[..., rule.element]
            level = rule.level + jnp.where(course.holds[..., number], rule.margin, 0)
            holds.append(rule.sign * signal.astype(jnp.float32) < level)
            skill = jnp.maximum(skill, rule.skill * holds[-1])
        switch = (skill != course.skill) & (course.steps > 0)
        handover = jnp.where(switch & (course.switches == 0), course.steps, course.handover)
        return Course(
            jnp.stack(holds, -1), skill, course.steps + 1, course.switches + switch, handover
        )
