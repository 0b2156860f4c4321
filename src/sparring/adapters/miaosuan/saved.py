"""Saved games: a zip with one UTF-8 JSON frame of the referee's a member, named `STAMP/INDEX`."""

import functools
import json
import time
import zipfile
import zlib
from pathlib import Path
from typing import Any

import jax
import numpy as np

from sparring.adapters.miaosuan import frames, setting
from sparring.adapters.miaosuan.setting import Table
from sparring.adapters.sources import Playable
from sparring.core.data import View
from sparring.core.errors import SparringError, blaming
from sparring.core.specs import SideSpec
from sparring.games.wargame import documents
from sparring.games.wargame.game import VERSION, Wargame
from sparring.games.wargame.options import MAX_STEPS
from sparring.games.wargame.pieces import KINDS, SIDES
from sparring.games.wargame.rules import ACTIONS, TURNED, World

MARK = "sparring"
"""The key under which the first frame holds the game's version, scenario and map."""


def write(path: str | Path, tables: Table, referee: list[Table]) -> Path:
    file, stamp = Path(path).expanduser(), time.strftime("%Y%m%d-%H%M%S")
    if file.suffix.lower() != ".zip":
        raise SparringError(f"A game is saved as a .zip file, which {file} is not.")
    if file.exists():
        raise SparringError(f"{file} exists. Remove it, or choose another name.")
    first = referee[0] | {MARK: {"version": VERSION, **tables}}
    texts = [
        json.dumps(frame, ensure_ascii=False, default=_plain) for frame in (first, *referee[1:])
    ]
    file.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(file, "x", zipfile.ZIP_DEFLATED) as archive:
        for index, text in enumerate(texts):
            archive.writestr(f"{stamp}/{index}", text)
    return file


def demonstration(path: str | Path, game: Playable, side: SideSpec) -> dict[str, np.ndarray]:
    """What one side saw and did in a saved game, `[step, agent, ...]`, on the file's own map."""
    with blaming(f"the saved game {path}"):
        if not isinstance(game, Wargame):
            raise SparringError(f"zipped frames are games of wargame, not of {game.spec.name}")
        first, *rest = _read(Path(path).expanduser())
        if not isinstance(first, dict) or MARK not in first:
            raise SparringError(
                "sparring.miaosuan did not save it. The platform's own replays follow other rules"
            )
        version, *tables = (
            documents.entry(first[MARK], key, MARK) for key in ("version", "scenario", "basic_data")
        )
        if version != VERSION:
            raise SparringError(
                f"it is of version {version!r:.9} of the game, and this is {VERSION}"
            )
        if not rest:
            raise SparringError("it holds no steps")
        theatre, at = setting.theatre(*tables), SIDES.index(side.name)
        worlds, played = [], []
        for index, frame in enumerate([first, *rest]):
            with blaming(f"frame {index}"):
                worlds.append(frames.world_of(theatre, frame))
                if worlds[-1].time != index:
                    raise SparringError(f"it is of step {worlds[-1].time}")
                played += [_played(frame, at)] if index else []
        # Padded to the clock, so that games of all lengths share one compiled program.
        padded = worlds[:-1] + worlds[:1] * (theatre.board.limit - len(rest))
        stacked = jax.tree.map(lambda *leaves: np.stack(leaves), *padded)
        views = _views(Wargame(theatre.board, game.planes), stacked, side.name)
        view = jax.tree.map(lambda leaf: np.asarray(leaf)[: len(rest)], views)
        action = TURNED[at, np.array(played)]
        legal = np.take_along_axis(view.mask, action[..., None], -1)[..., 0]
        for step, piece in np.argwhere(~legal)[:1]:
            agent = side.groups[0].agents[piece]
            raise SparringError(
                f"action {action[step, piece]} of {agent} is illegal at step {step}"
            )
    obs = {f"obs/{name}": values for name, values in view.obs.items()}
    return obs | {"action": action, "mask": view.mask, "acts": view.acts}


def _read(file: Path) -> list[Any]:
    too_large = SparringError(
        f"it is over the limit of {MAX_STEPS + 1:,} frames or {documents.MAX_BYTES:,} "
        "bytes, unzipped"
    )
    if file.stat().st_size > documents.MAX_BYTES:
        raise too_large
    try:
        with zipfile.ZipFile(file) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            size = sum(member.file_size for member in members)
            if len(members) > MAX_STEPS + 1 or size > documents.MAX_BYTES:
                raise too_large
            # Other methods unpack without regard to the sizes that were just checked.
            if {m.compress_type for m in members} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
                raise SparringError("it is packed with another method than deflate")
            named = {member.filename.rpartition("/")[2]: member for member in members}
            if not members or named.keys() != set(map(str, range(len(members)))):
                raise SparringError("its members are not frames numbered from 0, without gaps")
            return [_frame(archive, named[str(index)]) for index in range(len(members))]
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise SparringError(f"it is not a zip file that can be read ({error})") from error


def _frame(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Any:
    with blaming(member.filename), archive.open(member) as stream:
        return json.loads(stream.read(member.file_size).decode("utf-8-sig"))


def _played(frame: Table, side: int) -> list[int]:
    rows = documents.listed(frame, "played", "it")
    if len(rows) != len(SIDES) or not isinstance(rows[side], list) or len(rows[side]) != len(KINDS):
        raise SparringError(f"played must hold {len(KINDS)} actions for each side")
    return [documents.within(action, "a played action", 0, ACTIONS - 1) for action in rows[side]]


def _plain(value: Any) -> Any:
    """Orders are kept as they were sent, and may hold NumPy numbers."""
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else repr(value)


@functools.partial(jax.jit, static_argnames="side")
def _views(game: Wargame, worlds: World, side: str) -> View:
    return jax.vmap(lambda world: game.observe(world)[0][side])(worlds)
