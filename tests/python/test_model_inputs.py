"""Models and their inputs, as people have them on disk."""

import resource
import struct
import zipfile

import numpy as np
import onnx
import pytest
from PIL import Image
from tflite_models import one_operator

import opsweep
from models import parsed
from opsweep.fixed import Encoding, Quantised

pytestmark = pytest.mark.usefixtures("in_own_folder")

RNG = np.random.default_rng(0)
PIXELS = RNG.integers(0, 256, (6, 10, 3), np.uint8)
SUM = parsed("g (float[n,w] a, float[n,w] b) => (float[n,w] y) { y = Sub(a, b) }")


def as_given(shape, inputs, **options):
    """The values that a model with an input of this shape gets."""
    model = parsed(f"g (float[{shape}] x) => (float[{shape}] y) {{ y = Neg(x) }}")
    return -opsweep.simulate(model, "x5", inputs=inputs, **options)["outputs"][0]["values"]


@pytest.mark.parametrize("size", ["2", "n"])
@pytest.mark.parametrize("prefix", ["", "x="])
def test_check_refuses_a_missing_input_even_where_it_needs_none(cli, size, prefix):
    onnx.save(parsed(f"g (float[{size}] x) => (float[{size}] y) {{ y = Relu(x) }}"), "m.onnx")
    command = ("check", "m.onnx", "--target", "x5", "--input", f"{prefix}x.npy")
    assert "cannot read x.npy: No such file" in cli(*command, status=2).stderr
    np.save("x.npy", np.ones(2, np.float32))
    cli(*command)


def test_a_picture_gives_the_open_sizes_in_either_layout():
    Image.fromarray(PIXELS).save("a.PNG")
    assert np.array_equal(as_given("n,3,h,w", "a.PNG"), PIXELS.transpose(2, 0, 1)[None])
    assert np.array_equal(as_given("1,h,w,3", "a.PNG"), PIXELS[None])
    normalised = as_given("1,h,w,3", "a.PNG", mean=[1, 2, 3], scale=0.5)
    assert np.array_equal(normalised[0], (PIXELS - np.float32([1, 2, 3])) / 2)


@pytest.mark.parametrize("name", ["RGBA.png", "P.png", "L.png", "RGB.jpg", "CMYK.jpg"])
def test_a_picture_of_any_mode_is_read_as_pillow_reads_it(name):
    Image.fromarray(PIXELS).convert(name.split(".")[0]).save(name, subsampling=0, progressive=True)
    expected = np.asarray(Image.open(name).convert("RGB"))
    np.testing.assert_allclose(
        as_given("1,6,10,3", name)[0], expected, atol=3 * name.endswith("jpg")
    )


def test_a_picture_is_stretched_and_its_colours_follow_the_configuration(tmp_path):
    Image.new("RGB", (50, 30), (10, 20, 30)).save("a.png")
    (tmp_path / "c.yaml").write_text("input_parameters:\n  input_type_train: bgr\n")
    values = as_given("1,3,4,4", "a.png", hb_config="c.yaml")
    assert np.array_equal(
        values, np.broadcast_to(np.float32([30, 20, 10])[:, None, None], (1, 3, 4, 4))
    )
    (tmp_path / "cut.png").write_bytes((tmp_path / "a.png").read_bytes()[:50])
    with pytest.raises(opsweep.InputError, match=r"cut\.png: the picture is damaged"):
        as_given("1,3,4,4", "cut.png")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_one_archive_serves_every_input(cli, save):
    a, b = RNG.random((2, 1, 5), np.float32)
    save("x.npz", b=b, a=a, label="unused")
    save("many.npz", a=np.tile(a, (3, 1)), b=np.tile(b, (3, 1)))
    run = opsweep.simulate(SUM, "x5", inputs="x.npz", calibration="many.npz")
    np.testing.assert_allclose(run["outputs"][0]["values"], a - b, atol=0.02)
    assert run["calibration"] == "max, on 3 samples"
    onnx.save(SUM, "net.onnx")
    assert "1 native" in cli("check", "net.onnx", "--target=x5", "--input=x.npz").stdout
    save("x.npz", a=a)
    error = cli("check", "net.onnx", "--target=x5", "--input=x.npz", status=2).stderr
    assert "x.npz has no array for input 'b'; it has a" in error


def test_an_array_of_megabytes_comes_whole_out_of_an_archive():
    values = RNG.random(800_000, np.float32)
    np.savez_compressed("x.npz", x=values)
    assert np.array_equal(as_given("n", "x.npz"), values)


def test_an_archive_that_overstates_an_array_is_refused_in_little_memory(cli, tmp_path):
    onnx.save(SUM, "net.onnx")
    with zipfile.ZipFile(tmp_path / "x.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.npy", b"little")
    gibibyte = 1 << 30
    sizes = struct.pack("<IH", len(b"little"), len("a.npy"))
    data = (tmp_path / "x.npz").read_bytes()
    assert data.count(sizes) == 2
    (tmp_path / "x.npz").write_bytes(data.replace(sizes, struct.pack("<I", gibibyte) + sizes[4:]))
    result = cli(
        *("check", "net.onnx", "--target=x5", "--input=x.npz"),
        status=2,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (gibibyte, gibibyte)),
    )
    assert "x.npz: the .npz file is truncated or damaged" in result.stderr


def test_a_picture_that_overstates_a_chunk_is_refused(tmp_path):
    Image.fromarray(PIXELS).save("a.png")
    data = (tmp_path / "a.png").read_bytes()
    length_at = data.index(b"IDAT") - 4
    (tmp_path / "a.png").write_bytes(data[:length_at] + b"\x30\0\0\0" + data[length_at + 4 :])
    with pytest.raises(opsweep.InputError, match="ends inside a chunk of 805306368 bytes"):
        as_given("1,6,10,3", "a.png")


def test_a_picture_is_the_codes_of_a_quantised_input_unless_it_is_normalised(tmp_path):
    Image.fromarray(PIXELS).save("a.png")
    codes = Encoding(np.int8, 1 / 255, -128)
    x = Quantised(np.zeros((1, 6, 10, 3), np.int8), codes)
    (tmp_path / "net.tflite").write_bytes(one_operator("RELU", [x], [(codes, x.codes.shape)]))
    for scale, expected in [((), PIXELS / 255), (1 / 510, PIXELS / 510)]:
        run = opsweep.simulate("net.tflite", "armnn-nnapi", inputs="a.png", scale=scale)
        np.testing.assert_allclose(run["outputs"][0]["values"][0], expected, atol=0.003)
    run = opsweep.simulate("net.tflite", "armnn-nnapi", inputs="a.png", scale=2)
    assert "Nearly all of input 'x0' is at one end" in run["warnings"][0]


def test_a_sample_must_have_the_sizes_that_are_fixed():
    model = parsed("g (float[1,3,h,w] x) => (float y) { y = Relu(x) }")
    with pytest.raises(
        opsweep.InputError, match="size 3 on axis 1, so it cannot take a sample of 1x6"
    ):
        opsweep.check(model, "x5", inputs=PIXELS)


def test_a_model_and_its_weights_may_both_be_links_into_a_cache(tmp_path):
    model = parsed(
        "g (float[1,4] x) => (float[1,4] y) { y = MatMul(x, w) }", w=np.eye(4, dtype="f")
    )
    for folder in ("blobs", "snapshot"):
        (tmp_path / folder).mkdir()
    onnx.save(model, "net.onnx", save_as_external_data=True, location="data", size_threshold=0)
    for name in ("net.onnx", "data"):
        blob = (tmp_path / name).rename(f"blobs/{len(name)}")
        (tmp_path / "snapshot" / name).symlink_to(f"../{blob}")
    assert opsweep.simulate("snapshot/net.onnx", "x5")["outputs"][0]["cosine"] > 0.999
    (tmp_path / "snapshot/data").unlink()
    (tmp_path / "snapshot/data").symlink_to((tmp_path / "blobs/4").rename(tmp_path / "elsewhere"))
    with pytest.raises(opsweep.InputError, match="outside the model's folder"):
        opsweep.check("snapshot/net.onnx", "x5")


def test_suffixes_ignore_case(tmp_path):
    text = 'input: "x" input_shape { dim: 1 dim: 2 } layer { type: "TanH" bottom: "x" top: "y" }'
    (tmp_path / "NET.PROTOTXT").write_text(text)
    (tmp_path / "net.TFLite").write_bytes(
        one_operator("TANH", [np.float32([1])], [(np.float32, [1])])
    )
    assert opsweep.check("NET.PROTOTXT", "x5-caffe")["nodes"][0]["op"] == "caffe.TanH"
    assert opsweep.check("net.TFLite", "armnn-nnapi")["nodes"][0]["op"] == "nnapi.TANH"
    (tmp_path / "NET.CaffeModel").write_bytes(b"")
    with pytest.raises(opsweep.InputError, match=r"NET\.CaffeModel: the file is empty"):
        opsweep.check("NET.PROTOTXT", "x5-caffe")


def test_a_model_too_big_for_memory_is_refused_and_can_still_be_timed(cli):
    shape = "64,64,256,256"
    onnx.save(parsed(f"g (float[{shape}] x) => (float[{shape}] y) {{ y = Relu(x) }}"), "net.onnx")

    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

    arguments = ["simulate", "net.onnx", "--target=x5"]
    error = cli(*arguments, status=2, preexec_fn=limit_memory).stderr
    assert "about 4.3 GB of memory, and there are 2.1 GB" in error
    assert "--timing-only" in error
    cli(*arguments, "--timing-only", preexec_fn=limit_memory)
