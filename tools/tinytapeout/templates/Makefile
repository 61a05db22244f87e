# `make` runs test.py under cocotb or, where that is not installed, the plain bench.
COCOTB := $(shell cocotb-config --makefiles 2>/dev/null)

.PHONY: test bench
test: $(if $(COCOTB),sim,bench)

bench:
	iverilog -g2012 -o tb.vvp tb.v ../src/project.v
	vvp tb.vvp

clean::
	rm -f tb.vvp results.xml

ifneq ($(COCOTB),)
SIM ?= icarus
TOPLEVEL_LANG = verilog
VERILOG_SOURCES = ../src/project.v
COCOTB_TOPLEVEL = {{ module }}
COCOTB_TEST_MODULES = test
include $(COCOTB)/Makefile.sim
endif
