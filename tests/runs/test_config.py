import re
from pathlib import Path

import pytest
from kit import runs
from kit.learners import LEARNERS

import sparring
from sparring import games
from sparring.engine.judge import EvalSettings
from sparring.learners import ALGORITHMS
from sparring.runs import presets, tables
from sparring.runs.config import RunSettings, resolve

DOCS = Path(__file__).parents[2] / "docs"


def config(*settings, game="pursuit"):
    return resolve(game, tables.nest(settings))


def test_settings_stack_as_defaults_preset_file_and_overrides():
    file = {"algo": {"epochs": 5, "gamma": 0.5}, "run": {"minutes": 2}}
    found = resolve("pursuit", file, tables.nest(["algo.gamma=0.25", "side.pursuer.algo.clip=0.1"]))
    assert (found.settings.value_weight, found.run.copies) == (0.5, 256)
    assert (found.settings.epochs, found.settings.gamma, found.settings.clip) == (5, 0.25, 0.1)
    assert (found.run.steps, found.run.minutes) == (None, 2)


def test_values_may_be_typed_as_people_type_them():
    typed = config(
        "RUN.Steps = 1e6", "algo.gamma=.5", "net.hidden=32, 16", "net.memory=GRU",
        "net.shared=False", "Game.Actions=Discrete", "reward.Capture=15", "algo.name=IPPO",
        game="Pursuit",
    )  # fmt: skip
    clean = config(
        "run.steps=1000000", "algo.gamma=0.5", "net.hidden=[32,16]", 'net.memory="gru"',
        "net.shared=false", "game.actions=discrete", "reward.capture=15.0", "algo.name=ippo",
    )  # fmt: skip
    assert typed.table() == clean.table()
    assert config("net.hidden=32").net.hidden == (32,)


def test_a_file_saved_on_windows_reads_the_same():
    Path("配置.toml").write_text(
        '[Game]\nName = "pursuit"\n[RUN]\nsteps = "1e6"\n', "utf-8-sig", newline="\r\n"
    )
    assert (
        resolve(None, tables.read(Path("配置.toml"))).table()
        == config("run.steps=1_000_000").table()
    )


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("algo.learning_rat=1", "Did you mean 'algo.learning_rate'"),
        ("game.pursuer=2", "Did you mean 'game.pursuers'"),
        ("reward.captur=1", "Did you mean 'reward.capture'"),
        ("nets.hidden=3", "Did you mean 'net'"),
        ("algo.name=mapo", "Did you mean 'mappo'"),
        ("algo.gamma=1.5", "algo.gamma cannot be 1.5: it should be less than or equal to 1"),
        ("algo.learning_rate=nan", "algo.learning_rate cannot be nan"),
        ("run.steps=1.5", "run.steps cannot be 1.5"),
        ("run.steps=1,000", "run.steps cannot be '1,000'"),
        ("run.copies=true", "not a switch"),
        ("net.hidden=[]", "net.hidden cannot be"),
        ("run.preset=quick", "'fast' or 'paper'"),
        ("run.side=cops", "Unknown side 'cops'"),
        ("side.evaders.algo.gamma=0.5", "only pursuers learn"),
        ("algo=3", "must be a table"),
        ("gamma", "KEY=VALUE"),
    ],
)
def test_a_bad_setting_is_named(setting, message):
    with pytest.raises(sparring.SparringError, match=re.escape(message)):
        config(setting)


def test_an_outside_games_unknown_option_gets_a_suggestion():
    with pytest.raises(sparring.SparringError, match=r"Did you mean 'game\.gravity'"):
        config("game.gravty=-5", game="gym:LunarLander-v3")


def test_a_round_too_large_is_refused_before_anything_is_made():
    with pytest.raises(sparring.SparringError, match=r"\d+ GB"):
        sparring.train("pursuit", set=["algo.rollout=1e6"])
    assert not Path("runs").exists()


@pytest.mark.parametrize("preset", ["fast", "paper"])
def test_every_preset_layer_is_valid(preset):
    outside = ["CartPole-v1", "Acrobot-v1", "Pendulum-v1", "MountainCar-v0", "LunarLander-v3"]
    names = [family.names[0] for family in games.families()] + [f"gym:{id}" for id in outside]
    for name in [*names, "pettingzoo:mpe2.simple_spread_v4", "smac:3m", "jaxmarl:smax/3m"]:
        for algo, algorithm in ALGORITHMS.items():
            table = presets.settings(preset, name, algo)
            kinds = {"algo": algorithm.settings, "net": algorithm.net, "eval": EvalSettings}
            for key, kind in kinds.items():
                tables.build(kind, table.get(key, {}), key)
            assert tables.build(RunSettings, table["run"], "run").steps
    for name in names:
        assert config(f"run.preset={preset}", game=name).run.preset == preset


def test_an_algorithm_that_cannot_fit_is_refused_with_those_that_can():
    with pytest.raises(
        sparring.SparringError, match=r"discrete.*fit it: ppo, ippo, mappo, a2c, reinforce, ddpg, "
    ):
        config("algo.name=dqn", game="gym:Pendulum-v1")
    with pytest.raises(sparring.SparringError, match=r"Unknown setting 'algo\.heads'"):
        config("algo.name=qmix", "algo.heads=2")


def test_a_saved_config_repeats_its_run():
    first = LEARNERS["ppo"].train(
        "pursuit", seed=3, game__max_steps=20, eval__game__evader_speed=0.5
    )
    again = sparring.train(config=first.path / "config.toml")
    assert runs.weights(again) == runs.weights(first)
    assert (again.path / "config.toml").read_text() == (first.path / "config.toml").read_text()
