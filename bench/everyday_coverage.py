"""The share of real networks' layers whose operator and attributes occur in the `onnx` nightly.

    make layers ARGS="--held-out build/held-out"
    PYTHONPATH=build/python:scripts python bench/everyday_coverage.py build/held-out/A/*.onnx

A model's inputs must have fixed sizes: it is run once, to learn its shapes. Its layers are its
standard nodes, shape arithmetic included, but for control flow, operators on sequences, nodes on
empty tensors and nodes that read only constants. Two layers are distinct if they differ in
operator, attributes or shape class (scripts/harvest/shape_class.py). A layer is covered if a case
that has values holds a node with the same operator and attributes, in any type and at any size.

Attributes are compared by meaning (scripts/harvest/meaning.py):

- Defaults are filled in, negative axes count from the front, and auto_pad is the pads it gives.
- An input that is a parameter is an attribute, whatever the opset: axes, pads, steps, Clip's
  bounds, a scalar exponent. The other operand of Add or Mul is data, even if it is a scalar.
- Conv's kernel is that of its weights, and its group is dense, grouped or depthwise.
- Resize has a factor for each axis, whether it was given scales or sizes: a whole number, the
  inverse of one, or else just "up", "down" or "spread" (from a single element).
- Floats such as epsilon and alpha count, and must be the same float32.
- Pure sizes do not count: Reshape's and Expand's targets, slice bounds, split sizes, repeats, k,
  hidden_size, Range's bounds and Gather's indices. Nor does what cannot change the result, such
  as momentum, or nearest_mode in a linear Resize.

The second share counts each operator and its attributes once, whatever its shape classes. The
total counts a layer once, however many of the models have it.
"""

import argparse
from collections import Counter
from pathlib import Path

import onnx

import opsweep
from harvest.layer import is_plain, layers, parameter_names, read_node
from harvest.meaning import Meaning, meaning
from harvest.shape_class import ShapeClass, shape_class
from harvest.trace import by_inference, by_running

Distinct = set[tuple[Meaning, ShapeClass]]


def distinct_layers(path: Path) -> Distinct:
    return {(meaning(layer), shape_class(layer)) for layer in layers(by_running(onnx.load(path)))}


def meanings_in(case: opsweep.PlannedCase) -> set[Meaning]:
    model = onnx.load_from_string(case.model)
    trace = by_inference(model, {})
    parameters = {
        name
        for node in trace.nodes
        for index, name in enumerate(node.input)
        if name and index in parameter_names(node.op_type, trace.opset)
    }
    if parameters - trace.initializers:
        trace = by_inference(model, case.inputs)
    nodes = [node for node in trace.nodes if is_plain(node, trace)]
    return {meaning(read_node(node, trace, set(trace.initializers))) for node in nodes}


def covered(wanted: set[Meaning]) -> set[Meaning]:
    """Builds the cheapest cases first, and no more of an operator once it lacks nothing."""
    missing = set(wanted)
    for case in sorted(opsweep.cases("onnx", level="nightly"), key=lambda case: case.cost):
        if not case.placement_only and any(entry.op == case.op for entry in missing):
            missing -= meanings_in(case)
    return wanted - missing


def share(part: int, whole: int) -> str:
    return f"{part:4} of {whole:4} {part / max(whole, 1):6.1%}"


def row(name: str, found: Distinct, present: set[Meaning]) -> str:
    meanings = {entry for entry, _ in found}
    by_layer = share(sum(entry in present for entry, _ in found), len(found))
    return f"{name:24}{by_layer:24}{share(len(meanings & present), len(meanings))}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("models", nargs="+", type=Path, metavar="MODEL")
    models = {path: distinct_layers(path) for path in parser.parse_args().models}
    everything: Distinct = set().union(*models.values())
    present = covered({entry for entry, _ in everything})

    print(f"{'Model':24}{'Distinct layers':24}Operator and attributes")
    for path, found in models.items():
        print(row(path.stem, found, present))
    print(row("total", everything, present))

    misses = Counter(entry for entry, _ in everything if entry not in present)
    if misses:
        print("\nMissing, with the number of distinct layers:")
    for entry in sorted(misses, key=str):
        users = [path.stem for path, found in models.items() if entry in dict(found)]
        print(f"{misses[entry]:3}  {entry}  ({', '.join(users)})")


if __name__ == "__main__":
    main()
