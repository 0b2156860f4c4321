"""Minari's datasets, as sparring's arrays."""

import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from sparring.adapters.host import spaces
from sparring.core.actions import Action
from sparring.core.errors import SparringError, blaming, extra, failing_as
from sparring.core.nesting import flatten
from sparring.core.spaces import find_mask
from sparring.core.specs import GroupSpec, SideSpec

BATCH = 32
"""Episodes read at a time."""


def locate(dataset_id: str) -> Path:
    """Where Minari keeps a dataset. Nothing is downloaded."""
    return _library().storage.get_dataset_path(dataset_id)


def holds_dataset(path: Path) -> bool:
    return (path / "data" / "metadata.json").is_file()


def game(path: Path) -> str | None:
    spec = _metadata(path).get("env_spec")
    return f"gym:{json.loads(spec)['id']}" if spec else None


def batches(path: Path, side: SideSpec) -> list[tuple[int, Callable[[], dict[str, np.ndarray]]]]:
    """The number of each batch's first episode, and a function that reads the batch."""
    if not _metadata(path).keys() >= {"observation_space", "action_space"}:
        # Minari would find them by running the code that the dataset names.
        raise SparringError(f"{path} does not state its spaces. Save it again with a newer Minari.")
    library, group = _library(), side.groups[0]
    with failing_as(f"Minari could not open {path}"):
        dataset = library.MinariDataset(path / "data")
    own = spaces.fields(dataset.observation_space), spaces.action(dataset.action_space)
    if sum(one.size for one in side.groups) > 1 or own != (group.observation, group.action):
        raise SparringError(
            f"{path} does not fit the game from episode 0, step 0: it has one agent, who observes "
            f"{dataset.observation_space} and acts in {dataset.action_space}."
        )
    numbers = range(dataset.total_episodes)
    return [
        (first, functools.partial(_arrays, dataset, numbers[first : first + BATCH], group))
        for first in numbers[::BATCH]
    ]


def _arrays(dataset: Any, numbers: range, group: GroupSpec) -> dict[str, np.ndarray]:
    with failing_as(f"Minari could not read episodes {numbers[0]} to {numbers[-1]}"):
        episodes = list(dataset.iterate_episodes(list(numbers)))
    # Observations and infos have a last entry, on which nobody acts.
    parts = {
        f"obs/{field.name}": [field.read(episode.observations)[:-1] for episode in episodes]
        for field in group.observation
    }
    masks = [find_mask(episode.observations, episode.infos) for episode in episodes]
    if group.masked and all(mask is not None for mask in masks):
        parts["mask"] = [mask[:-1] for mask in masks]
    parts["action"] = [_flat(group.action, episode.actions, len(episode)) for episode in episodes]
    parts["lengths"] = [[len(episode)] for episode in episodes]
    return {name: np.concatenate(values) for name, values in parts.items()}


def _flat(action: Action, actions: Any, steps: int) -> np.ndarray:
    return (
        flatten(action.parts, actions, steps).reshape(steps, *action.axes)
        if action.parts
        else actions
    )


def _metadata(path: Path) -> dict[str, Any]:
    with blaming(f"the metadata of {path}"):
        return dict(json.loads((path / "data" / "metadata.json").read_bytes()))


def _library() -> Any:
    return extra("minari", "A Minari dataset", '"minari[hdf5]"')
