"""The first episode of a sample, step by step."""

from typing import Any

import numpy as np

from sparring.analysis.doctor.sample import Sample
from sparring.core.rows import Weights
from sparring.core.specs import GroupSpec, SideSpec

MOST_STEPS, MOST_VALUES = 200, 512


def trace(sample: Sample, weights: Weights) -> list[dict[str, Any]]:
    """For each step: what each agent saw and did, and the weighted terms that it was then paid."""
    steps = []
    for row, end in enumerate(sample.rows.end[1 : MOST_STEPS + 1, 0].tolist()):
        agents = {
            agent: part
            for side in sample.spec.sides
            for group in side.groups
            for at, agent in enumerate(group.agents)
            if (part := _part(sample, weights, side, group, row, at))
        }
        reason = sample.spec.ends[end - 1] if end else None
        steps.append({"step": row + 1, "agents": agents, "end": reason})
        if end:
            break
    return steps


def _part(
    sample: Sample, weights: Weights, side: SideSpec, group: GroupSpec, row: int, at: int
) -> dict[str, Any]:
    """Empty for an agent that neither acted nor was paid."""
    view, part = sample.rows.views[group.name], dict[str, Any]()
    paid = sample.rows.terms[group.name][row + 1, 0, at] * weights[group.name]
    if view.acts[row, 0, at]:
        part["observation"] = {name: _plain(x[row, 0, at]) for name, x in view.obs.items()}
        part["action"] = _plain(group.action.numbers(sample.actions[group.name][row, 0, at]))
    if part or paid.any():
        part["reward"] = dict(zip(side.terms, _plain(paid), strict=True))
    return part


def _plain(values: np.ndarray) -> Any:
    """As JSON can hold them, or in a few words if there are very many."""
    if values.size > MOST_VALUES:
        return f"{values.dtype}{list(values.shape)} from {values.min():.4g} to {values.max():.4g}"
    if values.dtype.kind == "f":
        values = np.char.mod("%.4g", values).astype(float) + 0.0
    return values.tolist()
