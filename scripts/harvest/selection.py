"""Sorts layers into classes, and keeps as many as the nightly can afford."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from .layer import Layer
from .meaning import Meaning, meaning
from .network import Network
from .shape_class import ShapeClass, shape_class

# Each line becomes several nightly cases.
MOST_LINES = 1180
MOST_CONVS = 250
MOST_OF_ANOTHER_OPERATOR = 45


@dataclass
class LayerClass:
    meaning: Meaning
    shape: ShapeClass
    example: Layer
    source: str
    networks: set[str] = field(default_factory=set)
    families: set[str] = field(default_factory=set)


def classify(found: Iterable[tuple[Network, Layer]]) -> list[LayerClass]:
    """The example of each class is its cheapest member."""
    classes: dict[Hashable, LayerClass] = {}
    for network, layer in found:
        key = meaning(layer), shape_class(layer)
        entry = classes.setdefault(key, LayerClass(*key, layer, network.name))
        entry.networks.add(network.name)
        entry.families.add(network.family)
        if _cost(layer) < _cost(entry.example):
            entry.example, entry.source = layer, network.name
    return list(classes.values())


def select(classes: list[LayerClass]) -> list[LayerClass]:
    """The commonest class of every meaning, whatever the limits; then others while there is room.

    Families are counted, not networks, so that ten sizes of one detector have one vote.
    """
    commonest = sorted(classes, key=lambda c: (-len(c.families), _cost(c.example)))
    kept: dict[Meaning, LayerClass] = {}
    forms: Counter[Hashable] = Counter()
    others = []
    for entry in commonest:
        form = entry.meaning, entry.shape.form
        forms[form] += 1
        if kept.setdefault(entry.meaning, entry) is not entry:
            # A new form tests more than yet another size of one that is there already.
            worth = len(entry.families) / math.sqrt(forms[form])
            others.append((worth, entry))

    chosen = list(kept.values())
    counts = Counter(entry.meaning.op for entry in chosen)
    for _, entry in sorted(others, key=lambda pair: -pair[0]):
        op = entry.meaning.op
        limit = MOST_CONVS if op == "Conv" else MOST_OF_ANOTHER_OPERATOR
        if len(chosen) < MOST_LINES and counts[op] < limit:
            chosen.append(entry)
            counts[op] += 1
    return sorted(chosen, key=lambda c: (c.meaning.op, -len(c.networks), str(c.meaning)))


def _cost(layer: Layer) -> int:
    elements = sum(tensor.size for tensor in (*layer.inputs, *layer.outputs) if tensor)
    if layer.op == "Conv":
        return elements + layer.outputs[0].size * math.prod(layer.input(1).shape[1:])
    if layer.op in ("Gemm", "MatMul"):
        return elements + layer.outputs[0].size * layer.input(0).shape[-1]
    return elements
