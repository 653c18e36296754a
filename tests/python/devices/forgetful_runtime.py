"""ONNX Runtime, but deaf to one attribute or input of every node."""

from types import SimpleNamespace

import onnx

from opsweep._onnxruntime import OnnxRuntime


class ForgetfulRuntime(OnnxRuntime):
    def __init__(self, forgets):
        super().__init__()
        self.forgets = forgets

    def run(self, case):
        model = onnx.load_from_string(case.model)
        (node,) = model.graph.node
        for attribute in list(node.attribute):
            if attribute.name == self.forgets:
                node.attribute.remove(attribute)
        if self.forgets.isdigit() and int(self.forgets) < len(node.input):
            node.input[int(self.forgets)] = ""
        changed = SimpleNamespace(model=model.SerializeToString(), inputs=case.inputs, nodes=[])
        return super().run(changed)
