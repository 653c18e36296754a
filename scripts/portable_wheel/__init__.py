"""Builds manylinux_2_28 wheels. `make wheel` runs it."""
