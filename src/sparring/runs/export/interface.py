"""What an exported policy takes and gives: plain arrays, with one row for each agent."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from sparring.core.actions import Action, Compound, Continuous
from sparring.core.data import Array, Tree, View
from sparring.core.nesting import NUMBER, Part, follow
from sparring.core.protocols import Policy
from sparring.core.spaces import Field
from sparring.core.specs import GroupSpec
from sparring.games.realm.observe import kaiwu
from sparring.maths.keys import derive
from sparring.nets.acting import act, blank_memory
from sparring.runs.export.translation import Port

MEMORY, NEXT_MEMORY = "memory", "next_memory"
VECTOR, IMAGE = kaiwu.FIELDS


class Interface:
    """Its arrays are named as a dataset's are. All of the side's memory is one vector."""

    def __init__(self, policies: dict[str, Policy], groups: tuple[GroupSpec, ...]) -> None:
        self.policies, self.groups = policies, groups
        self.blank = jax.tree.map(np.asarray, blank_memory(policies, 1))
        remembered = sum(leaf.size for leaf in jax.tree.leaves(self.blank))
        self.inputs: dict[str, Port] = {}
        self.outputs: dict[str, Port] = {}
        for group in groups:
            own = _observed(group)
            if group.masked:
                own["mask"] = Port(
                    (group.size, _options(group.action)), "bool", "The legal actions."
                )
            if remembered and sum(one.size for one in groups) > 1:
                own["acts"] = Port((group.size,), "bool", "False for the dead and the waiting.")
            self.inputs |= {self.name(group, key): port for key, port in own.items()}
            for key, part in _parts(group.action).items():
                self.outputs[self.name(group, key)] = _chosen(group, part)
        if remembered:
            shape = (remembered,)
            self.inputs[MEMORY] = Port(shape, "float32", f"Zeros at first, then {NEXT_MEMORY}.")
            self.outputs[NEXT_MEMORY] = Port(shape, "float32", f"The next step's {MEMORY}.")

    def name(self, group: GroupSpec, key: str) -> str:
        return f"{group.name}/{key}" if len(self.groups) > 1 else key

    def __call__(self, arrays: dict[str, Array]) -> dict[str, Array]:
        """One step, in JAX. This is what becomes the graph."""
        views = {group.name: self._view(group, arrays) for group in self.groups}
        memory = self._unpacked(arrays[MEMORY]) if MEMORY in arrays else self.blank
        decision = act(self.policies, memory, views, jnp.zeros(1, bool), derive(0))
        results = {NEXT_MEMORY: _packed(decision.memory, jnp)} if MEMORY in arrays else {}
        for group in self.groups:
            numbers = group.action.numbers(decision.actions[group.name][0]).reshape(group.size, -1)
            for key, part in _parts(group.action).items():
                port = self.outputs[name := self.name(group, key)]
                own = numbers[:, part.first : part.first + math.prod(part.shape)]
                results[name] = own.astype(port.dtype).reshape(port.shape)
        return results

    def feed(self, views: dict[str, View], memory: Tree) -> dict[str, np.ndarray]:
        """The inputs that stand for one copy's views and memory."""
        arrays = {MEMORY: _packed(memory, np)} if MEMORY in self.inputs else {}
        for group in self.groups:
            view = views[group.name]
            own = {"acts": view.acts}
            own |= {} if view.mask is None else {"mask": view.mask[..., : _options(group.action)]}
            own |= {_key(group, field): view.obs[field.name] for field in group.observation}
            own |= {"obs": kaiwu.flat(view.obs)} if _is_kaiwu(group) else {}
            named = {self.name(group, key): values for key, values in own.items()}
            arrays |= {name: values[0] for name, values in named.items() if name in self.inputs}
        return arrays

    def expect(self, actions: dict[str, np.ndarray], memory: Tree) -> dict[str, np.ndarray]:
        """The outputs that stand for one copy's memory and actions, as `predict` gives them."""
        arrays = {NEXT_MEMORY: _packed(memory, np)} if MEMORY in self.inputs else {}
        for group in self.groups:
            nested = group.action.to_env(actions[group.name][0])
            for key, part in _parts(group.action).items():
                arrays[self.name(group, key)] = np.array([follow(one, part.path) for one in nested])
        return arrays

    def _view(self, group: GroupSpec, arrays: dict[str, Array]) -> View:
        def given(key: str, otherwise: Array = None) -> Array:
            return arrays.get(self.name(group, key), otherwise)

        if _is_kaiwu(group):
            obs = _unflattened(given("obs"))
        else:
            obs = {field.name: given(_key(group, field)) for field in group.observation}
        mask, acts = given("mask"), given("acts", np.ones(group.size, bool))
        if group.masked and (box := group.action.count - _options(group.action)):
            mask = jnp.concatenate([mask, np.ones((group.size, box), bool)], -1)
        return jax.tree.map(lambda leaf: leaf[None], View(obs, mask, acts, acts))

    def _unpacked(self, vector: Array) -> Tree:
        blanks, structure = jax.tree.flatten(self.blank)
        parts = jnp.split(vector, np.cumsum([blank.size for blank in blanks[:-1]], dtype=int))
        pairs = zip(parts, blanks, strict=True)
        return jax.tree.unflatten(
            structure, [part.astype(blank.dtype).reshape(blank.shape) for part, blank in pairs]
        )


def _packed(memory: Tree, xp: Any) -> Array:
    """In NumPy or in JAX. Flags, bytes and counts of steps all fit a float exactly."""
    leaves = [xp.asarray(leaf) for leaf in jax.tree.leaves(memory) if leaf.size]
    return xp.concatenate([leaf.astype("float32").ravel() for leaf in leaves])


def _key(group: GroupSpec, field: Field) -> str:
    return f"obs/{field.name}" if len(group.observation) > 1 else "obs"


def _observed(group: GroupSpec) -> dict[str, Port]:
    if _is_kaiwu(group):
        shape = (group.size, sum(field.width for field in group.observation))
        return {
            "obs": Port(shape, "float32", "Kaiwu's features: the vector, then the four layers.")
        }
    return {
        _key(group, field): Port((group.size, *field.shape), field.dtype, "As observed, unscaled.")
        for field in group.observation
    }


def _options(space: Action) -> int:
    """The width of an environment's own mask, which does not cover a box."""
    return space.spans[-1].stop if isinstance(space, Compound) else space.count


def _parts(space: Action) -> dict[str, Part]:
    """An output for each array of the environment's action."""
    bare = Part((), (), NUMBER, 0)
    if isinstance(space, Continuous):
        bare = Part((), space.shape, space.dtype, 0)
    return {"/".join(["action", *map(str, part.path)]): part for part in space.parts or [bare]}


def _chosen(group: GroupSpec, part: Part) -> Port:
    if part.picks:
        return Port((group.size, *part.shape), "int32", "In the environment's own numbering.")
    return Port((group.size, *part.shape), "float32", "Within the environment's own bounds.")


def _is_kaiwu(group: GroupSpec) -> bool:
    """A vector of any length, as `kaiwu.Agent(features=...)` allows, and then the four layers."""
    first, *others = group.observation
    return others == [IMAGE] and first == Field(first.shape[:1], path=VECTOR.path)


def _unflattened(features: Array) -> dict[str, Array]:
    """Undoes `kaiwu.flat`."""
    vector, layers = jnp.split(features, [features.shape[-1] - IMAGE.width], -1)
    picture = jnp.moveaxis(layers.reshape(len(layers), -1, *IMAGE.shape[:2]), 1, -1)
    pixels = jnp.round(picture.clip(0, 1) * kaiwu.FULL).astype(IMAGE.dtype)
    return {VECTOR.name: vector, IMAGE.name: pixels}
