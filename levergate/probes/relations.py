"""A `Rollouts`' attention, or its relations between entities, checked and symmetrised."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from levergate.errors import LevergateError
from levergate.probes.arrays import check_finite, numbers, shaped, whole_numbers
from levergate.probes.graphs import symmetrised
from levergate.probes.rollouts import Rollouts
from levergate.stats.arrays import Bools, Floats

MAX_LAYERS, MAX_TOKENS, MAX_ENTITIES = 24, 256, 64

_ENTITY_GRAPHS = ("coupling", "untrained_coupling", "similarity", "untrained_similarity")
_NEEDS = {
    "untrained_attention": "attention",
    "untrained_similarity": "similarity",
    **dict.fromkeys(("untrained_coupling", "similarity", "known_pairs"), "coupling"),
}


@dataclass(frozen=True, eq=False)
class Attention:
    """A graph for each layer."""

    trained: list[Floats]
    untrained: list[Floats] | None


@dataclass(frozen=True, eq=False)
class Entities:
    """`graphs` has those that were given, under their names in `Rollouts`."""

    graphs: dict[str, Floats]
    known: Bools | None


def checked_relations(rollouts: Rollouts) -> Attention | Entities | None:
    for name, needed in _NEEDS.items():
        if getattr(rollouts, name) is not None and getattr(rollouts, needed) is None:
            raise LevergateError(f"`{needed}` is missing: give it, or leave out `{name}`.")
    if rollouts.coupling is not None:
        return _entities(rollouts)
    if rollouts.attention is None:
        return None
    untrained = rollouts.untrained_attention
    return Attention(
        _layers(rollouts.attention, "attention"),
        None if untrained is None else _layers(untrained, "untrained_attention"),
    )


def _layers(values: Any, name: str) -> list[Floats]:
    array = numbers(values, name)
    if array.ndim > 2 and array.shape[-1] == 1 != array.shape[-2]:
        array = array[..., 0]
    if array.ndim < 2 or array.shape[-1] != array.shape[-2]:
        raise LevergateError(
            f"`{name}` has shape {list(array.shape)}: give [layer, ..., token, token]."
        )
    layers, tokens = len(array) if array.ndim > 2 else 1, array.shape[-1]
    if layers > MAX_LAYERS or tokens > MAX_TOKENS:
        raise LevergateError(
            f"`{name}` has {layers} layers of {tokens} tokens, and the limit is {MAX_LAYERS} of "
            f"{MAX_TOKENS}: put layers on the first axis, or give fewer."
        )
    means = array.reshape(layers, -1, tokens, tokens).mean(axis=1, dtype=float)
    check_finite(means, name)
    if array.min() < 0:
        raise LevergateError(f"`{name}` has negative weights: give it after the softmax.")
    return [symmetrised(layer) for layer in means]


def _entities(rollouts: Rollouts) -> Entities:
    count = len(shaped(rollouts.coupling, "coupling", {"entity": None, "other entity": None}))
    if count > MAX_ENTITIES:
        raise LevergateError(f"`coupling` has {count} entities, and the limit is {MAX_ENTITIES}.")
    axes: dict[str, int | None] = {"entity": count, "other entity": count}
    graphs = {}
    for name in _ENTITY_GRAPHS:
        if (values := getattr(rollouts, name)) is not None:
            matrix = shaped(values, name, axes).astype(float)
            check_finite(matrix, name)
            if name.endswith("coupling") and matrix.min() < 0:
                raise LevergateError(f"`{name}` has negative weights: give the Hessian's norms.")
            graphs[name] = symmetrised(matrix)
    if rollouts.known_pairs is None:
        return Entities(graphs, None)

    pairs = numbers(rollouts.known_pairs, "known_pairs")
    if pairs.shape[:2] == (count, count):
        known = whole_numbers(shaped(pairs, "known_pairs", axes), "known_pairs", 0, 1) == 1
    else:
        listed = shaped(pairs, "known_pairs", {"pair": None, "end": 2})
        known = np.zeros((count, count), bool)
        known[*whole_numbers(listed, "known_pairs", 0, count - 1).T] = True
    return Entities(graphs, known | known.T)
