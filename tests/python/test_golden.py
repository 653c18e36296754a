"""No bit of a reference's result may change unnoticed, whatever the processor or the thread count.

After a deliberate change: OPSWEEP_UPDATE_GOLDEN=1 make test ARGS=tests/python/test_golden.py
"""

import hashlib
import json
import os
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

import opsweep

GOLDEN = Path(__file__).parents[2] / "vectors/golden"
TARGETS = ["onnx", "x5", "armnn-nnapi", "snpe-dsp", "snpe-gpu-fp16"]
PATHS = ["portable", "avx2", "avx512"]


def digests_of(target, ops=None):
    """For each row, of its native cases' outputs."""
    hashes = defaultdict(hashlib.sha256)
    for case in opsweep.cases(target, ops=ops):
        is_cheap = not case.placement_only and case.cost < 5000
        is_resized = {"open_sizes", "empty_sizes"} & set(case.params)
        if case.documented == "native" and is_cheap and not is_resized:
            try:
                outputs = case.expected
            except opsweep.InputError:  # the text operators have no kernel
                continue
            for output in outputs:
                hashes[case.op].update(output.tobytes())
    return {op: each.hexdigest()[:16] for op, each in hashes.items()}


def in_another_process(environment, *arguments, **options):
    variables = {**os.environ, "PYTHONPATH": str(Path(opsweep.__file__).parents[1]), **environment}
    return subprocess.check_output([sys.executable, *arguments], env=variables, **options)


@pytest.mark.parametrize("target", TARGETS)
def test_the_outputs_are_the_golden_ones(target):
    path = GOLDEN / f"{target}.json"
    digests = digests_of(target)
    if "OPSWEEP_UPDATE_GOLDEN" in os.environ:
        path.write_text(json.dumps(digests, indent=1) + "\n")
    assert len(digests) > 30
    assert digests == json.loads(path.read_text())


@pytest.mark.parametrize("path", PATHS)
def test_each_vector_path_gives_the_golden_outputs_on_one_core(path):
    for target, ops in (("onnx", "Conv,Gemm,MatMul,ConvTranspose"), ("x5", "Conv,Gemm,MatMul")):
        printed = in_another_process(
            {"OPSWEEP_VECTOR": path},
            *(__file__, target, ops),
            preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]),
        )
        golden = json.loads((GOLDEN / f"{target}.json").read_text())
        assert json.loads(printed) == {op: golden[op] for op in ops.split(",")}


@pytest.mark.parametrize(
    ("target", "ops"), [("x5", "Gemm,Add,MaxPool,Conv"), ("armnn-nnapi", "CONV_2D,ADD")]
)
@pytest.mark.long
def test_each_vector_path_gives_the_models_the_same_results(cli, tmp_path, target, ops):
    results = set()
    for path in [*PATHS, "avx512_vnni"]:
        environment = {**os.environ, "OPSWEEP_VECTOR": path}
        cli("run", "--target", target, "--ops", ops, "--out", tmp_path / path, env=environment)
        results.add((tmp_path / path / "results.jsonl").read_bytes())
    assert len(results) == 1


if __name__ == "__main__":
    print(json.dumps(digests_of(*sys.argv[1:])))
