"""Run a workflow that was written for Tencent Kaiwu's Back to the Realm v1 on this machine."""

from sparring.api.kaiwu.agent import Agent
from sparring.api.kaiwu.env import Env, read_usr_conf
from sparring.api.kaiwu.records import (
    ActData,
    Frame,
    ObsData,
    SampleData,
    action_process,
    attached,
    create_cls,
    observation_process,
    sample_process,
)

__all__ = [
    "ActData",
    "Agent",
    "Env",
    "Frame",
    "ObsData",
    "SampleData",
    "action_process",
    "attached",
    "create_cls",
    "observation_process",
    "read_usr_conf",
    "sample_process",
]
