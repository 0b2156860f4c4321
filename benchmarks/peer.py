"""Trains with another library, in the peers' own environment, until a score or a time limit.

`speed.py` passes the job as JSON, and reads the last line of the output.
"""

import importlib
import json
import math
import os
import runpy
import sys
import time
from pathlib import Path

BEGAN = time.monotonic()
RATE_SECONDS = 3
"""A peer that wins sooner trains on for this long, so that its rate can be told."""


class Race:
    """Keeps the time, without the time of the checks, and ends the process with the result."""

    def __init__(self, job: dict) -> None:
        self.job, self.checking, self.next_check = job, 0.0, 0
        self.marks: list[tuple[int, float]] = []
        self.result: dict = {"reached": False, "score": None}

    def mark(self, steps: int, check) -> None:
        """Called between rounds once learning has begun. `check` gives the score."""
        job, result, now = self.job, self.result, time.monotonic()
        self.marks.append((steps, seconds := now - BEGAN - self.checking))
        if not result["reached"]:
            result |= {"seconds": seconds, "steps": steps}
            if job["target"] is not None and steps >= self.next_check:
                self.next_check, result["score"] = steps * 1.05, float(check())
                self.checking += time.monotonic() - now
                result["reached"] = result["score"] >= job["target"]
        rated = seconds - self.marks[0][1] > RATE_SECONDS
        decided = result["reached"] or seconds > job["cap"]
        if job["priming"] or steps >= job["budget"] or (rated and decided):
            self.finish()

    def finish(self) -> None:
        # No more steps than ours, since a game's steps can cost more as the policy improves.
        marks = [mark for mark in self.marks if mark[0] - self.marks[0][0] <= self.job["steps"]]
        first, last = marks[len(marks) // 4], marks[-1]
        rate = (last[0] - first[0]) / (last[1] - first[1]) if last != first else math.nan
        print(json.dumps(self.result | {"rate": rate}), flush=True)
        os._exit(0)


def baselines(job: dict, race: Race) -> None:
    import gymnasium
    import numpy as np
    from stable_baselines3.common import callbacks, env_util, evaluation, noise, vec_env

    library = importlib.import_module({"SB3": "stable_baselines3", "SBX": "sbx"}[job["peer"]])
    env, settings = job["game"].removeprefix("gym:"), job["settings"]
    for name, value in settings.items():
        if str(value).startswith("lin_"):
            settings[name] = lambda left, start=float(value[4:]): start * left
    if "noise" in settings:
        spread = np.full(1, settings.pop("noise"))
        settings["action_noise"] = noise.NormalActionNoise(np.zeros(1), spread)
    if "ALE/" in env:
        # The wrapper skips frames itself, and ours has no end at a lost life.
        games = env_util.make_atari_env(
            lambda: gymnasium.make(env, frameskip=1),
            job["copies"],
            job["seed"],
            wrapper_kwargs={"terminal_on_life_loss": False},
        )
        policy, batch = "CnnPolicy", vec_env.VecFrameStack(games, 4)
    else:
        policy, batch = "MlpPolicy", env_util.make_vec_env(env, job["copies"], job["seed"])
    model = getattr(library, job["algo"].upper())(policy, batch, seed=job["seed"], **settings)

    def check() -> float:
        games = env_util.make_vec_env(env, job["episodes"], seed=10_000)
        return evaluation.evaluate_policy(model, games, job["episodes"])[0]

    class Marks(callbacks.BaseCallback):
        def _on_rollout_start(self) -> None:
            if model.num_timesteps > settings.get("learning_starts", 0):
                race.mark(model.num_timesteps, check)

        def _on_step(self) -> bool:
            return True

    model.learn(job["budget"], callback=Marks())


def rejax(job: dict, race: Race) -> None:
    import jax
    from rejax import PPO

    algo = PPO.create(env=job["game"].partition(":")[2], num_envs=job["copies"], **job["settings"])
    state, rounds = jax.jit(algo.init_state)(jax.random.PRNGKey(job["seed"])), 4
    train = jax.jit(
        lambda state: jax.lax.fori_loop(0, rounds, lambda _, now: algo.train_iteration(now), state)
    )
    score = jax.jit(lambda state: algo.eval_callback(algo, state, state.rng)[1].mean())
    while True:
        state = jax.block_until_ready(train(state))
        race.mark(int(state.global_step), lambda state=state: score(state))


def jaxmarl(job: dict, race: Race) -> None:
    """Its scripts test inside their compiled loop, so those checks stay in its time."""
    import jax
    import wandb
    from omegaconf import OmegaConf

    folder, settings = Path(job["checkout"], "baselines"), job["settings"]
    script = runpy.run_path(str(folder / settings.pop("script")))
    config = OmegaConf.to_container(OmegaConf.load(folder / settings.pop("config"))) | settings
    config |= {"MAP_NAME": job["game"].partition("/")[2], "TOTAL_TIMESTEPS": job["budget"]}
    config |= {"NUM_ENVS": job["copies"], "TEST_NUM_ENVS": job["episodes"], "WANDB_MODE": "ours"}

    def log(metrics: dict) -> None:
        # Its QMIX begins to learn long after LEARNING_STARTS, once its replay can be sampled.
        if metrics.get("grad_steps", 1):
            race.mark(
                int(metrics["env_step"]),
                lambda: metrics.get("win_rate", metrics.get("test_returned_won_episode")),
            )

    wandb.log = log
    env = script["env_from_config"](config)[:1] if "env_from_config" in script else ()
    train = jax.jit(script["make_train"](config, *env))
    jax.block_until_ready(train(jax.random.PRNGKey(job["seed"])))


if __name__ == "__main__":
    job = json.loads(sys.argv[1])
    race = Race(job)
    {"SB3": baselines, "SBX": baselines, "Rejax": rejax, "JaxMARL": jaxmarl}[job["peer"]](job, race)
    race.finish()
