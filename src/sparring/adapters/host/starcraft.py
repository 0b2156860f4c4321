"""Makes SMAC's and SMACv2's own environments, which need StarCraft II."""

import importlib
import re
from typing import Any

from sparring.core.errors import SparringError, unknown

_TEAMS = {
    "protoss": {"unit_types": ["stalker", "zealot", "colossus"]},
    "terran": {
        "unit_types": ["marine", "marauder", "medivac"],
        "exception_unit_types": ["medivac"],
    },
    "zerg": {
        "unit_types": ["zergling", "hydralisk", "baneling"],
        "exception_unit_types": ["baneling"],
    },
}


def make_smac(map_name: str, /, **options: Any) -> Any:
    kind = _imported("smac", "StarCraft2Env")
    maps = importlib.import_module("smac.env.starcraft2.maps.smac_maps").get_smac_map_registry()
    if map_name not in maps:
        raise unknown("SMAC map", map_name, maps)
    _find_game(map_name)
    return kind(map_name=map_name, **options)


def make_smacv2(scenario: str, /, **options: Any) -> Any:
    """A scenario such as `protoss_5_vs_5`, with the settings that SMACv2 was published with."""
    if not (parts := re.fullmatch(r"(protoss|terran|zerg)_(\d+)_vs_(\d+)", scenario.lower())):
        raise SparringError(
            f"Unknown SMACv2 scenario {scenario!r}. Write protoss, terran or zerg and the two "
            "sizes, as in smacv2:protoss_5_vs_5."
        )
    kind = _imported("smacv2", "StarCraftCapabilityEnvWrapper")
    _find_game(scenario)
    team = {"dist_type": "weighted_teams", "weights": [0.45, 0.45, 0.1], "observe": True}
    starts = {"dist_type": "surrounded_and_reflect", "p": 0.5, "map_x": 32, "map_y": 32}
    published = {
        "map_name": f"10gen_{parts[1]}",
        "conic_fov": False,
        "obs_own_pos": True,
        "use_unit_ranges": True,
        "min_attack_range": 2,
        "capability_config": {
            "n_units": int(parts[2]),
            "n_enemies": int(parts[3]),
            "team_gen": team | _TEAMS[parts[1]],
            "start_positions": starts,
        },
    }
    return kind(**published | options)


def _imported(package: str, name: str) -> Any:
    install = f"python -m pip install git+https://github.com/oxwhirl/{package}.git"
    try:
        return getattr(importlib.import_module(f"{package}.env"), name)
    except ModuleNotFoundError as error:
        if error.name == package:
            raise SparringError(
                f"This game needs StarCraft II and a package: {install}  "
                "The built-in battle/... games need neither."
            ) from error
        if error.name == f"{package}.env":
            raise SparringError(
                f"The installed {package} package is not the StarCraft challenge: PyPI's `smac` is "
                f"a hyper-parameter tuner. Uninstall it, then: {install}"
            ) from error
        raise


def _find_game(name: str) -> None:
    """SMAC itself would only look on the first reset, with the run already begun."""
    try:
        importlib.import_module("pysc2.run_configs").get()
    except Exception as error:
        raise SparringError(
            f"StarCraft II was not found ({error}). Set SC2PATH to its folder, or use the "
            f"built-in stand-in battle/{name}."
        ) from error
