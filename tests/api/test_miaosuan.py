import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
from kit import wargame as kit

import sparring
from sparring.adapters.exported.match import Match
from sparring.adapters.miaosuan.saved import demonstration
from sparring.games.wargame import Options, documents, make
from sparring.miaosuan import BLUE, RED, REFEREE, Agent, TrainEnv
from sparring.runs import assembly, config, policy_file
from sparring.runs.datasets.sources import Dataset

GAME = make(Options())
SEED = 5


def started(starts=kit.STARTS, cells=None):
    env = TrainEnv()
    return env, env.setup({"scenario_data": kit.scenario(starts), "basic_data": kit.basic(cells)})


def order(type, obj_id=0, actor=1, **more):
    return {"actor": actor, "obj_id": obj_id, "type": type, **more}


def play(env, *players):
    state, done, agents = env.setup(), False, [Agent(player) for player in players]
    for side, agent in enumerate(agents):
        agent.setup(env.agent_info(side))
    while not done:
        # Through JSON, as a remote agent would get it.
        views = json.loads(json.dumps([state[RED], state[BLUE]]))
        state, done = env.step(agents[RED].step(views[RED]) + agents[BLUE].step(views[BLUE]))
        assert not [heard for heard in state[REFEREE]["actions"] if "error" in heard]
    return state


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    env = TrainEnv(SEED)
    last = play(env, "script:tactician", "script:tactician")
    return env.save(tmp_path_factory.mktemp("games") / "对局.zip"), last


def test_saved_games_are_a_dataset(saved):
    (shard,) = Dataset(str(saved[0].parent)).shards(GAME, GAME.spec.side("blue"))
    (episode,) = shard()
    assert episode.length == saved[1][REFEREE]["time"]["cur_step"] // 20
    assert list(episode.actions) == ["blue"]


def test_a_saved_game_reads_back_as_the_compiled_game_shows_it(saved):
    path, last = saved
    shown = {side.name: demonstration(path, GAME, side) for side in GAME.spec.sides}
    # Blue's script plays for itself here, so the face must have given it all that it knows.
    weights = {side: np.ones(3) for side in shown}
    match = Match(GAME, {"blue": GAME.scripts("blue")["tactician"]}, weights)
    match.reset(SEED, None)
    for step, action in enumerate(shown["red"]["action"]):
        for side, view in match.row.views.items():
            for name, values in view.obs.items():
                np.testing.assert_allclose(shown[side][f"obs/{name}"][step], values, atol=1e-6)
            assert (shown[side]["mask"][step] == view.mask).all()
            assert (shown[side]["acts"][step] == view.acts).all()
        match.step({"red": action.tolist()})
    assert match.info()["red_margin"] == last[REFEREE]["scores"]["red_win"]
    assert shown["blue"]["action"][0].tolist() != [6, 6, 6]


def test_a_policy_that_reads_views_gives_only_legal_orders():
    env = TrainEnv(
        map=kit.write("map.json", kit.basic()), scenario=kit.write("plan.json", kit.scenario())
    )
    assert play(env, "script:tactician", "random")[REFEREE]["scores"]["red_win"] > 0


def test_a_router_is_shown_the_planes_that_only_its_later_skill_reads():
    planes = config.resolve("wargame", {"game": {"planes": True}, "run": {"copies": 1}})
    kept = assembly.build_trainer(planes, None).kept()[planes.side.name]
    policy_file.save(Path("planes.safetensors"), kept, assembly.policy_header(planes, planes))
    Path("router.toml").write_text(
        'skill = [{player = "pretrained:wargame"}, '
        '{player = "planes.safetensors", when = {signal = "step", below = 5}}]'
    )
    env, agent = TrainEnv(), Agent("router.toml")
    state = env.setup()
    agent.setup(env.agent_info(RED))
    heard = env.step(agent.step(state[RED]))[0][REFEREE]["actions"]
    assert ["error" in order for order in heard] == [False] * 3


def test_a_side_sees_only_spotted_enemies_and_not_their_paths():
    env, state = started((702, 102, 1302, 718, 122, 1322))
    assert [piece["obj_id"] for piece in state[RED]["operators"]] == [0, 100, 200, 1]
    assert [contact["last_hex"] for contact in state[RED]["contacts"]] == [718, -1, -1]
    state, _ = env.step([order(1, 1, 11, move_path=[717, 716])])
    assert [state[viewer]["operators"][3]["move_path"] for viewer in (RED, REFEREE)] == [[], [716]]
    assert "actions" not in state[RED] and 1 not in state[RED]["valid_actions"]
    assert (state[RED]["time"]["cur_step"], state[BLUE]["scores"]["red_remain_max"]) == (20, 66)


def test_paths_and_concealment_last_until_they_are_done_or_stopped():
    env, _ = started(cells={103: {"cond": 1}})
    state, _ = env.step(
        [order(333), order(1, move_path=[103, 104, 105]), order(6, 200, target_state=4)]
    )
    hexes = [state[RED]["operators"][0]["cur_hex"]]
    for orders in ([], [], [order(10)]):
        state, _ = env.step(orders)
        hexes.append(state[RED]["operators"][0]["cur_hex"])
    assert hexes == [102, 103, 104, 104]
    assert state[RED]["operators"][2]["move_state"] == 4


def test_rejected_orders_carry_their_reason():
    cases = {
        "cannot move from 102 to 104": order(1, move_path=[104]),
        "cannot move from 102 to 2": order(1, move_path=[2]),
        "seat 11 does not command piece 0": order(10, actor=11),
        "there is no piece 7": order(10, 7),
        "type 3 are not modelled": order(3),
        "has no move_path": order(1),
        "not an object": None,
    }
    state, _ = started()[0].step([*cases.values()])
    for message, heard in zip(cases, state[REFEREE]["actions"], strict=True):
        assert message in heard["error"]


def test_an_agent_gets_costs_and_sight_by_the_platforms_ids():
    info = started(cells={706: {"cond": 1}})[0].agent_info(BLUE)
    assert (info["seat"], info["cost_data"][0][7][5][706], info["cost_data"][2][7][5][706]) == (
        11,
        2,
        3,
    )
    assert info["see_data"][0, 7, 5, 7, [4, 6, 7]].tolist() == [True, True, False]


def test_calls_out_of_order_and_overwriting_are_refused(saved):
    env, state = started()
    (agent := Agent()).setup(env.agent_info(RED))
    cases = {
        "setup before step": lambda: TrainEnv().step([]),
        "setup before its step": lambda: Agent().step(state[RED]),
        "other side's": lambda: agent.step(state[BLUE]),
        "exists": lambda: env.save(saved[0]),
        "both scenario_data and basic_data": lambda: env.setup({"basic_data": {}}),
    }
    for message, call in cases.items():
        with pytest.raises(sparring.SparringError, match=message):
            call()


def test_files_that_are_not_our_games_are_explained(saved):
    with zipfile.ZipFile(saved[0]) as archive:
        frames = [json.loads(archive.read(name)) for name in archive.namelist()[:3]]
    cases = {
        "did not save it": [{"operators": []}] * 2,
        "holds no steps": frames[:1],
        "frame 1: it is of step 2": frames[::2],
        "frame 1: it has no operators": [frames[0], frames[1] | {"operators": None}],
        "red_infantry is illegal at step 1": [
            frames[0],
            *(f | {"played": [[6, 6, 0]] * 2} for f in frames[1:]),
        ],
        "over the limit": [{}] * 1002,
        "unzipped": [" " * documents.MAX_BYTES],
    }
    for at, (message, content) in enumerate(cases.items()):
        with zipfile.ZipFile(f"{at}.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for index, frame in enumerate(content):
                archive.writestr(f"game/{index}", json.dumps(frame))
        with pytest.raises(sparring.SparringError, match=rf"{at}\.zip: .*{re.escape(message)}"):
            demonstration(f"{at}.zip", GAME, GAME.spec.side())
    Path("cut.zip").write_bytes(saved[0].read_bytes()[:5000])
    with pytest.raises(sparring.SparringError, match="not a zip file"):
        demonstration("cut.zip", GAME, GAME.spec.side())
