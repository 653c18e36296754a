import pytest

import opsweep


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
        ("op.Frobnicate.cpu = {}", "unknown operator 'Frobnicate'"),
        ("op.Conv.bpu.x = 'kernal.h < 3'", "chip.toml:2: Conv has no feature 'kernal.h'"),
        ("op.Conv.bpu.x = 'kernel.h <'", "at column 11"),
        ("op.Conv.bpu.x = 'kernel.h + 1'", "not a condition"),
        ("op.Conv.bpu.types = ['int9']", "never 'int9'"),
        ("op.Conv.bpu.use = 'sizes'", "did you mean 'size'"),
        ("format = 2", "needs a newer opsweep"),
    ],
)
def test_bad_target_files(cli, target_file, line, cause):
    assert cause in cli("targets", target_file(f'extends = "x5"\n{line}'), status=2).stderr


def test_python_raises_input_error():
    with pytest.raises(opsweep.InputError, match="no operator 'Cnov'"):
        opsweep.cases("x5", ops=["Cnov"])
