"""Pursuit as shapes."""

import numpy as np

from sparring.core import shapes
from sparring.core.shapes import BLUE, INK, RED, WHITE, Scenery, Shape, faded
from sparring.core.specs import GameSpec
from sparring.games.pursuit.options import Options
from sparring.games.pursuit.rules import EVADERS, PURSUERS, Bodies, World

COLOURS = {PURSUERS: BLUE, EVADERS: RED}
WAYS = ("east", "north", "west", "south", "north-east", "north-west", "south-west", "south-east")
_DART = np.array([1.3, -0.9 + 0.85j, -0.45, -0.9 - 0.85j])


def scenery(options: Options, spec: GameSpec) -> Scenery:
    size, edge = options.size, options.size / 40
    field, walled = (0, 0, size, size), options.boundary == "walls"
    backdrop = [
        shapes.boxes(field, fill=shapes.GROUND),
        *shapes.grid(field, size / 10),
        shapes.boxes(field, stroke=faded(shapes.WALL, 1 if walled else 0.3), width=1 + 4 * walled),
    ]
    actions = {
        agent: _action_names(options, options.message_size * (group.name == PURSUERS))
        for group in spec.groups
        for agent in group.agents
    }
    box = (-edge, -edge, size + edge, size + edge)
    return Scenery(box, backdrop, actions, COLOURS, rate=20, trail=60)


def draw(options: Options, world: World) -> list[Shape]:
    teams = {PURSUERS: world.pursuers, EVADERS: world.evaders}
    drawn = []
    if options.sight is not None:
        for side, team in teams.items():
            lights = [(*place, options.sight) for place in team.position[team.alive]]
            drawn.append(shapes.fog(lights, side))
    for side, rivals in ((PURSUERS, EVADERS), (EVADERS, PURSUERS)):
        for index, seen in enumerate(_seen(options, teams[side], teams[rivals])):
            drawn += _agent(options, side, teams[side], index, "" if seen else rivals)
    free = f"evaders in play {world.evaders.alive.sum()} of {options.evaders}"
    return [*drawn, shapes.caption(f"{world.time * options.step_seconds:.1f} s · {free}")]


def _seen(options: Options, team: Bodies, rivals: Bodies) -> np.ndarray:
    distance = np.linalg.norm(team.position[:, None] - rivals.position[rivals.alive], axis=-1)
    return (distance <= (options.sight or np.inf)).any(1) | ~np.asarray(team.alive)


def _agent(options: Options, side: str, team: Bodies, index: int, hidden: str) -> list[Shape]:
    at, colour, size = team.position[index], COLOURS[side], options.size / 55
    own: dict = {"owner": f"{side.removesuffix('s')}_{index}"}
    own["hidden"] = hidden if options.sight else ""
    if not team.alive[index]:
        return [
            shapes.circle(at, 1.2 * size, fill=colour, stroke=WHITE, width=2, body=True, **own),
            shapes.line(at + 0.5 * size * shapes.CROSS, WHITE, 2.5, **own),
        ]
    drawn = []
    if side == PURSUERS:
        look: dict = {"fill": faded(colour, 0.1), "stroke": faded(colour, 0.35)}
        drawn.append(shapes.circle(at, options.capture_radius, **look, **own))
    if options.sight is not None:
        drawn.append(shapes.circle(at, options.sight, stroke=faded(INK, 0.3), detail=True, **own))
    dart = size * _DART * np.exp(1j * np.angle(complex(*team.velocity[index])))
    look = {"fill": colour, "stroke": WHITE, "width": 1.5, "size": size, "body": True}
    return [
        *drawn,
        shapes.line([at, at + 4 * size * team.thrust[index]], INK, 1.5, detail=True, **own),
        shapes.polygon(at, np.column_stack([dart.real, dart.imag]), **look, **own),
    ]


def _action_names(options: Options, words: int) -> list[str]:
    if options.actions == "continuous":
        return ["thrust east", "thrust north", *(f"word {word + 1}" for word in range(words))]
    said = ["", *(f", say {word + 1}" for word in range(words))]
    return [way + word for word in said for way in (*WAYS, "coast")[: options.directions]]
