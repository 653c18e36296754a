"""Exports and runs each network once. Delete a network's file to have it done again."""

import pickle
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx

from .network import Network
from .trace import Trace, by_running


def traced(network: Network, folder: Path) -> Trace:
    path = folder / f"{network.name}.pickle"
    if not path.exists():
        print(f"Exporting {network.name}", flush=True)
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder) as scratch:
            model = Path(scratch) / "model.onnx"
            network.export(model)
            path.write_bytes(pickle.dumps(by_running(onnx.load(model))))
    trace: Trace = pickle.loads(path.read_bytes())
    return trace
