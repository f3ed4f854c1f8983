// SPDX-License-Identifier: GPL-2.0
#include "etm.h"

static void push_return(struct etm *etm, uint64_t addr)
{
	etm->top = (etm->top + 1) % ETM_RETURN_STACK;
	etm->returns[etm->top] = addr;
	if (etm->nr_returns < ETM_RETURN_STACK)
		etm->nr_returns++;
}

static bool pop_return(struct etm *etm, uint64_t addr)
{
	if (!etm->nr_returns || etm->returns[etm->top] != addr)
		return false;

	etm->top = (etm->top + ETM_RETURN_STACK - 1) % ETM_RETURN_STACK;
	etm->nr_returns--;
	return true;
}

static void commit_all(struct etm *etm)
{
	if (etm->packets.unresolved)
		etm_packets__commit(&etm->packets, etm->packets.unresolved);
}

static bool sync_if_due(struct etm *etm)
{
	if (etm->synced && (!etm->sync_period || etm->packets.since_sync < etm->sync_period))
		return false;

	commit_all(etm);
	etm_packets__sync(&etm->packets);
	etm->synced = true;
	etm->nr_returns = 0;
	return true;
}

void etm__enter(struct etm *etm, uint64_t addr)
{
	etm_packets__address_context(&etm->packets, addr, &etm->context);
}

void etm__trace_on(struct etm *etm, uint64_t addr)
{
	sync_if_due(etm);
	etm_packets__trace_on(&etm->packets);
	etm->nr_returns = 0;
	etm__enter(etm, addr);
}

static bool needs_address(struct etm *etm, unsigned int flags, uint64_t target)
{
	if (etm->branch_broadcast)
		return true;
	if (!(flags & ETM_INDIRECT))
		return false;
	/* Decoders disagree on whether a call pops before it pushes, so a call never pops. */
	return (flags & ETM_LINK) || !pop_return(etm, target);
}

void etm__branch(struct etm *etm, unsigned int flags, uint64_t end, uint64_t next)
{
	bool executed = flags & (ETM_TAKEN | ETM_BARRIER);

	if (flags & ETM_MISPREDICTED) {
		etm_packets__atom(&etm->packets, !executed);
		etm_packets__cancel(&etm->packets, 0, true);
	} else {
		etm_packets__atom(&etm->packets, executed);
	}

	if (flags & ETM_TAKEN) {
		if (needs_address(etm, flags, next))
			etm_packets__address(&etm->packets, next);
		if ((flags & ETM_LINK) && etm->return_stack)
			push_return(etm, end);
	}
	if (sync_if_due(etm))
		etm__enter(etm, next);
}

void etm__exception_return(struct etm *etm)
{
	etm_packets__atom(&etm->packets, true);
	etm_packets__exception_return(&etm->packets);
}

void etm__disable(struct etm *etm)
{
	commit_all(etm);
	etm_packets__flush(&etm->packets);
	etm->synced = false;
}

void etm__overflow(struct etm *etm)
{
	etm__disable(etm);
	etm_packets__overflow(&etm->packets);
}
