"""Symptoms in how a trained policy moves. Observations stand in for positions, in any game."""

import numpy as np

from sparring.analysis.doctor import common
from sparring.analysis.doctor.case import Case
from sparring.analysis.doctor.finding import WARNING, Finding, figure, rounded
from sparring.analysis.doctor.probes import ENOUGH
from sparring.analysis.doctor.sample import Sample
from sparring.core.actions import Continuous
from sparring.core.specs import GroupSpec

WINDOW = 8
"""The decisions over which net movement is measured. Loops of 2, 4 and 8 close in it."""
LITTLE = 0.2
"""As a share of the distance travelled, or of the distance between random players."""


def jitter(case: Case, own: Sample, random: Sample, group: GroupSpec) -> Finding | None:
    acts, features = own.rows.views[group.name].acts[:-1], _scaled(own, random, group)[0]
    # Each agent's decisions in order, with a number for each stretch that belongs together.
    copy, agent, row = np.nonzero(acts.transpose(1, 2, 0))
    if len(row) < WINDOW + ENOUGH:
        return None
    track = np.stack([copy, agent, own.rows.first.cumsum(0)[row, copy]], -1)
    whole = (track[WINDOW:] == track[:-WINDOW]).all(-1)
    if whole.sum() < ENOUGH:
        return None
    place, action = features[row, copy, agent], own.actions[group.name][row, copy, agent]
    if isinstance(group.action, Continuous):
        turned = (action[1:] * action[:-1]).sum(-1) < 0
    else:
        turned = (action[1:] != action[:-1]).reshape(len(row) - 1, -1).any(-1)
    path, turns = (
        np.convolve(each, np.ones(WINDOW), "valid")[whole]
        for each in (np.linalg.norm(np.diff(place, axis=0), axis=-1), turned)
    )
    net = np.linalg.norm(place[WINDOW:] - place[:-WINDOW], axis=-1)[whole]
    dithering = (turns > WINDOW / 2) & (net < LITTLE * path)
    # Balancing looks the same, but outlives random play and never comes back to the same state.
    balancing = not case.scored and 2 * len(own.lengths) < len(random.lengths)
    if dithering.mean() <= 0.5 or (balancing and np.median(net[dithering]) > 0):
        return None
    return Finding(
        "jitter",
        case.harm,
        f"For {dithering.mean():.0%} of its play, {group.name} reverses or changes its action on "
        f"{turns[dithering].mean() / WINDOW:.0%} of steps, and its net movement is "
        f"{net[dithering].sum() / path[dithering].sum():.0%} of the way that it travels.",
        "Jitter at the goal, or circling for a reward that is paid for staying alive or moving.",
        "Pay for arriving and not for lingering, and charge for a change of action.",
        case.changes(
            {"net.frames": max(case.number("net.frames"), 4)}
            | {key: max(case.number(key), 0.02) for key in _charges(case, "jerk", "revisit")}
        ),
    )


def bunching(case: Case, own: Sample, random: Sample, group: GroupSpec) -> Finding | None:
    scaled, gaps = _scaled(own, random, group), []
    for sample, features in zip((own, random), scaled, strict=True):
        acts = sample.rows.views[group.name].acts
        # From one member to the next is enough: in a bunch, every pair is close.
        together = acts[..., 1:] & acts[..., :-1] & (sample.rows.time > 2)[..., None]
        gaps.append(np.linalg.norm(np.diff(features, axis=2), axis=-1)[together])
    if min(map(len, gaps)) < ENOUGH or not (usual := np.median(gaps[1])) > 0:
        return None
    if (share := np.mean(gaps[0] < LITTLE * usual)) <= 0.5:
        return None
    wishes = {"net.agent_id": True} | {
        key: rounded(max(3 * case.number(key), 0.3)) for key in _charges(case, "flank", "sector")
    }
    return Finding(
        "bunching",
        case.harm,
        f"On {share:.0%} of steps, team-mates of {group.name} see nearly the same. What they see "
        f"is {np.median(gaps[0]) / usual:.0%} as far apart as in random play.",
        "Bunching: their paths coincide, since nothing pays for spreading out.",
        "Pay for covering different ground, or charge for being close.",
        case.changes(wishes),
    )


def self_destruction(case: Case, own: Sample, random: Sample, group: GroupSpec) -> Finding | None:
    """Where the score is the return, it cannot fall. But the last reward gives quitting away."""
    ended = own.rows.end[1:] > 0
    paid = own.rewards[group.name].mean(-1)
    running = (own.rows.end[:-1] == 0) & (own.rows.end[1:] == 0)
    usual = random.rewards[group.name].mean(-1)[(random.rows.end[:-1] + random.rows.end[1:]) == 0]
    if case.scored or ended.sum() < ENOUGH or not len(usual):
        return None
    length, before = own.lengths.mean(), random.steps / max(len(random.lengths), 1)
    step, last = np.median(np.append(paid[running], usual)), np.median(paid[ended])
    if not (length < before / 2 and last < 1.5 * step < 0):
        return None
    evidence = (
        f"Episodes last {figure(length)} steps, against {figure(before)} in random play, and end "
        f"on a penalty of {figure(-last)}. Each further step would cost {figure(-step)}."
    )
    return common.quits_early(WARNING, evidence, {})


def _scaled(own: Sample, random: Sample, group: GroupSpec) -> list[np.ndarray]:
    """Features in units of their spread, without those that only tell one agent from another."""
    both = [sample.features(group) for sample in (own, random)]
    acts = np.concatenate([sample.rows.views[group.name].acts for sample in (own, random)])
    features = np.concatenate(both)
    spreads = [
        features[:, :, agent][acts[:, :, agent]].std(0)
        for agent in np.flatnonzero(acts.any((0, 1)))
    ]
    spread = np.mean(spreads, 0) if spreads else np.zeros(features.shape[-1])
    moving = spread > 1e-6
    return [one[..., moving] / spread[moving] for one in both]


def _charges(case: Case, *terms: str) -> list[str]:
    """The settings of those of a built-in game's terms that this side is paid."""
    return [f"reward.{term}" for term in terms if term in case.family("eval/reward/")]


RULES = jitter, bunching, self_destruction
