# SPDX-License-Identifier: GPL-2.0
# Documentation/building.md describes the targets and the variables.

export LINUX_VERSION := 7.3

BUILD ?= build
ifneq ($(words $(CURDIR) $(BUILD)),2)
$(error perf cannot be built under a path with a space in it: move the checkout or set BUILD)
endif
override BUILD := $(abspath $(BUILD))
export BUILD

# A build overwrites and deletes things there, such as linux/. The lock marks a directory as ours.
ifneq ($(if $(wildcard $(BUILD)/.lock),,$(wildcard $(BUILD)/*)),)
$(error $(BUILD) has other files in it: set BUILD to a new or empty directory)
endif

# Held for a build but not for what follows it, so a long test run blocks nobody.
locked = mkdir -p $(BUILD) && flock $(BUILD)/.lock sh -ec
base = scripts/install-packages build; scripts/get-base

all:
	@$(locked) '$(base); scripts/assemble-tree; scripts/build-perf ours'

stock:
	@$(locked) '$(base); scripts/build-perf stock'

sanitize: all
	@$(locked) 'scripts/install-packages sanitize; \
		for kind in sanitize tsan fuzz; do scripts/build-sanitized $$kind; done'

board: board-packages
	@$(locked) 'scripts/get-base; scripts/assemble-tree; scripts/board-setup ours'

board-stock: board-packages
	@$(locked) 'scripts/get-base; scripts/assemble-tree; scripts/board-setup stock'

board-packages:
	@$(locked) 'scripts/install-packages build; scripts/install-packages board'

demo: all
	@PATH=$(BUILD):"$$PATH" scripts/demo

test: all
	@scripts/check quick '$(T)'

check: sanitize board linters
	@$(locked) 'scripts/install-packages check'
	@scripts/check all

lint: all linters plugin-headers
	@scripts/lint

format: linters
	@scripts/lint format

linters:
	@$(locked) 'scripts/install-packages lint'

# clang-tidy reads the plugin's headers.
plugin-headers: board-packages
	@$(locked) 'scripts/board-fetch include'

bench: all stock
	@scripts/bench $(JOBS:%=--job %) $(INPUTS)

install: export prefix = $(HOME)/.local
install: all
	@$(locked) 'scripts/install-packages install; scripts/install host'

deb: all board
	@$(locked) 'scripts/install-packages install; scripts/make-deb'

series:
	@$(locked) '$(base); scripts/make-series'

fuzz: all
	@$(locked) 'scripts/install-packages sanitize; scripts/build-sanitized fuzz'
	@scripts/fuzz $(FUZZERS)

clean:
	@$(locked) 'cd $(BUILD); rm -rf base linux obj stock sanitize board libexec share tmp.* \
		deb series fuzz tsan perf python compile_commands.json .base .linux .perf'

.PHONY: all stock sanitize demo test check lint format linters bench clean
.PHONY: board board-stock board-packages plugin-headers install deb series fuzz
