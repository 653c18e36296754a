"""The signal and image operators and the losses: values against NumPy, and what bounds allow."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto
from onnx.reference import ReferenceEvaluator

import opsweep
import opsweep.backend
from models import run

RNG = np.random.default_rng(0)


def as_complex(parts):
    return parts[..., 0] + 1j * parts[..., 1]


@pytest.mark.parametrize("length", [1, 2, 3, 8, 12, 97, 400, 1024, 4099])
def test_every_form_of_dft_is_numpys(length):
    parts = RNG.standard_normal((2, 50, 3, 2))
    real, signal = parts[..., :1], as_complex(parts)
    for ours, theirs in [
        (as_complex(run("DFT", parts, length, 1)), np.fft.fft(signal, length, 1)),
        (as_complex(run("DFT", parts, length, -3, inverse=1)), np.fft.ifft(signal, length, 1)),
        (as_complex(run("DFT", real, length, 1, onesided=1)), np.fft.rfft(real[..., 0], length, 1)),
        (
            run("DFT", parts, length, opset=17, onesided=1, inverse=1)[..., 0],
            np.fft.irfft(signal, length, 1),
        ),
    ]:
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-13)


def test_a_real_signal_may_lack_its_last_axis():
    node = onnx.helper.make_node("STFT", ["x", "step", "", "length"], ["y"])
    signal = np.float32([[1, 2], [3, 5]])
    (spectra,) = opsweep.backend.run_node(node, [signal, np.int64(1), np.int64(2)])
    assert spectra[..., 0].tolist() == [[[3, -1]], [[8, -2]]]


def test_an_stft_of_half_a_minute_of_speech_is_numpys():
    signal = RNG.standard_normal((1, 480_000, 1)).astype(np.float32)
    window = run("HannWindow", 400)
    frames = np.lib.stride_tricks.sliding_window_view(signal[0, :, 0], 400)[::160]
    expected = np.fft.rfft(frames.astype(np.float64) * window)
    np.testing.assert_allclose(as_complex(run("STFT", signal, 160, window))[0], expected, 2e-7)


@pytest.mark.parametrize("axes", [1, 3])
def test_a_deformable_convolution_of_any_rank_blends_shifted_convolutions(axes):
    x = RNG.standard_normal((2, 4, *[5] * axes))
    weights = RNG.standard_normal((6, 2, *[2] * axes))
    offsets = np.zeros((2, 2**axes, axes, *[4] * axes))
    offsets[:, :, 0] = 0.25
    shifted = np.concatenate([x[:, :, 1:], np.zeros_like(x[:, :, :1])], axis=2)
    np.testing.assert_allclose(
        run("DeformConv", x, weights, offsets.reshape(2, -1, *[4] * axes), group=2),
        run("Conv", 0.75 * x + 0.25 * shifted, weights, group=2),
        atol=1e-13,
    )


def test_windows_reach_exactly_one_in_any_type():
    for op in ("Blackman", "Hamming", "Hann"):
        window = run(f"{op}Window", 4, output_datatype=TensorProto.INT32)
        assert window.tolist() == [0, 0, 1, 0]


def test_col2im_adds_integers_and_truth_values():
    sizes = ([1, 3], [1, 2])
    assert run("Col2Im", np.int8([[[1, 100], [100, 4]]]), *sizes).tolist() == [[[[1, -56, 4]]]]
    truths = run("Col2Im", np.array([[[False, True], [True, True]]]), *sizes)
    assert truths.view(np.uint8).tolist() == [[[[0, 1, 1]]]]


def ones(*shape):
    return np.ones(shape, np.float32)


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "message"),
    [
        ("DFT", [ones(4, 3)], {}, "last axis of 1"),
        ("DFT", [ones(4, 2), 0], {}, "dft_length is 0"),
        ("DFT", [ones(4, 2), None, -1], {}, "real and imaginary parts"),
        ("DFT", [ones(4, 2)], {"onesided": 1}, "needs a real input"),
        ("STFT", [ones(1, 4, 1), 0], {}, "frame_step is 0"),
        ("STFT", [ones(1, 4, 1), 1, ones(5)], {}, "does not fit"),
        ("STFT", [ones(1, 4, 1), 1, ones(2), 3], {}, "'window' is 2, not 3"),
        ("HannWindow", [-1], {}, "size is -1"),
        ("MelWeightMatrix", [2, 8, 0, 0.0, 1.0], {}, "sample_rate is 0"),
        ("MelWeightMatrix", [2, 8, 8, 2.0, 1.0], {}, "not a range"),
        ("Col2Im", [ones(1, 4, 3), [3, 3], [2, 2]], {}, "4 blocks"),
        ("DeformConv", [ones(1, 1, 3), ones(1, 1, 2), ones(1, 1, 2)], {}, "not 1x2x2"),
        ("AffineGrid", [ones(1, 2, 3), [2, 1, 2, 2]], {}, "not 2x2x3"),
        ("CenterCropPad", [ones(2, 2), [1]], {}, "'shape' is 1, not 2"),
        ("NegativeLogLikelihoodLoss", [ones(1, 2), [2]], {}, "label 2 is outside"),
    ],
)
def test_an_invalid_node_is_refused_with_its_cause(op, inputs, attributes, message):
    with pytest.raises(opsweep.InputError, match=message):
        run(op, *inputs, **attributes)


class OnnxReference(opsweep.Device):
    def run(self, case):
        evaluator = ReferenceEvaluator(onnx.load_from_string(case.model))
        with np.errstate(all="ignore"):
            return opsweep.Outcome(evaluator.run(None, case.inputs))


def summed(signal):
    """The definition, with each step rounded to complex64."""
    n = np.arange(len(signal))
    angles = np.float32(2 * np.pi) * np.float32(np.outer(n, n) % len(n)) / np.float32(len(n))
    terms = signal * (np.cos(angles) - np.complex64(1j) * np.sin(angles))
    return np.cumsum(terms, axis=1)[:, -1]


def chirped(signal):
    """Bluestein's algorithm in complex64."""
    n = np.arange(len(signal))
    size = 1 << (2 * len(n) - 2).bit_length()
    chirp = np.exp(-1j * np.pi * n**2 / len(n)).astype(np.complex64)
    mirrored = np.zeros(size, np.complex64)
    mirrored[n] = mirrored[-n] = chirp.conj()
    return np.fft.ifft(np.fft.fft(signal * chirp, size) * np.fft.fft(mirrored))[n] * chirp


def coarse(signal):
    """Twiddle factors from a float16 table."""
    n = np.arange(len(signal))
    angles = 2 * np.pi * np.outer(n, n) / len(n)
    return (np.float16(np.cos(angles)) - 1j * np.float16(np.sin(angles))) @ signal


class Transformer(opsweep.Device):
    def run(self, case):
        (parts,) = case.inputs.values()
        lanes = as_complex(parts).astype(np.complex64)
        bins = np.stack([self.transform(lane) for lane in lanes])
        return opsweep.Outcome([np.stack([bins.real, bins.imag], axis=-1).astype(np.float32)])


class Summing(Transformer):
    transform = staticmethod(summed)


class Chirping(Transformer):
    transform = staticmethod(chirped)


class Coarse(Transformer):
    transform = staticmethod(coarse)


@pytest.mark.parametrize(
    ("device", "lengths", "verdict"),
    [
        (Summing, [7, 64, 400], "pass"),
        (Chirping, [7, 97, 400], "pass"),
        (Coarse, [7, 16, 64], "mismatch"),
    ],
)
def test_a_dfts_bound_allows_any_algorithm_at_full_precision(tmp_path, device, lengths, verdict):
    grid = {"type": "float32", "form": "complex", "length": lengths, "data": ["random", "large"]}
    sweep = opsweep.sweep("onnx", ops="DFT", grid=grid, device=device, out=tmp_path, jobs=1)
    outcomes = [each["reason"] if each["verdict"] == "fail" else "pass" for each in sweep.results]
    assert outcomes == [verdict] * 6


@pytest.mark.parametrize(
    ("op", "grid"),
    [
        ("STFT", {"form": ["onesided", "complex"], "frame_by": ["window", "length", "signal"]}),
        ("BlackmanWindow", {"periodic": [0, 1], "size": [3, 400]}),
        ("MelWeightMatrix", {"bands": [8, 80], "dft_length": [64, 400], "lower_edge": [0, 125]}),
        ("DeformConv", {"groups": [1, 2], "offset_groups": 2, "channels": 1, "filters": 1}),
        ("Col2Im", {"axes": [2, 3], "stride_w": [1, 2], "dilation_h": 2, "pad_h": [0, 1]}),
        ("AffineGrid", {"axes": [2, 3], "align_corners": [0, 1]}),
        ("CenterCropPad", {"axes": [0, 5], "change": [-1, 1], "last_change": [-3, 4]}),
        (
            "SoftmaxCrossEntropyLoss",
            {"spatial_axes": 2, "weights": "input", "ignore_index": "beyond", "log_prob": [0, 1]},
        ),
    ],
)
def test_onnxs_reference_passes(tmp_path, op, grid):
    grid = grid | {"type": "float32", "data": "random"}
    sweep = opsweep.sweep("onnx", ops=op, grid=grid, device=OnnxReference, out=tmp_path, jobs=1)
    assert {result["verdict"] for result in sweep.results} == {"pass"}


def test_the_losses_released_cases_keep_their_bytes(tmp_path):
    ops = "NegativeLogLikelihoodLoss,SoftmaxCrossEntropyLoss"
    sweep = opsweep.sweep("onnx", ops=ops, filter="*/float32/base/random", out=tmp_path, jobs=1)
    assert [result["digest"] for result in sweep.results] == [
        "bb8459a2a105a363",
        "a8beffa923f6f2b5",
    ]
