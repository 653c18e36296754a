"""Collects the distinct layers of real networks into conformance/cases/everyday/.

`sources` exports each network to ONNX, `trace` runs it once to learn its shapes, and `layer` reads
its nodes. Layers that agree in `meaning` and `shape_class` are one; `selection` keeps as many as
the nightly can afford, and `data_file` writes them.
"""
