"""Seconds for TD3 to reach -200 on Pendulum: our `fast` preset, and SBX with the Zoo's settings.

    python benchmarks/td3_race.py --peers .venv-peers/bin/python

Ours is the whole command from an empty compile cache, with its final test on 100 fresh episodes.
SBX is checked on 20 episodes every 500 steps after its warm-up, and those checks are not counted.
"""

import argparse
import json
import sys

GOAL = -200


def sbx(seed: int) -> None:
    """Runs in the peers' environment."""
    import time

    import numpy as np
    from sbx import TD3
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.evaluation import evaluate_policy
    from stable_baselines3.common.noise import NormalActionNoise

    zoo = dict(gamma=0.98, buffer_size=200_000, learning_starts=10_000, learning_rate=1e-3)
    zoo |= dict(train_freq=1, gradient_steps=1, policy_kwargs=dict(net_arch=[400, 300]))
    noise = NormalActionNoise(np.zeros(1), np.full(1, 0.1))
    model = TD3("MlpPolicy", "Pendulum-v1", action_noise=noise, seed=seed, **zoo).learn(10_000)
    score, checking = -np.inf, 0.0
    while score < GOAL and model.num_timesteps < 40_000:
        model.learn(500, reset_num_timesteps=False)
        began = time.monotonic()
        score, _ = evaluate_policy(model, make_vec_env("Pendulum-v1", 20, seed=1000), 20)
        checking += time.monotonic() - began
    print(json.dumps({"score": float(score), "steps": model.num_timesteps, "checking": checking}))


def main() -> None:
    from measure import measure, train

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peers", required=True, help="the Python of the peers' environment")
    parser.add_argument("--seed", default="100")
    options = parser.parse_args()
    ours = train(f"gym:Pendulum-v1 --algo td3 --seed {options.seed}", cold=True)
    theirs = measure([options.peers, __file__, "sbx", options.seed])
    print("| TD3 on Pendulum-v1 | Seconds | Steps | Score |\n|---|---|---|---|")
    for name, run in (("sparring", ours), ("SBX", theirs)):
        seconds = run.seconds - run.result.get("checking", 0)
        print(f"| {name} | {seconds:.0f} | {run.result['steps']:,} | {run.result['score']:.0f} |")


if __name__ == "__main__":
    sbx(int(sys.argv[2])) if sys.argv[1:2] == ["sbx"] else main()
