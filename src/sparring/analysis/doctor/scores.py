"""Symptoms in how a run's scores compare: with its best, with its training, with the truth."""

import math
from typing import NamedTuple

import numpy as np

from sparring.analysis.doctor.case import Case
from sparring.analysis.doctor.finding import SERIOUS, WARNING, Finding, figure
from sparring.analysis.doctor.trend import SURE

LEAST_RATE_GAP = 0.2


class Score(NamedTuple):
    mean: float
    error: float
    steps: float


def collapse(case: Case) -> Finding | None:
    if len(reviews := _scores(case, "eval")) < 2:
        return None
    # The highest of many small evaluations is partly luck, which the final test is free of.
    best, last, player = _tested(case) or max(reviews), reviews[-1], "RUN"
    best = best._replace(steps=case.policy.header.steps if case.policy else max(reviews).steps)
    if best.steps >= last.steps or not _far_below(case, last, best, 1 / 2):
        # A peak can also come and go between two evaluations.
        trained = case.trend("train/score")
        error = trained.margin / SURE
        best, late = Score(trained.high, error, trained.peak), Score(trained.late, error, 0)
        if not (case.steady and all(_far_below(case, low, best, 1 / 2) for low in (last, late))):
            return None
        player = f"RUN@{best.steps:.0f}"
    return Finding(
        "collapse",
        # Against a learning opponent, a policy may rightly forget how to meet the fixed one.
        SERIOUS if case.steady else WARNING,
        f"The score fell from {figure(best.mean)} at step {best.steps:,.0f} to "
        f"{figure(last.mean)} at step {last.steps:,.0f}.",
        "The policy collapsed: later updates undid what it had learned.",
        f"The best checkpoint is kept, as the player {player}, where RUN is the run folder. Go on "
        f"with --from {player}, and not with resume.",
        case.changes(case.gentler | {"algo.schedule": "linear", "algo.kl_target": 0.0}),
    )


def greedy_gap(case: Case) -> Finding | None:
    trained, reviews = case.trend("train/score"), _scores(case, "eval")
    against = case.setting("run.against")
    alike = case.setting("eval.against", against) == against and not case.setting("eval.sample")
    if not (case.steady and alike and trained and reviews):
        return None
    greedy = max(filter(None, (_tested(case), reviews[-1])))
    # An unfinished run may have improved since it was last evaluated.
    recent = trained.values[trained.steps <= reviews[-1].steps][
        -max(len(trained.values) // 10, 1) :
    ]
    if not len(recent):
        return None
    exploring = Score(float(recent.mean()), trained.margin / SURE, 0)
    if not _far_below(case, greedy, exploring, 1 / 3):
        return None
    cause = "The policy depends on its noise: played greedily, it falls into a loop of states."
    other = ", ".join(case.table("eval.game"))
    return Finding(
        "greedy-gap",
        WARNING if other or case.hurried else SERIOUS,
        f"Greedy evaluation scores {figure(greedy.mean)}, and training, which explores, "
        f"{figure(exploring.mean)}.",
        cause + (f" Or it does not carry over to {other}." if other else ""),
        "Give it a memory with which to tell those states apart, or play it with --sample.",
        case.changes({"net.frames": max(case.number("net.frames"), 4)}),
    )


def shared_maps(case: Case) -> Finding | None:
    """Seeds are never shared, but the maps that they draw from can be."""
    source, trained = str(case.setting("game.map")).strip(), case.setting("game.held_out")
    generated = source.lower() == "random"
    drawn = generated or (source.lower().endswith(".map") and not case.setting("game.sites"))
    moved = any(key != "eval.game.held_out" for key in case.table("eval.game") if "map" in key)
    if trained is None or not drawn or moved or case.prefix:
        return None
    if case.setting("eval.game.held_out", trained) != trained:
        return None
    maps = f"{case.number('game.map_count'):,} maps" if generated else "sites"
    return Finding(
        "shared-evaluation",
        SERIOUS,
        f"Evaluation draws from the same {maps} as training.",
        "The score is inflated: it also rewards knowing those by heart.",
        settings={"eval.game.held_out": not trained},
    )


def _scores(case: Case, stage: str) -> list[Score]:
    score, spread, count = (
        f"{case.prefix}{stage}/{name}" for name in ("score", "deviation", "episodes")
    )
    return [
        Score(line[score], line.get(spread, 0) / math.sqrt(line[count]), line["steps"])
        for line in case.history.lines
        if math.isfinite(line.get(score, math.nan)) and line.get(count, 0) > 0
    ]


def _tested(case: Case) -> Score | None:
    """The final test, unless the run has gone on since."""
    tests = _scores(case, "test")
    return tests[-1] if tests and tests[-1].steps == case.total("steps") else None


def _far_below(case: Case, low: Score, high: Score, share: float) -> bool:
    """Whether the gap is real, and that share of the higher score or of all that was gained."""
    start = np.fmin(case.trend("train/score").first, case.trend("eval/score").first)
    reach, gap = max(high.mean - start, abs(high.mean)), high.mean - low.mean
    return gap > max(
        share * reach, SURE * math.hypot(low.error, high.error), LEAST_RATE_GAP * case.rate
    )
