"""A model over a grid of settings."""

import csv
import json

import onnx
import pytest

import opsweep
from models import residual_network

GRID = {"sram_kib": [96, 256, 2048], "bandwidth_gbps": [1, 8]}


@pytest.fixture
def explore(cli, tmp_path):
    onnx.save(residual_network(), tmp_path / "net.onnx")
    return lambda *more, **how: cli("explore", tmp_path / "net.onnx", "--target=x5", *more, **how)


@pytest.mark.parametrize("target", ["x5", "snpe-dsp"])
def test_each_point_is_that_simulation(target):
    fixed = {"dram_latency": 40}
    found = opsweep.explore(residual_network(), target, grid=GRID, settings=fixed)
    assert [tuple(point["settings"].values()) for point in found["points"]] == [
        (str(sram), str(rate)) for sram in GRID["sram_kib"] for rate in GRID["bandwidth_gbps"]
    ]
    for point in found["points"]:
        settings = fixed | point["settings"]
        run = opsweep.simulate(residual_network(), target, timing_only=True, settings=settings)
        for key in ("cycles", "accelerator_ms", "macs", "sram_bytes", "dram_bytes"):
            assert point[key] == run[key]


@pytest.mark.parametrize("energy", [None, {"mac": 1, "sram_byte": 5, "dram_byte": 1}])
def test_the_best_points_are_those_that_no_other_beats(energy):
    grid = {"sram_kib": [96, 2048], "array_outputs": [4, 16], "clock_mhz": [500, 1000]}
    found = opsweep.explore(residual_network(), "x5", grid=grid, energy=energy, jobs=3)
    assert found["traded_against"] == ("energy_uj" if energy else "dram_bytes")
    costs = [(point["accelerator_ms"], point[found["traded_against"]]) for point in found["points"]]
    beaten = [any(b != a and b[0] <= a[0] and b[1] <= a[1] for b in costs) for a in costs]
    assert [not point["best"] for point in found["points"]] == beaten
    assert any(beaten)


def test_the_table_and_the_csv_have_a_row_for_each_point(explore, tmp_path):
    grid = ["--grid=sram_kib=96,2048", "--grid=bandwidth_gbps=1,8"]
    energy = "--energy=mac=0.2,sram_byte=1,dram_byte=20"
    points = json.loads(explore(*grid, energy, "--json").stdout)["points"]
    lines = explore(*grid, energy, "--csv", tmp_path / "points.csv").stdout.splitlines()
    rows = list(csv.DictReader((tmp_path / "points.csv").read_text().splitlines()))
    for point, row, line in zip(points, rows, lines[1:5], strict=True):
        assert line.split()[:3] == [row["sram_kib"], row["bandwidth_gbps"], str(point["cycles"])]
        assert float(row["energy_uj"]) == point["energy_uj"] > 0
        assert line.endswith("*") == (row["best"] == "true") == point["best"]
    assert "leave out up to 1 node on the CPU" in lines[-1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--grid=sram_kib"], "SETTING=A,B"),
        (["--grid=sram_kb=128"], "did you mean 'sram_kib'"),
        (["--grid=sram_kib=128,5"], "sram_kib is '5'"),
        (["--grid=sram_kib=128,"], "sram_kib is ''"),
        (["--grid=sram_kib=128", "--set=sram_kib=256"], "given twice"),
        (["--grid=sram_kib=128", "--node=absent=cpu"], "absent"),
        (["--grid=sram_kib=128", "--device=reference"], "hardware model"),
    ],
)
def test_a_wrong_grid_is_named(explore, arguments, message):
    assert message in explore(*arguments, status=2).stderr


def test_an_unsupported_model_fails_and_has_no_best_point():
    found = opsweep.explore(residual_network(), "snpe-dsp", grid={"sram_kib": [512]})
    assert found["failed"]
    assert not found["points"][0]["best"]
