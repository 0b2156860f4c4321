"""Hand-worked moves, sightings, shots and scores. Hexes are the platform's ids."""

import jax
import numpy as np
import pytest
from kit import wargame as kit

from sparring.games.wargame import hexes, rules, window
from sparring.games.wargame.board import Scenario, survey
from sparring.games.wargame.game import Wargame
from sparring.games.wargame.rules import HIDE, HOLD, NEVER
from sparring.maths.keys import derive

EAST, WEST = 0, 3
WINDOW = window.Window(100)
FOREST, TOWN = {"cond": 1}, {"cond": 2}
# Ridges that shut the top and bottom rows off, where the pieces that a test ignores stand.
RIDGES = {100 * row + column: {"elev": 900} for row in (2, 12) for column in range(23)}
PARKED = (101, 102, 103, 1320, 1321, 1322)
NAMES = ("tank", "carrier", "infantry", "blue_tank", "blue_carrier", "blue_infantry")
deploy = jax.jit(lambda board: rules.reset(board, derive(0)))


@jax.jit
def step(board, world, orders, seed):
    after, shots = rules.step(board, world, orders, derive(seed))
    return after, shots, Wargame(board).outcome(world, after)


class Table:
    def __init__(self, cells=None, blood=(3,) * 6, **places):
        terrain = window.terrain(kit.basic(RIDGES | (cells or {})), WINDOW, ())
        starts = WINDOW.hexes([places.get(*pair) for pair in zip(NAMES, PARKED, strict=True)])
        sides = starts.reshape(2, 1, 3), np.reshape(blood, (2, 3))
        self.board = survey(terrain, Scenario(*sides, WINDOW.hexes([711, 511]), (80, 50)), 90)
        self.world = jax.device_get(deploy(self.board))

    def peek(self, seed=0, **orders):
        orders = np.int32([orders.get(name, HOLD) for name in NAMES]).reshape(2, 3)
        return jax.device_get(step(self.board, self.world, orders, np.int32(seed)))

    def play(self, times=1, **orders):
        for _ in range(times):
            self.world, self.shots, self.outcome = self.peek(**orders)
        return self

    def at(self, piece):
        return WINDOW.ids(self.world.pieces.hex.flat[NAMES.index(piece)])

    def mean_loss(self, **orders):
        return np.mean([self.peek(seed, **orders)[1].hits for seed in range(300)], 0)


def test_directions_distances_and_the_mirror():
    around = WINDOW.ids(hexes.NEIGHBOURS[WINDOW.hexes([711, 611])])
    assert around.tolist() == [[712, 612, 611, 710, 811, 812], [612, 511, 510, 610, 710, 711]]
    assert hexes.distance(WINDOW.hexes(711), WINDOW.hexes([511, 700, 100, 1314])).tolist() == [
        2,
        11,
        14,
        6,
    ]
    assert WINDOW.ids(hexes.MIRROR[WINDOW.hexes([100, 201, 711])]).tolist() == [122, 222, 711]


@pytest.mark.parametrize(
    ("piece", "here", "there", "steps"),
    [
        ("tank", {}, {}, 1),
        ("tank", {}, TOWN, 3),
        ("carrier", {"elev": 160, "rivers": [1, 0, 0, 0, 0, 0]}, FOREST, 2 * 3 * 2),
        ("tank", {"roads": [2, 0, 0, 0, 0, 0]}, TOWN | {"elev": 160}, 1),
        ("infantry", {}, TOWN | {"elev": 160}, 3),
        ("infantry", {}, {"elev": 220}, 6),
    ],
)
def test_a_piece_stays_in_its_hex_until_it_arrives(piece, here, there, steps):
    table = Table({705: here, 706: there}, **{piece: 705})
    for order in [EAST] + [WEST] * (steps - 1):
        assert table.at(piece) == 705
        table.play(**{piece: order})
    assert table.at(piece) == 706


def test_cliffs_roadblocks_the_fence_and_the_edge_are_closed():
    table = Table({701: {"elev": 220}, 801: {"cond": 5}}, tank=700, infantry=700)
    pieces = table.world.pieces
    mask = rules.legal(pieces, rules.move_steps(table.board, 0, pieces))[0]
    assert np.int32(mask)[[0, 2]].tolist() == [[0, 1, 0, 0, 0, 0, 1, 1], [1, 1, 0, 0, 0, 0, 1, 1]]
    assert table.play(tank=EAST).at("tank") == 700


@pytest.mark.parametrize(
    ("piece", "ground", "hides", "reach"),
    [("tank", {}, 0, 16), ("tank", FOREST, 0, 8), ("tank", TOWN, 4, 4), ("infantry", FOREST, 3, 4)],
)
def test_cover_and_concealment_each_halve_the_spotting_range(piece, ground, hides, reach):
    for gap in (reach, reach + 1):
        table = Table({701: ground}, **{piece: 701, "blue_infantry": 701 + gap})
        table.play(hides, **{piece: HIDE, "blue_infantry": HIDE})
        assert (table.world.unseen.flat[NAMES.index(piece)] == 0) == (gap == reach)


def test_a_lost_contact_is_remembered_where_it_was_last_seen():
    table = Table(tank=705, blue_infantry=721)
    assert table.world.unseen[0].tolist() == [0, NEVER, NEVER]
    table.play(3, tank=WEST)
    assert (WINDOW.ids(table.world.last_seen[0, 0]), table.world.unseen[0, 0]) == (705, 3)


@pytest.mark.parametrize(
    ("cells", "blood", "orders", "mean"),
    [
        ({}, 3, {}, 8.5 * 4 / 20),
        ({}, 1, {}, 8.5 * 2 / 20),
        ({710: FOREST}, 3, {}, 8.5 * 4 / 20 * 0.5),
        ({710: {"elev": 140}}, 3, {}, 6.5 * 4 / 20),
        ({705: {"elev": 140}}, 3, {}, 8.5 * 4 / 20),
        ({}, 3, {"tank": WEST}, 8.2 * 4 / 20 * 0.6),
        ({}, 3, {"tank": HIDE}, 0),
    ],
)
def test_the_mean_loss_of_a_shot(cells, blood, orders, mean):
    table = Table(cells, (blood, 3, 3, 3, 3, 3), tank=705, blue_carrier=710)
    assert table.mean_loss(**orders)[0, 0] == pytest.approx(mean, abs=0.07)


def test_stacked_pieces_lose_more_and_the_best_target_is_chosen():
    table = Table(carrier=705, blue_tank=710, blue_carrier=710)
    assert table.peek()[1].target[0].tolist() == [-1, 1, -1]
    assert table.mean_loss()[0, 1] == pytest.approx(8 * 4 / 20 * 1.5, abs=0.07)


def test_shots_land_together_and_guns_reload():
    table = Table(blood=(1, 3, 3, 1, 3, 3), tank=705, blue_tank=705)
    assert any((table.peek(seed)[0].pieces.strength[:, 0] == 0).all() for seed in range(20))
    table = Table({701: FOREST}, (1, 3, 3, 3, 3, 3), tank=709, blue_tank=701)
    fired = [table.play(blue_tank=HIDE).shots.target[0, 0] == 0 for _ in range(4)]
    assert fired == [True, False, False, False]


def test_a_carrier_settles_before_it_fires_and_a_team_mate_can_spot_for_it():
    hidden = {"cells": {714: FOREST}, "carrier": 701, "blue_tank": 714}
    quiet = {"blue_tank": HIDE, "infantry": HIDE}
    assert Table(**hidden).play(**quiet).shots.target[0, 1] == -1
    table = Table(**hidden, infantry=713).play(carrier=EAST, **quiet)
    assert [table.play(**quiet).shots.target[0, 1] for _ in range(3)] == [-1, -1, 0]


def test_a_shot_gives_the_shooter_away_and_a_loss_pins_infantry():
    table = Table({701: FOREST}, infantry=701, blue_carrier=710)
    assert table.world.unseen[0, 2] == NEVER
    assert table.play().world.unseen[0, 2] == 0
    table = Table(infantry=705, blue_carrier=706).play(infantry=HIDE)
    assert table.world.pieces.suppressed[0, 2] == 8
    assert table.play(3, infantry=WEST).at("infantry") == 705


def test_an_objective_is_taken_unless_an_enemy_is_beside_it_and_is_kept():
    quiet = {"tank": HIDE, "blue_tank": HIDE}
    assert Table(tank=711, blue_tank=712).play(**quiet).world.flags.tolist() == [-1, -1]
    table = Table(tank=711, blue_tank=511).play(**quiet)
    assert table.outcome.terms["blue"]["margin"] == pytest.approx(-30 / 262)
    assert table.play(tank=WEST, blue_tank=HIDE).world.flags.tolist() == [0, 1]


def test_the_score_and_both_ends():
    table = Table()
    points = rules.points(table.board, np.array([[2, 3, 0], [3, 1, 3]]), np.array([1, 0]))
    assert points.tolist() == [[50, 80], [44, 50], [16, 22]]
    assert not table.play(89).outcome.end
    assert (table.play().outcome.end, table.outcome.facts["draw"]) == (2, True)
    assert not table.outcome.facts["red_win"] and not table.outcome.facts["blue_win"]

    table = Table(tank=705, blue_carrier=706)
    last = table.world.pieces._replace(strength=np.int32([[3, 3, 3], [0, 1, 0]]))
    table.world = table.world._replace(pieces=last)
    outcome = table.play(blue_carrier=HIDE).outcome
    assert (outcome.end, outcome.facts["red_margin"], outcome.terms["blue"]["win"]) == (1, 262, -1)
