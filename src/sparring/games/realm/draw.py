"""Realm as shapes."""

import numpy as np

from sparring.core import shapes
from sparring.core.shapes import BLUE, GOLD, GREEN, VIOLET, WHITE, Scenery, Shape, faded
from sparring.games.realm.atlas import SIGHT
from sparring.games.realm.moves import FLASH
from sparring.games.realm.options import BUFF
from sparring.games.realm.rules import FLASH_COOLDOWN, Rules, World

WAYS = ("east", "north-east", "north", "north-west", "west", "south-west", "south", "south-east")
ROCK, LID = "#6b7887", "#8a5a00"
_CHEST = np.array([[-1.1, -0.8], [1.1, -0.8], [1.1, 0.4], [0.7, 0.9], [-0.7, 0.9], [-1.1, 0.4]])
_GEM = shapes.ring(4, 1.3)
_FLAG = np.array([[0, 0], [0, 4], [2.8, 3.1], [0.25, 2.1], [0.25, 0]])


def scenery(rules: Rules, world: World, hero: str) -> Scenery:
    (width, height), size = rules.atlas.size.tolist(), _mark(rules)
    free = np.asarray(rules.atlas.free)[world.layout, SIGHT:-SIGHT, SIGHT:-SIGHT]
    sites, box = np.asarray(rules.atlas.sites)[world.layout], (0, 0, width, height)
    backdrop = [
        shapes.boxes(box, fill=ROCK),
        shapes.cells(free, fill=shapes.GROUND),
        shapes.circle(sites[world.start], size, fill=WHITE, stroke=BLUE, width=2),
        shapes.polygon(sites[world.chests], size * _CHEST, stroke=faded(LID, 0.6), width=1.2),
        shapes.circle(sites[world.goal], max(rules.radius, size), fill=faded(GREEN, 0.35)),
        shapes.polygon(sites[world.goal], size * _FLAG, fill=GREEN, stroke="#00664a"),
    ]
    names = [f"{verb} {way}" for verb in ("walk", "flash") for way in WAYS]
    legend = {"hero": BLUE, "chest": GOLD, "goal": GREEN, "buff and flash": VIOLET}
    return Scenery(box, backdrop, {hero: names}, legend, rate=25, trail=rules.max_step)


def draw(rules: Rules, world: World, before: World | None, hero: str) -> list[Shape]:
    sites, size, at = np.asarray(rules.atlas.sites)[world.layout], _mark(rules), world.position
    drawn = [shapes.polygon(sites[world.chests], size * _CHEST, fill=GOLD, stroke=LID, width=1.2)]
    if rules.buff and not world.buff_wait:
        drawn.append(shapes.polygon(sites[BUFF], size * _GEM, fill=VIOLET, stroke=WHITE, width=1.5))
    drawn.append(shapes.boxes(_unseen(rules, np.asarray(at)), fill=shapes.FOG, only=hero))
    if before is not None and world.flash_wait == FLASH_COOLDOWN:
        drawn.append(shapes.line([before.position, at], VIOLET, 5))
    if ready := rules.flash and not world.flash_wait:
        reach = faded(VIOLET, 0.7)
        drawn.append(shapes.circle(at, FLASH, stroke=reach, owner=hero, detail=True))
    if world.boost:
        drawn.append(shapes.circle(at, 2 * size, fill=faded(VIOLET, 0.4), owner=hero))
    drawn.append(
        shapes.circle(at, 1.1 * size, fill=BLUE, stroke=WHITE, width=2, owner=hero, body=True)
    )
    status = [f"chests {rules.taken(world)} of {rules.deal.count}"]
    status += ["flash ready" if ready else f"flash in {world.flash_wait}"] * rules.flash
    return [*drawn, shapes.caption(" · ".join(status))]


def _mark(rules: Rules) -> float:
    """The size of a marker, which is the same on screen whatever the size of the map."""
    return float(rules.atlas.size.max()) / 80


def _unseen(rules: Rules, position: np.ndarray) -> list[shapes.Box]:
    """What lies round the square that the hero sees."""
    (width, height), (x, y) = rules.atlas.size.tolist(), map(int, position)
    west, east = max(x - SIGHT, 0), min(x + SIGHT + 1, width)
    south, north = max(y - SIGHT, 0), min(y + SIGHT + 1, height)
    sides = [(0, south, west, north), (east, south, width, north)]
    return [(0, 0, width, south), (0, north, width, height), *sides]
