"""Where everyone starts, and which settings leave no legal start."""

import functools
import math

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from sparring.core.errors import SparringError
from sparring.games.pursuit.options import Options, Places

Starts = tuple[Float[Array, "pursuer 2"], Float[Array, "evader 2"]]

_ROOMY = 0.005
"""The share of joint draws that must be legal for redrawing everyone to be quick enough."""
_SWEEPS = 64
_GRID = 201
_REMEDY = "Lower game.start_distance"


def check(options: Options) -> None:
    """Refuse settings under which no start is legal."""
    _check_fixed(options, "pursuer", options.pursuer_starts, options.pursuers)
    _check_fixed(options, "evader", options.evader_starts, options.evaders)
    wanted = options.start_distance
    if options.pursuer_starts and options.evader_starts:
        gap = min(math.dist(p, e) for p in options.pursuer_starts for e in options.evader_starts)
        if gap < wanted:
            raise SparringError(
                f"The fixed starts put a pursuer {gap:.4g} from an evader, and they must be "
                f"{wanted:g} apart. {_REMEDY} or move them."
            )
        return
    if _span(options) <= 0:
        raise SparringError("game.start_margin must be under half of game.size.")
    if options.pursuer_starts or options.evader_starts:
        if not len(_free_spots(options)):
            raise SparringError(
                f"The fixed starts leave the other side no spot inside the margin that is "
                f"{wanted:g} from them all. {_REMEDY} or move them."
            )
    elif wanted > (diagonal := math.sqrt(2) * _span(options)):
        raise SparringError(
            f"No start keeps the sides {wanted:g} apart: opposite corners inside the margin are "
            f"only {diagonal:.4g} apart. {_REMEDY} or raise game.size."
        )


def draw(options: Options, key: PRNGKeyArray) -> Starts:
    def place(fixed: Places, count: int) -> Array:
        if fixed:
            return jnp.array(fixed, jnp.float32)
        return jax.random.choice(key, _free_spots(options), (count,))

    if options.pursuer_starts or options.evader_starts:
        pursuers = place(options.pursuer_starts, options.pursuers)
        return pursuers, place(options.evader_starts, options.evaders)
    return (_together if _legal_share(options) >= _ROOMY else _singly)(options, key)


def _together(options: Options, key: PRNGKeyArray) -> Starts:
    """Redraw everyone until the start is legal."""

    def sides(position: Array) -> Starts:
        return position[: options.pursuers], position[options.pursuers :]

    def too_close(attempt: tuple[Array, Array]) -> Array:
        tries, position = attempt
        return (tries == 0) | ~_clear(options, *sides(position)).all()

    def redraw(attempt: tuple[Array, Array]) -> tuple[Array, Array]:
        tries, position = attempt
        low, high = _bounds(options)
        own = jax.random.fold_in(key, tries)
        return tries + 1, jax.random.uniform(own, position.shape, minval=low, maxval=high)

    nowhere = jnp.zeros((options.pursuers + options.evaders, 2))
    return sides(jax.lax.while_loop(too_close, redraw, (jnp.int32(0), nowhere))[1])


def _singly(options: Options, key: PRNGKeyArray) -> Starts:
    """Begin in opposite corners, and redraw members singly, keeping only the legal moves.

    Scattering one side first could leave the other no room, whereas this is legal throughout.
    Moves are symmetric, so the result tends to the distribution that `_together` draws from.
    """
    low, high = _bounds(options)

    def moved(these: Array, those: Array, noise: Array) -> Array:
        # Cubing mixes leaps across the square with the short steps that a tight corner needs.
        tried = these + _span(options) * noise**3
        legal = ((tried >= low) & (tried <= high)).all(-1) & _clear(options, tried, those)
        return jnp.where(legal[:, None], tried, these)

    def sweep(index: Array, starts: Starts) -> Starts:
        shape = (options.pursuers + options.evaders, 2)
        noise = jax.random.uniform(jax.random.fold_in(key, index + 1), shape, minval=-1)
        evaders = moved(starts[1], starts[0], noise[options.pursuers :])
        return moved(starts[0], evaders, noise[: options.pursuers]), evaders

    corner = jax.random.bernoulli(jax.random.fold_in(key, 0), shape=(2,))
    pursuers = jnp.full((options.pursuers, 2), jnp.where(corner, low, high), jnp.float32)
    evaders = jnp.full((options.evaders, 2), jnp.where(corner, high, low), jnp.float32)
    return jax.lax.fori_loop(0, _SWEEPS, sweep, (pursuers, evaders))


def _clear(options: Options, these: Array, those: Array) -> Array:
    """Which of `these` are far enough from all of `those`."""
    # With the axes apart, a CPU draws crowded starts ten times as fast as with `rules.length`.
    x, y = (those[:, axis, None] - these[:, axis] for axis in range(2))
    return jnp.sqrt((x**2 + y**2).min(0)) >= options.start_distance


@functools.lru_cache(maxsize=8)
def _legal_share(options: Options) -> float:
    """The share of joint draws that are legal, estimated on a fixed sample."""
    rng = np.random.default_rng(0)
    spots, evaders = rng.random((200, 200, 1, 2)), rng.random((200, 1, options.evaders, 2))
    gaps = _span(options) * np.linalg.norm(spots - evaders, axis=-1).min(-1)
    return float(np.mean((gaps >= options.start_distance).mean(-1) ** options.pursuers))


@functools.lru_cache(maxsize=8)
def _free_spots(options: Options) -> Float[np.ndarray, "spot 2"]:
    """The points of a fine grid inside the margin that are far enough from the fixed side."""
    line = np.linspace(*_bounds(options), _GRID, dtype=np.float32)
    spots = np.stack(np.meshgrid(line, line), -1).reshape(-1, 2)
    for place in options.pursuer_starts or options.evader_starts:
        spots = spots[np.linalg.norm(spots - place, axis=-1) >= options.start_distance]
    return spots


def _check_fixed(options: Options, member: str, places: Places, count: int) -> None:
    if places and len(places) != count:
        raise SparringError(
            f"game.{member}_starts needs one [x, y] for each {member}: it has {len(places)}, "
            f"and game.{member}s is {count}."
        )
    for x, y in places:
        if not (0 <= x <= options.size and 0 <= y <= options.size):
            raise SparringError(
                f"game.{member}_starts has [{x:g}, {y:g}], which is outside the square "
                f"from 0 to {options.size:g}."
            )


def _bounds(options: Options) -> tuple[float, float]:
    return options.start_margin, options.size - options.start_margin


def _span(options: Options) -> float:
    return options.size - 2 * options.start_margin
