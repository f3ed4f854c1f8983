/* SPDX-License-Identifier: GPL-2.0 */
/* What a trace unit's registers say about the trace that it writes, and how to read it. */
#ifndef __CS_ETM_DECODER_CONFIG_H
#define __CS_ETM_DECODER_CONFIG_H

#include "util/cs-etm.h"
#include <linux/bits.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

enum cs_protocol {
	CS_PROTOCOL_ETMV3,
	CS_PROTOCOL_PTM,
	CS_PROTOCOL_ETMV4,
	CS_PROTOCOL_ETE,
};

struct cs_config {
	enum cs_protocol protocol;
	/* ETMv4 and ETE: TRCCONFIGR, TRCIDRn and, for ETE alone, TRCDEVARCH. */
	u32 configr, idr0, idr1, idr2, idr8, devarch;
	/* ETMv3 and PTM. */
	u32 etmcr, etmccer, etmidr;

	/* For our engine: with 1, give addresses and read no code. With 2, only those of syncs. */
	unsigned int quick;
	/* Our engine may pass over timestamps that no sample needs: see struct cs_decoder. */
	bool shortcuts;
	/* If set, our engine shows it each packet as it is followed. A @size of 0 is damage. */
	void (*log_packet)(u64 offset, const u8 *bytes, size_t size);
};

static inline bool cs_config__is_v7(const struct cs_config *config)
{
	return config->protocol == CS_PROTOCOL_ETMV3 || config->protocol == CS_PROTOCOL_PTM;
}

static inline unsigned int cs_config__context_id_bytes(const struct cs_config *config)
{
	return (config->idr2 >> 5 & 0x1f) == 4 ? 4 : 0;
}

static inline unsigned int cs_config__vmid_bytes(const struct cs_config *config)
{
	unsigned int bytes = config->idr2 >> 10 & 0x1f;

	return bytes <= 4 ? bytes : 0;
}

/* Do WFI, WFE and their timeout forms each take an atom? */
static inline bool cs_config__traces_waits(const struct cs_config *config)
{
	return (config->idr2 & BIT(31)) &&
	       (config->protocol == CS_PROTOCOL_ETE || (config->idr1 >> 4 & 0xf) >= 3);
}

/* And DMB and DSB? */
static inline bool cs_config__traces_fences(const struct cs_config *config)
{
	return config->protocol == CS_PROTOCOL_PTM && (config->etmccer & BIT(24));
}

static inline bool cs_config__counts_cycles(const struct cs_config *config)
{
	return !cs_config__is_v7(config) && (config->configr & TRCCONFIGR_CCI);
}

static inline bool cs_config__has_timestamps(const struct cs_config *config)
{
	return cs_config__is_v7(config) ? config->etmcr & ETMCR_TIMESTAMP_EN :
					  config->configr & TRCCONFIGR_TS;
}

/* The first trace units to have timestamps gave them in Gray code. */
static inline u64 cs_config__plain_time(const struct cs_config *config, u64 timestamp)
{
	bool is_gray = cs_config__is_v7(config) && !(config->etmccer & BIT(28));

	for (unsigned int shift = 1; is_gray && shift < 64; shift *= 2)
		timestamp ^= timestamp >> shift;
	return timestamp;
}

/* Do cycle count packets also commit speculative elements? */
static inline bool cs_config__cycles_commit(const struct cs_config *config)
{
	return !(config->idr0 & BIT(29));
}

/* Is the start of a transaction committed or cancelled as an atom is? */
static inline bool cs_config__tx_start_is_p0(const struct cs_config *config)
{
	return !(config->idr0 & BIT(30));
}

static inline bool cs_config__has_q_elements(const struct cs_config *config)
{
	return config->idr0 & GENMASK(16, 15);
}

/* Are timestamps void until a timestamp marker has been seen? */
static inline bool cs_config__has_timestamp_markers(const struct cs_config *config)
{
	return config->protocol == CS_PROTOCOL_ETE && (config->idr0 & BIT(23));
}

static inline bool cs_config__uses_return_stack(const struct cs_config *config)
{
	if (cs_config__is_v7(config))
		return config->protocol == CS_PROTOCOL_PTM && (config->etmcr & ETMCR_RETURN_STACK);
	return config->configr & TRCCONFIGR_RS;
}

#endif /* __CS_ETM_DECODER_CONFIG_H */
