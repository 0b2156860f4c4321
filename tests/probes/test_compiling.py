"""Program sizes, recompiling, long runs and the compile cache."""

import json
import logging
from pathlib import Path

import jax
import numpy as np
import pytest
from kit import envs, runs
from kit.learners import LEARNERS, every_family

import sparring
from sparring.engine.trainer import _update
from sparring.runs import compile_cache, files
from sparring.runs.folder import Folder


@every_family
def test_the_program_does_not_grow_with_its_updates(learner):
    def lines(updates):
        key = "algo.epochs" if "algo.epochs" in learner.settings else "algo.updates"
        trainer = runs.trainer(envs.Counting, learner.algo, learner.table() | {key: updates})
        arguments = trainer.learning, runs.chunk(trainer), np.float32(0), np.int32([0, 0])
        return _update.lower(trainer.learners, *arguments).as_text().count("\n")

    assert lines(1000) < 1.1 * lines(2)


@every_family
def test_nothing_compiles_after_the_first_rounds(learner, caplog):
    trainer = runs.trainer(envs.Counting, learner.algo, learner.table())
    for number in range(12):
        with jax.log_compiles(number >= 2), caplog.at_level(logging.WARNING):
            trainer.round(number, number / 12, lambda: None)
    assert "Compiling" not in caplog.text


@every_family
def test_a_run_goes_on_past_two_billion_steps(learner):
    run = learner.train(envs.Counting, 100)
    series, late = Folder(run.path).checkpoints, 2**31 - 50
    arrays, header = files.load(series.at(run.steps), "checkpoint")
    header["position"] |= {"steps": late, "rounds": 2**31 - 1, "progress": 0.5}
    arrays |= {name: np.int32(2**30) for name in arrays if name.endswith(".steps")}
    files.save(series.at(late), "checkpoint", arrays, header)
    assert sparring.resume(run, steps=late + 300).steps >= 2**31 + 250
    progress = [line["progress"] for line in runs.metrics(run) if line["steps"] > late]
    assert progress == sorted(progress)
    assert 0.5 < progress[0] <= progress[-1] == 1


def test_a_damaged_cache_only_costs_a_compilation():
    command = ["-m", "sparring", "train", f"{runs.ENVS}:Echo", "--steps", "200", "--json"]
    command += runs.flags(LEARNERS["ppo"].table())

    def trained():
        return runs.weights(json.loads(runs.python(*command, JAX_COMPILATION_CACHE_DIR="c"))["run"])

    first, entries = trained(), list(Path("c").glob("*-cache"))
    assert entries
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:100])
    assert trained() == first


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="only Linux has this limit")
def test_programs_are_let_go_before_the_process_runs_out_of_mappings():
    LEARNERS["ppo"].train(envs.Echo, 1)
    compile_cache.make_room()
    assert _update._cache_size()
    compile_cache.make_room(10)
    assert not _update._cache_size()
