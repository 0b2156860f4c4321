"""Atari games, through ale-py's vector environment."""

from typing import Any

from sparring.adapters.host.batch import HostGame


def is_atari(name: str) -> bool:
    return False


def canonical(name: str) -> str:
    raise NotImplementedError


def open_game(name: str, options: dict[str, Any]) -> HostGame:
    raise NotImplementedError
