"""Fit the BPU's memories to the board's published timings, and judge the fit by families.

    python bench/fit_timing.py FOLDER [--fit]

FOLDER and FOLDER/more each hold throughput.csv and networks/. Without --fit, it reports the
defaults alone. With it, each family of networks is also predicted from a fit to the other five, by
the model and by three rooflines.
"""

import argparse
import csv
import itertools
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray

import opsweep

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

# The first pattern that matches. Only this script knows what a network is.
FAMILIES = {
    "ResNet": "resne",
    "RepVGG": "repvgg",
    "MobileNetV2": "mobilenet",
    "MobileOne": "mobileone",
    "YOLO classifiers": "yolo.*_cls",
    "YOLO detectors": "yolo",
}
# Simulated once, for all folds.
GRID: dict[str, list[float]] = {
    "sram_kib": [2048, 3072, 4096, 6144],
    "bandwidth_gbps": [5.6, 6.4, 7.6],
    "sram_bytes_per_cycle": [192, 240, 320],
}
# Time is nearly linear in the inverse of a rate, so the fit interpolates between the grid's rates.
# Every error that is reported comes from a simulation at the chosen point.
BANDWIDTHS = [tenths / 10 for tenths in range(56, 77)]
SRAM_RATES = list(range(192, 321, 8))


@dataclass
class Network:
    name: str
    path: Path
    board_ms: float

    @property
    def family(self) -> str:
        return next(family for family, start in FAMILIES.items() if re.match(start, self.name))

    def error(self, settings: Mapping[str, float]) -> float:
        run = opsweep.simulate(self.path, "x5", timing_only=True, settings=settings)
        return float(run["accelerator_ms"]) / self.board_ms - 1


def read_networks(folder: Path) -> list[Network]:
    return [
        Network(row["network"], part / f"networks/{row['network']}.onnx", float(row["board_ms"]))
        for part in (folder, folder / "more")
        for row in csv.DictReader((part / "throughput.csv").read_text().splitlines())
    ]


def least_squares(errors: Floats, fitted: Mask) -> int:
    """The best of the candidates, whose relative errors are [network, candidate]."""
    return int((errors[fitted] ** 2).sum(axis=0).argmin())


def interpolation(rates: Sequence[float], knots: Sequence[float]) -> Floats:
    """The weights [rate, knot]."""
    places, known = -1 / np.array(rates), -1 / np.array(knots)
    return np.stack([np.interp(places, known, unit) for unit in np.eye(len(knots))], axis=1)


def model_candidates(networks: Sequence[Network]) -> tuple[list[dict[str, float]], Floats]:
    by_bandwidth = interpolation(BANDWIDTHS, GRID["bandwidth_gbps"])
    by_sram_rate = interpolation(SRAM_RATES, GRID["sram_bytes_per_cycle"])
    errors = []
    for network in networks:
        points = opsweep.explore(network.path, "x5", grid=GRID)["points"]
        times = np.reshape([p["accelerator_ms"] for p in points], [len(v) for v in GRID.values()])
        between = np.einsum("sij,bi,rj->sbr", times, by_bandwidth, by_sram_rate)
        errors.append(between.ravel() / network.board_ms - 1)
    candidates = itertools.product(GRID["sram_kib"], BANDWIDTHS, SRAM_RATES)
    return [dict(zip(GRID, each, strict=True)) for each in candidates], np.array(errors)


def layers_of(network: Network) -> Floats:
    """The MACs, weights and activations of each product, as [3, layer]."""
    graph = onnx.shape_inference.infer_shapes(onnx.load(network.path)).graph
    shapes = {each.name: list(each.dims) for each in graph.initializer}
    for value in (*graph.input, *graph.value_info, *graph.output):
        shapes[value.name] = [dim.dim_value for dim in value.type.tensor_type.shape.dim]
    layers = []
    for node in graph.node:
        if node.op_type in ("Conv", "Gemm"):
            x, w, y = (math.prod(shapes[name]) for name in (*node.input[:2], node.output[0]))
            layers.append((y * w / shapes[node.output[0]][1], w, x + y))
    return np.array(layers, np.float64).T


def roofline_candidates(networks: Sequence[Network]) -> dict[str, Floats]:
    """Each has three constants: MACs and bytes in a millisecond, and a time to launch."""
    rate = np.geomspace(1e9, 4e9, 100)[:, None, None]
    bandwidth = np.geomspace(3e6, 6e7, 150)[None, :, None]
    launch = np.linspace(0, 0.3, 31)
    errors: dict[str, list[Floats]] = {}
    for network in networks:
        macs, weights, activations = layers_of(network)
        forms = {
            "weights": np.maximum(macs / rate, weights / bandwidth),
            "all bytes": np.maximum(macs / rate, (weights + activations) / bandwidth),
            "no overlap": macs / rate + weights / bandwidth,
        }
        for form, times in forms.items():
            total = times.sum(axis=2, keepdims=True) + launch
            errors.setdefault(form, []).append(total.ravel() / network.board_ms - 1)
    return {form: np.array(each) for form, each in errors.items()}


def held_out_columns(networks: Sequence[Network]) -> dict[str, Floats]:
    candidates, interpolated = model_candidates(networks)
    rooflines = roofline_candidates(networks)
    everything = np.ones(len(networks), bool)
    print(f"Fitted to all: {candidates[least_squares(interpolated, everything)]}")
    titles = ["Model, held out", *(f"Roofline, {form}" for form in rooflines)]
    columns = np.zeros((len(titles), len(networks)))
    for family in FAMILIES:
        held = np.array([network.family == family for network in networks])
        settings = candidates[least_squares(interpolated, ~held)]
        print(f"Without {family}: {settings}")
        columns[0, held] = [each.error(settings) for each in itertools.compress(networks, held)]
        for column, errors in zip(columns[1:], rooflines.values(), strict=True):
            column[held] = errors[held, least_squares(errors, ~held)]
    return dict(zip(titles, columns, strict=True))


def print_errors(networks: Sequence[Network], columns: Mapping[str, Floats]) -> None:
    rows = [["Network", "Board, ms", *columns], ["---"] * (2 + len(columns))]
    for index, network in enumerate(networks):
        errors = [f"{column[index]:+.1%}" for column in columns.values()]
        rows.append([network.name, f"{network.board_ms:.3f}", *errors])
    for title, summary in (("Mean", np.mean), ("Worst", np.max)):
        rows.append([title, "", *(f"{summary(abs(each)):.1%}" for each in columns.values())])
    for row in rows:
        print(f"| {' | '.join(row)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--fit", action="store_true")
    arguments = parser.parse_args()
    networks = read_networks(arguments.folder)
    columns = {"Model, defaults": np.array([network.error({}) for network in networks])}
    if arguments.fit:
        columns |= held_out_columns(networks)
    print_errors(networks, columns)


if __name__ == "__main__":
    main()
