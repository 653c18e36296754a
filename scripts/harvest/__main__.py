"""Rewrites conformance/cases/everyday/ from the networks in `sources`."""

import argparse
import os
from pathlib import Path

from .cache import traced
from .data_file import write_layers, write_networks
from .layer import layers
from .selection import classify, select
from .sources import files

ROOT = Path(__file__).parents[2]
DATA = ROOT / "conformance/cases/everyday"
CACHE = ROOT / "build/harvest/traces"


def harvest(x5_data: Path) -> None:
    networks = [*files.x5_networks(x5_data), *files.light_networks(), *files.hub_networks()]
    classes = classify(
        (network, layer) for network in networks for layer in layers(traced(network, CACHE))
    )
    chosen = select(classes)
    write_layers(DATA / "layers.jsonl", chosen)
    write_networks(DATA / "networks.csv", networks)
    print(f"Kept {len(chosen)} of the {len(classes)} distinct layers of {len(networks)} networks")


def main() -> None:
    parser = argparse.ArgumentParser(prog="harvest", description=__doc__)
    parser.parse_args()
    if not os.environ.get("OPSWEEP_X5_DATA"):
        parser.error("set OPSWEEP_X5_DATA: see docs/performance.md")
    harvest(Path(os.environ["OPSWEEP_X5_DATA"]))


if __name__ == "__main__":
    main()
