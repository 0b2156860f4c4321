import re
from pathlib import Path

import jax
import numpy as np
import pytest

import sparring
from sparring import SparringError
from sparring.cli import main
from sparring.runs import pretrained
from sparring.runs.fixture import open_venue
from sparring.runs.players import find_player

ENTRIES = pretrained.entries()


@pytest.mark.parametrize("name", ENTRIES)
def test_each_scores_within_its_stated_interval(name):
    """Short games are played in full. Of others, a few episodes may stray by their own luck.

    That is 3.3 standard errors, or 99.9%, by their own spread or by that of the stated interval.
    """
    entry = ENTRIES[name]
    (low, high), stated = entry.interval, entry.eval["episodes"]
    episodes = stated if entry.game == "battle/3m" else 16 if "gym:" in entry.game else 64
    result = sparring.evaluate(f"pretrained:{name}", episodes=episodes)
    spread = max(result.played.score.std(), (high - low) / 2 / 1.96 * stated**0.5)
    luck = 3.3 * spread * (1 / episodes - 1 / stated) ** 0.5
    assert low - luck <= result.score <= high + luck


def test_they_are_small_and_name_no_folder():
    files = [pretrained.INDEX, *pretrained.HOME.glob("*.safetensors")]
    assert sum(file.stat().st_size for file in files) < 10e6
    assert set(files[1:]) == {entry.path for entry in ENTRIES.values()}
    headers = [str(find_player(f"pretrained:{name}").file().header) for name in ENTRIES]
    for text in (*headers, pretrained.INDEX.read_text("utf-8")):
        assert not re.search(r"""['" ](/|~|[A-Z]:\\)""", text)


def test_list_shows_how_each_was_made(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    main(["list"])
    shown = capsys.readouterr().out
    for name, entry in ENTRIES.items():
        assert re.search(
            rf"pretrained:{name} +score .* seed {entry.seed}, {entry.steps:,} st", shown
        )
        assert all(command in shown for command in entry.commands)


def test_one_keeps_the_evaluation_settings_of_its_run():
    player = find_player("Pretrained:Goal-Only")
    assert player.name == "pretrained:goal-only"
    judged, trained = (open_venue(player, None, {}, judged=flag).arena for flag in (True, False))
    assert (judged.options["shuffle_ends"], trained.options["shuffle_ends"]) == (False, True)


def test_a_run_starts_from_one_and_names_it_without_a_path():
    settings = {"algo.learning_rate": 1e-12, "eval.episodes": 2, "eval.periodic_episodes": 1}
    run = sparring.train("gym:CartPole-v1", from_="pretrained:cartpole", steps=1, set=settings)
    assert run.score == 500
    assert 'start_from = "pretrained:cartpole"' in (run.path / "config.toml").read_text()


def test_predict_neither_compiles_nor_gives_jax_values():
    pole, team = sparring.load("pretrained:cartpole"), sparring.load("pretrained:pursuers")
    (group,) = team.groups
    obs = dict.fromkeys(group.agents, np.zeros(group.observation[0].shape))
    compiled = []

    def listen(event, *_, **__):
        compiled.append(event)

    jax.monitoring.register_event_duration_secs_listener(listen)
    try:
        pushes = [pole.predict([0, 0, lean, lean]) for lean in (-0.2, 0.2)]
        steering = team.predict(obs)
    finally:
        jax.monitoring.unregister_event_duration_listener(listen)
    assert (pushes, compiled) == ([0, 1], [])
    assert {type(action) for action in (*pushes, *steering.values())} == {int, np.ndarray}
    assert not list(Path().iterdir())


def test_predict_tells_realms_hero_from_the_field_of_that_name():
    agent = sparring.load("pretrained:realm")
    obs = {field.name: np.ones(field.shape) for field in agent.groups[0].observation}
    only = np.arange(16) == 11
    assert agent.predict(obs, only) == 11
    assert agent.predict({"hero": obs}, {"hero": only}) == {"hero": 11}


@pytest.mark.parametrize(
    ("player", "options", "message"),
    [
        ("pretrained:3m-qmx", {}, "Did you mean '3m-qmix'"),
        ("pretrained:", {}, "Choose from: 3m-vdn, "),
        ("pretrained:../cartpole", {}, "Unknown pretrained policy"),
        (
            "pretrained:3m-qmix",
            {"game": "battle/8m"},
            r"3m-qmix does not fit .*\[30\], not .*\[80\]",
        ),
        ("pretrained:evader", {"side": "pursuers"}, "evader does not fit .* it plays the evaders"),
        ("pretrained:cartpole", {"game": "gym:Acrobot-v1"}, r"observes .*\[4\], not .*\[6\]"),
    ],
)
def test_a_wrong_name_or_game_is_named(player, options, message):
    with pytest.raises(SparringError, match=message):
        sparring.evaluate(player, **options)
