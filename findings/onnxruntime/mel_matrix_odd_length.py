"""With an odd dft_length, MelWeightMatrix refuses an upper edge at half the sample rate.

Kind: refusal
Source: onnx.reference.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort
from onnx.reference import ReferenceEvaluator

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 17]>
    main (int64 length) => (float[8,2] y)
    <int64 bins = {2}, int64 rate = {8000}, float low = {0}, float high = {4000}> {
        y = MelWeightMatrix (bins, length, rate, low, high)
    }
""")
inputs = {"length": np.array(15)}
expected = ReferenceEvaluator(model).run(None, inputs)[0]
print("expected", expected, flush=True)

try:
    session = ort.InferenceSession(model.SerializeToString())
    actual = session.run(None, inputs)[0]
except Exception as error:
    if "out of range given the dft_length" not in str(error):
        raise
    print("actual", error)
    sys.exit(3)
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, atol=1e-4)
sys.exit(0 if right else 3)
