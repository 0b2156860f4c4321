import csv
import json
import shutil
import signal
import struct
import subprocess
import time
from pathlib import Path

import pytest
from kit import runs
from kit.learners import LEARNERS
from tensorboardX.proto.event_pb2 import Event

import sparring
from sparring import SparringError
from sparring.runs.policy_file import PolicyFile

PPO = LEARNERS["ppo"]
TABLE = PPO.table(game__max_steps=20)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return sparring.train(
        "pursuit", algo="ppo", steps=1500, set=TABLE, out=tmp_path_factory.mktemp("run")
    )


@pytest.fixture
def run(trained):
    return Path(shutil.copytree(trained, "run"))


def test_metrics_and_tensorboard_agree(run):
    data, events = next(run.glob("events.*")).read_bytes(), []
    while data:
        (length,) = struct.unpack("<Q", data[:8])
        events.append(Event.FromString(data[12 : 12 + length]))
        data = data[16 + length :]
    board = [(e.step, v.tag, v.simple_value) for e in events for v in e.summary.value]
    lines = [
        (n["steps"], k, pytest.approx(v))
        for n in runs.metrics(run)
        for k, v in n.items()
        if "/" in k
    ]
    assert board == lines
    expected = (
        "train/return train/score train/reward/flank train/end/timeout eval/score test/score "
    )
    expected += "algo/value_loss algo/entropy algo/kl algo/explained_variance observation/max"
    assert set(expected.split()) <= {tag for _, tag, _ in board}


def test_a_policy_file_says_how_it_was_trained(trained):
    header = PolicyFile(trained.path / "policy.safetensors").header
    assert (header.game, header.game_version, header.algo, header.seed) == ("pursuit", 1, "ppo", 0)
    assert (header.score, 0 < header.steps <= trained.steps) == (trained.score, True)
    result = sparring.evaluate(trained.path / "policy.safetensors", episodes=4)
    assert result.mean_return == trained.test.mean_return


def test_a_policy_plays_other_team_sizes_and_serves_as_an_opponent(run):
    assert sparring.evaluate(run, episodes=4, set="game.pursuers=5").mean_length == 20
    evader = sparring.train("pursuit", algo="ppo", side="evader", against=run, steps=100, set=TABLE)
    theirs = sparring.evaluate(run, against=evader, episodes=4)
    assert evader.evaluate().score == evader.score == 1 - theirs.score
    twin = sparring.resume(shutil.copytree(evader, "twin"), steps=300)
    shutil.copy(min((run / "snapshots").iterdir()), run / "policy.safetensors")
    assert runs.weights(sparring.resume(evader, steps=300)) == runs.weights(twin)


def test_a_run_from_another_version_of_its_game_is_refused(run):
    config = run / "config.toml"
    config.write_text(config.read_text().replace("game = 1", "game = 7"))
    with pytest.raises(SparringError, match="version 7 of pursuit"):
        sparring.resume(run)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"game": "gym:CartPole-v1"}, r"observes observation float32\[22\], not .*\[4\]"),
        ({"set": "game.actions=discrete"}, "its actions are Continuous"),
        ({"side": "evaders"}, "it plays the pursuers"),
        ({"against": "script:chase"}, "script for the evaders 'chase'"),
        ({"set": "algo.gamma=0.5"}, "for an evaluation 'algo'"),
    ],
)
def test_a_misfit_is_named(run, options, message):
    with pytest.raises(SparringError, match=message):
        sparring.evaluate(run, **options)


def test_episodes_go_to_a_new_csv_file(run):
    result = sparring.evaluate(f"{run}@5e2", episodes=4, out="deep/episodes.csv")
    with Path("deep/episodes.csv").open() as file:
        lines = list(csv.DictReader(file))
    assert [float(line["return"]) for line in lines] == result.played.returns.tolist()
    assert [(line["seed"], line["end"]) for line in lines] == [
        (str(n), "timeout") for n in range(4)
    ]
    with pytest.raises(SparringError, match="exists"):
        sparring.evaluate(run, out="deep/episodes.csv")


def test_a_run_is_never_overwritten(run):
    before = runs.contents(run)
    with pytest.raises(SparringError, match="already holds a run"):
        PPO.train("pursuit", out=run)
    assert runs.contents(run) == before


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-9], lambda b: b"", lambda b: b[:-1] + bytes([b[-1] ^ 1])]
)
def test_a_damaged_checkpoint_is_named_and_the_one_before_it_serves(run, trained, damage):
    sparring.resume(run, steps=2000)
    latest = max((run / "checkpoints").iterdir())
    expected = runs.weights(run, f"checkpoints/{latest.name}")
    latest.write_bytes(damage(latest.read_bytes()))
    before = runs.contents(run)
    with pytest.raises(SparringError, match=f"{latest.name} is damaged.*step {trained.steps:,}"):
        sparring.resume(run)
    assert runs.contents(run) == before
    latest.unlink()
    sparring.resume(run)
    assert runs.weights(run, f"checkpoints/{latest.name}") == expected
    assert runs.metrics(run, "steps") == sorted(runs.metrics(run, "steps"))


def test_a_file_from_a_newer_version_is_refused(run):
    file = run / "policy.safetensors"
    file.write_bytes(file.read_bytes().replace(b'"version":"1"', b'"version":"9"'))
    with pytest.raises(SparringError, match="format version 9"):
        sparring.load(run)


def logged(run):
    file = Path(run, "metrics.jsonl")
    return file.read_text().count("\n") if file.exists() else 0


def start(arguments, until):
    process = subprocess.Popen([*runs.SPARRING, *arguments], stderr=subprocess.PIPE, text=True)
    deadline = time.monotonic() + 300
    while not until():
        assert process.poll() is None and time.monotonic() < deadline, process.stderr.read()
        time.sleep(0.003)
    return process


def test_a_run_killed_again_and_again_ends_as_an_unbroken_one():
    whole = sparring.train("pursuit", algo="ppo", steps=30_000, set=TABLE)
    command = ["train", "pursuit", "--algo", "ppo", "--steps", "3e4", "--out", "killed"]
    command += runs.flags(TABLE | {"run.checkpoint_seconds": 0})
    moments = [
        Path("killed/config.toml").exists,
        *(lambda n=n: logged("killed") > n for n in (5, 40, 90)),
    ]
    for moment in moments:
        with start(command, moment) as process:
            process.kill()
        command = ["resume", "killed"]
    resumed = sparring.resume("killed")
    for file in ("last.safetensors", "policy.safetensors"):
        assert runs.weights(resumed, file) == runs.weights(whole, file)
    assert runs.metrics(resumed, "eval/return") == runs.metrics(whole, "eval/return")
    assert sorted(path.name for path in Path("killed/snapshots").glob("*.safetensors")) == sorted(
        path.name for path in (whole.path / "snapshots").iterdir()
    )


def test_a_live_run_is_locked_and_ctrl_c_saves_it():
    command = ["train", "pursuit", "--algo", "ppo", "--steps", "1e9", "--out", "my run"]
    with start([*command, *runs.flags(TABLE)], lambda: logged("my run") > 2) as process:
        try:
            with pytest.raises(SparringError, match="in use by another process"):
                sparring.resume("my run")
        finally:
            process.send_signal(signal.SIGINT)
        said = process.stderr.read()
    assert process.returncode == 130
    assert said.endswith("sparring resume 'my run'\n")
    steps = json.loads(Path("my run/metrics.jsonl").read_text().splitlines()[-1])["steps"]
    assert steps < sparring.resume("my run", steps=steps + 1).steps <= steps + 64
