"""Exported cases, against the standard's checker."""

import onnx
import pytest

import opsweep


@pytest.mark.long
def test_every_case_is_valid_onnx_with_the_shapes_that_onnx_infers():
    rejected = {}
    for case in opsweep.cases("x5"):
        try:
            # The outputs declare our shapes, which full_check holds against its own.
            onnx.checker.check_model(case.model, full_check=True)
        except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
            rejected[case.id] = str(error)
    assert rejected == {}
