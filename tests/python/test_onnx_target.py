"""Our declarations and the `onnx` target, against the standard's schemas and checker."""

import onnx
import pytest
from onnx import helper

import opsweep
from opsweep import _native

OPERATORS = _native.standard_operators()
SCHEMAS = {
    (name, opset): schema
    for name in OPERATORS
    for opset in range(6, onnx.defs.onnx_opset_version() + 1)
    if onnx.defs.has(name, opset)
    and max((schema := onnx.defs.get_schema(name, opset)).since_version, 6) == opset
    and not schema.deprecated
}
TYPES = {
    **{f"tensor({sign}int{n})": f"{sign}int{n}" for sign in ("", "u") for n in (8, 16, 32, 64)},
    **{f"tensor({name})": name for name in ("float16", "bfloat16", "bool")},
    **{
        f"tensor({onnx.TensorProto.DataType.Name(number).lower()})": name
        for name, number in _native.ml_types().items()
    },
    "tensor(float)": "float32",
    "tensor(double)": "float64",
}


def test_attributes_and_their_defaults_are_the_schemas():
    differences = {}
    for key, schema in SCHEMAS.items():
        _, ours = _native.declaration(*key)
        ours = {name: value for name, value in ours.items() if "." not in name}
        # No tensor holds strings.
        if unlike := (set(ours) ^ set(schema.attributes)) - {"value_string", "value_strings"}:
            differences[key] = unlike
        for name in set(ours) & set(schema.attributes):
            theirs = helper.get_attribute_value(schema.attributes[name].default_value)
            theirs = theirs.decode() if isinstance(theirs, bytes) else theirs
            if isinstance(theirs, int | float | str) and ours[name] != theirs:
                differences[(*key, name)] = (ours[name], theirs)
    assert differences == {}


def test_types_are_the_schemas():
    differences = {}
    for key, schema in SCHEMAS.items():
        ours = _native.declaration(*key)[0] - {"string"}
        constraints = [
            {TYPES[name] for name in constraint.allowed_type_strs if name in TYPES}
            for constraint in schema.type_constraints
        ]
        if constraints and ours not in constraints:
            differences[key] = min((ours ^ theirs for theirs in constraints), key=len)
    # Erf of integers has no stated meaning, and these four take no tensor of data.
    sequences = {(f"Sequence{name}", 11) for name in ("Empty", "Erase", "Length")}
    # No kernel computes in 8-bit floats.
    narrow = {("Dropout", 22), ("QLinearMatMul", 21)}
    assert all("float8" in name for key in narrow for name in differences[key])
    assert set(differences) == {("Erf", 9), ("OptionalHasElement", 15), *sequences, *narrow}


@pytest.fixture(scope="module")
def cases():
    """Other data sets repeat these graphs."""
    return [case for case in opsweep.cases("onnx") if case.params["data"] in ("random", "contrast")]


def test_every_version_has_valid_cases_with_the_shapes_that_onnx_infers(cases):
    swept, rejected = set(), {}
    for case in cases:
        model = onnx.load_from_string(case.model)
        if model.opset_import[0].version > onnx.defs.onnx_opset_version():
            continue
        if case.op != "graphs":
            swept.add((case.op, model.opset_import[0].version))
        operators = {node.op_type for node in model.graph.node}
        try:
            # The outputs declare our shapes, which full_check holds against its own.
            # The standard's function for one operator is invalid with default axes or other types.
            onnx.checker.check_model(model, full_check="MeanVarianceNormalization" not in operators)
        except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
            rejected[case.id] = str(error)
    assert rejected == {}
    assert swept == set(SCHEMAS)
