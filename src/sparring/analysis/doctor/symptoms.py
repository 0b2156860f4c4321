"""Every finding that a run's metrics can give, with no play and no compilation."""

import dataclasses
from collections.abc import Iterable, Iterator

import numpy as np

from sparring.analysis.doctor import common, goals, learning, scores
from sparring.analysis.doctor.case import Case
from sparring.analysis.doctor.finding import NOTE, Finding

LEAST_LINES, LEAST_EPISODES = 10, 20


def examine(cases: list[Case]) -> list[Finding]:
    found = [finding for case in cases for finding in about(case, _symptoms(case))]
    return [*found, *filter(None, [_mismatch(cases), too_short(cases[0])])]


def about(case: Case, findings: Iterable[Finding | None]) -> Iterator[Finding]:
    """The findings, with the name of the side if several learn."""
    return (dataclasses.replace(finding, side=case.side) for finding in findings if finding)


def _symptoms(case: Case) -> Iterator[Finding | None]:
    yield scores.shared_maps(case)
    low, high = case.trend("observation/min"), case.trend("observation/max")
    if low and high:
        yield scaling(case, low.values.min(), high.values.max(), " in training")
    if _rounds_logged(case) >= LEAST_LINES / 2:
        yield from (rule(case) for rule in learning.RULES)
    if not too_short(case):
        yield from (rule(case) for rule in (scores.collapse, scores.greedy_gap))
        yield from (rule(case) for rule in goals.RULES if not case.cloned)


def scaling(case: Case, low: float, high: float, where: str) -> Finding | None:
    found = common.large_observations(low, high, where, case.setting("net.normalise", True))
    if found is None or not found.settings:
        return found
    return dataclasses.replace(found, severity=case.harm, settings=case.changes(found.settings))


def _mismatch(cases: list[Case]) -> Finding | None:
    """By the most that each side was ever paid, so that losing is not taken for a small scale."""
    sizes, weights = {}, {}
    for case in cases:
        terms, name = case.family("train/reward/"), str(case.side)
        sizes[name] = sum(np.abs(term.parts).max() for term in terms.values())
        weights[name] = {f"side.{name}.reward.{t}": case.setting(f"reward.{t}") for t in terms}
    return common.reward_mismatch(sizes, "an episode", weights)


def too_short(case: Case) -> Finding | None:
    rounds, episodes = _rounds_logged(case), case.total("episodes")
    if not case.history.lines or (rounds >= LEAST_LINES and episodes >= LEAST_EPISODES):
        return None
    return Finding(
        "too-short",
        NOTE,
        f"The run has {case.total('steps'):,.0f} steps, {episodes:,.0f} finished episodes and "
        f"{rounds:,} lines of training metrics.",
        f"Trends are only judged from {LEAST_EPISODES} episodes and {LEAST_LINES} lines.",
        settings={"run.steps": case.usual_steps} if case.usual_steps > case.total("steps") else {},
    )


def _rounds_logged(case: Case) -> int:
    return max((len(trend.values) for trend in case.family("algo/").values()), default=0)
