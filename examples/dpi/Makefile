# Verifies an adder under Verilator, with a scoreboard that calls opsweep over DPI-C. It needs
# `opsweep` on the PATH.
#
#   make          passes; ARGS are plusargs, such as "+level=nightly +seed=7"
#   make BUG=1    plants a bug in residual_adder.sv, and fails

OPSWEEP ?= opsweep
VARIANT := $(if $(filter-out 0,$(BUG)),bug,good)
SOURCES := residual_adder.sv scoreboard_pkg.sv bench.sv
LIBRARY = $(shell $(OPSWEEP) paths dpi-library)
APT := $(if $(filter 0,$(shell id -u)),,sudo) apt-get -qq

.PHONY: verify packages clean

verify: build/$(VARIANT)/Vbench
	rm -rf runs/$(VARIANT)
	ulimit -c 0; $< +out=runs/$(VARIANT) $(ARGS)

build/$(VARIANT)/Vbench: $(SOURCES) | packages
	mkdir -p $(@D)
	verilator --binary -j 2 --assert --top-module bench --Mdir $(@D) $(if $(filter bug,$(VARIANT)),-DBUG) \
	  -LDFLAGS "$(LIBRARY) -Wl,-rpath,$(dir $(LIBRARY))" -MAKEFLAGS "-s OPT_FAST=-O0 OPT_GLOBAL=-O0" \
	  "$$($(OPSWEEP) paths dpi-package)" $(SOURCES)

packages:
	@command -v verilator >/dev/null && command -v $(CXX) >/dev/null || \
	  { $(APT) update && $(APT) install -y --no-install-recommends g++ verilator; }

clean:
	rm -rf build runs
