// SPDX-License-Identifier: GPL-2.0
#include "spin.h"
#include <qemu-plugin.h>
#include <sched.h>

#define OPCODE_YIELD 0xd503203f
#define OPCODE_WFE   0xd503205f

static void give_way(unsigned int cpu G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
	sched_yield();
}

void spin__translate(struct qemu_plugin_tb *tb)
{
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(tb); i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(tb, i);
		uint32_t opcode = 0;

		qemu_plugin_insn_data(insn, &opcode, sizeof(opcode));
		opcode = GUINT32_FROM_LE(opcode);
		if (opcode == OPCODE_YIELD || opcode == OPCODE_WFE)
			qemu_plugin_register_vcpu_insn_exec_cb(insn, give_way,
							       QEMU_PLUGIN_CB_NO_REGS, NULL);
	}
}
