"""DFT and STFT lose digits at lengths that are no power of two, such as Whisper's 400.

The angle of Bluestein's chirp is rounded before it is reduced, so the error grows with the
length.

Kind: edge value
Source: NumPy's FFT. In float32 it stays within 1e-5, where this is off by over 1e-3.
"""

import sys

import numpy as np
import onnx.parser
import onnxruntime as ort

model = onnx.parser.parse_model("""
    <ir_version: 10, opset_import: ["": 20]>
    main (float[1,400,1] x) => (float[1,400,2] y) { y = DFT (x) }
""")
np.set_printoptions(threshold=8)
signal = np.random.default_rng(0).standard_normal(400, np.float32)
spectrum = np.fft.fft(signal.astype(np.float64))
inputs = {"x": signal.reshape(1, 400, 1)}
expected = np.stack([spectrum.real, spectrum.imag], axis=-1)[None]
print("expected", expected, flush=True)

session = ort.InferenceSession(model.SerializeToString())
actual = session.run(None, inputs)[0]
print("actual", actual)
right = actual.shape == expected.shape and np.allclose(actual, expected, rtol=0, atol=1e-3)
sys.exit(0 if right else 3)
