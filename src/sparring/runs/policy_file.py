"""Policy files: everything needed to act, and nothing that can run code."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import numpy as np
import pydantic

from sparring.core.data import Tree
from sparring.core.errors import SparringError
from sparring.core.protocols import Policy
from sparring.core.specs import GameSpec, GroupSpec, SideSpec
from sparring.core.user_code import names_code, portable
from sparring.engine.trainer import Kept
from sparring.learners import find_algorithm
from sparring.runs import files, tables


@dataclass(frozen=True)
class Header:
    game: str
    game_version: int
    options: dict[str, Any]
    rewards: dict[str, float]
    side: str
    groups: tuple[GroupSpec, ...]
    algo: str
    settings: dict[str, Any]
    net: dict[str, Any]
    seed: int
    steps: int = 0
    score: float | None = None
    """On the test seeds. Only a finished run's best policy has one."""


def save(path: Path, kept: Kept, header: Header) -> None:
    files.save(path, "policy", kept, dataclasses.asdict(header) | {"algo": portable(header.algo)})


class PolicyFile:
    def __init__(self, path: Path, name: str | None = None, code: Sequence[Path] = ()) -> None:
        """`name` stands for the path in messages. `code` is the files that the user has named."""
        self.path, self.name = path, name or str(path)
        self.arrays, header = files.load(path, "policy")
        try:
            self.header = pydantic.TypeAdapter(Header).validate_python(header)
        except pydantic.ValidationError as error:
            problem = error.errors()[0]
            place = ".".join(map(str, problem["loc"]))
            raise SparringError(f"{path} has a bad {place}: {problem['msg']}.") from error
        if names_code(self.header.algo):
            self.header = dataclasses.replace(self.header, algo=self._among(code))
        self.algorithm = find_algorithm(self.header.algo)
        self.net = tables.build(self.algorithm.net, self.header.net, "net")

    def _among(self, code: Sequence[Path]) -> str:
        """The file may be a stranger's, so it only picks from code that the user has named."""
        file, _, member = portable(self.header.algo).rpartition(":")
        for known in code:
            if known.name == file or len(code) == 1:
                return f"{known}:{member}"
        raise SparringError(
            f"{self.name} was trained by {self.header.algo}, and a policy file never runs code by "
            f"itself. If you trust that code, name it too: {self.name}+{file}"
        )

    def policies(self, groups: tuple[GroupSpec, ...]) -> dict[str, Policy]:
        """The stored networks, for the groups that they were trained on or others like them."""
        rng, misfit = np.random.default_rng(0), f"{self.name} does not fit this number of agents"
        blank = {
            own.name: self.algorithm.policy(
                rng, dataclasses.replace(own, agents=group.agents), self.net
            )
            for own, group in zip(self.header.groups, groups, strict=True)
        }
        filled = jax.device_put(files.fill(Kept(blank, None), self.arrays, misfit).policies)
        return {group.name: filled[name] for name, group in zip(blank, groups, strict=True)}

    def critic(self, spec: GameSpec, side: SideSpec) -> Tree:
        settings: object = tables.build(self.algorithm.settings, self.header.settings, "algo")
        learner = self.algorithm.make(spec, side, settings, self.net)
        return self.fill_critic(learner.critic(learner.init(np.random.default_rng(0), 1)))

    def fill_critic(self, blank: Tree) -> Tree:
        misfit = f"{self.name} does not fit this game"
        return files.fill(Kept({}, blank), self.arrays, misfit).critic

    def seat(self, spec: GameSpec, side: SideSpec) -> dict[str, Policy]:
        """The policies of a side of a game, or an error that says why they do not fit it.

        The game may show more fields than they read.
        """
        header, misfit = self.header, f"{self.name} does not fit the {side.name} of {spec.name}"
        if header.game == spec.name and header.game_version != spec.version:
            raise SparringError(
                f"{misfit}: it is for version {header.game_version}, not {spec.version}."
            )
        if header.game == spec.name and header.side != side.name and not spec.symmetric:
            raise SparringError(f"{misfit}: it plays the {header.side}.")
        if len(header.groups) != len(side.groups):
            raise SparringError(
                f"{misfit}: it plays {len(header.groups)} kinds of agent, not {len(side.groups)}."
            )
        for own, group in zip(header.groups, side.groups, strict=True):
            if not set(own.observation) <= set(group.observation):
                raise SparringError(f"{misfit}: it observes {_shapes(own)}, not {_shapes(group)}.")
            if own.action != group.action:
                raise SparringError(f"{misfit}: its actions are {own.action}, not {group.action}.")
        return self.policies(side.groups)


def _shapes(group: GroupSpec) -> str:
    return ", ".join(
        f"{field.name} {field.dtype}{list(field.shape)}"
        + (f" with {field.width} labels" if field.categories else "")
        for field in group.observation
    )
