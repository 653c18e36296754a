"""The NPU's array beside SCALE-Sim 3, on ten layers and three array sizes.

python bench/scale_sim.py PYTHON_WITH_SCALESIM
"""

import csv
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from workloads import Layer

import opsweep

LAYERS = [
    Layer("3x3, 14x14", 16, 3, 32, 32),
    Layer("3x3, 7x7, deep", 9, 3, 96, 64),
    Layer("3x3, stride 2", 29, 3, 24, 48, 2),
    Layer("1x1, 28x28", 28, 1, 64, 40),
    Layer("1x1, 7x7, wide", 7, 1, 160, 320),
    Layer("5x5", 16, 5, 20, 50),
    Layer("7x7, 3 channels", 45, 7, 3, 64, 2),
    Layer("11x11, stride 4", 51, 11, 3, 96, 4),
    Layer("GEMM 1x500x100", 1, 1, 500, 100),
    Layer("GEMM 169x300x70", 13, 1, 300, 70),
]
ARRAYS = [(16, 16), (32, 32), (64, 32)]
UNCONSTRAINED = {
    "sram_kib": 65536,
    "bandwidth_gbps": 10000,
    "dram_latency": 0,
    "sram_bytes_per_cycle": 65536,
    "dram_row_miss": 0,
    "dram_turnaround": 0,
}


@dataclass(frozen=True)
class PeerRun:
    cycles: list[int]
    seconds: float
    peak_bytes: int


def configuration(rows: int, columns: int) -> str:
    operands = ("Ifmap", "Filter", "Ofmap")
    sections: dict[str, dict[str, object]] = {
        "general": {"run_name": "run"},
        "run_presets": {"InterfaceBandwidth": "CALC", "UseRamulatorTrace": False},
        "architecture_presets": {
            **{"ArrayHeight": rows, "ArrayWidth": columns, "Dataflow": "ws"},
            **{f"{name}SramSzkB": 2048 for name in operands},
            **{f"{name}Offset": i * 10**7 for i, name in enumerate(operands)},
            **{"ReadRequestBuffer": 32, "WriteRequestBuffer": 32},
        },
        "layout": {
            f"{name}{key}": value
            for name in operands[:2]
            for key, value in (
                ("CustomLayout", False),
                ("SRAMBankBandwidth", 10),
                ("SRAMBankNum", 10),
                ("SRAMBankPort", 2),
            )
        },
        "sparsity": {"SparsitySupport": False},
    }
    return "".join(
        f"[{name}]\n" + "".join(f"{key} = {value}\n" for key, value in keys.items())
        for name, keys in sections.items()
    )


def run_scale_sim(python: str, layers: list[Layer], rows: int, columns: int) -> PeerRun:
    script = (
        "from scalesim.scale_sim import scalesim\n"
        "scalesim(True, False, 'array.cfg', 'layers.csv', 'layout.csv').run_scale()"
    )
    with TemporaryDirectory() as folder:
        Path(folder, "array.cfg").write_text(configuration(rows, columns))
        Path(folder, "layout.csv").write_text("header\n")
        lines = [
            f"L,{x.side},{x.side},{x.kernel},{x.kernel},{x.channels},{x.filters},{x.stride},"
            for x in layers
        ]
        Path(folder, "layers.csv").write_text("\n".join(["header", *lines]))
        start = time.perf_counter()
        process = subprocess.Popen([python, "-c", script], cwd=folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            raise RuntimeError("SCALE-Sim failed")
        with Path(folder, "run/COMPUTE_REPORT.csv").open() as report:
            table = csv.DictReader(report, skipinitialspace=True)
            cycles = [int(row["Total Cycles"]) - int(row["Stall Cycles"]) for row in table]
    return PeerRun(cycles, seconds, usage.ru_maxrss * 1024)


def run_npu(layer: Layer, rows: int, columns: int, timing_only: bool) -> dict[str, Any]:
    settings = {**UNCONSTRAINED, "array_rows": rows, "array_columns": columns}
    model = layer.model()
    return opsweep.simulate(model, "armnn-nnapi", settings=settings, timing_only=timing_only)


def main() -> None:
    python = str(Path(sys.argv[1]).absolute())
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        peers = list(pool.map(lambda array: run_scale_sim(python, LAYERS, *array), ARRAYS))
    print("| Layer | " + " | ".join(f"{rows}x{columns}" for rows, columns in ARRAYS) + " |")
    print("|---" * (len(ARRAYS) + 1) + "|")
    errors = []
    for i, layer in enumerate(LAYERS):
        cells = []
        for array, peer in zip(ARRAYS, peers, strict=True):
            ours = run_npu(layer, *array, timing_only=True)["busy_cycles"]["array"]
            errors.append(ours / peer.cycles[i] - 1)
            cells.append(f"{ours} / {peer.cycles[i]}")
        print(f"| {layer.name} | {' | '.join(cells)} |")
    print(f"\nOurs / SCALE-Sim's cycles. The worst difference is {max(errors, key=abs):+.2%}.")


if __name__ == "__main__":
    main()
