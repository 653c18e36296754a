"""Exports and runs each network once. Delete a network's file to have it done again."""

import multiprocessing
import pickle
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx

from .network import Network
from .trace import Trace, by_running


class ExportError(Exception):
    pass


def exported(network: Network) -> onnx.ModelProto:
    print(f"Exporting {network.name}", flush=True)
    with TemporaryDirectory() as scratch:
        path = Path(scratch) / "model.onnx"
        # PyTorch and TensorFlow each bring their own protobuf, and cannot share a process.
        child = multiprocessing.get_context("fork").Process(target=network.export, args=(path,))
        child.start()
        child.join()
        if child.exitcode:
            raise ExportError(f"{network.name} could not be exported")
        return onnx.load(path)


def traced(network: Network, folder: Path) -> Trace:
    path = folder / f"{network.name}.pickle"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps(by_running(exported(network))))
    trace: Trace = pickle.loads(path.read_bytes())
    return trace
