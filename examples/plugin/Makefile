# Sweeps a SystemC accelerator through opsweep's plugin interface. It needs `opsweep` on the PATH.
#
#   make                        passes; ARGS goes to `opsweep run`
#   make BUG=1                  plants a bug in datapath.h, and fails
#   make simulate MODEL=FILE    runs a whole network; ARGS goes to `opsweep simulate`

OPSWEEP ?= opsweep
VARIANT := $(if $(filter-out 0,$(BUG)),bug,good)
LIBRARY := build/$(VARIANT)/libtiny_npu.so
DEVICE := --target chip.toml --device plugin:$(LIBRARY)
PACKAGES := g++ libsystemc-dev
APT := $(if $(filter 0,$(shell id -u)),,sudo) apt-get -qq

.PHONY: sweep simulate packages clean

sweep: $(LIBRARY)
	rm -rf runs/$(VARIANT)
	$(OPSWEEP) run $(DEVICE) --require limits --out runs/$(VARIANT) $(ARGS)

simulate: $(LIBRARY)
	$(OPSWEEP) simulate "$(MODEL)" $(DEVICE) $(ARGS)

$(LIBRARY): plugin.cpp accelerator.h datapath.h | packages
	mkdir -p $(@D)
	$(CXX) -std=c++17 -O2 -ftree-vectorize -Wall -Wextra -shared -fPIC \
	  $(if $(filter bug,$(VARIANT)),-DBUG) -I"$$($(OPSWEEP) paths include)" $< -o $@ -lsystemc

packages:
	@echo '#include <systemc>' | $(CXX) -E -x c++ - >/dev/null 2>&1 || \
	  { $(APT) update && $(APT) install -y --no-install-recommends $(PACKAGES); }

clean:
	rm -rf build runs
