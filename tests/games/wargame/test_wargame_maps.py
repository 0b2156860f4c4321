import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from kit import wargame as kit

import sparring
from sparring import miaosuan
from sparring.games.wargame import documents, hexes, sight
from sparring.runs.arena import open_arena

ROOT = Path(__file__).parents[3]
REAL = ROOT.parent / "shared" / "data" / "wargame"
real = pytest.mark.skipif(
    not REAL.is_dir(), reason="the reference files are not beside the checkout"
)


def board(**options):
    return open_arena("wargame", options, {}).game.board


@pytest.mark.parametrize(
    ("heights", "woods", "seen"),
    [
        ([0, 0, 0], [], True),
        ([0, 0, 0], [1], False),
        ([0, 0, 0], [0, 2], True),
        ([0, 1, 1], [], True),
        ([1, 2, 1], [], False),
        ([3, 2, 2, 1, 0], [1], True),
        ([3, 2, 2, 1, 0], [3], False),
        ([9, 0], [0, 1], True),
    ],
)
def test_sight_along_a_row(heights, woods, seen):
    cover = np.isin(range(len(heights)), woods)
    ends = np.array([[0, 0], [0, len(heights) - 1]])
    found = sight.visible(
        np.array(heights)[None, :, None], cover[None, :, None], ends, ends[:, ::-1]
    )
    assert found.ravel().tolist() == [seen, seen]


@real
def test_sight_agrees_with_the_platforms_table():
    compare = runpy.run_path(ROOT / "benchmarks" / "wargame_sight.py")["compare"]
    found = compare(REAL / "map_82" / "basic.json", REAL / "map_82" / "82see.npz", every=23)
    assert found["pairs"] > 50_000
    assert found["agreement"] >= 0.99
    assert found["precision"] >= 0.85
    assert found["recall"] >= 0.97


@real
def test_the_real_scenario_plays_on_its_map():
    files = {
        "map": REAL / "map_9601" / "basic.json",
        "scenario": REAL / "scenario_201033029601.json",
    }
    env, agents = miaosuan.TrainEnv(**{key: str(path) for key, path in files.items()}), []
    state, done = env.setup(), False
    assert env.agent_info(0)["scenario"]["corner"] == 7927
    assert [piece["cur_hex"] for piece in state[-1]["operators"]] == [
        8929,
        9029,
        9029,
        8249,
        8148,
        8148,
    ]
    for side in range(2):
        agents.append(miaosuan.Agent())
        agents[side].setup(env.agent_info(side))
    while not done:
        state, done = env.step(agents[0].step(state[0]) + agents[1].step(state[1]))
    assert state[-1]["scores"]["red_attack"] + state[-1]["scores"]["blue_attack"] > 0
    assert {city["coord"]: city["value"] for city in state[0]["cities"]} == {8538: 80, 8338: 50}


def test_generated_maps_are_mirrored_connected_and_repeatable():
    pool = board(map_count=8)
    steps, records = np.asarray(pool.steps), np.asarray(pool.records)
    assert (steps == steps[:, hexes.MIRROR][..., hexes.MIRRORED]).all()
    assert (records == records[:, hexes.MIRROR]).all()
    seen = np.unpackbits(np.asarray(pool.sight), -1, hexes.HEXES, "little")[:, ~hexes.FENCE]
    assert (seen[..., ~hexes.FENCE] == seen[..., ~hexes.FENCE].swapaxes(1, 2)).all()
    assert records[:, ~hexes.FENCE, 3:].max() < 100
    assert (np.asarray(board(map_count=1).records) == records[:1]).all()
    assert (np.asarray(board(map_count=1, held_out=True).records) != records).any((1, 2)).all()


def test_the_board_is_cut_out_around_the_main_objective_with_its_roadblocks():
    plan = kit.scenario([hex + 203 for hex in kit.STARTS], cities=(914, 714), ticks=600)
    plan["landmarks"] = {"roadblocks": [915]}
    files = {"map": kit.write("a.json", kit.basic({913: {"cond": 2}}, 20, 30))}
    found = board(**files, scenario=kit.write("b.json", plan))
    assert (found.limit, found.scenario.worth.tolist()) == (30, [80, 50])
    assert found.steps[0, 6 * 23 + 11, 0].tolist() == [0, 1, 1, 3, 1, 1]
    assert board(**files, corner=303).terrain.kind[0, 6 * 23 + 10] == 2


def test_files_saved_on_windows_read_the_same():
    table = kit.basic({705: {"cond": 1}}) | {"name": "地图"}
    clean, saved = kit.write("a.json", table), kit.write("地图.JSON", table, "utf-8-sig", "\r\n")
    assert (board(map=clean).records == board(map=saved).records).all()
    with pytest.raises(sparring.SparringError, match="not UTF-8"):
        board(map=kit.write("gbk.json", table, "gbk"))


def piece(**changes):
    return lambda plan: plan["operators"][0].update(changes)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (piece(type=3, sub_type=6, name="直升机"), "not model: red 0 直升机 (type 3, sub_type 6)"),
        (piece(on_board=1), "red 0 (a passenger)"),
        (piece(color=1), "red has 0 tank pieces"),
        (piece(blood=4), "blood of piece 0 is 4"),
        (piece(cur_hex="x"), "cur_hex of piece 0 is 'x'"),
        (piece(obj_id=1), "same obj_id"),
        (piece(cur_hex=5000), "do not fit a board"),
        (lambda plan: plan["cities"].pop(), "1 cities"),
        (lambda plan: plan.pop("time"), "it has no time"),
        (lambda plan: plan.update(landmarks={"roadblocks": [711]}), "tank on 102 has no way"),
    ],
)
def test_a_bad_scenario_is_explained(spoil, message):
    spoil(plan := kit.scenario())
    with pytest.raises(sparring.SparringError, match=re.escape(message)):
        board(map=kit.write("map.json", kit.basic()), scenario=kit.write("plan.json", plan))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([], "map.json: it is not an object"),
        (kit.basic(rows=13), "13 x 23 hexes"),
        (kit.basic(rows=101, columns=1), "over the limit"),
        (kit.basic({705: {"cond": 9}}), "cond of map_data[7][5] is 9"),
        (kit.basic({705: {"elev": float("nan")}}), "elev of map_data[7][5] is nan"),
        (kit.basic({705: {"roads": [0]}}), "roads of map_data[7][5] has 1 entries"),
    ],
)
def test_a_bad_map_is_explained(table, message):
    with pytest.raises(sparring.SparringError, match=re.escape(message)):
        board(map=kit.write("map.json", table))


def test_pickles_huge_files_and_lone_scenarios_are_refused_unopened():
    with Path("huge.json").open("wb") as file:
        file.truncate(documents.MAX_BYTES + 1)
    cases = {
        "never opened": {"map": "cost.pickle"},
        "over the limit": {"map": "huge.json"},
        "No such file": {"map": "absent.json"},
        "needs a map file": {"scenario": "plan.json"},
    }
    for message, options in cases.items():
        with pytest.raises(sparring.SparringError, match=message):
            board(**options)
