"""`tournament`."""

import contextlib
import itertools
import os
from pathlib import Path

from sparring.adapters.sources import Factory
from sparring.analysis.standings import Pairing, Standings
from sparring.api.arguments import (
    PlayerName,
    eval_wishes,
    new_file,
    plain_file_errors,
    write_new,
)
from sparring.core.data import Reads
from sparring.core.errors import SparringError
from sparring.core.ranges import Whole
from sparring.core.seeds import Purpose
from sparring.nets.acting import reads_of
from sparring.runs import tables
from sparring.runs.fixture import Venue, open_venue
from sparring.runs.players import Player, Scripted, Trained, find_player

MAX_PLAYERS = 200


@plain_file_errors()
def tournament(
    *players: PlayerName,
    game: str | Factory | None = None,
    snapshots: float = 0,
    episodes: float | None = None,
    seed: int | None = None,
    sample: bool | None = None,
    set: tables.Overrides = (),
    out: str | Path | None = None,
) -> Standings:
    """Play every player against every other, on each side that it can take.

    `snapshots` adds that many earlier policies of each run. A side that nobody can take goes to
    its standard script. `out` names a new CSV file with a line for each pairing.
    """
    file = new_file(out)
    entrants = _entrants(players, tables.checked(Whole, snapshots, "--snapshots"))
    host = min(entrants.values(), key=lambda player: isinstance(player, Scripted))
    venue = open_venue(host, game, eval_wishes(set, episodes=episodes, seed=seed, sample=sample))
    spec, settings = venue.arena.game.spec, venue.settings
    if len(spec.sides) > 2:
        raise SparringError(f"A tournament takes one or two sides, and {spec.name} has more.")
    benches = _benches(venue, entrants)
    everyone = (policies for bench in benches for policies in bench.values())
    reads = Reads(frozenset().union(*(reads_of(policies).groups for policies in everyone)))
    evaluator, pairings = venue.evaluator(spec.sides[0], reads), []
    with contextlib.closing(evaluator.collector):
        rivals: dict = benches[1] if len(benches) == 2 else {None: {}}
        for (name, own), (against, theirs) in itertools.product(benches[0].items(), rivals.items()):
            result = evaluator.play(own | theirs, settings.episodes, Purpose.TESTING, settings.seed)
            pairings.append(Pairing(name, against, result))
    rated = spec.symmetric and all(side.score and side.rate for side in spec.sides)
    standings = Standings(tuple(side.name for side in spec.sides), pairings, rated)
    write_new(file, standings.write_csv)
    return standings


def _entrants(players: tuple[PlayerName, ...], snapshots: int) -> dict[str, Player]:
    if not 1 <= len(players) * (1 + snapshots) <= MAX_PLAYERS:
        raise SparringError(f"A tournament takes 1 to {MAX_PLAYERS} players, snapshots included.")
    entrants: dict[str, Player] = {}
    for name in [os.fspath(player) for player in players]:
        player = find_player(name)
        if snapshots and isinstance(player, Trained) and player.folder and Path(name).is_dir():
            saved = player.folder.snapshots.steps()
            places = [part * len(saved) // (snapshots + 1) for part in range(1, snapshots + 1)]
            earlier = [f"{Path(name)}@{saved[max(at - 1, 0)]}" for at in places if saved]
            entrants |= {snapshot: find_player(snapshot) for snapshot in earlier}
        entrants[name] = player
    return entrants


def _benches(venue: Venue, entrants: dict[str, Player]) -> list[dict[str, dict]]:
    """For each side, the policies of those who take it. All are seated before any game starts."""
    game, benches = venue.arena.game, []
    for side in game.spec.sides:
        able = {name: player for name, player in entrants.items() if side in player.sides(game)}
        able = able or {Scripted(side.script).name: Scripted(side.script)}
        benches.append({name: venue.ready(one.seat(game, side)) for name, one in able.items()})
    return benches
