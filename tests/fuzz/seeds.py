"""seeds.py FOLDER [PARSER...] writes the first inputs of parsers.cpp, and names their parsers.

Each parser has a folder, to which the fuzzer adds what it finds. Delete it to start again.
"""

import io
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import onnx.parser
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
# Larger seeds slow the fuzzer down, and hold little but more weights.
LARGEST_SEED = 8192


def files(*patterns: str) -> list[bytes]:
    return [path.read_bytes() for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def exported(pattern: str, target: str, *flags: str, cases: str = "*/base/random") -> list[bytes]:
    with tempfile.TemporaryDirectory() as folder:
        command = [str(ROOT / "build/bin/opsweep"), "vectors", "export", "--target", target]
        command += ["--filter", cases, "--out", folder, *flags]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        found = [path.read_bytes() for path in sorted(Path(folder).rglob(pattern))]
    return [seed for seed in found if len(seed) <= LARGEST_SEED]


def saved(save: Callable[..., object], *arguments: object, **options: object) -> bytes:
    file = io.BytesIO()
    save(file, *arguments, **options)
    return file.getvalue()


def archives() -> list[bytes]:
    arrays = {"x": np.arange(6, dtype=np.float32), "mask": np.ones((2, 2), bool)}
    return [saved(save, **arrays) for save in (np.savez, np.savez_compressed)]


def pictures() -> Iterator[bytes]:
    picture = Image.fromarray(np.arange(9 * 10 * 3).astype(np.uint8).reshape(9, 10, 3))
    for mode in ("1", "L", "P", "RGB", "RGBA"):
        yield saved(picture.convert(mode).save, "PNG")
    for progressive in (False, True):
        yield saved(picture.save, "JPEG", progressive=progressive)


def models() -> Iterator[bytes]:
    yield from exported("model.onnx", "onnx", cases="*/float32/base/random")
    yield from exported(
        "model.onnx", "onnx", "--ops", "If,Loop,Scan,SequenceMap,OptionalGetElement"
    )
    for text in files("tests/fuzz/seeds/*.onnxtxt"):
        yield onnx.parser.parse_model(text.decode()).SerializeToString()


def patterns() -> Iterator[str]:
    """Each of the library's patterns, as the only one of a small target."""
    chip = 'columns = ["chip"]\nbackend = "chip"\nopsets = [18]\nop.Relu.chip = {}\n'
    for text in files("conformance/cases/graphs/patterns/library/*.toml"):
        shared, *tables = text.decode().split("\n[pattern.")
        shared = "".join(shared.partition("[shared_knobs]")[1:])
        yield from (f"{chip}{shared}\n[pattern.{table}" for table in tables)


def frames() -> Iterator[bytes]:
    def field(number: int, value: bytes) -> bytes:
        return bytes([number << 3 | 2, len(value)]) + value

    tensor = field(2, b"int8") + field(3, b"\x02\x01") + field(4, b"ab")
    version = b"\x08\x01"
    for kind in (1, 2):
        for body in (version + field(2, b"name"), field(2, tensor), field(4, tensor)):
            message = field(kind, body)
            yield b"OPSW" + struct.pack("<I", len(message)) + message


def stored_run() -> list[bytes]:
    results = files("tests/fixtures/run-1/results.jsonl")[0].splitlines()
    state = b'{"verdict":"pass","reason":null,"cycles":7}'
    change = b'{"kind":"fixes","id":"Relu/int8/base/random","before":null,"after":%s}' % state
    return [*files("tests/fixtures/run-1/*.json"), *results, change]


SEEDS: dict[str, Callable[[], Iterable[bytes | str]]] = {
    "caffemodel": lambda: exported("*.caffemodel", "x5-caffe"),
    "coverage": lambda: ["# a\nC '\1f\2a.sv\1l\00212\1n\0023\1page\2v_line/a\1o\2if' 4\n"],
    "hb_config": lambda: files("tests/fuzz/seeds/*.yaml"),
    "hex": lambda: ["@0 12ab // note\n0_0 /* c */ ffff 1\n"],
    "npy": lambda: [saved(np.save, np.ones((2, 3), dtype)) for dtype in ("f4", "i1", ">i8", "?")],
    "npz": archives,
    "onnx": models,
    "onnx_text": lambda: files("examples/*/*.onnxtxt", "tests/fuzz/seeds/*.onnxtxt"),
    "own_operator": lambda: files("tests/fuzz/seeds/own_operator.toml"),
    "pattern": patterns,
    "picture": pictures,
    "protocol": frames,
    "prototxt": lambda: exported("*.prototxt", "x5-caffe"),
    "rule": lambda: [
        "not (1 <= max(a[-1], 2) // 3 % 4 < 9) or b in ['x', 2.5] and power_of_two(c)"
    ],
    "stored_run": stored_run,
    "target": lambda: files("examples/llm_chip.toml", "tests/fuzz/seeds/encodings.toml"),
    "tflite": lambda: exported("*.tflite", "armnn-nnapi", "--model", "tflite"),
    "vectors": lambda: files(
        "tests/fixtures/vectors-*/manifest.json", "tests/fixtures/vectors-1/*/result.json"
    ),
    "waivers": lambda: files("examples/waivers/vela.toml", "tests/fuzz/seeds/waivers.toml"),
    "words": lambda: [
        *("x=1x3x8", "sram_kib=1,2", "percentile:0.99", "2/3", "mac=0.5", "conv*=int16"),
        "nodes=a%2B+b~c,outputs=sum,shape(x)=1x3",
    ],
}


def write_seeds(corpus: Path, seeds: list[bytes | str]) -> None:
    corpus.mkdir(parents=True)
    for number, seed in enumerate(seeds):
        (corpus / f"seed-{number}").write_bytes(seed.encode() if isinstance(seed, str) else seed)


def main(folder: str, *chosen: str) -> None:
    if unknown := set(chosen) - set(SEEDS):
        sys.exit(f"no parser is called {', '.join(sorted(unknown))}; there are {', '.join(SEEDS)}")
    for parser in chosen or SEEDS:
        corpus = Path(folder, parser)
        if not corpus.exists():
            write_seeds(corpus, list(SEEDS[parser]()))
        print(parser)


if __name__ == "__main__":
    main(*sys.argv[1:])
