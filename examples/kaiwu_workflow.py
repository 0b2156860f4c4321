"""A workflow in the style of Kaiwu's kits from 18.0: `python examples/kaiwu_workflow.py`."""

import logging

from sparring.kaiwu import Agent, Env, Frame, attached, sample_process

USR_CONF = {"env_conf": {"treasure_random": True, "treasure_count": 2, "max_step": 100}}


def reward_shaping(score, terminated, remain_info, _remain_info):
    """Pays for chests, for the goal once no chest is left, and for nearing the next of them."""

    def to_go(info):
        chests = [chest.grid_distance for chest in info.treasure_pos if chest.direction]
        return 256 * min(chests or [info.end_pos.grid_distance])

    if terminated:
        return -1.0 if any(chest.direction for chest in _remain_info.treasure_pos) else 1.0
    return 1.0 if score.score else 0.1 * (to_go(remain_info) - to_go(_remain_info)) - 0.1


def run_episode(env, agent, usr_conf):
    obs, state = env.reset(usr_conf=usr_conf)
    agent.load_model(id="latest")
    obs_data, remain_info = agent.observation_process(obs, None, state)
    frames, done = [], False
    while not done:
        act_data, _model_version = agent.predict(list_obs_data=[obs_data])
        act = agent.action_process(act_data[0])
        _frame_no, _obs, score, terminated, truncated, state = env.step(act)
        _obs_data, _remain_info = agent.observation_process(_obs, None, state)
        reward = reward_shaping(score, terminated, remain_info, _remain_info)
        done = terminated or truncated
        frames.append(
            Frame(
                obs=obs_data.feature,
                _obs=_obs_data.feature,
                obs_legal=obs_data.legal_act,
                _obs_legal=_obs_data.legal_act,
                act=act,
                rew=reward,
                ret=reward,
                done=done,
            )
        )
        obs_data, remain_info = _obs_data, _remain_info
    return sample_process(frames), score.total_score


@attached
def workflow(envs, agents, logger=None, monitor=None, usr_conf=USR_CONF, steps=20_000):
    env, agent = envs[0], agents[0]
    while steps > 0:
        samples, total_score = run_episode(env, agent, usr_conf)
        agent.learn(samples)
        steps -= len(samples)
        logger.info(f"score {total_score:g} in {len(samples)} steps")
    agent.save_model()


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    log = logging.getLogger("workflow")
    log.setLevel(logging.INFO)
    # The agent is told of the game too, so that `sparring eval` plays its models there.
    game = {"map_size": 32, **USR_CONF["env_conf"]}
    workflow([Env(**game)], [Agent(logger=log, set={"game": game, "run.steps": 20_000})], log)
