"""Users' own maps."""

import re
from pathlib import Path

import numpy as np
import pytest

from sparring.core.errors import SparringError
from sparring.games.battle import FAMILY, Options, maps
from sparring.games.battle.starts import formation

MARINES = {"unit": "marine", "count": 2, "at": [9, 16]}
VALID = {"allies": [MARINES], "enemies": [MARINES | {"at": [23, 16]}]}


def test_the_manuals_map_loads_even_with_a_byte_order_mark(tmp_path):
    page = (Path(__file__).parents[3] / "docs" / "battle.md").read_text(encoding="utf-8")
    path = tmp_path / "pass.toml"
    path.write_text(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1], encoding="utf-8-sig")
    game = FAMILY.make("battle", Options(map=str(path)))
    ranger = game.arena.units[game.arena.types.index("ranger")]
    assert (ranger.range, ranger.health, ranger.damage) == (7, 30, 6)
    assert (game.spec.groups[0].size, game.spec.groups[0].action.count) == (3, 6 + 5)
    assert hash(game) == hash(FAMILY.make("battle", Options(map=str(path))))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"limt": 5}, "limt: Unknown field 'limt'. Did you mean 'limit'?"),
        ({"limit": 0}, "limit: "),
        ({"allies": []}, "allies: "),
        ({"allies": "marine"}, "allies: "),
        ({"allies": [MARINES | {"count": "many"}]}, "allies[0].count: "),
        ({"allies": [MARINES | {"cuont": 1}]}, "allies[0].cuont: "),
        ({"allies": [MARINES | {"unit": "marin"}]}, "allies[0].unit: Unknown unit 'marin'. Did"),
        ({"allies": [MARINES | {"unit": "medivac"}]}, "allies: only healers"),
        ({"allies": [MARINES | {"unit": "random"}]}, "mix: required"),
        ({"allies": [{"unit": "marine"}]}, "allies[0].at: required"),
        ({"enemies": [MARINES | {"count": 60}] * 2}, "enemies: over 100 units"),
        ({"enemies": [MARINES | {"at": [40, 1]}]}, "enemies[0].at: not on an open cell"),
        ({"enemies": [MARINES | {"at": [float("nan"), 1]}]}, "enemies[0].at[0]: "),
        ({"terrain": "lane", "attack_point": [1, 1]}, "attack_point: not on an open cell"),
        ({"terrain": ["..", "."]}, "terrain: needs rows of one length"),
        ({"terrain": [".x"]}, "terrain: a cell must be"),
        ({"terrain": ["." * 49]}, "terrain: over 48"),
        ({"terrain": 3}, "terrain: must be a name"),
        ({"start": "reflect"}, "allies[0].at: has no effect"),
        ({"types": ["zealot"]}, "types: must list each of marine"),
        ({"mix": {"ghost": 1}}, "mix: Unknown unit"),
        ({"units": {"tank": {"health": 9}}}, "units.tank.radius: Field required"),
        ({"units": {"tank": {"base": "siege"}}}, "units.tank.base: Unknown unit"),
        ({"units": {"marine": {"health": -1}}}, "units.marine.health: "),
        ({"units": {"marine": {"armor": 1}}}, "units.marine.armor: Unknown field"),
        ({"units": {"marine": {"healing": 1}}}, "units.marine.damage: a healer has no weapon"),
    ],
)
def test_a_malformed_map_names_the_field(change, message):
    with pytest.raises(SparringError, match="^" + re.escape(message)):
        maps.build(VALID | change)


def test_an_army_that_does_not_fit_is_refused():
    squad = [{"unit": "zealot", "count": 4, "at": [0.5, 0.5]}]
    with pytest.raises(SparringError, match="enemies: the terrain has no room"):
        maps.build({"allies": squad, "enemies": squad, "terrain": ["..", ".."]})


@pytest.mark.parametrize("content", [None, b"limit = ", b"\xff\xfe", b"limit = 5"])
def test_a_bad_file_is_named(tmp_path, content):
    path = tmp_path / "bad.toml"
    if content:
        path.write_bytes(content)
    with pytest.raises(SparringError, match=r"bad\.toml"):
        maps.load(str(path))


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        pytest.param("limit = " + "[" * 5000, "it is nested too deeply.", id="deep"),
        pytest.param("limit = " + "1" * 5000, "Exceeds the limit", id="digits"),
        pytest.param(" " * 1_000_001, "it is over the limit of 1,000,000 bytes.", id="large"),
    ],
)
def test_a_file_beyond_the_parsers_limits_is_refused(tmp_path, text, reason):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(SparringError, match=re.escape(f"bad.toml: {reason}")):
        maps.load(str(tmp_path / "bad.toml"))


def test_a_suggestion_ends_in_its_question_mark(tmp_path):
    (tmp_path / "bad.toml").write_text("limt = 5")
    with pytest.raises(SparringError, match=r"Did you mean 'limit'\?$"):
        maps.load(str(tmp_path / "bad.toml"))


def test_a_file_may_be_in_any_letter_case(tmp_path):
    text = 'Allies = [{unit = "MARINE", at = [3, 3]}]\nenemies = [{UNIT = "Tank", at = [9, 9]}]\n'
    (tmp_path / "a.toml").write_text(text + 'units.tank = {base = "Zealot"}')
    assert maps.load(str(tmp_path / "a.toml")).types == ("marine", "tank")


def test_a_named_map_refuses_another():
    with pytest.raises(SparringError, match=r"game\.map"):
        FAMILY.make("battle/8m", Options(map="mine.toml"))


def test_squads_spiral_clockwise_and_agents_are_sorted():
    x, y = formation(maps.load("3m"))
    assert np.stack([x - 9, y - 16], 1)[:3].tolist() == [[0, 0], [0, 0.6875], [0.6875, 0.6875]]
    x, y = formation(maps.load("8m"))[:, :8]
    assert list(zip(x, y, strict=True)) == sorted(zip(x, y, strict=True))
