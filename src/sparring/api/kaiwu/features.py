"""From the platform's flat features, legal actions and action numbers to ours."""

from typing import Any

import numpy as np

from sparring.core.data import Array, View
from sparring.core.errors import SparringError
from sparring.core.spaces import Field
from sparring.games.realm.moves import DIRECTIONS
from sparring.games.realm.observe.kaiwu import FIELDS, FULL

VECTOR, IMAGE = FIELDS
STARTER = VECTOR.width + IMAGE.width
ACTIONS = 2 * DIRECTIONS


def layout(features: int) -> tuple[Field, ...]:
    """Features that are long enough end in the four layers of the view, as the starter kit's do."""
    if features <= IMAGE.width:
        return (Field((features,), path=VECTOR.path),)
    return Field((features - IMAGE.width,), path=VECTOR.path), IMAGE


def view(fields: tuple[Field, ...], feature: Any, legal_act: Any) -> View:
    """One hero's view. For the starter kit's features, this undoes the game's `flat`."""
    values, expected = _numbers("feature", feature), sum(field.width for field in fields)
    if values.shape != (expected,):
        raise SparringError(
            f"A feature has shape {values.shape}, and this agent takes {expected:,} values in a "
            "row. For another length, make it with Agent(features=LENGTH)."
        )
    vector, layers = np.split(values, [fields[0].width])
    obs = {VECTOR.name: vector[None].copy()}
    if layers.size:
        if layers.min() < 0 or layers.max() > 1:
            raise SparringError(
                f"A feature's last {layers.size:,} values are the four layers of the view, and "
                "must lie between 0 and 1."
            )
        picture = np.moveaxis(layers.reshape(-1, *IMAGE.shape[:2]), 0, -1)
        obs[IMAGE.name] = np.rint(picture * FULL).astype(np.uint8)[None]
    return View(obs, _mask(legal_act)[None], np.ones(1, bool), np.ones(1, bool))


def played(act: Any, mask: Array) -> int:
    """What an action comes to: a flash that is cooling down is a walk."""
    number = _numbers("action", act)
    if number.size != 1 or number.item() not in range(ACTIONS):
        raise SparringError(f"An action is a number from 0 to {ACTIONS - 1}, not {act!r:.60}.")
    action = int(number.item())
    if not mask[action] and not mask[action % DIRECTIONS]:
        raise SparringError(f"The action {action} is not among the legal ones.")
    return action if mask[action] else action % DIRECTIONS


def number(name: str, value: Any) -> float:
    values = _numbers(name, value)
    if values.size != 1:
        raise SparringError(f"The {name} must be one number, not {values.size}.")
    return values.item()


def _mask(legal_act: Any) -> np.ndarray:
    legal = _numbers("legal_act", legal_act) != 0
    if legal.shape not in ((2,), (ACTIONS,)) or not legal.any():
        raise SparringError(
            f"legal_act must have 2 or {ACTIONS} entries, with one legal, not {legal_act!r:.60}."
        )
    return np.repeat(legal, ACTIONS // len(legal))


def _numbers(name: str, value: Any) -> np.ndarray:
    try:
        with np.errstate(over="ignore"):
            values = np.asarray(value, np.float32)
    except (TypeError, ValueError) as error:
        raise SparringError(f"The {name} is not made of numbers: {value!r:.60}.") from error
    if not np.isfinite(values).all():
        raise SparringError(f"The {name} is missing or not finite: {value!r:.60}.")
    return values
