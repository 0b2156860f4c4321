"""What a policy thought along a chunk that it played, and what its critic expected."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from sparring.analysis.replay.slots import pieces
from sparring.core.actions import Action
from sparring.core.data import Chunk, Tree, View
from sparring.core.protocols import Policy
from sparring.core.specs import GameSpec, GroupSpec, SideSpec
from sparring.engine.router import Router
from sparring.learners.ddpg.critic import Context
from sparring.learners.ddpg.experience import encoded
from sparring.learners.ddpg.learner import Critics
from sparring.learners.ppo.learner import GroupState, Valuer, replay
from sparring.learners.q.learner import Mixing
from sparring.learners.targets import NOW
from sparring.maths.distributions import Categorical, Distribution, Product, masked
from sparring.maths.keys import derive
from sparring.maths.trees import select, take
from sparring.nets.acting import RandomPlay
from sparring.nets.actor import Actor, Memory
from sparring.nets.central import overview
from sparring.nets.chooser import Chooser
from sparring.nets.convolution import joined
from sparring.nets.driver import Driver
from sparring.nets.memory import Clock, unroll
from sparring.nets.mixers import Choice


class Thought(NamedTuple):
    """The fields of `Conduct` that come from the player."""

    scores: Float[Array, "time copy agent slot"]
    is_q: Float[Array, "time copy agent"]
    value: Float[Array, "time copy agent"]
    team_value: Float[Array, "time copy agent"]
    skill: Float[Array, "time copy agent"]


Thoughts = dict[str, Thought]


@jax.jit(static_argnames=("spec", "side"))
def read(
    spec: GameSpec,
    side: SideSpec,
    policies: dict[str, Policy],
    critic: Tree,
    chunk: Chunk,
    memory: Tree,
) -> tuple[Thoughts, Tree]:
    """Also gives the critic's memory for the next chunk. At first, that is `blank_memory`.

    A router's `critic` and `memory` are lists, with an entry for each skill.
    """
    first = policies[side.groups[0].name]
    if isinstance(first, Router):
        return _routed(spec, side, policies, critic, chunk, memory)
    if isinstance(first, Chooser):
        return _chosen(side, policies, critic, chunk), memory
    thoughts, memory = {}, dict(memory)
    for group in side.groups:
        name, policy, thought = group.name, policies[group.name], _nothing(group, chunk)
        view, clock = _seen(name, chunk)
        if isinstance(policy, Actor):
            features = policy.unroll(chunk.memory[name], view.obs, clock)[2]
            thought = thought._replace(
                scores=_scores(policy.head(features, view.mask), group.action)
            )
        elif isinstance(policy, Driver):
            thought = _driven(spec, group, policy, critic, chunk)
        elif isinstance(policy, RandomPlay):
            thought = thought._replace(scores=_even(group.action, view))
        if name in memory:
            own: Valuer = critic[name]
            parts = [policy, own.critic, None, own.central, memory[name], own.returns]
            *_, memory[name], value = replay(name, GroupState._make([*parts, *[None] * 3]), chunk)
            thought = thought._replace(value=value[NOW])
        thoughts[name] = thought
    return thoughts, memory


def blank_memory(side: SideSpec, critic: Tree, copies: int) -> Tree:
    """Only PPO's critics have a memory of their own."""
    if isinstance(critic, list):
        return [blank_memory(side, own, copies) for own in critic]
    memory = {}
    for group in side.groups if isinstance(critic, dict) else ():
        central, trunk = critic[group.name].central, critic[group.name].critic.trunk
        memory[group.name] = Memory(
            central.memory(copies) if central else None,
            trunk.memory(copies, 1 if central else group.size) if trunk else None,
        )
    return memory


def _chosen(side: SideSpec, choosers: Tree, mixing: Mixing | None, chunk: Chunk) -> Thoughts:
    team = [_choice(group.name, choosers[group.name], chunk) for group in side.groups]
    together = mixing.mixer(team, mixing.state(take(chunk.rows, NOW))) if mixing else jnp.nan
    return {
        group.name: _nothing(group, chunk)._replace(
            scores=choice.q,
            is_q=jnp.ones(choice.best.shape),
            value=choice.best,
            team_value=jnp.broadcast_to(together, choice.best.shape),
        )
        for group, choice in zip(side.groups, team, strict=True)
    }


def _choice(name: str, chooser: Chooser, chunk: Chunk) -> Choice:
    def step(memory: Tree, given: tuple[View, Array], acts: Array) -> tuple[Tree, Array]:
        memory, features = chooser.think(memory, given[0])
        return chooser.note(memory, given[1], acts), features

    (view, clock), action = _seen(name, chunk), chunk.actions[name]
    features = unroll(step, chunk.memory[name], (view, action), clock)[1]
    return Choice(chooser.net.head(features), action, view.mask, view.acts, features)


def _driven(
    spec: GameSpec, group: GroupSpec, driver: Driver, critics: Critics | None, chunk: Chunk
) -> Thought:
    (view, clock), memory = _seen(group.name, chunk), chunk.memory[group.name]
    x = unroll(driver.senses, memory.frames, view.obs, clock)[1]
    features, thought = driver.net.trunk.unroll(memory.hidden, x, clock)[1], _nothing(group, chunk)
    if driver.discrete:
        logits = masked(driver.net.output(features), view.mask)
        thought = thought._replace(scores=jax.nn.softmax(logits))
    if critics is None:
        return thought
    rows = take(chunk.rows, NOW)
    played = {
        one.name: encoded(chunk.actions[one.name], one.action.count, rows.views[one.name].acts)
        for one in (spec.groups if critics.senses else (group,))
    }
    context = Context(overview(critics.senses, rows), played) if critics.senses else None
    x = x if memory.hidden is None else joined(x, features)
    return thought._replace(value=critics.groups[group.name][0](x, played[group.name], context))


def _routed(
    spec: GameSpec, side: SideSpec, routers: Tree, critics: list, chunk: Chunk, memory: list
) -> tuple[Thoughts, list]:
    """Every skill watches every step. What is shown is the thought of the one in control."""
    offers = []
    for number, (critic, own) in enumerate(zip(critics, memory, strict=True)):
        skills = {name: router.skills[number] for name, router in routers.items()}
        watched = chunk._replace(memory={name: chunk.memory[name][1][number] for name in routers})
        offers.append(read(spec, side, skills, critic, watched, own))
    thoughts = {}
    for name, router in routers.items():
        skill, thought = _in_control(name, router, chunk), offers[0][0][name]
        for number, (offer, _) in enumerate(offers):
            thought = select(skill == number, offer[name], thought)
        thoughts[name] = thought._replace(skill=skill)
    return thoughts, [own for _, own in offers]


def _in_control(name: str, router: Router, chunk: Chunk) -> Array:
    def step(memory: Tree, view: View, _: Array) -> tuple[Tree, Array]:
        memory = router(memory, view, derive(0))[1]
        return memory, memory[0].skill

    return unroll(step, chunk.memory[name], *_seen(name, chunk))[1]


def _scores(distribution: Distribution, space: Action) -> Array:
    if isinstance(distribution, Product):
        chances = _scores(distribution.choices, space)
        parts = [chances[..., at, : choice.count] for at, choice in enumerate(pieces(space)[0])]
        deviations = [_scores(distribution.box, space)] if distribution.box else []
        return jnp.concatenate(parts + deviations, -1)
    if isinstance(distribution, Categorical):
        return jax.nn.softmax(distribution.logits)
    return jnp.broadcast_to(jnp.exp(distribution.log_deviation), distribution.mean.shape)


def _even(space: Action, view: View) -> Array:
    """Equal chances for the legal options. A uniform number is given no deviation."""
    (choices, box), flat = pieces(space), jnp.zeros((*view.acts.shape, space.count))
    if not choices:
        return flat + np.nan
    counts = tuple(choice.count for choice in choices)
    return _scores(Product.of(flat, view.mask, counts, jnp.array(np.nan) if box else None), space)


def _seen(name: str, chunk: Chunk) -> tuple[View, Clock]:
    view = take(chunk.rows.views[name], NOW)
    return view, Clock(chunk.rows.first[NOW], view.acts)


def _nothing(group: GroupSpec, chunk: Chunk) -> Thought:
    unknown = jnp.full(chunk.rewards[group.name].shape, np.nan)
    scores = jnp.repeat(unknown[..., None], group.action.count, -1)
    return Thought(scores, jnp.zeros_like(unknown), unknown, unknown, unknown)
