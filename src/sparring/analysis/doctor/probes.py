"""What random play shows of a game. Both `check` and `doctor` ask."""

from collections.abc import Iterator

import jax
import numpy as np

from sparring.analysis.doctor import common
from sparring.analysis.doctor.finding import NOTE, SERIOUS, WARNING, Finding, figure
from sparring.analysis.doctor.sample import LOCKSTEP, Sample, Sampler
from sparring.core.data import Tree
from sparring.core.specs import GroupSpec, SideSpec
from sparring.engine.tally import quantities

ENOUGH = 20
"""The decisions from which it is not chance that nothing changed."""
LISTED = 8


def probe(sampler: Sampler, side: SideSpec, repeats: bool) -> Iterator[Finding | None]:
    """Twins say nothing of the actions unless the game `repeats` itself."""
    sample = sampler.random
    # The built-in games' vectors have room for what only some settings and starts fill.
    yield from (_constant_features(sample, group) for group in side.groups if sampler.outside)
    if repeats:
        twin = sampler.play({side: LOCKSTEP})
        yield from _without_effect(sample, twin, side)
        yield _one_episode(twin)
    paid = sample.paid(*side.groups)
    if len(paid) >= ENOUGH and not paid.any():
        yield common.no_reward(WARNING, _rewards(sample, side), {})


def unseeded(sampler: Sampler) -> Finding | None:
    first, second = sampler.random, sampler.play({})
    if (row := _first_difference(first.rows, second.rows)) is None:
        return None
    return Finding(
        "unseeded",
        WARNING,
        f"Played twice with the same seeds and actions, the game differs after {row:,} steps.",
        "It draws on randomness that the seed does not decide, or keeps something from one episode "
        "to the next. Runs will not repeat, and whether actions have an effect was not tested.",
        "Draw from a generator that reset(seed=...) seeds, such as Gymnasium's self.np_random "
        "after super().reset(seed=seed), and not from random or np.random.",
    )


def extremes(sample: Sample, side: SideSpec) -> tuple[float, float, str]:
    """The range of the side's quantities, and where the largest is."""
    found = [(0.0, 0.0, "")]
    for group in side.groups:
        for name, seen in quantities(sample.rows, group).items():
            index = np.abs(seen.reshape(len(seen), -1)).max(0).argmax()
            found.append((float(seen.min()), float(seen.max()), f", most of all {name}[{index}]"))
    return max(found, key=lambda one: max(-one[0], one[1]))


def _without_effect(sample: Sample, twin: Sample, side: SideSpec) -> Iterator[Finding]:
    changed = 0
    for group in side.groups:
        acts = sample.rows.views[group.name].acts[:-1]
        differs = sample.actions[group.name] != twin.actions[group.name]
        changed += int((differs.reshape(*acts.shape, -1).any(-1) & acts).sum())
    if changed < ENOUGH:
        return

    def same(part: str) -> bool:
        return _first_difference(getattr(sample.rows, part), getattr(twin.rows, part)) is None

    unmoved, unpaid = same("views"), same("terms") and same("end")
    # In a game of one or two steps, it is enough that the reward answers.
    if unmoved and (unpaid or sample.rows.time.max() > 2):
        yield Finding(
            "actions-ignored",
            SERIOUS if unpaid else WARNING,
            f"With the same seeds and {changed:,} different actions, no observation changed"
            + (", and no reward." if unpaid else ", though rewards did."),
            "Actions are dropped, through a wrong type or encoding."
            + ("" if unpaid else " That is as it should be only if each step stands alone."),
            "See that step applies what action_space.sample() gives.",
        )
    if unpaid:
        yield common.no_reward(WARNING, _rewards(sample, side), {})


def _rewards(sample: Sample, side: SideSpec) -> str:
    paid = sample.paid(*side.groups)
    if np.ptp(paid):
        return f"Over {sample.steps:,} random steps, other actions earned just the same rewards."
    return f"The reward was {figure(paid[0])} on every one of {sample.steps:,} random steps."


def _one_episode(twin: Sample) -> Finding | None:
    """Every copy has its own seed, but was given the same actions."""
    rows = twin.rows._replace(state=None)
    firsts = jax.tree.map(lambda leaf: np.broadcast_to(leaf[:, :1], leaf.shape), rows)
    if twin.rows.time.max() <= 2 or _first_difference(rows, firsts) is not None:
        return None
    return Finding(
        "shared-evaluation",
        NOTE,
        f"Given the same actions, {rows.end.shape[1]} different seeds played out exactly alike.",
        "The seed changes nothing, so evaluation replays the episodes of training, and the score "
        "says nothing of any others.",
        "If the game is meant to vary, let reset draw its start from the seed that it is given.",
    )


def _constant_features(sample: Sample, group: GroupSpec) -> Finding | None:
    view, names, count, moving = sample.rows.views[group.name], [], 0, False
    if view.acts.sum() < ENOUGH or sample.rows.time.max() <= 2:
        return None
    for field in group.observation:
        seen = view.obs[field.name][view.acts].reshape(view.acts.sum(), -1)
        still = (seen == seen[0]).all(0)
        moving |= not still.all()
        # Random play leaves many flags down, and the edges of a picture as they are.
        if still.all() or not field.image:
            names += [f"{field.name}[{index}]" for index in np.flatnonzero(still)]
        count += len(still)
    if not names:
        return None
    listed = ", ".join(names[:LISTED]) + (" and more" if names[LISTED:] else "")
    return Finding(
        "constant-observations",
        NOTE if moving else SERIOUS,
        f"{len(names):,} of the {count:,} features of {group.name} never changed in "
        f"{sample.steps:,} random steps: {listed}.",
        "A mis-assembled vector, unless random play never gets to what they show."
        if moving
        else "The observation is never updated, so the agent is blind.",
        "See that each is filled from the game's present state.",
    )


def _first_difference(one: Tree, other: Tree) -> int | None:
    """The first row at which two trees of `[row, ...]` differ."""
    pairs = zip(jax.tree.leaves(one), jax.tree.leaves(other), strict=True)
    differs = np.any([(a != b).reshape(len(a), -1).any(1) for a, b in pairs], 0)
    return int(differs.argmax()) if differs.any() else None
