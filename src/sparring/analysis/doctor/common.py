"""Findings that both a run's metrics and a sample of play can give evidence for."""

from collections.abc import Mapping

from sparring.analysis.doctor.finding import NOTE, SERIOUS, WARNING, Finding, figure, rounded
from sparring.runs.tables import Table

LARGE = 100.0
MISMATCH = 10.0


def no_reward(severity: str, evidence: str, settings: Table) -> Finding:
    return Finding(
        "constant-reward",
        severity,
        evidence,
        "A bug in the reward, or a reward too sparse to find.",
        "Play the goal by hand and see that it is paid. If it is, also pay for progress toward it.",
        settings,
    )


def quits_early(severity: str, evidence: str, settings: Table) -> Finding:
    return Finding(
        "quits-early",
        severity,
        evidence,
        "Ending an episode early is cheaper than paying the step penalty.",
        "Make failing cost more than all the steps that it saves.",
        settings,
    )


def large_observations(low: float, high: float, where: str, normalised: bool) -> Finding | None:
    if not max(-low, high) >= LARGE:
        return None
    evidence = f"Observations run from {figure(low)} to {figure(high)}{where}."
    remedy = "Scale each feature to about -1 to 1 in the environment."
    if normalised:
        cause = "Missing scaling, which net.normalise makes up for as long as it is on."
        return Finding("large-observations", NOTE, evidence, cause, remedy)
    cause = "Missing scaling: inputs of this size saturate the network."
    return Finding("large-observations", SERIOUS, evidence, cause, remedy, {"net.normalise": True})


def reward_mismatch(
    sizes: Mapping[str, float], unit: str, weights: Mapping[str, Table]
) -> Finding | None:
    """`sizes` says how much each party is paid, and `weights` which settings scale that."""
    paid = sorted((size, name) for name, size in sizes.items() if size > 0)
    if not paid or paid[-1][0] <= MISMATCH * paid[0][0]:
        return None
    (least, poor), (most, rich) = paid[0], paid[-1]
    own = weights.get(rich, {}).items()
    return Finding(
        "reward-mismatch",
        WARNING,
        f"The rewards of {rich} come to {figure(most)} {unit}, which is "
        f"{figure(most / least)} times the {figure(least)} of {poor}.",
        "Mismatched reward scales: settings that suit one will not suit the other.",
        "Bring both to the same scale.",
        {key: rounded(weight * least / most) for key, weight in own if weight},
    )
