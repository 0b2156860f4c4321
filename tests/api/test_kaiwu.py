import json
import logging
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import sparring
from sparring import SparringError
from sparring.api.kaiwu import features
from sparring.games.realm.observe.kaiwu import FIELDS, flat
from sparring.kaiwu import Agent, Env, ObsData, SampleData, create_cls, read_usr_conf
from sparring.runs import tables
from sparring.runs.config import resolve

EXAMPLES = Path(__file__).parents[2] / "examples"
CONF = {"treasure_random": False, "treasure_id": [3, 4], "max_step": 20}
EAST, NORTH, WEST, FLASH = 0, 2, 4, 8
TINY = {"net.hidden": [32], "algo.learning_rate": 1e-2, "game.map_size": 16, "run.steps": 600}


@pytest.fixture
def env():
    """An open hall. The start, site 3, the buff and the goal lie along one row."""
    Path("hall.json").write_text(json.dumps({"Width": 48, "Height": 9, "Flags": [1] * 48 * 9}))
    cells = {2: (4, 4), 3: (8, 4), 0: (12, 4), 1: (20, 4), 4: (45, 8), 5: (4, 8), 6: (0, 8)}
    sites = [f"{site}: [{500 * x - 2000}, {500 * z - 5000}]" for site, (x, z) in cells.items()]
    Path("hall.yaml").write_text("\n".join(sites))
    return sparring.kaiwu.Env(map=Path("hall.json"), sites="hall.yaml")


def test_a_walk_in_the_2024_kit_has_the_numbers_worked_by_hand(env):
    obs = env.reset(
        usr_conf={"diy": CONF | {"treasure_random": 0, "treasure_id": np.int64([3, 4])}}
    )
    seen = obs.feature
    assert (vars(seen.grid_pos), obs.legal_act) == ({"x": 4, "z": 4}, [1, 1])
    assert (seen.end_pos.direction, seen.end_pos.grid_distance) == (1, 16 / 256)
    assert [256 * chest.grid_distance for chest in seen.treasure_pos] == [256, 256, 4, 45] + [
        256
    ] * 11
    assert (seen.treasure_pos[3].l2_distance, seen.treasure_pos[4].l2_distance) == (3, 0)
    assert sum(seen.obstacle_map) == 30 * 9
    assert (seen.treasure_map.index(1), seen.end_map.index(1)) == (25 * 51 + 29, 25 * 51 + 41)
    layers = seen.obstacle_map + seen.end_map + seen.treasure_map + seen.memory_map
    assert obs.starter_feature[404:].tolist() == layers
    slots = [[*np.eye(9)[at.direction, 1:], at.grid_distance] for at in seen.treasure_pos]
    assert obs.starter_feature[267:402].tolist() == np.ravel(slots).tolist()

    # Five steps of 1.4 cells pass the chest and reach the buff, and four of 1.96 reach the goal.
    steps = [env.step(EAST) for _ in range(9)]
    assert [step[2].score for step in steps] == [0, 100, 0, 0, 0, 0, 0, 0, 152.2]
    frame_no, obs, score, terminated, truncated, env_info = steps[-1]
    assert (frame_no, terminated, truncated) == (27, True, False)
    assert list(vars(score).values()) == [152.2, 252.2, 1, 1, 0]
    (hero,), organs = env_info.frame_state.heroes, env_info.frame_state.organs
    assert (hero.pos.x, hero.pos.z) == pytest.approx((5 * 700 + 4 * 980, -3000), abs=1)
    assert (hero.speed_up, env_info.game_info.treasure_count) == (1, 1)
    assert [(o.sub_type, o.config_id, o.status) for o in organs] == [
        (2, 0, 0),
        (1, 3, 0),
        (1, 4, 1),
    ]
    with pytest.raises(SparringError, match="Call reset"):
        env.step(EAST)


def test_the_later_kit_hides_far_chests_and_a_time_out_scores_nothing(env):
    Path("conf.toml").write_text(
        "[env_conf]\ntreasure_random=false\ntreasure_id=[3,4]\nmax_step=20"
    )
    obs, state = env.reset(usr_conf=read_usr_conf("conf.toml"))
    assert [organ.config_id for organ in obs.frame_state.organs] == [0, 3]
    assert (vars(state), obs.game_info.treasure_count) == ({}, 2)
    assert [sum(row.values) for row in obs.map_info] == [0] * 21 + [30] * 9 + [0] * 21
    steps = [env.step(act) for act in [EAST, EAST] + [FLASH + WEST] + [FLASH + NORTH] * 17]
    flashed, walked = (step[1] for step in steps[2:4])
    assert (flashed.legal_act, flashed.frame_state.heroes[0].talent.cooldown) == ([1, 0], 606)
    assert walked.game_info.pos.z - flashed.game_info.pos.z == pytest.approx(700, abs=1)
    assert [step[2].total_score for step in steps[-2:]] == [100, 0]
    assert (steps[-1][2].talent_count, *steps[-1][3:5]) == (1, False, True)


@pytest.mark.parametrize(
    ("usr_conf", "message"),
    [
        ({"env_config": CONF}, "Did you mean 'env_conf'"),
        (CONF, "one key"),
        ({"diy": {"treasure_number": 3}}, "diy.treasure_num"),
        ({"diy": {"treasure_num": 14}}, "treasure_count cannot be 14"),
        ({"env_conf": {"map_cherry": {"start": [1, 2]}}}, "v2"),
    ],
)
def test_a_bad_config_is_named(usr_conf, message):
    with pytest.raises(SparringError, match=message):
        Env().reset(usr_conf=usr_conf)


def test_a_players_workflow_learns_and_its_model_opens_everywhere(env):
    example, reports = runpy.run_path(EXAMPLES / "kaiwu_workflow.py"), []
    usr_conf = {"env_conf": CONF | {"treasure_id": [3, 5], "end": 6}}
    algo = {"learning_rate": 3e-3, "final_fraction": 0.3, "gamma": 0.3, "target_period": 8}
    algo |= {"warmup": 0, "buffer": 1000, "minibatch": 16, "updates": 16, "td_lambda": 0}
    settings = TINY | {"net.convolutions": [[2, 13, 13]], "algo": algo, "algo.explore_steps": 400}
    agent = Agent(monitor=SimpleNamespace(put_data=reports.append), set=settings)

    def greedy_game(player):
        player.set_training_mode(False)
        played = example["run_episode"](env, player, usr_conf)
        player.set_training_mode(True)
        return played

    assert greedy_game(agent)[1] == 0
    for _ in range(8):
        example["workflow"]([env], [agent], logging.getLogger(), usr_conf=usr_conf, steps=200)
        samples, score = greedy_game(agent)
        if score >= 350:
            break
    assert score >= 350  # East for one chest, back for the other, and on to the goal.
    assert "td_loss" in next(iter(reports[-1].values()))

    file = Path("runs/kaiwu-dqn-1/model.ckpt-1.safetensors")
    again, plain = Agent(set=settings, seed=1), sparring.load(file)
    again.load_model(file.parent)
    assert greedy_game(again)[1] == score
    for sample in samples:
        view = features.view(FIELDS, sample.obs, sample.obs_legal)
        obs = {name: values[0] for name, values in view.obs.items()}
        assert (flat(obs) == sample.obs).all()
        assert plain.predict(obs, view.mask[0]) == sample.act
    assert again.learn(samples * 8)["updates"] == 16


def sample(obs=0, _obs=1, act=0, rew=0, done=False):
    return SampleData([obs], [_obs], [1, 0], [1, 0], act, rew, rew, done)


def test_samples_join_into_episodes_only_where_they_follow_on():
    agent = Agent(features=1, set=TINY)
    agent.learn([sample(0, 1, 3, 0.5), sample(1, 2, FLASH + 4)])
    with pytest.raises(SparringError, match=r"Sample 1 .* rew is missing or not finite"):
        agent.learn([sample(2, 3), sample(rew=float("nan"))])
    agent.learn([sample(7, 8, done=True), sample(8, 9)])
    rows, actions, rewards = zip(*agent._learning.samples.waiting[1:], strict=True)
    assert [row.views["hero"].obs["vector"].item() for row in rows] == [0, 1, 2, 7, 8, 8, 9]
    assert [row.time for row in rows] == [0, 1, 2, 0, 1, 0, 1]
    assert [row.end for row in rows] == [0, 0, 0, 0, 1, 0, 0]
    assert (actions[1], rewards[1], actions[2]) == (3, 0.5, 4)


def test_ppo_learns_to_remember_a_players_own_feature():
    settings = TINY | {"net.frames": 2, "algo.rollout": 72, "algo.epochs": 8}
    agent = Agent(algo="ppo", kit="diy", features=1, set=settings)
    record = create_cls("ObsData", feature=None, legal_act=[1, 1] + [0] * 14)

    def episode(choose, sign):
        agent.reset()
        first, second = (choose([record([value])])[0].move_dir for value in (sign, 0))
        steps = [sample(sign, 0, first), sample(0, 0, second, second == (sign > 0), True)]
        for step in steps:
            step.obs_legal = step._obs_legal = record().legal_act
        return steps

    for sign in [-1, 1] * 72:
        agent.learn(episode(agent.predict, sign))
    agent.save_model("models", id="best")
    agent = Agent(algo="ppo", kit="diy", features=1, set=TINY)
    agent.load_model("models", id="latest")
    assert [episode(agent.exploit, sign)[1].act for sign in (-1, 1, 1, -1)] == [0, 1, 1, 0]


def test_misuse_is_named_and_no_other_agents_model_is_replaced():
    agent, other = (Agent(features=1, set=TINY) for _ in "ab")
    file = agent.save_model("models")
    assert agent.save_model("models") == file
    Path("kit").mkdir()
    Path("kit/model.ckpt-1.pkl").touch()
    idle = Agent(algo="ppo", features=2, set=TINY)
    idle.set_training_mode(False)
    for message, call in {
        "neither saved nor loaded": lambda: other.save_model("models"),
        "A model's id": lambda: other.save_model(id="../up"),
        "saved no model yet": other.load_model,
        "Choose from: 1": lambda: other.load_model("models", id=7),
        "pickles": lambda: other.load_model("kit"),
        "trained by dqn": lambda: idle.load_model(file),
        "other features": lambda: Agent(features=2, set=TINY).load_model(file),
        "not training": lambda: idle.learn([]),
        "takes a list": lambda: agent.predict(ObsData([0], [1, 1])),
        "takes 1 values": lambda: agent.predict([ObsData([0, 0], [1, 1])]),
        "2 or 16 entries": lambda: agent.exploit([ObsData([0], [0, 0])]),
        "from 0 to 15": lambda: agent.learn([sample(act=16)]),
        "between 0 and 1": lambda: features.view(FIELDS, np.full(10808, 2), [1, 1]),
        "not minutes": lambda: Agent(set={"run.minutes": 1}),
        "Unknown algorithm": lambda: Agent(algo="qmix"),
    }.items():
        with pytest.raises(SparringError, match=message):
            call()
    other.load_model("models")
    assert other.save_model("models") == file


def test_the_example_config_is_for_the_starter_kits_layout():
    config = resolve("realm", tables.read(EXAMPLES / "kaiwu_dqn.toml"))
    assert (config.algo, config.side.groups[0].observation) == ("dqn", features.layout(10808))
