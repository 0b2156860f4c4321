"""Each mechanic, on numbers worked by hand. A step is 8 ticks, and a tick 1/16 s."""

from functools import partial

import jax
import numpy as np
import pytest
from pytest import approx

from sparring.games.battle import maps, rules
from sparring.games.battle.copies import NOBODY, one_copy
from sparring.games.battle.world import ATTACK, EAST, NO_OP, NORTH, SOUTH, STOP, World

FOE = 4
"""The slot of the first enemy."""

# Every slot can hold any unit, so that one compiled step plays all the duels. A cliff runs
# along y = 2 from x = 0 to 8, and a wall along y = 28 from x = 0 to 8.
ROWS = ["." * 32] * 32
ROWS[29], ROWS[3] = "^" * 8 + "." * 24, "#" * 8 + "." * 24
UNITS = ("marine", "marauder", "medivac", "stalker", "zealot", "colossus", "zergling", "baneling")
SQUAD = [{"unit": "random", "count": FOE, "at": [16, 16]}]
ARENA = maps.build(
    {"allies": SQUAD, "enemies": SQUAD, "mix": dict.fromkeys(UNITS, 1), "terrain": ROWS}
)
STEP = jax.jit(partial(one_copy, partial(rules.step, ARENA)))


def field(allies, enemies, **changes):
    """A world of (name, x, y) units. `changes` maps a field to {slot: value}."""
    zeros = np.zeros(2 * FOE, np.float32)
    values = {name: zeros.copy() for name in ("x", "y", "health", "shield", "cooldown", "unhit")}
    values |= {"kind": zeros.astype(np.int32), "target": np.full(2 * FOE, NOBODY, np.int32)}
    values["charge"] = zeros + 50
    for slot, (name, x, y) in [*enumerate(allies), *enumerate(enemies, FOE)]:
        unit = ARENA.units[ARENA.types.index(name)]
        own = {"kind": ARENA.types.index(name), "health": unit.health, "shield": unit.shield}
        for key, value in (own | {"x": x, "y": y}).items():
            values[key][slot] = value
    for key, by_slot in changes.items():
        values[key][list(by_slot)] = list(by_slot.values())
    return World(**values, last_action=np.zeros(FOE, np.int32), time=np.int32(0))


def fight(world, *actions, steps=1, awake=False, delay=0.0):
    """The world and the last result. The enemy picks no targets unless awake."""
    action = np.array([*actions, *[STOP] * (FOE - len(actions))], np.int32)
    luck = rules.Luck(np.full(2 * FOE, delay, np.float32), np.full(FOE, awake - 1, np.int32))
    for _ in range(steps):
        world, result = STEP(world, action, luck)
    return jax.tree.map(np.asarray, (world, result))


def after(*args, **kwargs):
    return fight(*args, **kwargs)[0]


def duel(ours, theirs, distance=4.0, **changes):
    return field([(ours, 10, 16)], [(theirs, 10 + distance, 16)], **changes)


def test_a_marine_kills_a_marine_with_its_eighth_shot():
    # The eighth shot falls at 7 x 0.8608 = 6.03 s, in the thirteenth step.
    assert after(duel("marine", "marine"), ATTACK, steps=12).health[FOE] == 45 - 7 * 6
    assert after(duel("marine", "marine"), ATTACK, steps=13).health[FOE] == 0


def test_the_random_delay_lengthens_the_cooldown():
    world = after(duel("marine", "marine"), ATTACK, delay=0.125)
    assert world.cooldown[0] == approx(0.8608 + 0.125 - 0.5)


def test_allies_hold_fire_unless_ordered_and_the_enemy_does_not():
    world = after(duel("marine", "marine"), STOP, awake=True)
    assert (world.health[0], world.health[FOE]) == (39, 45)


@pytest.mark.parametrize(
    ("ours", "theirs", "loss"),
    [
        ("marine", "marauder", 6 - 1),
        ("marauder", "marine", 10),
        ("marauder", "marauder", 10 + 10 - 1),
        ("stalker", "marauder", 10 + 4 - 1),
        ("zealot", "marauder", 2 * (8 - 1)),
        ("marine", "medivac", 6 - 1),
        ("marauder", "medivac", 0),
        ("zealot", "medivac", 0),
    ],
)
def test_one_attack_with_armour_bonus_and_air(ours, theirs, loss):
    world = duel(ours, theirs, distance=1.1 if ours == "zealot" else 4)
    assert world.health[FOE] - after(world, ATTACK).health[FOE] == approx(loss)


@pytest.mark.parametrize(
    ("shield", "left", "health"), [(50, 34, 100), (10, 0, 100 - 5), (4, 0, 100 - 3 - 7)]
)
def test_shields_absorb_first_and_have_no_armour(shield, left, health):
    world = after(duel("zealot", "zealot", 1.05, shield={FOE: shield}), ATTACK)
    assert (world.shield[FOE], world.health[FOE]) == (left, health)


def test_shields_return_after_ten_quiet_seconds():
    hit = after(duel("marine", "zealot"), ATTACK)
    # The hit fell in the first tick, so 25 steps in all leave 12 7/16 quiet seconds.
    assert after(hit, steps=19).shield[FOE] == 44
    assert after(hit, steps=24).shield[FOE] == approx(44 + 2 * (2 + 7 / 16))
    assert after(hit, steps=40).shield[FOE] == 50


def test_zerg_regenerate_but_not_from_death():
    world = field([], [("zergling", 5, 16), ("zergling", 9, 16)], health={FOE: 10, FOE + 1: 0})
    assert after(world, steps=4).health[FOE : FOE + 2] == approx([10 + 2 * 0.2734, 0], abs=1e-3)


def test_a_medivac_spends_energy_to_heal():
    squad = [("medivac", 10, 16), ("marine", 12, 16), ("stalker", 8, 16)]
    world = after(field(squad, [], health={1: 20}), ATTACK + 1)
    assert world.health[1] == 20 + 4.5
    assert world.charge[0] == approx(50 - 4.5 / 3 + 0.5625 / 2)
    assert after(field(squad, [], health={1: 44}), ATTACK + 1).health[1] == 45
    assert after(field(squad, [], health={2: 20}), ATTACK + 2).health[2] == 20
    # With no store, it heals on the energy that the first seven ticks bring.
    drained = after(field(squad, [], health={1: 20}, charge={0: 0}), ATTACK + 1)
    assert drained.health[1] == approx(20 + 3 * 0.5625 * 7 / 16)


def test_the_enemy_medivac_passes_over_the_unhurt():
    squad = [("medivac", 20, 16), ("marine", 21, 16), ("marine", 23, 16)]
    world = after(field([], squad, health={FOE + 2: 20}), awake=True)
    assert world.health[FOE + 2] == 24.5


def test_a_baneling_dies_and_splashes_only_enemies_on_the_ground():
    enemies = [("marine", 10.9, 16), ("marauder", 10, 18.7), ("marine", 10, 13.3)]
    world = field([("baneling", 10, 16), ("marine", 9, 16)], [*enemies, ("medivac", 10, 16)])
    health = after(world, ATTACK, steps=2).health
    assert health.tolist() == [0, 45, 0, 0, 45 - 35, 125 - 19, 45, 150]


def test_a_baneling_that_is_shot_still_explodes():
    world = after(duel("marine", "baneling", 2, health={FOE: 5}), ATTACK, steps=2)
    assert (world.health[0], world.health[FOE]) == (45 - 35, 0)


def test_a_colossus_sweeps_across_its_line_of_fire():
    line = [("marine", 15, 16), ("marine", 15, 17.6), ("marine", 15, 14.3), ("marine", 15.8, 16)]
    world = after(field([("colossus", 10, 16)], line), ATTACK)
    assert world.health[FOE:].tolist() == [5, 5, 45, 45]


def test_a_runner_at_the_end_of_the_sweep_escapes_the_second_beam():
    squad = [("marine", 15, 16), ("marine", 15, 17.25)]
    world = after(field(squad, [("colossus", 10, 16)], target={FOE: 0}), STOP, EAST)
    assert world.health[:2].tolist() == [45 - 40, 45 - 20]


def test_units_move_at_their_own_speed():
    world = after(field([("marine", 10, 16), ("stalker", 20, 16)], []), NORTH, EAST)
    assert (world.y[0], world.x[1]) == approx((16 + 1.125, 20 + 2.9531 / 2), abs=1e-4)


def test_an_attacker_walks_into_range_before_it_fires():
    # Range is 5 + 2 x 0.375 between centres, which takes two ticks of 0.140625 to reach.
    world = after(duel("marine", "marine", 6), ATTACK)
    assert (world.x[0], world.health[FOE]) == approx((10 + 2 * 0.140625, 39))


def test_a_standing_unit_blocks_walkers_but_not_fliers_or_colossi():
    assert after(duel("marine", "marine", 1), EAST).x[[0, FOE]] == approx([10.25, 11], abs=0.01)
    assert after(duel("medivac", "marine", 1), EAST).x[0] == approx(10 + 1.375)
    assert after(duel("colossus", "marine", 1.5), EAST).x[0] == approx(10 + 1.125)
    assert after(duel("marine", "marine", 1, health={FOE: 0}), EAST).x[0] == approx(11.125)


def test_units_on_one_spot_separate():
    world = after(field([("marine", 10, 16), ("marine", 10, 16)], []), steps=2)
    assert np.hypot(np.diff(world.x[:2]), np.diff(world.y[:2])) == approx(0.75, abs=0.01)


def test_cliffs_stop_walkers_and_walls_stop_everyone():
    squad = [("marine", 1, 3.5), ("colossus", 4, 3.5), ("colossus", 4, 26.2)]
    world = after(field(squad, []), SOUTH, SOUTH, NORTH, steps=2)
    assert world.y[0] >= 3
    assert world.y[1] == approx(3.5 - 2.25, abs=1e-3)
    assert after(field(squad, []), STOP, STOP, NORTH, steps=2).y[2] < 28


def test_the_enemy_finds_the_way_round_a_wall():
    # The way is about 7 + 2 + 7 long: between 5 and 6 seconds for a zergling.
    world = field([("marine", 1.5, 29.6)], [("zergling", 1.5, 27.5)])
    assert after(world, steps=8, awake=True).health[0] == 45
    assert after(world, steps=13, awake=True).health[0] < 45


def test_the_enemy_keeps_a_target_in_range_and_else_takes_the_nearest():
    def target(distance):
        squad = [("marine", 20 - distance, 16), ("marine", 23, 16), ("marine", 20, 20)]
        return after(field(squad, [("marine", 20, 16)], target={FOE: 0}), awake=True).target[FOE]

    assert (target(5), target(7)) == (0, 1)


def test_the_dead_do_nothing():
    world = after(duel("marine", "marine", health={0: 0}), ATTACK)
    assert (world.health[FOE], world.last_action[0]) == (45, NO_OP)
    assert after(duel("marine", "marine", health={0: 0}), EAST).x[0] == 10


def test_recovery_is_paid_like_damage():
    # Four enemy slots: a zealot's 150, and the 30 of each empty slot's baneling.
    _, result = fight(duel("marine", "zealot", shield={FOE: 0}, unhit={FOE: 20}))
    assert result.terms["damage"] == approx(1 * 20 / (150 + 3 * 30 + 4 * 10 + 200))


def test_a_lone_medivac_does_not_hold_the_field():
    _, result = fight(duel("marine", "medivac"))
    assert result.allies_stand and not result.enemies_stand
    assert not fight(duel("medivac", "marine"))[1].allies_stand
