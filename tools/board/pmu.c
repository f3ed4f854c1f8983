// SPDX-License-Identifier: GPL-2.0
#include "pmu.h"
#include "execution.h"
#include "qemu-internals.h"

#define EVENT_COUNTERS 6
#define CYCLE_COUNTER  31
#define EVENT_MASK     ((1U << EVENT_COUNTERS) - 1)
#define COUNTER_MASK   (EVENT_MASK | 1U << CYCLE_COUNTER)

/* Where QEMU's virt machine says that the PMU interrupts. */
#define PMU_INTID 23

#define PMCR_EL0       SYSREG(3, 3, 9, 12, 0)
#define PMCNTENSET_EL0 SYSREG(3, 3, 9, 12, 1)
#define PMCNTENCLR_EL0 SYSREG(3, 3, 9, 12, 2)
#define PMOVSCLR_EL0   SYSREG(3, 3, 9, 12, 3)
#define PMCEID0_EL0    SYSREG(3, 3, 9, 12, 6)
#define PMCEID1_EL0    SYSREG(3, 3, 9, 12, 7)
#define PMCCNTR_EL0    SYSREG(3, 3, 9, 13, 0)
#define PMOVSSET_EL0   SYSREG(3, 3, 9, 14, 3)
#define PMINTENSET_EL1 SYSREG(3, 0, 9, 14, 1)
#define PMINTENCLR_EL1 SYSREG(3, 0, 9, 14, 2)
#define PMMIR_EL1      SYSREG(3, 0, 9, 14, 6)
/* The low five bits are the counter. The cycle counter's type is known as PMCCFILTR_EL0. */
#define PMEVCNTR_EL0(n)	 (SYSREG(3, 3, 14, 8, 0) + (n))
#define PMEVTYPER_EL0(n) (SYSREG(3, 3, 14, 12, 0) + (n))

/* With the 64-bit counters of PMUv3p5, the driver never chains two. */
#define DFR0_PMUVER_SHIFT 8
#define PMUVER_V3P5	  6

#define PMCR_ENABLE	  (1 << 0)
#define PMCR_RESET_EVENTS (1 << 1)
#define PMCR_RESET_CYCLES (1 << 2)
#define PMCR_LONG_CYCLES  (1 << 6)
#define PMCR_LONG_EVENTS  (1 << 7)
#define PMCR_N_SHIFT	  11

#define TYPE_EVENT	 0xffff
#define TYPE_INCLUDE_EL2 (1U << 27)
#define TYPE_EXCLUDE_EL0 (1U << 30)
#define TYPE_EXCLUDE_EL1 (1U << 31)

/* An instruction takes one cycle, so they count alike. */
#define INST_RETIRED 0x08
#define CPU_CYCLES   0x11

struct pmu {
	unsigned int cpu;
	uint32_t control;
	/* A bit for each counter. */
	uint32_t enabled, interrupting, overflowed;
	uint32_t types[CYCLE_COUNTER + 1];
	uint64_t counts[CYCLE_COUNTER + 1];

	/* The counters that run at each exception level, and the time that they have reached. */
	uint32_t running[3];
	uint64_t cycles;
	bool irq;
} __attribute__((aligned(64)));

static struct pmu pmus[MAX_CPUS];

bool pmu__event_overflowed(unsigned int cpu)
{
	return pmus[cpu].overflowed & EVENT_MASK;
}

static void update_irq(struct pmu *pmu)
{
	bool irq = (pmu->control & PMCR_ENABLE) && (pmu->overflowed & pmu->interrupting);

	if (irq != pmu->irq)
		qemu__set_ppi(pmu->cpu, PMU_INTID, irq);
	pmu->irq = irq;
}

/* Count the cycles since the last call, which were spent at @el. */
static void advance(struct pmu *pmu, unsigned int el)
{
	uint64_t now = execution__cycles(pmu->cpu), elapsed = now - pmu->cycles;

	pmu->cycles = now;
	for (uint32_t left = pmu->running[el]; left; left &= left - 1) {
		unsigned int n = __builtin_ctz(left);
		uint32_t is_long = n == CYCLE_COUNTER ? PMCR_LONG_CYCLES : PMCR_LONG_EVENTS;
		uint64_t room = ~pmu->counts[n] &
				(pmu->control & is_long ? UINT64_MAX : UINT32_MAX);

		pmu->counts[n] += elapsed;
		if (elapsed > room) {
			pmu->overflowed |= 1U << n;
			update_irq(pmu);
		}
	}
}

static void on_branch(void *opaque, const struct branch *branch)
{
	advance(opaque, branch->from_el);
}

static void on_exception(void *opaque, const struct exception *exception)
{
	advance(opaque, exception->from_el);
}

static const struct observer observer = { .branch = on_branch, .exception = on_exception };

static bool counts_at(const struct pmu *pmu, unsigned int n, unsigned int el)
{
	uint32_t type = pmu->types[n], event = type & TYPE_EVENT;

	if (n != CYCLE_COUNTER && event != CPU_CYCLES && event != INST_RETIRED)
		return false;
	if (el == 2)
		return type & TYPE_INCLUDE_EL2;
	return !(type & (el ? TYPE_EXCLUDE_EL1 : TYPE_EXCLUDE_EL0));
}

/* Act on a change to the controls. */
static void update(struct pmu *pmu)
{
	uint32_t on = pmu->control & PMCR_ENABLE ? pmu->enabled : 0;

	for (unsigned int el = 0; el <= 2; el++) {
		pmu->running[el] = 0;
		for (uint32_t left = on; left; left &= left - 1) {
			unsigned int n = __builtin_ctz(left);

			if (counts_at(pmu, n, el))
				pmu->running[el] |= 1U << n;
		}
	}
	execution__observe(pmu->cpu, OBSERVER_PMU, on ? &observer : NULL, pmu);
	update_irq(pmu);
}

static uint64_t read_register(void *opaque, unsigned int encoding)
{
	struct pmu *pmu = opaque;

	advance(pmu, qemu__el(pmu->cpu));
	switch (encoding) {
	case PMCR_EL0:
		return pmu->control | EVENT_COUNTERS << PMCR_N_SHIFT;
	case PMCNTENSET_EL0:
	case PMCNTENCLR_EL0:
		return pmu->enabled;
	case PMINTENSET_EL1:
	case PMINTENCLR_EL1:
		return pmu->interrupting;
	case PMOVSSET_EL0:
	case PMOVSCLR_EL0:
		return pmu->overflowed;
	case PMCEID0_EL0:
		return 1 << INST_RETIRED | 1 << CPU_CYCLES;
	case PMCCNTR_EL0:
		return pmu->counts[CYCLE_COUNTER];
	case PMEVCNTR_EL0(0)... PMEVCNTR_EL0(EVENT_COUNTERS - 1):
		return pmu->counts[encoding % 32];
	case PMEVTYPER_EL0(0)... PMEVTYPER_EL0(CYCLE_COUNTER):
		return pmu->types[encoding % 32];
	default:
		return 0;
	}
}

static void write_control(struct pmu *pmu, uint64_t value)
{
	pmu->control = value & (PMCR_ENABLE | PMCR_LONG_CYCLES | PMCR_LONG_EVENTS);
	if (value & PMCR_RESET_CYCLES)
		pmu->counts[CYCLE_COUNTER] = 0;
	if (value & PMCR_RESET_EVENTS) {
		for (unsigned int n = 0; n < EVENT_COUNTERS; n++)
			pmu->counts[n] = 0;
	}
}

static void write_register(void *opaque, unsigned int encoding, uint64_t value)
{
	struct pmu *pmu = opaque;
	uint32_t counters = value & COUNTER_MASK;

	advance(pmu, qemu__el(pmu->cpu));
	switch (encoding) {
	case PMCR_EL0:
		write_control(pmu, value);
		break;
	case PMCNTENSET_EL0:
		pmu->enabled |= counters;
		break;
	case PMCNTENCLR_EL0:
		pmu->enabled &= ~counters;
		break;
	case PMINTENSET_EL1:
		pmu->interrupting |= counters;
		break;
	case PMINTENCLR_EL1:
		pmu->interrupting &= ~counters;
		break;
	case PMOVSSET_EL0:
		pmu->overflowed |= counters;
		break;
	case PMOVSCLR_EL0:
		pmu->overflowed &= ~counters;
		break;
	case PMCCNTR_EL0:
		pmu->counts[CYCLE_COUNTER] = value;
		break;
	case PMEVCNTR_EL0(0)... PMEVCNTR_EL0(EVENT_COUNTERS - 1):
		pmu->counts[encoding % 32] = value;
		break;
	default:
		pmu->types[encoding % 32] = value;
	}
	update(pmu);
}

void pmu__create(unsigned int cpu)
{
	static const struct sysreg_ops ops = { read_register, write_register };
	static const struct sysreg_ops id_ops = { .read = read_register };
	static const unsigned int registers[] = {
		PMCR_EL0,	PMCNTENSET_EL0, PMCNTENCLR_EL0,
		PMINTENSET_EL1, PMINTENCLR_EL1, PMOVSSET_EL0,
		PMOVSCLR_EL0,	PMCCNTR_EL0,	PMEVTYPER_EL0(CYCLE_COUNTER),
	};
	struct pmu *pmu = &pmus[cpu];

	pmu->cpu = cpu;
	qemu__set_debug_feature(cpu, DFR0_PMUVER_SHIFT, PMUVER_V3P5);
	qemu__define_sysreg(cpu, PMCEID0_EL0, &id_ops, pmu);
	qemu__define_sysreg(cpu, PMCEID1_EL0, &id_ops, pmu);
	qemu__define_sysreg(cpu, PMMIR_EL1, &id_ops, pmu);
	for (size_t i = 0; i < sizeof(registers) / sizeof(*registers); i++)
		qemu__define_sysreg(cpu, registers[i], &ops, pmu);
	for (unsigned int n = 0; n < EVENT_COUNTERS; n++) {
		qemu__define_sysreg(cpu, PMEVCNTR_EL0(n), &ops, pmu);
		qemu__define_sysreg(cpu, PMEVTYPER_EL0(n), &ops, pmu);
	}
}
