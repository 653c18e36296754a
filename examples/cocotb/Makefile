# Verifies a convolution engine with cocotb and Icarus Verilog. It needs `opsweep` on the PATH.
#
#   make          passes; LEVEL and SEED choose the cases and the stalls
#   make BUG=1    plants a bug in conv_engine.sv, and fails

OPSWEEP ?= opsweep
VARIANT := $(if $(filter-out 0,$(BUG)),bug,good)
# The interpreter that has opsweep. If it lacks cocotb, that goes under build/ and not into it.
PYTHON = PYTHONPATH="$(CURDIR)/build/packages$${PYTHONPATH:+:$$PYTHONPATH}" "$$($(OPSWEEP) paths python)"
APT := $(if $(filter 0,$(shell id -u)),,sudo) apt-get -qq

.PHONY: verify packages clean

verify: packages
	rm -rf runs/$(VARIANT)
	$(PYTHON) test_conv_engine.py $(VARIANT)

packages:
	@command -v iverilog >/dev/null || \
	  { $(APT) update && $(APT) install -y --no-install-recommends iverilog; }
	@$(PYTHON) -c 'import cocotb.simtime' 2>/dev/null || \
	  $(PYTHON) -m pip install -q --target build/packages 'cocotb>=2.0,<3'

clean:
	rm -rf build runs __pycache__
