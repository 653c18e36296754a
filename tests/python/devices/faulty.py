"""A device that is right, but for the faults named with --set faults=NAME+NAME."""

import numpy as np
import onnx

import opsweep
import opsweep.backend


def scaled(factor):
    return lambda y: (y.astype(np.float64) * factor).astype(y.dtype) if y.dtype.kind == "f" else y


def stepped(steps):
    """Moves codes up, and floats away from zero through the values of their type."""

    def move(y):
        if y.dtype.kind in "iu":
            return np.minimum(y.astype(np.int64) + steps, np.iinfo(y.dtype).max).astype(y.dtype)
        if y.dtype.kind != "f":
            return y
        moved = (y.view(f"u{y.itemsize}") + steps).astype(f"u{y.itemsize}").view(y.dtype)
        return np.where(np.isfinite(y) & np.isfinite(moved), moved, y)

    return move


def with_a_nan(y):
    y = y.copy()
    y.flat[0] = np.nan
    return y


def crash(_):
    raise RuntimeError("the firmware at 0x7f00 has stopped")


def refuse(_):
    raise opsweep.Refused("no kernel 17 for node 3")


def has_stride(model, stride):
    lists = [a.ints for node in model.graph.node for a in node.attribute if a.name == "strides"]
    return any(max(each) >= stride for each in lists)


class Faulty(opsweep.Device):
    def __init__(self, faults="", steps="0", factor="1"):
        self.faults = [name for name in faults.split("+") if name]
        self.steps, self.factor = int(steps), float(factor)

    def spoilers(self, case, model):
        """For each fault, whether the case meets it and what it does to an output."""
        x = next(iter(case.inputs.values()), np.zeros(()))
        op, rank = case.op, max((each.ndim for each in case.inputs.values()), default=0)
        real = x.dtype.kind == "f"
        types = {
            each.type.tensor_type.elem_type for each in (*model.graph.input, *model.graph.output)
        }
        return {
            "no_float64": (onnx.TensorProto.DOUBLE in types, refuse),
            "no_opset_6": (model.opset_import[0].version == 6, refuse),
            "no_exp": (op == "Exp", refuse),
            "no_rank_4": (op == "Neg" and rank == 4, refuse),
            "no_halves_of_rank_4": (x.dtype == np.float16 and rank == 4, refuse),
            "no_old_int32_add": (
                op == "Add" and x.dtype == np.int32 and model.opset_import[0].version < 13,
                refuse,
            ),
            "sub_rank_5": (op == "Sub" and "rank=5" in case.id, np.zeros_like),
            "sub_rounding": (op == "Sub" and x.dtype == np.float32, scaled(1.0001)),
            "long_rows": (
                op in ("Relu", "Abs", "Neg") and real and x.shape[-1:] >= (100,),
                scaled(1.5),
            ),
            "exp_drifts": (op == "Exp" and x.dtype == np.float32, scaled(1.01)),
            "pool_strides": (op in ("MaxPool", "AveragePool") and has_stride(model, 3), crash),
            "tanh_crashes": (op == "Tanh" and x.dtype == np.float16, crash),
            "tanh_is_zero": (op == "Tanh" and x.dtype == np.float32, np.zeros_like),
            "nan": (real, with_a_nan),
            "extra_axis": (True, lambda y: y[None]),
        }

    def run(self, case):
        model = onnx.load_from_string(case.model)
        outputs = [np.array(y) for y in opsweep.backend.prepare(model).run(case.inputs)]
        spoilers = self.spoilers(case, model)
        spoils = [spoilers[name][1] for name in self.faults if spoilers[name][0]]
        spoils += [stepped(self.steps)] * (self.steps != 0) + [scaled(self.factor)] * (
            self.factor != 1
        )
        with np.errstate(all="ignore"):
            for spoil in spoils:
                outputs = [np.asarray(spoil(y)) for y in outputs]
        return opsweep.Outcome(outputs, "native")
