"""Rows in NumPy: making them, paying them, and refusing those that no learner could use."""

import numpy as np

from sparring.core.actions import has_move
from sparring.core.data import Array, Reads, Row, View
from sparring.core.errors import SparringError
from sparring.core.specs import GameSpec

Weights = dict[str, np.ndarray]
"""By group, the weight of each of its reward terms."""


def blank_row(spec: GameSpec, reads: Reads, *batch: int) -> Row:
    """Final rows of episodes that never were: stepping on from them starts the first ones."""

    def zeros(*shape: int, dtype: str = "float32") -> np.ndarray:
        return np.zeros((*batch, *shape), dtype)

    views, terms, cut = {}, {}, {}
    for side in spec.sides:
        for group in side.groups:
            fields = group.observation if group.name in reads.groups else ()
            views[group.name] = View(
                obs={f.name: zeros(group.size, *f.shape, dtype=f.dtype) for f in fields},
                mask=zeros(group.size, group.action.count, dtype="bool") if group.masked else None,
                alive=zeros(group.size, dtype="bool"),
                acts=zeros(group.size, dtype="bool"),
            )
            terms[group.name] = zeros(group.size, len(side.terms))
            cut[group.name] = zeros(group.size, dtype="bool")
    state = zeros(*spec.state.shape, dtype=spec.state.dtype) if reads.state and spec.state else None
    time, end = zeros(dtype="int32"), np.ones(batch, np.int32)
    return Row(views, state, terms, cut, zeros(len(spec.facts)), time, end)


def paid(terms: dict[str, Array], weights: Weights) -> dict[str, Array]:
    """The rewards that the terms add up to. Takes NumPy and JAX arrays."""
    return {group: (terms[group] * weights[group]).sum(-1) for group in terms}


def check(spec: GameSpec, rows: Row) -> None:
    """Refuse rows, `[..., copy]`, with a number that is not finite or an agent that cannot act."""
    actions = {group.name: group.action for group in spec.groups}
    for name, view in rows.views.items():
        for field, values in (*view.obs.items(), ("reward", rows.terms[name])):
            _check_finite(spec, rows, values, field, name)
        if view.mask is None:
            continue
        if (stuck := view.acts & ~has_move(actions[name], view.mask)).any():
            where = _place(spec, rows, np.argwhere(stuck)[0], name)
            raise SparringError(f"{spec.name} gave an action mask with no legal action {where}.")
    if rows.state is not None:
        _check_finite(spec, rows, rows.state, "state", None)


def _check_finite(spec: GameSpec, rows: Row, values: Array, field: str, group: str | None) -> None:
    if values.dtype.kind != "f" or (finite := np.isfinite(values)).all():
        return
    index = np.argwhere(~finite)[0]
    value = "NaN" if np.isnan(values[tuple(index)]) else "inf, or a number too large for float32,"
    where = _place(spec, rows, index, group)
    raise SparringError(f"{spec.name} gave {value} in the field {field!r} {where}.")


def _place(spec: GameSpec, rows: Row, index: np.ndarray, group: str | None) -> str:
    batch = tuple(index[: rows.time.ndim])
    moment = f"at step {rows.time[batch]} of an episode in copy {batch[-1]}"
    if group is None:
        return moment
    agents = next(known.agents for known in spec.groups if known.name == group)
    return f"for {agents[index[len(batch)]]!r} {moment}"
