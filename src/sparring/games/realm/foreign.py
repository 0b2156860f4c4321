"""Reads a Kaiwu player's own settings as `game.*` settings."""

from typing import Any

from sparring.core.errors import SparringError, choose

ROOTS = ("env_conf", "diy")
"""The table's name in the kits from 18.0, and in those of 2024."""
KEYS = {
    "start": "start",
    "end": "end",
    "treasure_random": "treasure_random",
    "treasure_count": "treasure_count",
    "treasure_num": "treasure_count",
    "treasure_id": "treasure_id",
    "talent_type": "talent_type",
    "max_step": "max_step",
}


def adopt(layer: dict[str, Any]) -> dict[str, Any]:
    """The same settings with Kaiwu's table as `game`. The layer's own `game` table wins."""
    adopted: dict[str, Any] = {}
    for root in ROOTS:
        adopted |= _options(root, layer.get(root, {}))
    rest = {key: value for key, value in layer.items() if key not in ROOTS}
    own = rest.get("game", {})
    return rest | {"game": adopted | own} if adopted and isinstance(own, dict) else rest


def _options(root: str, table: Any) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise SparringError(f"{root} must be a table of settings.")
    if "map_name" in table or any(isinstance(value, dict) for value in table.values()):
        foreign = ", ".join(f"{root}.{key}" for key in table if key not in KEYS)
        raise SparringError(
            f"{foreign}: these settings are for Back to the Realm v2, whose map and rules are not "
            f"supported. realm takes the v1 keys: {', '.join(KEYS)}."
        )
    known = {f"{root}.{key}": ours for key, ours in KEYS.items()}
    options = {known[choose("setting", f"{root}.{key}", known)]: table[key] for key in table}
    if len(options) < len(table):
        raise SparringError(f"Give {root}.treasure_count or {root}.treasure_num, not both.")
    return options
