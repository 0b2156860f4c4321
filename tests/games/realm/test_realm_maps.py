"""Map files, generated maps, path lengths and Kaiwu's configs."""

import itertools
import json
import re
import zlib
from pathlib import Path

import numpy as np
import pytest
from numpy.random import RandomState
from pytest import approx

from sparring import SparringError
from sparring.games.realm import Options, generate, maps, paths
from sparring.games.realm.files import read_grid, read_sites
from sparring.runs import tables
from sparring.runs.arena import open_arena
from sparring.runs.config import resolve

MAZE = "type octile\nheight 3\nwidth 4\nmap\n.@..\n.T.G\n....\n"
SPLIT = [[1, 1, 0, 1], [1, 1, 0, 1]]


def refused(message):
    return pytest.raises(SparringError, match=re.escape(message))


def test_paths_take_diagonals_but_cut_no_corner():
    Path("a.map").write_text(MAZE)
    free = read_grid("a.map")
    assert paths.distances(free, [(0, 2)])[2, 3, 0] == approx(5 + 2**0.5)
    assert paths.distances(free, [(0, 2)], diagonal=False)[2, 3, 0] == 7


@pytest.mark.parametrize("name", ["arena", "den312d", "room-32-32-4", "maze-32-32-2"])
def test_path_lengths_are_movingais_optimal_lengths(shared, name):
    free = read_grid(str(shared / "movingai" / f"{name}.map"))
    (scenarios,) = (shared / "movingai").glob(f"{name}*.scen")
    *columns, optimal = np.loadtxt(scenarios, skiprows=1, usecols=range(4, 9)).T
    x, y, goal_x, goal_y = np.array(columns, int)
    lengths = paths.distances(free, list(zip(x, len(free) - 1 - y, strict=True)))
    assert lengths[len(free) - 1 - goal_y, goal_x, np.arange(len(x))] == approx(optimal, rel=1e-5)


def test_kaiwus_map_has_its_known_cells_sites_and_tours(shared):
    files = {"map": str(shared / "realm/map_1.json"), "sites": str(shared / "realm/crab.yaml")}
    game = open_arena("realm", files | {"observation": "kaiwu"}, {}).game
    atlas, tours = game.rules.atlas, np.asarray(game.progress.lengths)
    between = np.asarray(atlas.between)[0]
    assert np.sum(np.asarray(atlas.free)) == 4196
    assert np.asarray(atlas.sites)[0, :3].tolist() == [[59.5, 53.5], [109.5, 105.5], [15.5, 13.5]]
    assert (between[2, 1], np.asarray(atlas.blocks)[0, 13, 15, 1]) == approx((163.7, 186), rel=0.01)
    for count, steps in ((8, 381), (9, 400), (13, 466)):
        subsets = [sum(1 << s for s in ids) for ids in itertools.combinations(range(3, 16), count)]
        assert (between[2] + tours[subsets]).min(1).mean() / 1.4 == approx(steps, rel=0.01)


def test_files_saved_on_windows_or_in_another_case_read_the_same():
    def saved(name, text):
        Path(name).write_text(text, "utf-8-sig", newline="\r\n")
        return name

    free = [[1, 1, 1, 1], [1, 0, 1, 1], [1, 0, 1, 1]]
    table = {"width": 4, "HEIGHT": "3", "flags": np.ravel(free).tolist()}
    assert (read_grid(saved("迷宫.MAP", MAZE.swapcase() + "\n")) == free).all()
    assert (read_grid(saved("地图.Json", json.dumps(table, indent=1))) == free).all()
    text = '---\n# 起点\n2: [5500, 1500]\n\n"1":\n  - -2250.0\n  - 0\n'
    assert read_sites(saved("点位.yaml", text)) == {2: (15, 13), 1: (0, 10)}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.map", MAZE.replace(".T.G", ".T."), "a.map: it is ragged: line 6 has 3 cells, not 4"),
        ("a.map", MAZE.replace(".T.G", ".T?G"), "line 6, column 3 is '?'"),
        ("a.map", MAZE + "....", "4 rows, but its header says 3"),
        ("a.map", MAZE.replace("4", "1025"), "width is 1025, and must be from 1 to 1,024"),
        ("a.map", "", "no line says `map`"),
        ("a.map", "height 1\nwidth 3\nmap\n.@.", "no two free cells touch"),
        ("a.json", '{"Width": 2, "Height": 2, "Flags": [1, 1, 1]}', "ragged: Flags has 3 values"),
        ("a.json", '{"Width": 2, "Height": 1, "Flags": [1, 2]}', "the cell (1, 0), is 2"),
        ("a.json", '{"Width": 2, "Height": 1e9}', "Height is 1000000000.0"),
        ("a.json", '{"Width": 2, "Height": 1, "CellWidth": 250}', "only 500 is supported"),
        ("a.json", '{"Width": 2,\n', "line 2 column 1"),
        ("a.json", "[]", "an object with Width, Height and Flags"),
        pytest.param("a.json", "[" * 100_000, "nested too deeply", id="deep"),
        pytest.param("a.json", " " * 16_000_001, "over the limit of 16,000,000 bytes", id="large"),
        ("a.png", "", "give default, random, a Kaiwu .json file or a MovingAI .map file"),
    ],
)
def test_a_bad_map_is_refused_with_the_place(name, text, message):
    Path(name).write_text(text)
    with refused(message):
        maps.load(Options(map=name))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1: [0, 0]\n1: [5, 5]", "line 2: site 1 is listed twice"),
        ("16: [0, 0]", "line 1: a site's id must be from 0 to 15"),
        ("1: [0, .nan]", "line 1: site 1 must be two numbers"),
        ("1: [0, 0\n2: [1, 1]", "at line 2"),
        ("", "it must hold lines such as"),
    ],
)
def test_a_bad_site_table_is_refused_with_the_line(text, message):
    Path("sites.yaml").write_text(text)
    with refused(message):
        read_sites("sites.yaml")


@pytest.mark.parametrize(
    ("sites", "options", "message"),
    [
        ({1: (1, 1), 7: (2, 1)}, {}, "site 7 at the cell (2, 1) is in a wall"),
        ({1: (3, 0)}, {}, "site 1 (the goal) at the cell (3, 0) is unreachable from the start"),
        ({1: (-1, 0)}, {}, "is off the map, which is 4 x 2 cells"),
        ({3: (1, 1)}, {}, "site 1 (the goal) is missing"),
        ({1: (1, 1), 3: (1, 0)}, {}, "game.treasure_count asks for 8 chests"),
        (
            {1: (1, 1)},
            {"treasure_random": False, "treasure_id": [9]},
            "site 9, which the map lacks",
        ),
        ({1: (1, 1)}, {"treasure_random": False, "treasure_id": [2]}, "which is game.start"),
        ({1: (1, 1)}, {"treasure_id": [3, 3]}, "lists site 3 twice"),
        ({1: (1, 1)}, {"start": 1}, "game.start and game.end are both site 1"),
        ({}, {"map": "random"}, "game.sites needs a map file"),
        ({}, {"map": "absent.json"}, "absent.json: No such file"),
    ],
)
def test_sites_that_cannot_be_played_are_refused(files, sites, options, message):
    with refused(message):
        open_arena("realm", files(SPLIT, {2: (0, 0)} | sites) | options, {})


def test_settings_that_random_maps_cannot_meet_are_refused():
    with refused("game.map_count to 32"):
        open_arena("realm", {"map": "random", "map_size": 512}, {})
    with refused("needs one map"):
        open_arena("realm", {"map": "random", "map_count": 2, "progress": "tour"}, {})


@pytest.mark.parametrize("size", [16, 33, 64])
@pytest.mark.parametrize("make", [generate.roads, generate.varied])
def test_generated_maps_are_connected_and_have_16_separate_sites(make, size):
    for rng in map(RandomState, range(8)):
        free = make(rng, size)
        cells = set(generate.scatter(rng, free).values())
        assert len(cells) == 16 and all(free[z, x] for x, z in cells)
        assert (paths.region(free) == free).all()


def test_the_default_map_stays_as_stored_policies_know_it():
    atlas = maps.load(Options()).atlas
    content = np.asarray(atlas.free).tobytes() + np.asarray(atlas.sites).tobytes()
    assert zlib.crc32(content) == 1145447428


@pytest.mark.parametrize("preset", ["fast", "paper"])
def test_evaluation_uses_maps_that_training_never_draws(preset):
    settings = tables.nest(["game.map=random", "game.map_count=12", f"run.preset={preset}"])
    config = resolve("realm/goal-only", settings)
    arenas = config.arena, config.arena.changed(config.eval.game)
    grids = [grid.tobytes() for arena in arenas for grid in np.asarray(arena.game.rules.atlas.free)]
    assert len(set(grids)) == 24


def test_a_movingai_map_gets_fresh_starts_and_goals():
    Path("a.map").write_text("height 9\nwidth 9\nmap\n" + ".........\n" * 9)
    rules = open_arena("realm/goal-only", {"map": "a.map"}, {}).game.rules
    assert len({sites.tobytes() for sites in np.asarray(rules.atlas.sites)}) == 32
    assert np.sum(np.asarray(rules.deal.starts)) == np.sum(np.asarray(rules.deal.goals)) == 15


def configured(text, *settings):
    Path("train_env_conf.toml").write_text(text, encoding="utf-8")
    layers = tables.read(Path("train_env_conf.toml")), tables.nest(settings)
    return resolve("realm", *layers).arena.game.rules


def test_kaiwus_table_sets_the_game_and_yields_to_later_settings():
    text = "[ENV_CONF]\nStart = 5\ntreasure_random = 1\ntreasure_num = 3\nmax_step = 900\n"
    rules = configured(text, "game.max_step=700")
    assert (np.argmax(np.asarray(rules.deal.starts)), rules.deal.count) == (5, 3)
    assert rules.max_step == 700


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("max_steps = 5", "Did you mean 'env_conf.max_step'"),
        ("talent_type = 2", "game.talent_type cannot be 2"),
        ("treasure_count = 14", "game.treasure_count cannot be 14"),
        ("treasure_num = 2\ntreasure_count = 3", "not both"),
        ("[env_conf.map_cherry]\nmax_step = 5", "env_conf.map_cherry: these settings are for"),
    ],
)
def test_what_is_not_supported_in_kaiwus_table_is_named(text, message):
    with refused(message):
        configured(f"[env_conf]\n{text}")


def test_players_own_config_files(shared):
    stock, fixed, v2 = (
        (shared / "realm" / f"{name}.toml").read_text(encoding="utf-8")
        for name in ("v1_env_stock", "v1_env_fixed13", "v2_env_kaiwu25")
    )
    assert (configured(stock).deal.count, configured(fixed).deal.count) == (8, 13)
    with refused("Back to the Realm v2"):
        configured(v2)
