"""The scheduler, the memories, and what a run says of its time."""

import csv
import json
import random
import statistics

import numpy as np
import onnx
import pytest

import opsweep
from models import BETWEEN_TILES, parsed, residual_network

MODELS = {"bpu": "x5", "npu": "snpe-dsp"}
NETWORKS = ["resnet18", "mobilenet_v2", "mobileone_s0", "yolov8n_cls", "yolov8n"]
# The range of each resource, from which the property tests draw.
RESOURCES = {
    "sram_kib": (384, 16384),
    "bandwidth_gbps": (2, 64),
    "sram_bytes_per_cycle": (32, 2048),
}
ENERGY = {"mac": 0.25, "sram_byte": 1.5, "dram_byte": 20}


@pytest.fixture
def published(data_folder):
    return lambda name: data_folder("OPSWEEP_X5_DATA") / f"networks/{name}.onnx"


def timed(model, target="x5", **settings):
    return opsweep.simulate(model, target, timing_only=True, settings=settings)


def with_weights(text, **shapes):
    rng = np.random.default_rng(0)
    weights = {
        name: (rng.standard_normal(shape) / np.sqrt(np.prod(shape[1:]))).astype(np.float32)
        for name, shape in shapes.items()
    }
    return parsed(text, **weights)


def tall_network():
    """Halos, a stride, a residual and a Concat, on 15 MB of activations in all."""
    text = """g (float[1,4,1200,64] x) => (float[1,4,300,16] y) {
        a = Conv<pads=[1,1,1,1]>(x, u)  b = Relu(a)
        c = Conv<pads=[2,2,2,2], group=32>(b, d)  e = Add(c, b)
        f = MaxPool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1]>(e)
        h = Conv<pads=[1,1,1,1]>(f, v)  i = Concat<axis=1>(f, h)
        y = Conv<strides=[2,2]>(i, w) }"""
    return with_weights(text, u=(32, 4, 3, 3), d=(32, 1, 5, 5), v=(32, 32, 3, 3), w=(4, 64, 1, 1))


def draw(rng, resource):
    low, high = RESOURCES[resource]
    return round(low * (high / low) ** rng.random())


@pytest.mark.parametrize("target", MODELS.values(), ids=MODELS)
@pytest.mark.parametrize("resource", RESOURCES)
@pytest.mark.parametrize("network", NETWORKS)
def test_more_hardware_is_never_slower_and_no_run_beats_its_floors(
    published, network, resource, target
):
    rng = random.Random(f"{network} {resource} {target}")
    fixed = {other: draw(rng, other) for other in RESOURCES if other != resource}
    values = sorted(draw(rng, resource) for _ in range(4))
    values = sorted([*values, values[1] * 9 // 8 + 1])
    least = float("inf")
    for value in values:
        run = timed(published(network), target, **fixed, **{resource: value})
        assert run["cycles"] <= 1.01 * least, (fixed, value)
        least = min(least, run["cycles"])
        for count in ("macs", "dram_bytes", "sram_bytes"):
            assert 0 < run[count] <= run["cycles"] * run["peak"][f"{count}_per_cycle"]


@pytest.mark.parametrize("target", MODELS.values(), ids=MODELS)
def test_a_large_sram_still_offers_the_smallest_tiles(target):
    text = "g (float[1,16,32,32] x) => (float[1,16,32,32] y) { y = Conv<pads=[1,1,1,1]>(x, w) }"
    model = with_weights(text, w=(16, 16, 3, 3))
    small, large = (timed(model, target, sram_kib=kib)["cycles"] for kib in (128, 4096))
    assert large <= 1.01 * small


@pytest.mark.parametrize("target", MODELS.values(), ids=MODELS)
def test_every_weight_crosses_srams_ports_twice(target):
    text = "g (float[1,256,7,7] x) => (float[1,256,5,5] y) { y = Conv(x, w) }"
    run = timed(with_weights(text, w=(256, 256, 3, 3)), target, sram_bytes_per_cycle=1)
    assert run["cycles"] > 2 * 256 * 256 * 9
    assert run["nodes"][0]["bound"] == "sram"


@pytest.mark.parametrize("target", MODELS.values(), ids=MODELS)
def test_activations_larger_than_sram_stay_in_it_and_keep_their_values(target):
    small, large = (
        opsweep.simulate(tall_network(), target, settings={"sram_kib": kib})
        for kib in (1024, 16384)
    )
    assert small["bit_exact"]
    assert np.array_equal(small["outputs"][0]["values"], large["outputs"][0]["values"])
    one_activation = 32 * 1200 * 64
    assert small["dram_bytes"] < one_activation


def test_a_cascade_takes_the_same_cycles_without_values():
    run = opsweep.simulate(tall_network(), "x5", settings={"sram_kib": 1024})
    assert run["cycles"] == timed(tall_network(), sram_kib=1024)["cycles"]


@pytest.mark.parametrize("fault", BETWEEN_TILES)
def test_a_fault_of_the_cascades_breaks_the_match(fault):
    run = opsweep.simulate(tall_network(), "x5", settings={"sram_kib": 1024}, fault=fault)
    assert run["bit_exact"] is False


def test_weights_arrive_while_the_array_works():
    text = """g (float[1,512,16,16] x) => (float[1,512,16,16] y) {
        a = Conv<pads=[1,1,1,1]>(x, u)  y = Conv<pads=[1,1,1,1]>(a, w) }"""
    run = timed(
        with_weights(text, u=(512, 512, 3, 3), w=(512, 512, 3, 3)), sram_kib=2048, bandwidth_gbps=8
    )
    both = [run["busy_cycles"][unit] for unit in ("conv", "prefetch")]
    assert min(both) > 0.8 * max(both)
    assert run["cycles"] < 0.65 * sum(both)


def test_weight_share_is_accepted_and_changes_nothing():
    cycles = {timed(residual_network(), weight_share=share)["cycles"] for share in (0, 0.4, 0.7)}
    assert len(cycles) == 1


@pytest.mark.parametrize("other", ["c", "z"], ids=["scalar", "in another order"])
def test_an_elementwise_node_moves_each_byte_once_whatever_its_operands_order(other):
    text = f"""g (float[2,2,400,32] q, float[2,2,32,400] k, float[2,2,400,400] z)
        => (float[2,2,400,400] y) <float c = {{0.177}}> {{
        qk = MatMul(q, k)  y = Mul(qk, {other}) }}"""
    product = timed(parsed(text), sram_kib=96)["nodes"][1]
    # Its operands and its result, and for another order a copy that is written and read.
    passes = 2 if other == "c" else 5
    assert product["dram_bytes"] < 1.5 * passes * 4 * 400 * 400


@pytest.mark.parametrize("setting", ["dram_row_miss", "dram_turnaround"])
def test_drams_penalties_cost_time(setting):
    free, dear = (timed(tall_network(), sram_kib=96, **{setting: each}) for each in (0, 200))
    assert dear["cycles"] > 1.05 * free["cycles"]


def test_the_time_is_split_for_each_unit_and_node():
    text = "g (float[1,2048] x) => (float[1,1000] y) { y = Gemm<transB=1>(x, w) }"
    run = timed(with_weights(text, w=(1000, 2048)), bandwidth_gbps=1)
    (node,) = run["nodes"]
    assert (node["bound"], max(node["time"], key=node["time"].get)) == ("dram", "weights")
    assert run["units"]["conv"]["weights"] > 0.8 * run["cycles"]
    run = timed(tall_network(), bandwidth_gbps=100, sram_bytes_per_cycle=4096)
    assert run["nodes"][0]["bound"] == "conv"
    assert all(sum(node["time"].values()) == node["cycles"] for node in run["nodes"])
    assert all(min(unit.values()) >= 0 for unit in run["units"].values())
    text = "g (float[1,64,400,64] x) => (float[1,64,398,62] y) { y = Conv(x, w) }"
    run = timed(with_weights(text, w=(64, 64, 3, 3)), bandwidth_gbps=100)
    assert run["units"]["load"]["buffer"] > 0.5 * run["cycles"]


def test_a_launch_is_a_row_of_its_own(cli, tmp_path):
    without, launched = (timed(residual_network(), launch_cycles=each) for each in (0, 50_000))
    assert launched["nodes"] == without["nodes"]
    assert launched["cycles"] - without["cycles"] == launched["launch_cycles"] == 100_000
    onnx.save(residual_network(), tmp_path / "net.onnx")
    arguments = [tmp_path / "net.onnx", "--target=x5", "--timing-only", "--set=launch_cycles=7777"]
    rows = [line.split()[:3] for line in cli("simulate", *arguments).stdout.splitlines()]
    assert ["(launch)", "1", "7777"] in rows


def test_energy_comes_from_the_users_figures_alone():
    assert timed(residual_network())["energy_uj"] is None
    run = opsweep.simulate(residual_network(), "x5", timing_only=True, energy=ENERGY)
    picojoules = sum(run[f"{name}s"] * cost for name, cost in ENERGY.items())
    assert run["energy_uj"] == pytest.approx(picojoules / 1e6)
    assert run["energy_uj"] == pytest.approx(sum(run["energy_parts_uj"].values()))
    for wrong, message in (
        ({"mac": 1}, "dram_byte too"),
        ({**ENERGY, "mac": -1}, "mac is '-1'"),
        ({**ENERGY, "leakage": 1}, "no cost 'leakage'"),
    ):
        with pytest.raises(opsweep.InputError, match=message):
            opsweep.simulate(residual_network(), "x5", timing_only=True, energy=wrong)


def test_cycles_are_compared_only_within_one_timing_version(tmp_path):
    fast = opsweep.sweep("x5", ops="Relu", out=tmp_path / "fast")
    slow = {"ops": "Relu", "settings": {"dram_latency": 5000}, "baseline": fast.folder}
    assert opsweep.sweep("x5", **slow, out=tmp_path / "slow").failed
    for name in ("run.json", "summary.json"):
        record = json.loads((fast.folder / name).read_text())
        assert record.pop("timing_version") >= 2
        (fast.folder / name).write_text(json.dumps(record))
    later = opsweep.sweep("x5", **slow, out=tmp_path / "later")
    assert not later.failed
    headline = json.loads((later.folder / "summary.json").read_text())["headline"]
    assert "cycles were not compared" in headline


@pytest.mark.parametrize(("name", "vendor"), [("yolov8n", 12_651_904), ("yolov8n_cls", 2_682_784)])
def test_the_traffic_is_near_the_vendors(published, name, vendor):
    assert timed(published(name))["dram_bytes"] == pytest.approx(vendor, rel=0.25)


def test_the_timing_is_near_the_boards(data_folder):
    """In the fit, as docs/models.md gives it. bench/fit_timing.py judges it outside the fit."""
    folder = data_folder("OPSWEEP_X5_DATA")
    errors = []
    for part in (folder, folder / "more"):
        for row in csv.DictReader((part / "throughput.csv").read_text().splitlines()):
            run = timed(part / f"networks/{row['network']}.onnx")
            errors.append(abs(run["accelerator_ms"] / float(row["board_ms"]) - 1))
    assert len(errors) == 26
    assert statistics.mean(errors) <= 0.05
    assert max(errors) <= 0.15
