# SPDX-License-Identifier: GPL-2.0
# make O=DIR QEMU_INCLUDE=DIR builds the QEMU plugin, DIR/plugin.so. scripts/board does that.

ifeq ($(and $(O),$(QEMU_INCLUDE)),)
$(error set O to the output directory, and QEMU_INCLUDE to the one that has qemu-plugin.h)
endif

ifneq ($(shell test "$$(echo __GNUC__ | $(CC) -E -P -)" -ge 16 && echo ok),ok)
$(error the board needs GCC 16 or later as $(CC): put it first on PATH, or set CC)
endif

CFLAGS ?= -O2 -g
# Link-time optimization inlines the path from a block to its atom, which crosses four files.
flags := $(CFLAGS) -std=gnu23 -Wall -Wextra -Werror -fPIC -fvisibility=hidden -flto
includes := -isystem $(QEMU_INCLUDE) $(shell pkg-config --cflags glib-2.0)
parts := plugin qemu-internals execution component trace-unit tracer filter truth spin
parts += etr trbe brbe pmu page-table
# perf's tests have these too, so they keep to its C11.
parts += etm etm-packets formatter bytes
objects := $(parts:%=$(O)/%.o)

# A QEMU that is running keeps the old file.
$(O)/plugin.so: $(objects)
	@$(CC) $(flags) $(LDFLAGS) -shared -o $@.new $^ $(shell pkg-config --libs glib-2.0) -ldl
	@mv $@.new $@

$(O)/%.o: %.c Makefile $(QEMU_INCLUDE)/qemu-plugin.h
	@mkdir -p $(O)
	@$(CC) $(flags) $(includes) -MMD -MP -c -o $@ $<

# This spares make's "is up to date".
all: $(O)/plugin.so
	@:

.DEFAULT_GOAL := all
.PHONY: all

-include $(objects:.o=.d)
