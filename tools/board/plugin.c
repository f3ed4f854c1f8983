// SPDX-License-Identifier: GPL-2.0
/* The plugin's entry points: its options, and which devices each CPU gets. */
#include "brbe.h"
#include "etr.h"
#include "pmu.h"
#include "qemu-internals.h"
#include "spin.h"
#include "trace-unit.h"
#include "trbe.h"
#include <errno.h>
#include <qemu-plugin.h>
#include <stdio.h>
#include <string.h>

/* The device tree must agree. */
#define ETM_ADDRESS(n) (0xbf000000 + (n) * 0x10000ULL)
#define ETR_ADDRESS(n) (0xbf800000 + (n) * 0x10000ULL)

QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

static bool ete, sink_per_cpu;

/* QEMU's big lock is held, so CPUs come one at a time, though in any order. */
static void add_cpu(qemu_plugin_id_t id G_GNUC_UNUSED, unsigned int cpu)
{
	static struct sink *etrs[MAX_CPUS];
	unsigned int etr = sink_per_cpu ? cpu : 0;
	struct tracer *tracer;

	qemu__adopt_cpu(cpu);
	if (ete) {
		tracer = trace_unit__new_ete(cpu);
		tracer->sink = trbe__new(tracer);
		pmu__create(cpu);
		brbe__create(cpu);
		return;
	}

	if (!etrs[etr])
		etrs[etr] = etr__new(ETR_ADDRESS(etr));
	tracer = trace_unit__new_etm(cpu, ETM_ADDRESS(cpu));
	tracer->sink = etrs[etr];
}

static void translate(qemu_plugin_id_t id G_GNUC_UNUSED, struct qemu_plugin_tb *tb)
{
	execution__translate(tb);
	spin__translate(tb);
}

static bool parse_option(const char *option)
{
	if (!strcmp(option, "trace=etm") || !strcmp(option, "trace=ete")) {
		ete = !strcmp(option, "trace=ete");
	} else if (!strcmp(option, "sink=shared") || !strcmp(option, "sink=per-cpu")) {
		sink_per_cpu = !strcmp(option, "sink=per-cpu");
	} else if (g_str_has_prefix(option, "truth=")) {
		const char *path = option + strlen("truth=");

		if (!truth__open(path)) {
			fprintf(stderr, "board: cannot write %s: %s\n", path, strerror(errno));
			return false;
		}
	} else {
		fprintf(stderr,
			"board: %s is not trace=etm|ete, sink=shared|per-cpu or truth=FILE\n",
			option);
		return false;
	}
	return true;
}

QEMU_PLUGIN_EXPORT int qemu_plugin_install(qemu_plugin_id_t id, const qemu_info_t *info, int argc,
					   char **argv)
{
	if (!qemu__check())
		return -1;

	if (!info->system_emulation || strcmp(info->target_name, "aarch64") != 0 ||
	    info->system.max_vcpus > MAX_CPUS) {
		fprintf(stderr,
			"board: the plugin needs qemu-system-aarch64, with up to %d CPUs.\n",
			MAX_CPUS);
		return -1;
	}
	for (int i = 0; i < argc; i++) {
		if (!parse_option(argv[i]))
			return -1;
	}

	execution__init();
	qemu_plugin_register_vcpu_init_cb(id, add_cpu);
	qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
	return 0;
}
