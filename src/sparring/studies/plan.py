"""A study's file, and the configs that it makes."""

import contextlib
import re
import tomllib
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from annotated_types import Interval

from sparring.core.errors import SparringError, blaming, choose
from sparring.core.ranges import Seed
from sparring.core.user_code import portable
from sparring.learners import algorithm_name
from sparring.runs import inputs, stages, tables
from sparring.runs.arena import identify
from sparring.runs.config import SECTIONS, Config, stack
from sparring.runs.tables import Table, section

MAX_RUNS = 10_000
SEEDS = 5
_COMMON = ("games", "algos", "seeds", "steps", *SECTIONS[:-1])
_ONE_CORE = {"run": {"workers": 0}}
_FIXED = {"game.name": "games", "algo.name": "algos", "run.seed": "seeds"}


@dataclass(frozen=True)
class Cell:
    """One game, algorithm and variant. Its runs differ in their seeds alone."""

    game: str
    algo: str
    variant: str
    configs: list[Config]
    """One for each stage."""
    checksums: dict[Path, int]
    """Of the user's files that it reads."""

    @property
    def labels(self) -> tuple[str, str, str]:
        return self.game, self.algo, self.variant

    @property
    def label(self) -> str:
        return " ".join(filter(None, self.labels))

    @property
    def path(self) -> Path:
        """Its place in a study's folder, which no name can lead out of."""
        variant = _slug(self.variant)
        if variant != self.variant:
            variant += f"-{zlib.crc32(self.variant.encode()):08x}"
        return Path(_slug(self.game), f"{_slug(self.algo)}-{variant}".rstrip("-"))


class Plan:
    """What the files of studies and sweeps share. `own` are the keys that only one kind has."""

    def __init__(self, file: Path, own: Iterable[str]) -> None:
        with blaming(str(file)):
            raw = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        self.home = file.resolve().parent
        self.given = {choose("key", key, (*_COMMON, *own)): value for key, value in raw.items()}
        if not (games := self._names("games")):
            raise SparringError(f'{file} must name its games, as in games = ["pursuit"].')
        self.games = _distinct("games", [identify(game)[0] for game in games])
        self.algos = _distinct("algos", [algorithm_name(algo) for algo in self._names("algos")])
        self.seeds = self._seeds()
        common = {key: self.given[key] for key in (*SECTIONS, "stage") if key in self.given}
        budget = {"run.steps": self.given["steps"]} if "steps" in self.given else {}
        self.common = tables.merge(self.settings(common), tables.nest(budget))

    def settings(self, table: Table) -> Table:
        """A table of the file as a layer of settings."""
        layer = tables.nest(table)
        for key, owner in _FIXED.items():
            name, _, setting = key.partition(".")
            if setting in map(str.lower, section(layer, name)):
                raise SparringError(f"{key} cannot be set here: `{owner}` decides it.")
        if "stage" in layer:
            written = tables.checked(list[dict], layer["stage"], "stage")
            layer["stage"] = [inputs.anchored(tables.nest(one), self.home) for one in written]
        return inputs.anchored(layer, self.home)

    def cell(self, game: str, algo: str | None, variant: str, *layers: Table) -> Cell:
        label = self.label(game)
        with blaming(" ".join(filter(None, (label, algo and self.label(algo), variant)))):
            layers = (_ONE_CORE, self.common, *layers, {"algo": {"name": algo}} if algo else {})
            staged = [layer["stage"] for layer in layers if "stage" in layer]
            plain = ({k: v for k, v in layer.items() if k != "stage"} for layer in layers)
            configs = stages.plan(game, stack(*plain) | ({"stage": staged[-1]} if staged else {}))
            if any(config.run.samplers for config in configs):
                raise SparringError(
                    "run.samplers is for one run, and these fill the cores already."
                )
            files = set().union(*(inputs.files_of(config.table()) for config in configs))
            checksums = {file: checksum(file) for file in sorted(files)}
        return Cell(label, self.label(configs[-1].algo), variant, configs, checksums)

    def label(self, name: str) -> str:
        """Of a game or an algorithm. A file keeps only its place below the study's folder."""
        with contextlib.suppress(ValueError):
            return Path(name).relative_to(self.home).as_posix()
        return portable(name)

    def table(self) -> Table:
        """The file's content, with its names and paths in full."""
        rest = {key: value for key, value in self.given.items() if key not in _COMMON}
        return {
            "games": self.games,
            "algos": self.algos,
            "seeds": self.seeds,
            **self.common,
            **rest,
        }

    def _names(self, key: str) -> list[str]:
        names = tables.checked(tuple[str, ...], self.given.get(key, []), key)
        return [inputs.anchored({key: name}, self.home)[key] for name in names]

    def _seeds(self) -> list[int]:
        if not isinstance(seeds := self.given.get("seeds", SEEDS), list):
            count = Annotated[int, Interval(ge=1, le=MAX_RUNS)]
            return list(range(tables.checked(count, seeds, "seeds")))
        if not 1 <= len(seeds) <= MAX_RUNS:
            raise SparringError(f"seeds must list 1 to {MAX_RUNS:,} seeds.")
        return _distinct("seeds", [tables.checked(Seed, seed, "A seed") for seed in seeds])


def checksum(file: Path) -> int:
    """Python files may have had their line ends changed by an editor or by git."""
    content = file.read_bytes()
    return zlib.crc32(content.replace(b"\r\n", b"\n") if file.suffix == ".py" else content)


def _distinct(key: str, values: list) -> list:
    if twice := [value for value, count in Counter(values).items() if count > 1]:
        raise SparringError(f"{key} lists {twice[0]} twice.")
    return values


def _slug(name: str) -> str:
    return re.sub(r"\W+", "-", name.lower())[:48].strip("-")
