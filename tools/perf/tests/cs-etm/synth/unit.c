// SPDX-License-Identifier: GPL-2.0
#include "unit.h"
#include "util/cs-etm.h"

#define IDR0_Q		       GENMASK(16, 15)
#define IDR0_TIMESTAMP_MARKERS BIT(23)
#define IDR0_COMMOPT	       BIT(29)
#define CONFIGR_Q	       GENMASK(14, 13)

static const struct cs_config models[] = {
	[CS_PROTOCOL_ETMV3] = { .protocol = CS_PROTOCOL_ETMV3, .etmidr = 0x410cf250 },
	[CS_PROTOCOL_PTM] = { .protocol = CS_PROTOCOL_PTM,
			      .etmidr = 0x411cf312,
			      .etmccer = BIT(23) },
	/* Version 4.4. Both have IDs of 32 bits, and only in ETE do waits take an atom. */
	[CS_PROTOCOL_ETMV4] = { .protocol = CS_PROTOCOL_ETMV4,
				.idr0 = 0x28000ea1,
				.idr1 = 0x4100f440,
				.idr2 = 0x20001088 },
	/* Revision 3, which has instrumentation packets. */
	[CS_PROTOCOL_ETE] = { .protocol = CS_PROTOCOL_ETE,
			      .idr0 = 0x68400ea1,
			      .idr1 = 0x4100fff0,
			      .idr2 = 0xc0001088,
			      .devarch = 0x47735a13 },
};

static enum cs_protocol parse_protocol(struct words *words)
{
	if (words__flag(words, "etm3"))
		return CS_PROTOCOL_ETMV3;
	if (words__flag(words, "ptm"))
		return CS_PROTOCOL_PTM;
	if (words__flag(words, "etm4"))
		return CS_PROTOCOL_ETMV4;
	words__flag(words, "ete");
	return CS_PROTOCOL_ETE;
}

static void parse_registers(struct cs_config *config, struct words *words)
{
	*config = models[parse_protocol(words)];

	if (words__flag(words, "timestamps")) {
		config->configr |= TRCCONFIGR_TS;
		config->etmcr |= ETMCR_TIMESTAMP_EN;
	}
	if (words__flag(words, "cid"))
		config->configr |= TRCCONFIGR_CID;
	if (words__flag(words, "vmid"))
		config->configr |= TRCCONFIGR_VMID | TRCCONFIGR_VMIDOPT;
	if (words__flag(words, "return-stack"))
		config->configr |= TRCCONFIGR_RS;
	if (words__flag(words, "broadcast"))
		config->configr |= TRCCONFIGR_BB;
	if (words__flag(words, "q")) {
		config->configr |= CONFIGR_Q;
		config->idr0 |= IDR0_Q;
	}
	if (words__flag(words, "markers"))
		config->idr0 |= IDR0_TIMESTAMP_MARKERS;
	if (words__flag(words, "cycles-commit"))
		config->idr0 &= ~IDR0_COMMOPT;

	config->idr0 = words__option(words, "idr0", config->idr0);
	config->idr1 = words__option(words, "idr1", config->idr1);
	config->idr2 = words__option(words, "idr2", config->idr2);
	config->idr8 = words__option(words, "speculation", 0);
	config->etmcr = words__option(words, "etmcr", config->etmcr);
	config->etmccer = words__option(words, "etmccer", config->etmccer);
}

void synth_unit__parse(struct synth_unit *unit, u32 cpu, struct words *words)
{
	struct cs_config *config = &unit->config;
	struct etm_packets *packets = &unit->etm.packets;

	*unit = (struct synth_unit){ .cpu = cpu };
	parse_registers(config, words);

	unit->legacy_id = words__option(words, "legacy-id", 0x10 + cpu * 2 % 0x60);
	unit->trace_id = words__option(words, "id", unit->legacy_id);
	unit->raw = words__flag(words, "raw");
	unit->sink = words__option(words, "sink", unit->raw ? 0x100 + cpu : 1);
	unit->physical_time = words__flag(words, "physical-time");
	unit->extra_params = words__option(words, "extra-params", 0);

	unit->etm.return_stack = cs_config__uses_return_stack(config);
	unit->etm.branch_broadcast = config->configr & TRCCONFIGR_BB;
	unit->etm.sync_period = words__option(words, "sync", 4096);
	packets->ete = config->protocol == CS_PROTOCOL_ETE;
	packets->cycles_commit = cs_config__cycles_commit(config);
	packets->vmid_bytes = cs_config__vmid_bytes(config);
	packets->max_speculation = config->idr8;
	packets->cycle_threshold = words__option(words, "cycles", 0);
	if (packets->cycle_threshold)
		config->configr |= TRCCONFIGR_CCI;
}

int synth_unit__init(struct synth_unit *unit, u32 cpu, const char *options)
{
	struct words words;

	words__init(&words, options);
	synth_unit__parse(unit, cpu, &words);
	return words__finish(&words);
}
