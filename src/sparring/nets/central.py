"""What central critics and mixers are shown: the whole side, as the observation of one agent."""

import dataclasses

import numpy as np

from sparring.core.data import Array, Row, Tree, View
from sparring.core.spaces import Field
from sparring.core.specs import GameSpec, SideSpec
from sparring.nets.convolution import Input, Sight
from sparring.nets.senses import Senses
from sparring.nets.settings import NetSettings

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
            channels_first=field.channels_first or (field.image and len(field.shape) == 2),
        )
        for group in side.groups
        for field in group.observation
    )


def central_observation(
    fields: tuple[Field, ...], views: dict[str, View], state: Array | None
) -> Tree:
    nested = {group: view.obs for group, view in views.items()}
    return {field.name: state if field.path == _STATE else field.read(nested) for field in fields}


def overview(senses: Senses, rows: Row) -> Input:
    """The input of a central network that has no memory."""
    seen = central_observation(senses.fields, rows.views, rows.state)
    return senses(None, seen, rows.first[..., None])[1]


def adapt_overview(senses: Senses | None, rows: Row) -> Senses | None:
    if senses is None:
        return None
    seen = central_observation(senses.fields, rows.views, rows.state)
    return senses.adapt(seen, rows.end[..., None] == 0)


def overview_sight(
    rng: np.random.Generator, senses: Senses, net: NetSettings
) -> tuple[Sight | None, int]:
    """The convolutions that an overview needs, if any, and its width once flat."""
    sight = Sight(rng, senses.pictures, net, None) if senses.pictures else None
    return sight, senses.width + (sight.width if sight else 0)
