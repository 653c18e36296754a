"""Verifies conv_engine.sv on opsweep's cases, with random stalls on both of its streams.

Run as a script, it builds the design under Icarus Verilog and runs itself there.
"""

import math
import os
import random
import sys
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.handle import HierarchyObject
from cocotb.simtime import get_sim_time
from cocotb.triggers import ClockCycles, RisingEdge, SimTimeoutError, with_timeout
from cocotb.types import LogicArray

from opsweep.bench import Bench, BenchCase, Node

HERE = Path(__file__).resolve().parent
MEMORY_WORDS = 4096
MOST_CYCLES = 10_000
STALL_CHANCE = 0.3


def word_of(*fields: int) -> int:
    return int.from_bytes(bytes(fields), "little")


def packets_of(node: Node) -> list[list[int]]:
    """One for each image, as conv_engine.sv lays them out."""
    images, weights = node.inputs[:2]
    count, height, width, channels = images.shape
    _, rows, columns, filters = node.outputs[0].shape
    window, set_up = node.attributes, node.set_up
    head = [
        word_of(height, width, math.ceil(channels / 4), filters),
        word_of(*window["kernel_shape"], *window["strides"]),
        word_of(*window["dilations"], *window["pads"][:2]),
        word_of(rows, columns),
    ]
    for bias, multiplier, shift in zip(
        set_up["biases"], set_up["multipliers"], set_up["shifts"], strict=True
    ):
        head += [bias % 2**32, shift << 25 | multiplier]
    size = images.word_count // count
    return [head + weights.words + images.words[i * size : (i + 1) * size] for i in range(count)]


def objection_to(case: BenchCase) -> str | None:
    if len(case.nodes) > 1:
        return "the case has other nodes"
    images, weights = case.node.inputs[:2]
    filters = weights.shape[0]
    if 4 + 2 * filters + weights.word_count + images.word_count // images.shape[0] > MEMORY_WORDS:
        return "it does not fit the engine's memory"
    if math.prod(case.outputs[0].shape) * weights.word_count // filters > MOST_CYCLES:
        return "too slow to simulate"
    return None


async def send(dut: HierarchyObject, packet: list[int]) -> None:
    for index, word in enumerate(packet):
        dut.s_axis_tvalid.value = 0
        while random.random() < STALL_CHANCE:
            await RisingEdge(dut.aclk)
        dut.s_axis_tdata.value = word
        dut.s_axis_tlast.value = index == len(packet) - 1
        dut.s_axis_tvalid.value = 1
        await RisingEdge(dut.aclk)
        while not dut.s_axis_tready.value:
            await RisingEdge(dut.aclk)
    dut.s_axis_tvalid.value = 0


async def receive(dut: HierarchyObject) -> list[LogicArray]:
    words = []
    while True:
        dut.m_axis_tready.value = random.random() >= STALL_CHANCE
        await RisingEdge(dut.aclk)
        if not dut.m_axis_tvalid.value:
            await RisingEdge(dut.m_axis_tvalid)  # Python sleeps while the engine computes.
        elif dut.m_axis_tready.value:
            words.append(dut.m_axis_tdata.value)
            if dut.m_axis_tlast.value:
                return words


async def convolve(dut: HierarchyObject, node: Node) -> list[LogicArray]:
    words = []
    for packet in packets_of(node):
        await send(dut, packet)
        words += await receive(dut)
    return words


async def reset(dut: HierarchyObject) -> None:
    dut.s_axis_tvalid.value = 0
    dut.aresetn.value = 0
    await ClockCycles(dut.aclk, 2)
    dut.aresetn.value = 1
    await RisingEdge(dut.aclk)


@cocotb.test()
async def matches_the_reference(dut: HierarchyObject) -> None:
    Clock(dut.aclk, 1, "ns").start()
    await reset(dut)
    with Bench(
        HERE / "engine.toml",
        name="conv_engine",
        layout="nhwc",
        word_bits=32,
        align=4,
        level=os.environ.get("LEVEL", "smoke"),
        seed=int(os.environ.get("SEED", "0")),
        out=os.environ["OUT"],
    ) as bench:
        for case in bench:
            if objection := objection_to(case):
                case.skip(objection)
                continue
            start = get_sim_time("ns")
            try:
                words = await with_timeout(convolve(dut, case.node), 20 * MOST_CYCLES, "ns")
            except SimTimeoutError:
                case.fail("the engine hung")
                await reset(dut)
                continue
            result = case.check([words], cycles=round(get_sim_time("ns") - start))
            if result["verdict"] == "fail":
                cocotb.log.error("%s: %s", case.id, result["pattern"] or result["message"])


def main() -> int:
    from cocotb_tools.runner import get_results, get_runner

    variant = sys.argv[1]
    runner = get_runner("icarus")
    runner.build(
        sources=[HERE / "conv_engine.sv"],
        hdl_toplevel="conv_engine",
        defines={"BUG": 1} if variant == "bug" else {},
        build_dir=HERE / "build" / variant,
        timescale=("1ns", "1ps"),
    )
    results = runner.test(
        test_module=Path(__file__).stem,
        hdl_toplevel="conv_engine",
        seed=os.environ.get("SEED", "0"),
        extra_env={"OUT": str(HERE / "runs" / variant)},
    )
    tests, failures = get_results(results)
    return 0 if tests > 0 and failures == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
