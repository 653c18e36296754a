"""Export, run elsewhere, verify."""

import json
import runpy
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime.backend
import pytest
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from onnx import numpy_helper
from onnx.backend.test.loader import load_model_tests

import opsweep

ROOT = Path(__file__).parents[2]
BOARD = ROOT / "examples/devices/board.toml"
run_elsewhere = runpy.run_path(str(ROOT / "examples/run_vectors.py"))["main"]
DEEP_JSON = b'{"cycles": %s, "a": 1, "b": 2}' % (b"[" * 200_000 + b"]" * 200_000)


@pytest.fixture
def export(cli, tmp_path):
    """Returns the cases' folders."""

    def run(*arguments, target="x5"):
        out = tmp_path / "vectors"
        cli("vectors", "export", "--target", target, "--out", out, *arguments)
        return [out / name for name in (out / "cases.txt").read_text().split()]

    return run


@pytest.fixture
def verify(cli, tmp_path):
    def run(*arguments, status=0):
        out = tmp_path / "verified"
        shutil.rmtree(out, ignore_errors=True)
        cli(
            "vectors",
            "verify",
            tmp_path / "vectors",
            "--out",
            out,
            "--jobs",
            1,
            *arguments,
            status=status,
        )
        return opsweep.Run(out)

    return run


@pytest.fixture
def one_case(export):
    """An int16 Add, in every form."""
    (case,) = export(
        "--ops", "Add", "--filter", "Add/int16/base/random", "--tensors", "npy,bin,hex"
    )
    return case


def described(case):
    return json.loads((case / "case.json").read_text())


def test_onnx_test_data_loads_and_holds_on_onnxruntime(export, tmp_path):
    cases = export("--ops", "Relu", "--native-only", target=BOARD)
    tests = load_model_tests(str(tmp_path), "vectors")
    assert len(tests) == len(cases) >= 10
    for test in tests:
        folder = Path(test.model_dir)
        given, expected = (
            numpy_helper.to_array(onnx.load_tensor(folder / f"test_data_set_0/{name}_0.pb"))
            for name in ("input", "output")
        )
        (actual,) = onnxruntime.backend.run(onnx.load(folder / "model.onnx"), [given])
        np.testing.assert_array_equal(actual, expected, strict=True)


def test_verify_gives_the_value_verdicts_of_a_direct_run(export, verify, tmp_path):
    ops = "Softmax,MaxPool"
    direct = opsweep.sweep("x5", ops=ops, device="onnxruntime", out=tmp_path / "direct", jobs=1)
    export("--ops", ops)
    run_elsewhere(tmp_path / "vectors")
    verified = verify(status=int(direct.failed))

    def outline(run):
        return [(r["id"], r["digest"], r["verdict"], r["reason"], r["params"]) for r in run.results]

    assert outline(verified) == outline(direct)
    assert verified.counts["pass"] > 100
    assert verified.summary["rules"]["covered"] == direct.summary["rules"]["covered"]
    assert (verified.folder / "report.html").exists()


def test_tflite_vectors_run_on_litert_and_verify(export, verify, tmp_path):
    selection = ["--ops=CONV_2D,LSTM", "--filter=*[28]/base/*", "--model=tflite"]
    for case in export(*selection, target="armnn-nnapi"):
        lite = Interpreter(
            str(case / "model.tflite"), experimental_op_resolver_type=OpResolverType.BUILTIN_REF
        )
        lite.allocate_tensors()
        for i, tensor in enumerate(lite.get_input_details()):
            lite.set_tensor(tensor["index"], np.load(case / f"input_{i}.npy"))
        lite.invoke()
        np.save(case / "actual_0.npy", lite.get_tensor(lite.get_output_details()[0]["index"]))
    assert verify().counts["pass"] >= 3
    left_out = json.loads((tmp_path / "vectors/manifest.json").read_text())["left_out"]
    assert "LSTM" in left_out["LSTM/float32/base/random"]


def test_export_says_why_no_case_can_be_a_tflite_model(cli, tmp_path):
    options = ["--target=x5", "--ops=Relu", "--model=tflite", "--out", tmp_path / "none"]
    assert "Relu" in cli("vectors", "export", *options, status=2).stderr


def test_a_float_model_comes_with_its_calibration_data(export, verify, tmp_path):
    cases = export("--ops", "Gemm", "--filter", "*/random", "--native-only", "--model", "float")
    for case in cases:
        assert "QuantizeLinear" not in {
            n.op_type for n in onnx.load(case / "model.onnx").graph.node
        }
        sample = np.load(case / "calibration/npy/input_0/0.npy")
        assert sample.dtype == np.float32
        assert sample.tobytes() == (case / "calibration/bin/input_0/0.bin").read_bytes()
    run_elsewhere(tmp_path / "vectors")
    run = verify()
    assert run.counts["pass"] + run.summary["weak"] == len(cases)

    (cases[0] / "actual_0.pb").unlink()
    np.save(cases[0] / "actual_0.npy", np.load(cases[0] / "output_0.npy") * np.float32(0.9))
    assert verify(status=1).counts["fail"] == 1


@pytest.mark.parametrize("form", ["npy", "bin", "hex"])
def test_layout_word_width_and_alignment(export, verify, form):
    (case,) = export(
        *("--ops", "Conv", "--filter", "Conv/int16/base/random", "--tensors", "npy,bin,hex"),
        *("--layout", "nhwc", "--word-bits", 64, "--align", 16),
    )
    plain = numpy_helper.to_array(onnx.load_tensor(case / "test_data_set_0/input_0.pb"))
    stored = np.load(case / "input_0.npy")
    np.testing.assert_array_equal(stored, plain.transpose(0, 2, 3, 1))
    image = np.pad(stored, [(0, 0)] * 3 + [(0, -stored.shape[3] % 8)]).tobytes()
    assert (case / "input_0.bin").read_bytes() == image
    words = [f"{word:016x}" for word in np.frombuffer(image, "<u8")]
    assert (case / "input_0.hex").read_text().split() == words

    shutil.copy(case / f"output_0.{form}", case / f"actual_0.{form}")
    (result,) = verify("--require", "exact").results
    assert (result["verdict"], result["comparison"], result["placed"]) == ("pass", "exact", None)


def test_the_manifest_gives_the_integers_that_make_an_add(one_case):
    (set_up,) = described(one_case)["fixed_point"]
    a, b, y = (np.load(one_case / f"{name}.npy") for name in ("input_0", "input_1", "output_0"))
    for_a, for_b = set_up["aligned_multipliers"]
    total = (a.astype(np.int64) * for_a + b.astype(np.int64) * for_b) / 2.0 ** set_up["shifts"][0]
    np.testing.assert_array_equal(np.rint(total).clip(-32768, 32767), y)


def test_hex_is_read_as_simulators_write_it(one_case, verify):
    first, *rest = (one_case / "output_0.hex").read_text().upper().split()
    text = "\ufeff// from the bench\r\n@1\r\n" + " ".join(rest) + f"\r\n/* back */ @0 0_{first}"
    (one_case / "actual_0.hex").write_bytes(text.encode())
    (one_case / "result.json").write_text('\ufeff{"placed": "native", "cycles": 77}\r\n')
    for name in ("case.json", "input_0.hex"):
        (one_case / name).write_bytes((one_case / name).read_bytes().replace(b"\n", b"\r\n"))
    (result,) = verify("--require", "exact,placement").results
    assert (result["verdict"], result["cycles"]) == ("pass", 77)


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("actual.hex", lambda text: text, "actual_0 is missing"),
        ("actual_0.hex", lambda text: text[:-5], "actual_0.hex: it has"),
        ("actual_0.hex", lambda text: text + b"0000\n", "past the last"),
        ("actual_0.hex", lambda text: text[:5] + b"x" + text[6:], "line 2: 'x"),
        ("actual_0.hex", lambda text: b"Z" + text[1:], "X or Z digit"),
        ("actual_0.hex", lambda text: b"1" + text, "wider than 16 bits"),
        ("actual_0.bin", lambda data: data[:-1], "actual_0.bin: it has"),
        ("actual_0.npy", lambda data: data[:-1], "actual_0.npy"),
        ("actual_0.pb", lambda _: b"", "actual_0.pb"),
        ("input_0.bin", lambda data: data, "input_0.bin has changed"),
        ("result.json", lambda _: b'{"cycle": 1}', "did you mean 'cycles'"),
        ("result.json", lambda _: DEEP_JSON, "result.json: its JSON nests more than 32 deep"),
    ],
)
def test_an_unreadable_output_fails_its_case_by_name(one_case, verify, name, spoil, cause):
    source = (one_case / "output_0").with_suffix(Path(name).suffix)
    (one_case / name).write_bytes(spoil(source.read_bytes() if source.exists() else b""))
    (result,) = verify(status=1).results
    assert (result["id"], result["reason"]) == ("Add/int16/base/random", "unreadable_output")
    assert cause in result["message"]


def test_one_wrong_bit_fails_and_stale_outputs_are_noticed(one_case, verify):
    wrong = np.load(one_case / "output_0.npy")
    wrong.flat[3] ^= 1
    np.save(one_case / "actual_0.npy", wrong)
    assert verify("--require", "exact", status=1).results[0]["reason"] == "mismatch"
    shutil.copy(one_case / "output_0.bin", one_case / "actual_0.bin")
    assert "differ" in verify(status=1).results[0]["message"]


@pytest.mark.long
def test_the_example_bench_is_bit_exact(export, verify, tmp_path):
    sources = sorted((ROOT / "examples/test_bench").glob("*.sv"))
    build = ["verilator", "--binary", "--top-module", "bench", "-MAKEFLAGS", "OPT_GLOBAL=-O0"]
    subprocess.run([*build, *sources], cwd=tmp_path, check=True, stdout=subprocess.DEVNULL)
    cases = export("--ops", "Conv,Tanh", "--native-only", "--tensors", "hex", "--word-bits", 8)
    small = [case for case in cases if described(case)["cost"] < 3_000]
    chosen = [
        case for op in ("Conv", "Tanh") for case in [c for c in small if c.name.startswith(op)][:24]
    ]
    for case in set(cases) - set(chosen):
        (case / "result.json").write_text('{"placed": "skipped"}')
    for case in chosen:
        bench = [tmp_path / "obj_dir/Vbench", *(case / "case.args").read_text().split()]
        subprocess.run(bench, cwd=case, check=True, stdout=subprocess.DEVNULL)
    passed = [r for r in verify("--require", "exact").results if r["verdict"] == "pass"]
    assert all(result["comparison"] == "exact" and result["cycles"] for result in passed)
    for op in ("Conv", "Tanh"):
        assert sum(result["op"] == op for result in passed) >= 20


def test_a_folder_of_format_1_still_verifies(verify, tmp_path):
    shutil.copytree(ROOT / "tests/fixtures/vectors-1", tmp_path / "vectors")
    (result,) = verify("--require", "exact").results
    assert (result["verdict"], result["comparison"], result["cycles"]) == ("pass", "exact", 12)


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("manifest.json", lambda text: text.replace(b'"format": 1', b'"format": 2'), "newer"),
        ("manifest.json", lambda text: text[:100], "manifest.json"),
        ("manifest.json", lambda _: DEEP_JSON, "manifest.json: its JSON nests more than 32 deep"),
        ("manifest.json", lambda text: text.replace(b'"folder": "', b'"folder": "../'), "beside"),
        ("*/case.json", lambda text: text.replace(b"native", b"fallback"), "has changed"),
        ("*/case.bin", lambda data: data[:-1], "has changed"),
    ],
)
def test_a_damaged_folder_is_bad_input(cli, tmp_path, name, spoil, cause):
    folder = shutil.copytree(ROOT / "tests/fixtures/vectors-1", tmp_path / "vectors")
    (path,) = folder.glob(name)
    path.write_bytes(spoil(path.read_bytes()))
    assert cause in cli("vectors", "verify", folder, status=2, cwd=tmp_path).stderr


def test_export_never_writes_into_a_used_folder(cli, tmp_path):
    (tmp_path / "notes.txt").touch()
    result = cli("vectors", "export", "--target", BOARD, "--out", tmp_path, status=2)
    assert "not a new or empty folder" in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
