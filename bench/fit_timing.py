"""Fit the BPU's physical parameters to the board's published timings, and print the errors.

    python bench/fit_timing.py FOLDER [--evaluations N]

FOLDER holds throughput.csv and networks/. With no evaluations, it reports the defaults alone.
"""

import argparse
import csv
import random
import statistics
from collections.abc import Iterable, Mapping
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import opsweep

Point = tuple[float, ...]
Times = Mapping[str, float]

CHOICES: dict[str, list[float]] = {
    "sram_kib": [1024, 1536, 2048, 3072, 4096, 6144, 8192],
    "weight_share": [0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6],
    "bandwidth_gbps": [6, 6.4, 6.8, 7.2, 7.6, 8, 8.5, 9, 9.6, 10.4, 11.2, 12.8],
    "array_inputs": [4, 8, 16, 32, 64],
    "array_outputs": [8, 16, 32, 64],
    "array_rows": [1, 2, 4],
    "array_columns": [1, 2, 4, 8, 16],
    "drain_cycles": [0, 1, 2, 3, 4, 6, 8, 10, 12, 16, 24],
    "sram_bytes_per_cycle": [16, 24, 32, 48, 64, 128, 256],
}
ARRAY = [i for i, name in enumerate(CHOICES) if name.startswith("array")]
CENTRE: Point = (4096, 0.35, 8, 16, 16, 2, 4, 4, 64)
LAUNCH_MS = [step / 100 for step in range(16)]


def simulate(path: Path, settings: Mapping[str, float]) -> float:
    run = opsweep.simulate(path, "x5", timing_only=True, settings=settings)
    return float(run["accelerator_ms"])


class Fit:
    """Each network is one subgraph, so its launch adds a constant and needs no simulation."""

    def __init__(self, folder: Path, pool: ProcessPoolExecutor) -> None:
        with (folder / "throughput.csv").open() as table:
            self.board = {row["network"]: float(row["board_ms"]) for row in csv.DictReader(table)}
        self.paths = [folder / "networks" / f"{name}.onnx" for name in self.board]
        self.pool = pool
        self.known: dict[Point, Times] = {}

    def times(self, settings: Mapping[str, float]) -> Times:
        times = self.pool.map(simulate, self.paths, [settings] * len(self.paths))
        return dict(zip(self.board, times, strict=True))

    def evaluate(self, point: Point) -> None:
        self.known[point] = self.times(dict(zip(CHOICES, point, strict=True), launch_cycles=0))

    def error(self, name: str, point: Point, launch: float) -> float:
        return (self.known[point][name] + launch) / self.board[name] - 1

    def best(self, names: Iterable[str]) -> tuple[Point, float]:
        """By least squares of the relative errors on these networks."""
        chosen = list(names)
        return min(
            ((point, launch) for point in self.known for launch in LAUNCH_MS),
            key=lambda fit: sum(self.error(name, *fit) ** 2 for name in chosen),
        )

    def others(self, left_out: str) -> list[str]:
        return [name for name in self.board if name != left_out]

    def search(self, evaluations: int) -> None:
        """Steps from the best point of one leave-one-out fit after another."""
        rng = random.Random(0)
        self.evaluate(CENTRE)
        while len(self.known) < evaluations:
            point = self.best(self.others(rng.choice(list(self.board))))[0]
            while point in self.known:
                point = neighbour(point, rng)
            self.evaluate(point)


def neighbour(point: Point, rng: random.Random) -> Point:
    """A step in a few parameters. The array mostly changes its shape and not its size."""
    lists = list(CHOICES.values())
    places = [values.index(value) for values, value in zip(lists, point, strict=True)]
    for i in rng.sample(range(len(lists)), rng.randint(1, 3)):
        if i in ARRAY:
            places[i] += 1
            places[rng.choice(ARRAY)] -= 1
        else:
            places[i] += rng.choice((-2, -1, -1, 1, 1, 2))
    if not all(0 <= place < len(values) for values, place in zip(lists, places, strict=True)):
        return point
    return tuple(values[place] for values, place in zip(lists, places, strict=True))


def print_errors(title: str, errors: Mapping[str, float], board: Times) -> None:
    print(f"\n{title}\n\n| Network | Board, ms | Model, ms | Error |\n|---|---|---|---|")
    for name, error in errors.items():
        print(f"| {name} | {board[name]:.3f} | {board[name] * (1 + error):.3f} | {error:+.1%} |")
    sizes = [abs(error) for error in errors.values()]
    print(f"\nmean {statistics.mean(sizes):.1%}, worst {max(sizes):.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--evaluations", type=int, default=0)
    arguments = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        fit = Fit(arguments.folder, pool)
        errors = {name: time / fit.board[name] - 1 for name, time in fit.times({}).items()}
        print_errors("The defaults", errors, fit.board)
        if not arguments.evaluations:
            return
        fit.search(arguments.evaluations)
    point, launch = fit.best(fit.board)
    title = f"Fitted: {dict(zip(CHOICES, point, strict=True))}, launch {launch} ms"
    print_errors(title, {name: fit.error(name, point, launch) for name in fit.board}, fit.board)
    held_out = {name: fit.error(name, *fit.best(fit.others(name))) for name in fit.board}
    print_errors("Each network, fitted to the other eleven", held_out, fit.board)


if __name__ == "__main__":
    main()
