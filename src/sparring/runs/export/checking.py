"""Plays an exported graph beside its original.

The observations are made up, since a policy file does not bring its game along.
"""

import itertools
from collections.abc import Callable, Iterator

import jax
import numpy as np
import onnxruntime  # type: ignore[import-untyped]

from sparring.core.actions import Compound
from sparring.core.data import Tree, View
from sparring.core.errors import SparringError
from sparring.core.protocols import Policy
from sparring.core.spaces import Field
from sparring.core.specs import GroupSpec
from sparring.engine.decider import Decider
from sparring.nets.senses import Senses
from sparring.runs.export.interface import Interface

EPISODES, LENGTH = 8, 32
TOLERANCE = 1e-3
NUDGE, NUDGES = 1e-5, 32
"""A near-tie is a choice that changes when each weight moves by about this share of itself."""


def check(model: bytes, interface: Interface) -> int:
    """The number of steps compared. Each starts from the original's memory, and must leave it.

    So no difference of rounding grows along an episode, and no fault of the memory is missed.
    """
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    rng, policies, names = np.random.default_rng(0), interface.policies, list(interface.outputs)
    original = _stepper(interface, policies)
    for _, step in itertools.product(range(EPISODES), range(LENGTH)):
        if step == 0:
            memory = interface.blank
        views = {group.name: _made_up(rng, interface, group) for group in interface.groups}
        results = session.run(names, interface.feed(views, memory))
        exported = dict(zip(names, results, strict=True))
        after, expected = original(memory, views)
        rivals = (_stepper(interface, one)(memory, views)[1] for one in _nudged(rng, policies))
        if name := _unmatched(exported, itertools.chain([expected], rivals)):
            raise SparringError(
                f"The exported graph's {name} differs from the policy's at step {step} of a "
                "check, so no file was written."
            )
        memory = after
    return EPISODES * LENGTH


def _stepper(interface: Interface, policies: dict[str, Policy]) -> Callable:
    """The policies as `predict` runs them: their next memory, and what the graph should give."""
    decide = Decider(policies, np.zeros(2, np.int32))

    def step(memory: Tree, views: dict[str, View]) -> tuple[Tree, dict[str, np.ndarray]]:
        memory, actions = decide.actions(memory, views)
        return memory, interface.expect(actions, memory)

    return step


def _unmatched(exported: dict[str, np.ndarray], answers: Iterator[dict]) -> str | None:
    """An output with an element that none of the answers gives."""
    matched = {name: np.zeros(values.shape, bool) for name, values in exported.items()}
    for answer in answers:
        for name, values in exported.items():
            reach = TOLERANCE * (values.dtype.kind == "f")
            matched[name] |= np.isclose(values, answer[name], reach, reach)
        if all(flags.all() for flags in matched.values()):
            return None
    return next(name for name, flags in matched.items() if not flags.all())


def _nudged(rng: np.random.Generator, policies: Tree) -> Iterator[Tree]:
    def nudge(leaf: np.ndarray) -> np.ndarray:
        return (np.asarray(leaf) * rng.normal(1, NUDGE, leaf.shape)).astype(leaf.dtype)

    for _ in range(NUDGES):
        yield jax.tree.map(nudge, policies)


def _made_up(rng: np.random.Generator, interface: Interface, group: GroupSpec) -> View:
    shape, usual = (1, group.size), _usual(interface.policies[group.name])
    obs = {f.name: _values(rng, shape, f, *usual.get(f.name, (0, 1))) for f in group.observation}
    mask = np.ones((*shape, group.action.count), bool)
    for span in group.action.spans if isinstance(group.action, Compound) else [slice(None)]:
        lots = rng.random(mask[..., span].shape)
        mask[..., span] = lots >= np.minimum(lots.max(-1, keepdims=True), 0.5)
    acts = rng.random(shape) < (0.8 if interface.name(group, "acts") in interface.inputs else 1)
    return View(obs, mask if group.masked else None, acts, acts)


def _usual(policy: Policy) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """By field, the mean and deviation that it has seen. Far from those, all inputs are clipped."""
    senses = jax.tree.leaves(policy, lambda part: isinstance(part, Senses))[0]
    if not isinstance(senses, Senses) or senses.moments is None:
        return {}
    fields = [field for field in senses.fields if not field.image]
    ends = np.cumsum([field.width for field in fields])[:-1]
    mean, variance = (np.split(np.asarray(values), ends) for values in senses.moments[:2])
    return {f.name: (m, np.sqrt(v)) for f, m, v in zip(fields, mean, variance, strict=True)}


def _values(
    rng: np.random.Generator, lead: tuple[int, ...], field: Field, mean: Tree, deviation: Tree
) -> np.ndarray:
    flat = (*lead, np.prod(field.shape, dtype=int))
    values: np.ndarray
    if field.categories:
        values = field.start + rng.integers(field.categories, size=flat)
    elif field.image:
        values = rng.random(flat) * (256 if field.dtype == "uint8" else 1 / field.scale)
    else:
        values = rng.normal(mean, deviation, flat)
        values = values if np.dtype(field.dtype).kind == "f" else np.rint(values).clip(0, 255)
    return values.astype(field.dtype).reshape(*lead, *field.shape)
