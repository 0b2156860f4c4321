"""What a study's file means, and what is refused before anything runs."""

import re
import socket
from pathlib import Path

import hypothesis
import pytest
from hypothesis import strategies
from kit.studies import write_game, write_study

import sparring
from sparring.runs import inputs, mirror
from sparring.studies import grid
from sparring.studies.plan import Cell, Plan


def cells(file):
    return grid.cells_of(Plan(file, grid.KEYS))


def test_a_file_as_users_save_it_gives_every_combination_with_its_settings_stacked():
    text = """
        Games = ["Pursuit", "matrix/qtran"]
        algos = ["MAPPO", "vdn"]
        seeds = [3, 1e3]
        steps = 1e4
        [Algo]
        gamma = 0.5
        [only.Mappo]
        algo = { epochs = 3, gamma = 0.6 }
        [only.pursuit]
        reward.capture = 7
        [variants."Plain 0.1"]
        [variants."长远"]
        algo.gamma = 0.7
        run.minutes = 2
    """
    Path("研究.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    found = {cell.label: cell.configs[0] for cell in cells(Path("研究.toml"))}
    assert len(found) == 8 and Plan(Path("研究.toml"), grid.KEYS).seeds == [3, 1000]
    gammas = [config.settings.gamma for label, config in found.items() if "pursuit" in label]
    assert gammas == [0.6, 0.7, 0.5, 0.7]
    assert found["pursuit vdn 长远"].rewards["capture"] == 7
    assert found["matrix/qtran mappo Plain 0.1"].settings.epochs == 3
    assert found["pursuit vdn Plain 0.1"].run.steps == 10_000
    assert found["pursuit vdn 长远"].run.budget == (120, True)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"sedes": 3}, "Did you mean 'seeds'"),
        ({"games": []}, "must name its games"),
        ({"games": ["lever.py:Levre"]}, "Did you mean 'Lever'"),
        ({"algos": ["ppo", "qmux"]}, "Did you mean 'qmix'"),
        ({"algos": ["ppo", "PPO"]}, "algos lists ppo twice"),
        ({"algos": ["ppo", "vdn"]}, "lever.py:Lever vdn: Unknown setting 'algo.epochs'"),
        ({"seeds": 0}, "seeds cannot be 0"),
        ({"seeds": []}, "seeds must list"),
        ({"seeds": [1, 1]}, "seeds lists 1 twice"),
        ({"seeds": [-1]}, "A seed cannot be -1"),
        ({"seeds": 1e12}, "seeds cannot be"),
        ({"seeds": 10_000, "variants": {"a": {}, "b": {}}}, "20,000 runs"),
        ({"steps": "many"}, "run.steps cannot be"),
        ({"variants": {"a": {}, "b": {"game": {"prise": 2}}}}, "ppo b: .* 'game.prize'"),
        ({"variants": {"a": {"run": {"seed": 2}}}}, "`seeds` decides it"),
        ({"variants": {"a": {"algo": {"name": "dqn"}}}}, "`algos` decides it"),
        ({"variants": {"a": 3}}, "variants.a must be a table"),
        ({"variants": {"": {}}}, "needs a name"),
        ({"variants": {"a": {"run": {"against": "random"}}}}, "ppo a: .*nobody to play against"),
        ({"variants": {"a": {"run": {"samplers": 2}}}}, "run.samplers is for one run"),
        ({"only": {"dqn": {}}}, "Unknown game or algorithm of this study 'dqn'"),
    ],
)
def test_a_mistake_anywhere_is_refused_before_any_file_is_written(keys, message):
    with pytest.raises(sparring.SparringError, match=message):
        sparring.study(write_study(**keys), out="out")
    assert not Path("out").exists()


def test_a_bad_file_folder_or_address_is_refused():
    Path("broken.toml").write_text("games = [")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        for file, options, message in [
            ("missing.toml", {}, "Cannot use missing.toml"),
            ("broken.toml", {}, "Cannot use broken.toml"),
            (write_study(), {"out": "project"}, "holds something other than a study"),
            (write_study(), {"out": "broken.toml"}, "holds something other than a study"),
            (write_study(), {"workers": 0}, "--workers cannot be 0"),
            (write_study(), {"ray": "nonsense"}, "local, auto or HOST:PORT"),
            (write_study(), {"ray": f"127.0.0.1:{silent.getsockname()[1]}"}, "No Ray cluster"),
        ]:
            with pytest.raises(sparring.SparringError, match=message):
                sparring.study(file, **options)
    assert not Path("runs").exists()


@hypothesis.given(strategies.lists(strategies.text(min_size=1), max_size=5))
def test_variants_get_folders_of_their_own_inside_the_study(names):
    names = {*names, "../..", "/etc", "..", "a b", "a-b", "A-b", "C:\\x", "nul", "汉" * 300}
    paths = [Cell("../game.py:make", "ppo", name, [], {}).path for name in names]
    assert len({str(path).lower() for path in paths}) == len(names)
    for path in paths:
        assert re.fullmatch(r"game-py-make/ppo[\w-]+", path.as_posix())
        assert len(path.name.encode()) < 255


def test_named_files_are_found_beside_the_study_and_travel_with_what_they_import(monkeypatch):
    file = write_study({"game.table": "prize.txt", "game.fault": "rules"})
    Path("project/prize.txt").write_text("2.5")
    Path("project/rules.py").write_text("from parts.length import LENGTH")
    Path("project/parts").mkdir()
    Path("project/parts/length.py").write_text("import os, units as unrelated\nLENGTH = 4")
    Path("project/units.py").touch()
    Path("project/unrelated.py").touch()
    (cell,) = cells(file)
    names = {path.name for path in cell.checksums}
    assert names == {"lever.py", "rules.py", "length.py", "units.py", "prize.txt"}
    game = inputs.travelling(cell.configs[0].table())["game"]
    mirror.unpack(inputs.parcel(cell.checksums), Path("node"))
    assert Path("node", game["table"]).resolve().is_relative_to(Path("node").resolve())
    assert Path("node", game["table"]).read_text() == "2.5" and game["fault"] == "rules"
    monkeypatch.setattr(inputs, "MAX_PARCEL_BYTES", 100)
    with pytest.raises(sparring.SparringError, match=r"The largest is .*lever\.py"):
        inputs.parcel(cell.checksums)


@pytest.mark.parametrize(
    ("game", "samplers", "message"),
    [("pursuit", 1, "is compiled"), (None, 17, "cannot pass 16")],
)
def test_samplers_that_cannot_help_are_refused(game, samplers, message):
    with pytest.raises(sparring.SparringError, match=message):
        sparring.train(game or write_game(), set={"run.samplers": samplers})
