"""What a lab machine does with a folder of vectors: here, run them on ONNX Runtime.

    opsweep vectors export --target x5 --out vectors
    python run_vectors.py vectors
    opsweep vectors verify vectors

It needs only onnx and onnxruntime.
"""

import json
import sys
from pathlib import Path

import onnx
import onnxruntime
from onnx import numpy_helper


def run(case: Path) -> None:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(case / "model.onnx", options)
    if not (case / "test_data_set_0").exists():
        return  # too large to have data
    tensors = map(onnx.load_tensor, case.glob("test_data_set_0/input_*.pb"))
    outputs = session.run(None, {each.name: numpy_helper.to_array(each) for each in tensors})
    for index, output in enumerate(outputs):
        onnx.save_tensor(numpy_helper.from_array(output), case / f"actual_{index}.pb")


def main(folder: Path) -> None:
    for name in (folder / "cases.txt").read_text().split():
        try:
            run(folder / name)
            result = {"placed": "native"}
        except Exception as error:
            result = {"placed": "refused", "message": str(error)}
        (folder / name / "result.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
