# SPDX-License-Identifier: GPL-2.0
# Documentation/building.md describes the targets and the variables.

export LINUX_VERSION := 7.3

BUILD ?= build
ifneq ($(words $(CURDIR) $(BUILD)),2)
$(error perf cannot be built under a path with a space in it: move the checkout or set BUILD)
endif
override BUILD := $(abspath $(BUILD))
export BUILD

# Held for a build but not for what follows it, so a long test run blocks nobody.
locked = mkdir -p $(BUILD) && flock $(BUILD)/.lock sh -ec
base = scripts/install-packages build; scripts/get-base

all:
	@$(locked) '$(base); scripts/assemble-tree; scripts/build-perf ours'

stock:
	@$(locked) '$(base); scripts/build-perf stock'

demo: all
	@PATH=$(BUILD):$$PATH scripts/demo

.PHONY: all stock demo
