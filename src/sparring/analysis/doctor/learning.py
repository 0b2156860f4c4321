"""Symptoms in a learner's own metrics."""

import math

import numpy as np

from sparring.analysis.doctor.case import Case
from sparring.analysis.doctor.finding import NOTE, SERIOUS, WARNING, Finding, figure
from sparring.core.actions import Continuous

HIGH_KL, HIGH_CLIP = 0.05, 0.35
LONGEST_HORIZON = 1000


def entropy_collapse(case: Case) -> Finding | None:
    entropy = case.trend("algo/entropy")
    if not case.trend("algo/kl") or case.policy is None or case.setting("run.start_from"):
        return None
    action, start, floor = case.policy.header.groups[0].action, 0.0, 0.0
    if box := action if isinstance(action, Continuous) else getattr(action, "box", None):
        deviation = case.number("algo.initial_deviation") * math.sqrt(math.tau * math.e)
        start, floor = (box.count * math.log(deviation / by) for by in (1, 10))
    if box is not action:
        # The first line is already a mean over the first round's gradient steps.
        choices = max(entropy.first - start, math.log(2))
        start, floor = start + choices, floor + choices / 10
    each_round = case.number("run.copies") * case.number("algo.rollout")
    early = entropy.steps <= max(10 * each_round, case.total("steps") / 20)
    fallen = np.flatnonzero(early & (entropy.values < floor))
    # Where one choice settles an episode, a few rounds can really find the best.
    brief = case.trend("train/length").high <= 2
    if not len(fallen) or entropy.median > floor or case.solved or (brief and case.improved):
        return None
    steps, level = entropy.steps[fallen[0]], entropy.values[fallen[0]]
    return Finding(
        "entropy-collapse",
        NOTE if case.improved and steps > 3 * each_round else case.harm,
        f"Entropy fell from {figure(start)} to {figure(level)} within the first {steps:,.0f} of "
        f"{case.total('steps'):,.0f} steps, and stayed low.",
        "The policy stopped exploring before it had seen much: the learning rate is too high, the "
        "entropy weight too low, or the rewards too large.",
        "If the score is what you hoped for, the game is just easy." * case.improved,
        case.changes(case.gentler | case.bolder | {"algo.normalise_returns": True}),
    )


def large_updates(case: Case) -> Finding | None:
    kl, clipped = case.trend("algo/kl").median, case.trend("algo/clip_fraction").median
    if not (kl > HIGH_KL or clipped > HIGH_CLIP):
        return None
    epochs = min(case.number("algo.epochs"), 4)
    return Finding(
        "large-updates",
        case.harm,
        f"In a typical round the KL divergence is {figure(kl)} and the clip fraction is "
        f"{clipped:.0%}. Sound runs stay under {HIGH_KL} and {HIGH_CLIP:.0%}.",
        "Each round moves the policy too far: too many epochs, or too high a learning rate.",
        settings=case.changes(case.gentler | {"algo.epochs": epochs, "algo.kl_stop": HIGH_KL}),
    )


def poor_critic(case: Case) -> Finding | None:
    explained, loss = case.trend("algo/explained_variance"), case.trend("algo/value_loss")
    length, raw = case.trend("train/length"), case.setting("algo.normalise_returns") is False
    # Returns that never vary, or that one action decides, leave a critic nothing to explain.
    idle = case.trend("train/return").constant or not length.high > 2
    if idle or not loss or not (explained.median < 0.05 and explained.high < 0.2):
        return None
    cause, remedy = "What the critic sees does not tell how an episode will go.", ""
    wishes = {"net.normalise": True} | case.gentler
    if raw:
        cause = "Returns are not normalised, so the critic cannot keep up with their size."
        wishes = {"algo.normalise_returns": True}
    elif length.constant and case.trend("train/end/terminated").low == 1:
        cause = f"Every episode is terminated at step {length.first:.0f}: time-outs count as ends."
        remedy, wishes = "Return a time limit as truncated, or let the agent observe the clock.", {}
    return Finding(
        "poor-critic",
        case.harm if raw else WARNING,
        f"The critic's explained variance is {figure(explained.median)}, and its loss swings "
        f"between {figure(loss.values.min())} and {figure(loss.values.max())}.",
        cause,
        remedy,
        case.changes(wishes),
    )


def values_diverge(case: Case) -> Finding | None:
    value, loss, bound = case.trend("algo/value"), case.trend("algo/td_loss"), _most_worth(case)
    if not (loss and value and (peak := np.abs(value.values).max()) > 3 * bound):
        return None
    period = max(case.number("algo.target_period"), 200)
    wishes = {"algo.target": "hard", "algo.target_period": period, "algo.double": True}
    wishes |= {
        "algo.tau": min(case.number("algo.tau"), 0.01)
        if case.setting("algo.critics")
        else math.nan,
        "algo.gamma": min(case.number("algo.gamma"), 0.999),
        "algo.max_gradient_norm": min(case.number("algo.max_gradient_norm"), 10.0),
        "net.layer_norm": True,
    }
    return Finding(
        "values-diverge",
        SERIOUS if abs(value.late) > 3 * bound else case.harm,
        f"Q-values reached {figure(peak)} in size, where the rewards seen are worth about "
        f"{figure(bound)} at most. The loss peaked at {figure(loss.values.max())}.",
        "Divergence: the learning rate is too high, the target network follows too closely, or "
        "gradients are not clipped.",
        settings=case.changes(case.gentler | wishes),
    )


def _most_worth(case: Case) -> float:
    """A generous bound on a value. Play that is cut off is valued as if it went on."""
    horizon = 1 / max(1 - case.number("algo.gamma"), 1 / LONGEST_HORIZON)
    bounds = []
    for stage in ("train", "eval"):
        terms, length = case.family(f"{stage}/reward/").values(), case.trend(f"{stage}/length")
        if length and all(len(term.values) == len(length.values) for term in terms):
            paid = sum(np.abs(term.values) for term in terms)
            cut = any(case.trend(f"{stage}/end/{end}").high > 0 for end in ("timeout", "capped"))
            bounds.append(np.max(paid * np.maximum(cut * horizon / length.values.clip(1), 1)))
    # An untrained network's values are about 1 in size, whatever the rewards.
    shaped = np.abs(case.trend("algo/shaping").values).max(initial=0) * horizon
    return max(1.0, *bounds) + shaped if bounds else math.nan


RULES = entropy_collapse, large_updates, poor_critic, values_diverge
