# SPDX-License-Identifier: GPL-2.0
# perf's own makefile with a few additions. scripts/build-perf runs it in tools/perf.

# Left to itself, Makefile.perf builds fixdep and then starts again without this file.
FIXDEP_BUILT := 1
include Makefile.perf
$(PERFLIBS) $(PERF_IN) $(LIBPMU_EVENTS_IN) prepare: | fixdep

# libunwind would otherwise take over OpenCSD's C++ exceptions, and leaves a pipe open when it does.
ifdef LIBUNWIND
LDFLAGS += -Wl,--push-state,--no-as-needed -lgcc_s -Wl,--pop-state
endif

# perf quietly leaves out a feature whose library it cannot find.
required := LIBOPENCSD LIBELF LIBDW LIBTRACEEVENT ZSTD SLANG LIBCAPSTONE LIBPYTHON
required += $(if $(LIBUNWIND),LIBUNWIND)
missing := $(strip $(foreach feature,$(required),$(if $(CONFIG_$(feature)),,$(feature))))
ifneq ($(missing),)
$(error perf would lack $(missing). Install the libraries in scripts/packages; \
	$(OUTPUT)feature/*.make.output say why each test failed)
endif

# The link command as a script, for a variant of perf that puts objects of its own first.
all: $(OUTPUT)link-perf
$(OUTPUT)link-perf: FORCE
	@$(file >$@,$(CC) $(CFLAGS) $(LDFLAGS) "$$@" $(PERF_IN) $(LIBS))

# All but the Python module, which setuptools can build only for the Python that it runs on.
programs: $(ALL_PROGRAMS)

# Installs a finished build for another prefix, and leaves its objects as they are. Only perf.c has
# the prefix in it. The objects beside it are in the record of how they were joined.
beside_main = $(filter-out perf.o %$(PERF_IN),$(filter %.o,$(file <$(OUTPUT).perf-in.o.cmd)))
install-relinked: install-bin
	$(CC) $(CFLAGS) $(LDFLAGS) -DPREFIX='"$(prefix)"' -DPERF_EXEC_PATH='"$(perfexecdir)"' \
		-DPERF_HTML_PATH='"$(htmldir)"' perf.c $(addprefix $(OUTPUT),$(beside_main)) \
		$(LIBS) -o '$(DESTDIR_SQ)$(bindir_SQ)/perf'
	ln -sf perf '$(DESTDIR_SQ)$(bindir_SQ)/trace'

.PHONY: programs install-relinked
