"""Saving, resuming and seeding."""

import errno
import functools
import json
import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from kit import envs, runs
from kit.learners import every_family

import sparring
from sparring.core.errors import Interrupted
from sparring.engine.loop import whole_state
from sparring.runs import files
from sparring.runs.config import resolve
from sparring.runs.folder import Folder
from sparring.runs.recorder import Checkpoint
from sparring.runs.session import Session

SHORT = {"game.max_steps": 20}


@every_family
def test_the_normaliser_travels_with_the_policy(learner):
    run = learner.train(functools.partial(envs.Echo, offset=1000), 2000, net__normalise=True)
    before = runs.contents(run)
    assert run.evaluate(episodes=48).score == 1
    assert runs.contents(run) == before
    shutil.copy(run.path / "policy.safetensors", "alone.safetensors")
    shutil.rmtree(run)
    code = """
import sparring
agent = sparring.load("alone.safetensors")
print([agent.reset() or agent.predict([x, 0]) for x in (999, 1001, 999)])
"""
    assert json.loads(runs.python("-c", code)) == [0, 1, 0]


@every_family
def test_a_run_that_is_resumed_equals_an_unbroken_one(learner):
    options = {
        "algo": learner.algo,
        "steps": 1500,
        "set": learner.table() | learner.pursuit | SHORT,
    }
    whole = sparring.train("pursuit", **options)
    with pytest.raises(Interrupted, match="sparring resume broken"):
        sparring.train("pursuit", out="broken", watcher=runs.stop_after(700), **options)
    assert Checkpoint.latest(Folder("broken")).position.steps < 1000
    if learner.algo == "qmix":
        result = json.loads(runs.python("-m", "sparring", "resume", "broken", "--json"))
    else:
        result = sparring.resume("broken").to_dict()
    assert (result["steps"], result["mean_return"]) == (whole.steps, whole.test.mean_return)
    final = f"checkpoints/{whole.steps:012d}.safetensors"
    for file in ("last.safetensors", "policy.safetensors", final):
        assert runs.weights("broken", file) == runs.weights(whole, file)


@every_family
def test_on_an_outside_game_all_but_the_open_episodes_is_restored(learner, caplog):
    with pytest.raises(Interrupted):
        sparring.train(
            envs.Echo,
            algo=learner.algo,
            steps=900,
            set=learner.table(),
            out="run",
            watcher=runs.stop_after(300),
        )
    saved = Checkpoint.latest(Folder("run"))
    table, stored = Folder("run").read_config(), {k: x.tobytes() for k, x in saved.arrays.items()}
    with Session(resolve(envs.Echo, table), saved) as session:
        files.save(Path("again"), "checkpoint", whole_state(session.trainer, session.judges), {})
    assert runs.weights(".", "again") == stored
    assert "restored but the open episodes" in caplog.text
    assert sparring.resume("run", game=envs.Echo).steps >= 900


@every_family
def test_loading_and_moving_change_nothing(learner):
    run = learner.train(envs.Echo, out="第0个")
    final = f"checkpoints/{run.steps:012d}.safetensors"

    def stored(folder):
        arrays = [runs.weights(folder, file) for file in (final, "policy.safetensors")]
        return Path(folder, "config.toml").read_bytes(), arrays

    before = stored(run)
    for move in range(5):
        Path(f"第{move}个").rename(f"第{move + 1}个")
        assert sparring.resume(f"第{move + 1}个", game=envs.Echo).score == run.score
    assert stored("第5个") == before


@every_family
def test_nothing_is_unpickled_and_a_policy_file_imports_nothing(learner, monkeypatch):
    Path("mine.py").write_text(
        "open('imported', 'w').close()\nfrom kit.envs import Echo\ndef make(): return Echo()\n"
    )
    run = learner.train("mine.py:make")
    Path("imported").unlink()
    with Path("mine.py").open("a") as file:
        file.write("# Changed, so that naming it would import it again.\n")
    for name in ("load", "loads", "Unpickler"):
        monkeypatch.setattr(pickle, name, None)
    policy = run.path / "policy.safetensors"
    assert sparring.load(policy).predict([1, 0]) in (0, 1)
    with pytest.raises(sparring.SparringError, match=r"mine\.py:make.*--game"):
        sparring.evaluate(policy)
    assert not Path("imported").exists()
    assert os.fsencode(Path.cwd()) not in policy.read_bytes()
    assert sparring.evaluate(policy, game="mine.py:make", episodes=4).score == run.score
    assert sparring.resume(run, steps=500).steps >= 500
    np.savez("objects.npz", weights=np.array([{}], object))
    with pytest.raises(sparring.SparringError, match="not a policy file"):
        sparring.load("objects.npz")


@every_family
@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_save_that_fails_at_any_point_leaves_a_whole_checkpoint(learner, step, monkeypatch):
    run = learner.train(envs.Probe, 100, out="base", run__checkpoint_seconds=0)
    owner = os if step == "fsync" else Path
    real = getattr(owner, step)
    for failing in range(100):
        calls = iter(range(1000))

        def flaky(*arguments, failing=failing, calls=calls):
            if next(calls) == failing:
                raise OSError(errno.ENOSPC, "No space left on device")
            return real(*arguments)

        copy = shutil.copytree("base", f"copy{failing}")
        with monkeypatch.context() as patch:
            patch.setattr(owner, step, flaky)
            try:
                sparring.resume(copy, steps=run.steps + 1, game=envs.Probe)
                break
            except sparring.SparringError as error:
                assert "No space left" in str(error)
        assert not list(Path(copy).rglob("*.partial"))
        assert sparring.load(copy).predict([1, 1]) in (0, 1)
        assert sparring.resume(copy, game=envs.Probe).steps >= run.steps
    assert 5 < failing < 99


@every_family
def test_the_seed_alone_decides_the_weights(learner):
    game = f"{runs.ENVS}:Parity"
    here = learner.train(game, seed=7, game__agents=3)
    table = learner.table(game__agents=3, eval__every=50, run__checkpoint_seconds=0)
    command = ["train", game, "--algo", learner.algo, "--steps", "300", "--seed", "7"]
    runs.python(
        "-m", "sparring", *command, *runs.flags(table), "--out", "there", PYTHONHASHSEED="5"
    )
    assert runs.weights("there") == runs.weights(here)
    assert runs.weights(learner.train(game, seed=8, game__agents=3)) != runs.weights(here)


@every_family
def test_neighbouring_seeds_share_no_episode(learner):
    seen = []

    class Noting(envs.Echo):
        def reset(self, *, seed=None, options=None):
            seen[-1].append(seed)
            return super().reset(seed=seed)

    for seed in (0, 1):
        seen.append([])
        run = learner.train(Noting, seed=seed)
    first, second = ([seed for seed in seeds[1:] if seed >= 2**30] for seeds in seen)
    assert len(set(first)) == len(first) >= 300
    assert not set(first) & set(second)
    picked_with = {seed for seed in seen[1] if 2**29 <= seed < 2**30}
    assert picked_with
    assert not set(run.test.seeds.tolist()) & (picked_with | set(second))
