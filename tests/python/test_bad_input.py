import re
import resource

import numpy as np
import pytest

import opsweep
from models import model_of, node


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--target=x6"], "unknown target 'x6'"),
        (["--target=x5", "--ops=Cnov"], "did you mean 'Conv'"),
        (["--target=x5", "--device=bpv"], "unknown device 'bpv'"),
        (["--target=x5", "--ops=Relu", "--set=sram_kb=1"], "did you mean 'sram_kib'"),
        (["--target=x5", "--ops=Relu", "--set=sram_kib=1"], "from 96 to"),
        (["--target=x5", "--ops=Relu", "--fault=nope"], "no fault 'nope'"),
        (["--target=x5", "--level=weekly"], "smoke, nightly, full"),
        (["--target=x5", "--jobs=0"], "--jobs is '0'"),
        ([], "--target is required"),
    ],
)
def test_bad_arguments(cli, tmp_path, arguments, cause):
    assert cause in cli("run", *arguments, "--out", tmp_path / "run", status=2).stderr
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("op = [", "chip.toml:2"),
        ("caveat = 'x'", "chip.toml:2: unknown key 'caveat'; did you mean 'caveats'"),
        ("passes = ['fuse']", "chip.toml:2: the pass 'fuse' is not one of passive_movement"),
        ("op.Mish = { builder = 'unery', opsets = [18] }", "chip.toml:2: unknown builder 'unery'"),
        ("op.Frobnicate.cpu = {}", "unknown operator 'Frobnicate'"),
        ("op.Conv.bpu.x = 'kernal.h < 3'", "chip.toml:2: Conv has no feature 'kernal.h'"),
        ("op.Conv.bpu.x = 'kernel.h <'", "at column 11"),
        ("op.Conv.bpu.x = 'kernel.h + 1'", "not a condition"),
        ("op.Conv.bpu.types = ['int9']", "never 'int9'"),
        ("op.Conv.bpu.use = 'sizes'", "did you mean 'size'"),
        ("format = 3", "needs a newer opsweep"),
    ],
)
def test_bad_target_files(cli, target_file, line, cause):
    assert cause in cli("targets", target_file(f'extends = "x5"\n{line}'), status=2).stderr


def test_python_raises_input_error():
    with pytest.raises(opsweep.InputError, match="no operator 'Cnov'"):
        opsweep.cases("x5", ops=["Cnov"])


def cyclic():
    return model_of([node("Add", "x b", "a"), node("Relu", "a", "b")], {"x": [1]})


def overflowing():
    return model_of([node("Relu", "x", "y")], {"x": [2**40, 2**40]})


def oversized_constant():
    model = model_of([node("Add", "x c", "y")], {"x": [1]}, {"c": np.float32([1])})
    model.graph.initializer[0].dims[:] = [2**40]
    return model


def escaping(location):
    model = model_of([node("Add", "x c", "y")], {"x": [1]}, {"c": np.float32([1])})
    tensor = model.graph.initializer[0]
    tensor.ClearField("raw_data")
    tensor.data_location = tensor.EXTERNAL
    tensor.external_data.add(key="location", value=location)
    return model


def limit_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (256 << 20, 256 << 20))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "git lfs pull"),
        (cyclic().SerializeToString(), "cycle"),
        (overflowing().SerializeToString(), "too many|more than|above"),
        (oversized_constant().SerializeToString(), "needs"),
        (escaping("../beside.bin").SerializeToString(), "outside"),
        (escaping("link.bin").SerializeToString(), "outside"),
    ],
    ids=["lfs", "cyclic", "overflow", "oversized", "parent", "link"],
)
def test_a_hostile_model_is_refused_in_little_memory(cli, tmp_path, content, cause):
    (tmp_path / "model").mkdir()
    (tmp_path / "beside.bin").write_bytes(bytes(4))
    (tmp_path / "model/link.bin").symlink_to(tmp_path / "beside.bin")
    (path := tmp_path / "model/model.onnx").write_bytes(content)
    for command in ("check", "simulate"):
        error = cli(command, path, "--target=x5", status=2, preexec_fn=limit_memory).stderr
        assert re.search(cause, error)


@pytest.mark.parametrize(
    ("rule", "cause"), [("(" * 40 + "true" + ")" * 40, "32"), ("1 + " * 600 + "1 > 0", "2000")]
)
def test_a_rule_past_its_limits_is_refused(cli, target_file, rule, cause):
    path = target_file(f'extends = "x5"\nop.Conv.bpu.x = "{rule}"')
    assert cause in cli("targets", path, status=2).stderr


def test_a_target_saved_on_windows_reads_the_same(cli, tmp_path, pytestconfig):
    plain = pytestconfig.rootpath / "examples/my_chip.toml"
    (tmp_path / "chip.toml").write_text("\ufeff" + plain.read_text(), newline="\r\n")
    tables = [cli("targets", path, "--json").stdout for path in (plain, tmp_path / "chip.toml")]
    assert tables[0] == tables[1]
