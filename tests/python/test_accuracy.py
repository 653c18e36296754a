"""What `simulate` says of a model's accuracy, and the search for overrides."""

import numpy as np
import onnx
import pytest

import opsweep
from models import parsed, residual_network

pytestmark = pytest.mark.usefixtures("in_own_folder")

RNG = np.random.default_rng(0)
X = RNG.standard_normal((1, 8, 6, 6), np.float32)
ENDS = "g (float[1,8,6,6] x) => (float y)"


def mixing(channels=8):
    return RNG.normal(0, 0.3, (channels, 8, 1, 1)).astype(np.float32)


# The offset takes up all the codes of `lifted`, and leaves none for the signal.
DROWNED = parsed(
    ENDS
    + """<float offset = {1000}> { a = Conv(x, w)  t = Tanh(a)  lifted = Add(t, offset)
    lowered = Sub(lifted, offset)  b = Conv(lowered, w)  y = Tanh(b) }""",
    w=mixing(),
)


def test_the_last_lines_judge_the_output_first_and_the_hardware_last(cli):
    onnx.save(DROWNED, "net.onnx")
    arguments = ["simulate", "net.onnx", "--target=x5"]
    ending = cli(*arguments).stdout.split("\n\n")[-1].splitlines()
    assert ending[0].startswith("The output is POOR")
    assert ending[1].startswith("The cosine falls most at lowered")
    assert "bit-exact" in ending[-1]
    cli(*arguments, "--min-cosine=0.9", status=1)
    np.save("x.npy", X)
    assert "IN DOUBT" in cli(*arguments, "--min-cosine=0.9", "--node=l*ed=cpu").stdout
    assert "The output is good" in cli(*arguments, "--input=x.npy", "--node=l*ed=cpu").stdout
    assert "no cosine" in cli(*arguments, "--min-cosine=0.9", "--timing-only", status=2).stderr
    assert "from -1 to 1" in cli(*arguments, "--min-cosine=99", status=2).stderr


def test_an_ordinary_network_gets_no_warning():
    x = RNG.standard_normal((1, 3, 32, 32), np.float32)
    run = opsweep.simulate(residual_network(), "x5", inputs=x, min_cosine=0.99)
    assert (run["quality"], run["warnings"], run["failed"]) == ("good", [], False)


def test_a_float_network_sums_in_the_npus_order():
    run = opsweep.simulate(residual_network(), "onnx", device="npu")
    assert (run["bit_exact"], len(run["subgraphs"])) == (True, 1)


def test_an_override_takes_a_name_an_operator_or_a_glob():
    def on_cpu(pattern):
        nodes = opsweep.check(DROWNED, "x5", nodes={pattern: "cpu"})["nodes"]
        return [each["name"] for each in nodes if each["predicted"] == "fallback"]

    assert [on_cpu(each) for each in ("a", "Tanh", "l*")] == [
        ["a"],
        ["t", "y"],
        ["lifted", "lowered"],
    ]
    with pytest.raises(opsweep.InputError, match=r"no node 'z\*'"):
        on_cpu("z*")


@pytest.mark.parametrize(
    ("nodes", "x", "warning"),
    [
        ("y = Neg(x)", X, "Nothing ran on the accelerator"),
        ("r = Relu(x)  y = Hardmax(r)", X, "does not support y"),
        ("y = Relu(x)", np.where(X > 2, np.nan, X), "Input 'x' holds NaN"),
        ("y = Sqrt(x)", X, "The float model itself gives NaN, first in 'y'"),
        ("r = Relu(x)  n = Neg(r)  y = Relu(n)", X, "nothing but zeros"),
        ("s = Sigmoid(x)  big = Mul(s, loud)  y = Concat<axis=1>(big, s)", X,
         "Concat 'y' gives all its operands steps of"),
        ("y = Mul(x, uneven)", X, "channels on axis 1 have lost their range"),
    ],
)  # fmt: skip
def test_a_high_cosine_does_not_hide(nodes, x, warning):
    uneven = np.float32([640] * 4 + [1] * 4).reshape(1, 8, 1, 1)
    model = parsed(f"{ENDS} {{ {nodes} }}", loud=np.float32(640), uneven=uneven)
    run = opsweep.simulate(model, "x5", inputs=x)
    assert any(warning in each for each in run["warnings"]), run["warnings"]
    assert run["quality"] != "good"


def test_a_near_index_is_a_wrong_one_and_a_vector_may_lose_its_range():
    x = np.zeros((1, 1000), np.float32)
    x[0, [900, 950]] = 1, 1.001
    model = parsed("g (float[1,1000] x) => (int64 y) { a = Abs(x)  y = ArgMax<axis=1>(a) }")
    run = opsweep.simulate(model, "x5", inputs=x, min_cosine=0.99)
    assert (run["outputs"][0]["values"], run["quality"], run["failed"]) == (900, "poor", True)
    model = parsed("g (float[1,4] x) => (float y) { y = Abs(x) }")
    run = opsweep.simulate(model, "x5", inputs=np.float32([[0.3, 0.2, 640, 0.1]]))
    assert "3 of the 4 values have lost their range" in run["warnings"][0]


def test_spoiled_samples_and_a_wrong_scale_are_told():
    np.save("samples.npy", np.concatenate([X * 0 + 0.1, X * np.nan]))
    model = parsed(ENDS + "{ y = Relu(x) }")
    run = opsweep.simulate(model, "x5", inputs=X * 0 + 1, calibration="samples.npy")
    assert run["outputs"][0]["cosine"] == pytest.approx(1)
    assert "in 1 of the 2 calibration samples" in run["warnings"][0]
    assert "wrong scale: it is off by 90%" in run["warnings"][1]


@pytest.mark.parametrize(("target", "goal"), [("x5", 0.99), ("snpe-dsp", 0.99), ("x5", 0.99999)])
def test_the_search_finds_few_overrides_that_hold_in_both_forms(tmp_path, target, goal):
    np.save("samples.npy", RNG.standard_normal((12, 8, 6, 6), np.float32))
    options = {"inputs": X / 2, "calibration": "samples.npy"}
    run = opsweep.simulate(DROWNED, target, find_overrides=goal, **options)
    found, cosine = run["overrides"], run["outputs"][0]["cosine"]
    assert (cosine >= goal, found["held_out"], run["failed"]) == (True, 6, False)
    assert len(found["nodes"]) <= 2 or goal > 0.99
    (tmp_path / "found.yaml").write_text(found["hb_config"])
    for form in (
        {"hb_config": "found.yaml"},
        {"nodes": dict(n.split("=") for n in found["nodes"])},
    ):
        assert (
            opsweep.simulate(DROWNED, target, **form, **options)["outputs"][0]["cosine"] == cosine
        )


def test_a_model_that_is_good_enough_gets_no_overrides():
    assert (
        opsweep.simulate(residual_network(), "x5", find_overrides=0.9)["overrides"]["nodes"] == []
    )
