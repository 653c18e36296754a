"""Exported cases, against the standard's checker and against ONNX Runtime."""

import numpy as np
import onnx
import onnxruntime

import opsweep


def test_every_case_is_valid_onnx_with_the_shapes_that_onnx_infers():
    rejected = {}
    for case in opsweep.cases("x5"):
        try:
            # The outputs declare our shapes, which full_check holds against its own.
            onnx.checker.check_model(case.model, full_check=True)
        except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
            rejected[case.id] = str(error)
    assert rejected == {}


def run_on_onnxruntime(case):
    """None if it does not accept the case."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        outputs = onnxruntime.InferenceSession(case.model, options).run(None, case.inputs)
    except Exception:  # its exceptions share no other base
        return None
    return outputs if all(isinstance(output, np.ndarray) for output in outputs) else None


def test_onnxruntime_agrees_with_the_float_reference():
    mismatches = {}
    for case in opsweep.cases("x5"):
        if not case.placement_only and (outputs := run_on_onnxruntime(case)) is not None:
            mismatches[case.id] = case.mismatch(outputs)
    assert len(mismatches) > 2000
    assert {key: message for key, message in mismatches.items() if message} == {}
