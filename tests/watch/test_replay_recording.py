"""What is recorded, against evaluations and known answers."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from kit import duel, replays, runs
from kit.learners import LEARNERS

import sparring
from sparring.analysis.replay import witness
from sparring.cli import main
from sparring.runs import assembly


def conduct(replay):
    return replay.players[0][0].squads[0].conduct


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "done"
    return LEARNERS["ppo"].train(f"{runs.ENVS}:Probe", 2000, out, game__length=1).path


@pytest.mark.parametrize(
    ("game", "settings", "shown", "played"),
    [
        ("pursuit", {"game.max_steps": 63, "game.actions": "discrete"}, 3, 7),
        (replays.Lamp, {}, 18, 20),
    ],
)
def test_the_episodes_are_the_first_that_an_evaluation_plays(game, settings, shown, played):
    options = {"game": game, "set": settings, "seed": 5}
    (reels,) = sparring.watch("random", episodes=shown, **options).players
    result = sparring.evaluate("random", episodes=played, **options)
    assert [reel.seed for reel in reels] == result.seeds[:shown].tolist()
    assert [reel.length for reel in reels] == result.played.length[:shown].tolist()
    terms = [reel.squads[0].conduct.terms.sum(0).mean(0) for reel in reels]
    np.testing.assert_allclose(terms, result.played.terms[:shown], atol=1e-4)
    if game == "pursuit":
        # The last row of an episode of 63 steps is also the last of a chunk.
        longest = max(reels, key=lambda reel: reel.length)
        assert longest.moments[-1][-1].text.startswith("6.3 s")
        assert longest.squads[0].conduct.scores[0, 0].tolist() == pytest.approx([1 / 9] * 9)


@pytest.mark.parametrize(
    ("algo", "more"), [("mappo", {}), ("qmix", {"net.last_action": True}), ("maddpg", {})]
)
def test_memory_is_carried_from_chunk_to_chunk(algo, more, monkeypatch):
    settings = {"net.memory": "gru", "net.frames": 2} | more
    settings |= {"algo.initial_value": 1} if "ppo" in algo else {}
    player = replays.untrained(Path("p.safetensors"), replays.Wander, algo, settings)
    pieced = conduct(sparring.watch(player, game=replays.Wander, episodes=1))
    monkeypatch.setattr(assembly, "EVALUATION_ROLLOUT", 41)
    whole = conduct(sparring.watch(player, game=replays.Wander, episodes=1))
    assert (pieced.scores[:-1].argmax(-1) == pieced.taken[:-1].argmax(-1)).all()
    assert len(set(pieced.value[:-1, 0])) == 40
    for name in ("scores", "value", "team_value"):
        np.testing.assert_allclose(getattr(pieced, name), getattr(whole, name), atol=1e-5)


def test_a_teams_value_is_its_mixers():
    player = replays.untrained(Path("p.safetensors"), "matrix/qtran", "qplex", {})
    (table,) = sparring.evaluate(player, episodes=1).details["joint_values"]
    seen = conduct(sparring.watch(player, episodes=1))
    row, column = seen.taken[0].argmax(-1)
    np.testing.assert_allclose(seen.scores[0], table["agents"], atol=1e-6)
    np.testing.assert_allclose(seen.team_value[0], table["learned"][row][column], atol=1e-5)


def test_a_critics_value_is_in_units_of_reward(finished):
    replay = sparring.watch(finished)
    assert conduct(replay).value[0, 0] == pytest.approx(1, abs=0.05)
    assert conduct(replay).scores[0, 0].sum() == pytest.approx(1)


def test_a_router_shows_the_thoughts_of_the_skill_in_control():
    replays.untrained(Path("a.safetensors"), replays.Wander, "ppo", {})
    replays.untrained(Path("b.safetensors"), replays.Wander, "dqn", {"algo.buffer": 1000})
    Path("router.toml").write_text(
        '[[skill]]\nplayer = "a.safetensors"\n'
        '[[skill]]\nplayer = "b.safetensors"\nwhen = { signal = "step", above = 34.5 }'
    )
    replay = sparring.watch("router.toml", game=replays.Wander, episodes=1)
    seen = conduct(replay)
    assert seen.skill[:-1, 0].tolist() == seen.is_q[:-1, 0].tolist() == [0] * 35 + [1] * 5
    assert (seen.scores[:-1].argmax(-1) == seen.taken[:-1].argmax(-1)).all()
    assert replay.players[0][0].squads[0].skills == ("a.safetensors", "b.safetensors")


def test_a_compound_action_is_shown_part_by_part_in_the_environments_units():
    player = replays.untrained(Path("p.safetensors"), replays.Cockpit, "ppo", {})
    replay = sparring.watch(player, "random", game=replays.Cockpit, sample=True, episodes=1)
    for (reel,), deviation in zip(replay.players, (4, np.nan), strict=True):
        (squad,) = reel.squads
        gears = ["gear = 1", "gear = 2", "gear = 3"]
        assert squad.slots == [[*gears, "lights = 0", "lights = 1", "throttle"]]
        chances = [1 / 3] * 3 + [1 / 2] * 2
        np.testing.assert_allclose(squad.conduct.scores[0, 0], [*chances, deviation], atol=0.02)
        paid = squad.conduct.taken[:-1, 0] @ [100, 200, 300, 0, 0, 1]
        np.testing.assert_allclose(squad.conduct.terms[1:, 0, 0], paid, rtol=1e-5)


def test_in_a_game_of_turns_each_side_decides_among_the_empty_squares():
    pytest.importorskip("pygame")
    replay = sparring.watch("random", game="pettingzoo:pettingzoo.classic.tictactoe_v3", episodes=1)
    reel = replay.players[0][0]
    first, second = (squad.conduct for squad in reel.squads)
    assert first.legal.sum((1, 2))[:5].tolist() == [9, 0, 7, 0, 5]
    assert second.legal.sum((1, 2))[:5].tolist() == [0, 8, 0, 6, 0]
    assert first.terms.sum() == -second.terms.sum()
    assert len(set(reel.photos.values())) == reel.length + 1


def test_a_game_without_a_picture_still_gives_its_numbers_on_either_side():
    local, central = (
        replays.untrained(Path(f"{algo}.safetensors"), duel.Duel, algo, {})
        for algo in ("ippo", "mappo")
    )
    replay = sparring.watch(local, game=duel.Duel, side="right", against=central, out="a.html")
    assert all(np.isfinite(one.conduct.value[0]) for one in replay.players[0][0].squads)
    assert "no `draw` method" in replay.notes[0]
    with pytest.raises(sparring.SparringError, match="has no picture"):
        replay.save("a.gif")
    swapped = sparring.watch(central, game=duel.Duel, side="right")
    assert np.isnan(conduct(swapped).value).all()
    assert "critic of mappo.safetensors does not fit" in swapped.notes[0]


def test_a_damaged_run_gives_what_can_be_read(finished):
    run = shutil.copytree(finished, Path("跑"))
    (run / "policy.safetensors").write_bytes(b"torn")
    (run / "last.safetensors").unlink()
    (run / "config.toml").write_text("[game")
    replay = sparring.watch(run, game=f"{runs.ENVS}:Probe")
    assert max(path.name for path in (run / "snapshots").iterdir()) in replay.notes[0]
    assert "config.toml of 跑 is missing or damaged" in replay.notes[1]
    assert "its `render` raised NotImplementedError" in replay.notes[2]
    assert [reel.score for reel in replay.players[0]] == [1, 1, 1]
    shutil.rmtree(run / "snapshots")
    with pytest.raises(sparring.SparringError, match="is damaged"):
        sparring.watch(run)


def test_a_damaged_partner_of_the_users_own_algorithm_still_plays():
    Path("mine.py").write_text("from sparring.learners import ALGORITHMS\nMINE = ALGORITHMS['ppo']")
    settings = LEARNERS["ppo"].table(run__against="learner")
    run = sparring.train(duel.Duel, algo="mine.py:MINE", steps=64, out="run", set=settings)
    (run.path / "sides" / "right" / "policy.safetensors").write_bytes(b"torn")
    replay = sparring.watch("run", game=duel.Duel, side="right")
    assert str(Path("sides", "right", "last.safetensors")) in replay.notes[0]
    assert replay.players[0][0].side == "right"


def test_an_unfinished_run_says_so_beside_a_finished_one(finished):
    run = shutil.copytree(finished, Path("done"))
    shutil.copy(run / "last.safetensors", run / "policy.safetensors")
    replay = sparring.watch(run, finished, "random")
    assert [note for note in replay.notes if "unfinished" in note] == [replay.notes[0]]
    names = [reels[0].player for reels in replay.players]
    assert names == [f"{Path.cwd().name}/done", f"{finished.parent.name}/done", "random"]


@pytest.mark.parametrize(
    ("players", "options", "message"),
    [
        ([], {}, "Name 1 to 8 players"),
        (["missing"], {"out": "a.pdf"}, "end it in .html, .gif, .mp4, .png"),
        (["missing"], {"out": "taken.html"}, "taken.html exists"),
        (["random"], {"episodes": 101}, "up to 100 episodes"),
        (["random"], {"episodes": 25, "out": "a.png"}, "figure holds up to 24"),
        (["random"], {"fog": "them"}, "Unknown side 'them'"),
        (["random"], {"episodes": 40}, "up to 1,000 decisions"),
    ],
)
def test_mistakes_are_named_and_nothing_is_written(players, options, message, monkeypatch):
    monkeypatch.setattr(witness, "MAX_DECISIONS", 1000)
    Path("taken.html").write_text("mine")
    with pytest.raises(sparring.SparringError, match=message):
        sparring.watch(*players, game=replays.Lamp, **options)
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"taken.html": "mine"}


def test_the_command_picks_a_fresh_name_and_opens_it_only_on_a_terminal(
    finished, capsys, monkeypatch
):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    main(["watch", str(finished), "--json"])
    assert json.loads(capsys.readouterr().out)["file"] == "replay-1.html"
    main(["watch", str(finished)])
    assert "Wrote replay-2.html" in capsys.readouterr().out
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    main(["watch", str(finished)])
    assert opened == [Path("replay-3.html").resolve().as_uri()]
