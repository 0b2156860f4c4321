"""A battle as shapes."""

import numpy as np

from sparring.core import shapes
from sparring.core.shapes import BLUE, GOLD, GREEN, INK, RED, WHITE, Scenery, Shape, faded
from sparring.games.battle.arena import Arena
from sparring.games.battle.orders import target_count
from sparring.games.battle.terrain import CLIFF, WALL
from sparring.games.battle.world import ALLIES, TICK, TICKS, World

MOVES = ("no-op", "stop", "move north", "move south", "move east", "move west")
SHIELD, CLIFFS = "#56b4e9", "#c9bfa8"
_PARTS = 24
_CLOCKWISE = np.tile(shapes.ring(_PARTS, 1)[:, ::-1], (2, 1))


def scenery(arena: Arena, world: World) -> Scenery:
    west, south, east, north = inner = arena.terrain.bounds
    box = (west - 0.5, south - 0.5, east + 0.5, north + 0.5)
    ground = np.array([list(row) for row in reversed(arena.terrain.rows)])
    backdrop = [
        shapes.boxes(box, fill=shapes.WALL),
        shapes.boxes(inner, fill=shapes.GROUND),
        *shapes.grid(inner, 2),
        shapes.cells(ground == CLIFF, fill=CLIFFS),
        shapes.cells(ground == WALL, fill=shapes.WALL),
    ]
    actions = {}
    for slot, heals in enumerate(arena.table["healing"][world.kind[arena.allies]]):
        verb = "heal ally" if heals else "attack enemy"
        targets = (f"{verb} {target}" for target in range(target_count(arena)))
        actions[f"ally_{slot}"] = (*MOVES, *targets)
    legend = {"allies": BLUE, "enemies": RED, "health": GREEN, "hit": GOLD}
    legend |= {"shield": SHIELD} if arena.uses("shield") else {}
    legend |= {"cliff": CLIFFS} if CLIFF in ground else {}
    return Scenery(box, backdrop, actions, legend, rate=5, trail=8, margin=2.5)


def draw(arena: Arena, world: World, before: World | None) -> list[Shape]:
    stats = {name: column[world.kind] for name, column in arena.table.items()}
    place, alive, ours = np.column_stack([world.x, world.y]), np.asarray(world.alive), arena.allies
    lights = np.column_stack([place, stats["sight"]])[ours][alive[ours]]
    seen = (np.linalg.norm(place[:, None] - lights[:, :2], axis=-1) < lights[:, 2]).any(1)
    seen[ours] = True
    colours = [BLUE] * arena.ally_count + [RED] * arena.enemy_count
    drawn = [
        shapes.line(place[slot] + 0.5 * radius * shapes.CROSS, faded(colours[slot], 0.5), 2)
        for slot, radius in enumerate(stats["radius"])
        if not alive[slot]
    ]
    drawn.append(shapes.fog(lights, ALLIES))
    if before is not None:
        drawn += _shots(world, before, stats, colours)
    units = [
        _unit(arena, world, slot, stats, colours[slot], "" if seen[slot] else ALLIES)
        for slot in np.flatnonzero(alive).tolist()
    ]
    drawn += [shape for layer in zip(*units, strict=True) for part in layer for shape in part]
    standing = f"allies {alive[ours].sum()} · enemies {alive[arena.enemies].sum()}"
    return [*drawn, shapes.caption(standing)]


def _shots(world: World, before: World, stats: dict, colours: list[str]) -> list[Shape]:
    """A line from each unit that fired or healed in the last step, to its target."""
    place, heals = np.column_stack([world.x, world.y]), stats["healing"] > 0
    fired = world.cooldown > np.maximum(before.cooldown - TICKS * TICK, 0) + TICK / 2
    acted = np.where(heals, world.charge < before.charge, fired) & (world.target >= 0)
    drawn = []
    for slot in np.flatnonzero(acted).tolist():
        colour, target = GREEN if heals[slot] else colours[slot], int(world.target[slot])
        drawn.append(shapes.line(place[[slot, target]], faded(colour, 0.85), 2))
    hurt = world.health + world.shield < before.health + before.shield
    for slot in np.flatnonzero(hurt).tolist():
        drawn.append(
            shapes.circle(place[slot], stats["radius"][slot] + 0.2, fill=faded(GOLD, 0.45))
        )
    for slot in np.flatnonzero((stats["blast"] > 0) & (before.charge > world.charge)).tolist():
        drawn.append(shapes.circle(place[slot], stats["blast"][slot], fill=faded(GOLD, 0.25)))
    return drawn


def _unit(
    arena: Arena, world: World, slot: int, stats: dict, colour: str, hidden: str
) -> tuple[list[Shape], list[Shape]]:
    """Its ranges, and its body. Health and shield are rings, which stay legible in a crowd."""
    number = slot if (ours := slot < arena.ally_count) else slot - arena.ally_count
    own: dict = {"owner": f"{'ally' if ours else 'enemy'}_{number}", "hidden": hidden}
    at, radius, ranges = (world.x[slot], world.y[slot]), float(stats["radius"][slot]), []
    if ours:
        reach, tint = stats["range"][slot] + radius, faded(colour, 0.05)
        ranges = [
            shapes.circle(at, reach, fill=tint, stroke=faded(colour, 0.5), detail=True, **own),
            shapes.circle(at, stats["sight"][slot], stroke=faded(INK, 0.25), detail=True, **own),
        ]
    body = [shapes.circle(at, radius, fill=WHITE, stroke=faded(colour, 0.45), **own)]
    outer = radius
    for vital, fill, depth in (("shield", SHIELD, 0.12), ("health", GREEN, 0.2)):
        if full := stats[vital][slot]:
            parts = int(np.ceil(_PARTS * getattr(world, vital)[slot] / full))
            inner = outer - depth * radius
            body += [shapes.polygon(at, _arc(parts, inner, outer), fill=fill, **own)] * (parts > 0)
            outer = inner - 0.05 * radius
    initials = [kind[:1].upper() for kind in arena.types]
    telling = 1 < len(set(initials)) == len(initials)
    name = f"{initials[world.kind[slot]] * telling}{number}"
    core = shapes.circle(at, outer, fill=colour, body=True, **own)
    if stats["flies"][slot]:
        core = shapes.polygon(at, shapes.ring(4, outer), fill=colour, size=outer, body=True, **own)
    height = outer * min(1.3, 2.2 / len(name)) * (0.75 if stats["flies"][slot] else 1)
    return ranges, [*body, core, shapes.label(at, name, height, WHITE, **own)]


def _arc(parts: int, inner: float, outer: float) -> np.ndarray:
    way = _CLOCKWISE[: parts + 1]
    return np.concatenate([outer * way, inner * way[::-1]])
