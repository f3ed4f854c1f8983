// SPDX-License-Identifier: GPL-2.0
#include "opencsd-tree.h"
#include <errno.h>

const char *cs_opencsd__name(const struct cs_config *config)
{
	static const char *const names[] = {
		[CS_PROTOCOL_ETMV3] = OCSD_BUILTIN_DCD_ETMV3,
		[CS_PROTOCOL_PTM] = OCSD_BUILTIN_DCD_PTM,
		[CS_PROTOCOL_ETMV4] = OCSD_BUILTIN_DCD_ETMV4I,
		[CS_PROTOCOL_ETE] = OCSD_BUILTIN_DCD_ETE,
	};

	return names[config->protocol];
}

#define V7_FIELDS(config, trace_id)                                                              \
	.reg_idr = (config)->etmidr, .reg_ctrl = (config)->etmcr, .reg_ccer = (config)->etmccer, \
	.reg_trc_id = (trace_id), .arch_ver = ARCH_V7, .core_prof = profile_CortexA

/* The newest instruction set does for all: what a CPU lacks, it cannot have run. */
#define V8_FIELDS(config, trace_id)                                                               \
	.reg_idr0 = (config)->idr0, .reg_idr1 = (config)->idr1, .reg_idr2 = (config)->idr2,       \
	.reg_idr8 = (config)->idr8, .reg_configr = (config)->configr, .reg_traceidr = (trace_id), \
	.arch_ver = ARCH_AA64, .core_prof = profile_CortexA

int cs_opencsd__add_decoder(dcd_tree_handle_t tree, const struct cs_config *config, u8 trace_id,
			    int flags)
{
	ocsd_etmv3_cfg etmv3 = { V7_FIELDS(config, trace_id) };
	ocsd_ptm_cfg ptm = { V7_FIELDS(config, trace_id) };
	ocsd_etmv4_cfg etmv4 = { V8_FIELDS(config, trace_id) };
	ocsd_ete_cfg ete = { V8_FIELDS(config, trace_id), .reg_devarch = config->devarch };
	const void *registers[] = {
		[CS_PROTOCOL_ETMV3] = &etmv3,
		[CS_PROTOCOL_PTM] = &ptm,
		[CS_PROTOCOL_ETMV4] = &etmv4,
		[CS_PROTOCOL_ETE] = &ete,
	};

	if (ocsd_dt_create_decoder(tree, cs_opencsd__name(config), flags,
				   registers[config->protocol], &trace_id))
		return -EINVAL;
	return 0;
}
