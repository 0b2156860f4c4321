"""What central critics and mixers are shown: the whole side, as the observation of one agent."""

import dataclasses

from sparring.core.data import Array, Tree, View
from sparring.core.spaces import Field
from sparring.core.specs import GameSpec, SideSpec

_STATE = ("state",)


def state_fields(spec: GameSpec) -> tuple[Field, ...]:
    return () if spec.state is None else (dataclasses.replace(spec.state, path=_STATE),)


def team_fields(side: SideSpec) -> tuple[Field, ...]:
    """Every member's observation. A group's pictures are seen as the channels of one."""
    return tuple(
        dataclasses.replace(
            field,
            shape=(group.size, *field.shape),
            path=(group.name, field.name),
            categories=field.categories * group.size,
            start=field.start * group.size,
        )
        for group in side.groups
        for field in group.observation
    )


def central_observation(
    fields: tuple[Field, ...], views: dict[str, View], state: Array | None
) -> Tree:
    nested = {group: view.obs for group, view in views.items()}
    return {field.name: state if field.path == _STATE else field.read(nested) for field in fields}
