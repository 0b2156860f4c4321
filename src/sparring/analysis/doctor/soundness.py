"""Every finding that a few seconds of random play can give of a game."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from sparring.adapters.host.batch import HostGame
from sparring.analysis.doctor import common, probes
from sparring.analysis.doctor.finding import NOTE, WARNING, Finding, figure, rounded
from sparring.analysis.doctor.sample import Sample, Sampler
from sparring.core.specs import SideSpec
from sparring.engine.evaluation import DEFAULT_CAP
from sparring.runs.arena import Arena

MOST_SIDES = 4
"""Each takes a stretch of play of its own."""
SLOW = 500
LONG = 500
SMALLEST_REWARD, LARGEST_REWARD = 1e-3, 1e3


def examine(arena: Arena, sampler: Sampler) -> Iterator[Finding | None]:
    sample, sides = sampler.random, arena.game.spec.sides
    yield (unseeded := probes.unseeded(sampler))
    yield from (_endless(sample), _mismatch(sample))
    if isinstance(arena.game, HostGame):
        yield _limit_as_end(sample)
    for side in sides[:MOST_SIDES]:
        found = [*probes.probe(sampler, side, repeats=unseeded is None)]
        found.append(_reward_scale(arena, sample, side))
        if large := common.large_observations(*probes.extremes(sample, side), normalised=True):
            found.append(dataclasses.replace(large, severity=WARNING))
        name = side.name if len(sides) > 1 else None
        yield from (dataclasses.replace(finding, side=name) for finding in found if finding)


def slow(speed: float) -> Finding | None:
    if speed >= SLOW:
        return None
    return Finding(
        "slow",
        NOTE,
        f"It makes {figure(speed)} steps a second, so a million take {figure(1e6 / speed / 60)} "
        "minutes on one core.",
        "The game, and not the learner, will set the pace of training.",
        "Turn rendering off and profile step. Training spreads the copies over your cores.",
    )


def _endless(sample: Sample) -> Finding | None:
    longest, limit = int(sample.rows.time.max()), sample.spec.limit
    if limit is not None and longest > limit:
        evidence = f"An episode lasted {longest:,} steps, and the game's limit is {limit:,}."
        return Finding("broken-contract", WARNING, evidence, "Evaluation gives up at the limit.")
    if limit is not None or len(sample.lengths) or longest < LONG:
        return None
    return Finding(
        "endless",
        WARNING,
        f"No episode ended in {longest:,} random steps, and the game states no time limit.",
        f"The end is never signalled. Evaluation would give up after {DEFAULT_CAP:,} steps.",
        "Return truncated after a number of steps, as gymnasium.wrappers.TimeLimit does.",
    )


def _limit_as_end(sample: Sample) -> Finding | None:
    lengths, time = sample.lengths, sample.rows.time
    if len(lengths) < 5 or np.ptp(lengths) or lengths[0] < 10 or {*sample.ends} != {"terminated"}:
        return None
    for group in sample.spec.groups:
        acts = sample.rows.views[group.name].acts
        seen, clock = sample.features(group)[acts], time[np.nonzero(acts)[:2]]
        seen, clock = seen - seen.mean(0), clock - clock.mean()
        if (
            np.abs(clock @ seen) > 0.99 * np.linalg.norm(clock) * np.linalg.norm(seen, axis=0)
        ).any():
            return None
    return Finding(
        "limit-as-end",
        WARNING,
        f"All {len(lengths):,} episodes were terminated at step {lengths[0]:,}, and no feature "
        "tells the time.",
        "A time limit is reported as a true end, which no critic can see coming.",
        "Return it as truncated, or let the agent observe the clock.",
    )


def _reward_scale(arena: Arena, sample: Sample, side: SideSpec) -> Finding | None:
    most = float(np.abs(sample.paid(*side.groups)).max(initial=0))
    if most == 0 or SMALLEST_REWARD <= most <= LARGEST_REWARD:
        return None
    return Finding(
        "reward-scale",
        WARNING,
        f"The largest reward in {sample.steps:,} random steps was {figure(most)} in size.",
        "Q learning and DDPG expect rewards of about 1. PPO minds less, as it normalises returns.",
        settings={
            f"reward.{term}": rounded(weight / most)
            for term in side.terms
            if (weight := arena.rewards[term])
        },
    )


def _mismatch(sample: Sample) -> Finding | None:
    """By the largest rewards, since random play finds the rare ones too seldom to average."""
    sizes = {g.name: float(np.abs(sample.paid(g)).max(initial=0)) for g in sample.spec.groups}
    return common.reward_mismatch(sizes, "at most", {})
