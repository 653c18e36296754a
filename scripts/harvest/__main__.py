"""Rewrites conformance/cases/everyday/ from the networks in `sources`."""

import argparse
import os
from pathlib import Path

import onnx

from .cache import ExportError, exported, traced
from .data_file import write_layers, write_networks
from .layer import layers
from .network import Network
from .selection import classify, select
from .sources import files
from .sources.held_out import HELD_OUT
from .sources.packaged import PACKAGED
from .sources.written import WRITTEN

ROOT = Path(__file__).parents[2]
DATA = ROOT / "conformance/cases/everyday"
CACHE = ROOT / "build/harvest/traces"


def harvest(networks: list[Network]) -> None:
    classes = classify(
        (network, layer) for network in networks for layer in layers(traced(network, CACHE))
    )
    chosen = select(classes)
    write_layers(DATA / "layers.jsonl", chosen)
    write_networks(DATA / "networks.csv", networks)
    print(f"Kept {len(chosen)} of the {len(classes)} distinct layers of {len(networks)} networks")


def export_held_out(folder: Path) -> None:
    for group, networks in HELD_OUT.items():
        (folder / group).mkdir(parents=True, exist_ok=True)
        for network in networks:
            path = folder / group / f"{network.name}.onnx"
            if not path.exists():
                onnx.save(
                    onnx.shape_inference.infer_shapes(exported(network), data_prop=True), path
                )


def all_networks(parser: argparse.ArgumentParser) -> list[Network]:
    x5_data = os.environ.get("OPSWEEP_X5_DATA")
    x5 = files.x5_networks(Path(x5_data)) if x5_data else []
    if not x5:
        parser.error("set OPSWEEP_X5_DATA to the folder that holds networks/")
    return [*x5, *files.light_networks(), *files.hub_networks(), *PACKAGED, *WRITTEN]


def main() -> None:
    parser = argparse.ArgumentParser(prog="harvest", description=__doc__)
    parser.add_argument(
        "--held-out",
        type=Path,
        metavar="FOLDER",
        help="instead, export the held-out networks for bench/everyday_coverage.py",
    )
    arguments = parser.parse_args()
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    try:
        if arguments.held_out:
            export_held_out(arguments.held_out)
        else:
            harvest(all_networks(parser))
    except ExportError as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
