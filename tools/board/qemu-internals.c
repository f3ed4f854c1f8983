// SPDX-License-Identifier: GPL-2.0
#define _GNU_SOURCE
#include "qemu-internals.h"
#include <dlfcn.h>
#include <qemu-plugin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ID_AA64DFR0_EL1 SYSREG(3, 0, 0, 5, 0)

/* The binary interface of QEMU 10.0: only the fields that we use are named. */

/* The start of CPUARMState. */
struct arm_state {
	uint32_t aarch32_registers[16];
	uint64_t registers[32];
	uint64_t pc;
	uint32_t pstate;
};

/* ARMCPRegInfo. */
struct register_info {
	const char *name;
	uint8_t coprocessor, crn, crm, op0, op1, op2;
	int state, type, access;
	uint32_t unused_words[3];
	void *opaque;
	uint64_t unused_values[5];
	uint64_t (*read)(struct arm_state *state, const struct register_info *info);
	void (*write)(struct arm_state *state, const struct register_info *info, uint64_t value);
	void *unused_hooks[6];
};

#define STATE_AARCH64	1
#define TYPE_OVERRIDE	(1 << 7)
#define TYPE_NO_RAW	(1 << 10)
#define ACCESS_READ	0xa8
#define ACCESS_WRITE	0x54
#define ACCESS_FROM_EL2 0xf0

/* MemoryRegionOps. */
struct region_ops {
	uint64_t (*read)(void *opaque, uint64_t offset, unsigned int size);
	void (*write)(void *opaque, uint64_t offset, uint64_t value, unsigned int size);
	void *unused_hooks[2];
	int endianness;
	struct {
		unsigned int min_size, max_size;
		void *unused[2];
	} accepted;
	struct {
		unsigned int min_size, max_size, unused;
	} implemented;
};

/* Well above the size of a MemoryRegion. */
#define REGION_ROOM 1024

/* The start of TypeImpl, to which an ObjectClass begins with a pointer. */
struct type_info {
	const char *name;
	size_t class_size, instance_size;
};

struct version {
	int64_t major, minor, micro;
};

#define CLOCK_VIRTUAL 1
/* The GIC's inputs are the virt machine's shared interrupts, and then 32 for each CPU. */
#define NR_SHARED_INTERRUPTS 256

/* These are looked up by name, so that another QEMU gets as far as our message. */
static struct {
	void *(*qemu_get_cpu)(int index);
	struct type_info **(*object_class_by_name)(const char *name);
	void (*define_one_arm_cp_reg_with_opaque)(void *cpu, const struct register_info *info,
						  void *opaque);
	unsigned int (*gt_cntfrq_period_ns)(void *cpu);
	int64_t (*qemu_clock_get_ns)(int clock);
	void *(*get_system_memory)(void);
	void (*memory_region_init_io)(void *region, void *owner, const struct region_ops *ops,
				      void *opaque, const char *name, uint64_t size);
	void (*memory_region_add_subregion_overlap)(void *parent, uint64_t addr, void *region,
						    int priority);
	bool (*cpu_physical_memory_is_io)(uint64_t addr);
	void (*cpu_physical_memory_rw)(uint64_t addr, void *data, uint64_t size, bool write);
	void *(*object_resolve_path_type)(const char *path, const char *type, bool *ambiguous);
	void *(*qdev_get_gpio_in)(void *device, int index);
	void (*qemu_set_irq)(void *line, int level);
	void (*bql_lock_impl)(const char *file, int line);
	void (*bql_unlock)(void);
} qemu;

/* The plugin API knows registers by name only. The most used come first. */
static const struct {
	unsigned int encoding;
	const char *name, *other_name;
} readable[] = {
	{ VBAR_ELx(1), "VBAR_EL1", "VBAR" },
	{ VBAR_ELx(2), "VBAR_EL2", NULL },
	{ CONTEXTIDR_ELx(1), "CONTEXTIDR_EL1", NULL },
	{ CONTEXTIDR_ELx(2), "CONTEXTIDR_EL2", NULL },
	{ ELR_ELx(1), "ELR_EL1", NULL },
	{ ELR_ELx(2), "ELR_EL2", NULL },
	{ SPSR_ELx(1), "SPSR_EL1", NULL },
	{ SPSR_ELx(2), "SPSR_EL2", NULL },
	{ ESR_ELx(1), "ESR_EL1", NULL },
	{ ESR_ELx(2), "ESR_EL2", NULL },
	{ TTBR1_ELx(1), "TTBR1_EL1", NULL },
	{ TTBR1_ELx(2), "TTBR1_EL2", NULL },
	{ TCR_ELx(1), "TCR_EL1", NULL },
	{ TCR_ELx(2), "TCR_EL2", NULL },
	{ HCR_EL2, "HCR_EL2", NULL },
	{ ID_AA64DFR0_EL1, "ID_AA64DFR0_EL1", NULL },
};

static struct cpu {
	void *object;
	struct arm_state *state;
	unsigned int counter_period;
	uint64_t debug_features;
	GByteArray *value;
	struct qemu_plugin_register *handles[G_N_ELEMENTS(readable)];
} cpus[MAX_CPUS];

struct binding {
	const struct sysreg_ops *sysreg;
	const struct device_ops *device;
	void *opaque;
};

static bool look_up(void *function, const char *name)
{
	void *address = dlsym(RTLD_DEFAULT, name);

	if (!address)
		fprintf(stderr, "board: this QEMU does not export %s(). Use Debian's 10.0.x.\n",
			name);
	memcpy(function, &address, sizeof(address));
	return address;
}

#define LOOK_UP(name) look_up(&qemu.name, #name)

bool qemu__check(void)
{
	struct version **(*query_version)(void *error);
	const struct version *version;

	if (!look_up(&query_version, "qmp_query_version"))
		return false;

	version = *query_version(NULL);
	if (version->major != 10 || version->minor != 0) {
		fprintf(stderr, "board: this is QEMU %d.%d.%d, but the plugin needs 10.0.x.\n",
			(int)version->major, (int)version->minor, (int)version->micro);
		return false;
	}
	return LOOK_UP(qemu_get_cpu) && LOOK_UP(object_class_by_name) &&
	       LOOK_UP(define_one_arm_cp_reg_with_opaque) && LOOK_UP(gt_cntfrq_period_ns) &&
	       LOOK_UP(qemu_clock_get_ns) && LOOK_UP(get_system_memory) &&
	       LOOK_UP(memory_region_init_io) && LOOK_UP(memory_region_add_subregion_overlap) &&
	       LOOK_UP(cpu_physical_memory_is_io) && LOOK_UP(cpu_physical_memory_rw) &&
	       LOOK_UP(object_resolve_path_type) && LOOK_UP(qdev_get_gpio_in) &&
	       LOOK_UP(qemu_set_irq) && LOOK_UP(bql_lock_impl) && LOOK_UP(bql_unlock);
}

static unsigned int encoding_of(const struct register_info *info)
{
	return SYSREG(info->op0, info->op1, info->crn, info->crm, info->op2);
}

static uint64_t read_sysreg(struct arm_state *state G_GNUC_UNUSED, const struct register_info *info)
{
	const struct binding *binding = info->opaque;

	return binding->sysreg->read(binding->opaque, encoding_of(info));
}

static void write_sysreg(struct arm_state *state G_GNUC_UNUSED, const struct register_info *info,
			 uint64_t value)
{
	const struct binding *binding = info->opaque;

	binding->sysreg->write(binding->opaque, encoding_of(info), value);
}

void qemu__define_sysreg(unsigned int cpu, unsigned int encoding, const struct sysreg_ops *ops,
			 void *opaque)
{
	struct binding *binding = g_new(struct binding, 1);
	struct register_info info = {
		.name = "board",
		.op0 = encoding >> 14,
		.op1 = encoding >> 11 & 7,
		.crn = encoding >> 7 & 15,
		.crm = encoding >> 3 & 15,
		.op2 = encoding & 7,
		.state = STATE_AARCH64,
		.type = TYPE_OVERRIDE | TYPE_NO_RAW,
		.access = (ops->read ? ACCESS_READ : 0) | (ops->write ? ACCESS_WRITE : 0),
		.read = read_sysreg,
		.write = write_sysreg,
	};

	if (info.op1 == 4 || info.op1 == 5)
		info.access &= ACCESS_FROM_EL2;
	*binding = (struct binding){ .sysreg = ops, .opaque = opaque };
	qemu.define_one_arm_cp_reg_with_opaque(cpus[cpu].object, &info, binding);
}

uint64_t qemu__read_sysreg(unsigned int cpu, unsigned int encoding)
{
	const struct cpu *c = &cpus[cpu];
	uint64_t value = 0;
	size_t i = 0;

	while (readable[i].encoding != encoding) {
		if (++i == G_N_ELEMENTS(readable))
			g_error("board: register %#x is not in the table", encoding);
	}
	if (!c->handles[i])
		return 0;

	g_byte_array_set_size(c->value, 0);
	qemu_plugin_read_register(c->handles[i], c->value);
	memcpy(&value, c->value->data, MIN(c->value->len, sizeof(value)));
	return GUINT64_FROM_LE(value);
}

static void find_registers(struct cpu *cpu)
{
	GArray *all = qemu_plugin_get_registers();

	for (unsigned int i = 0; i < all->len; i++) {
		const qemu_plugin_reg_descriptor *reg =
			&g_array_index(all, qemu_plugin_reg_descriptor, i);

		for (size_t j = 0; j < G_N_ELEMENTS(readable); j++) {
			if (!strcmp(reg->name, readable[j].name) ||
			    !g_strcmp0(reg->name, readable[j].other_name))
				cpu->handles[j] = reg->handle;
		}
	}
	g_array_free(all, true);
}

static uint64_t read_debug_features(void *opaque, unsigned int encoding G_GNUC_UNUSED)
{
	const struct cpu *cpu = opaque;

	return cpu->debug_features;
}

void qemu__adopt_cpu(unsigned int cpu)
{
	static const struct sysreg_ops debug_features = { .read = read_debug_features };
	struct cpu *c = &cpus[cpu];

	c->object = qemu.qemu_get_cpu(cpu);
	/* The architecture's state directly follows what all CPUs have. */
	c->state = (void *)((char *)c->object + (*qemu.object_class_by_name("cpu"))->instance_size);
	c->counter_period = qemu.gt_cntfrq_period_ns(c->object);
	c->value = g_byte_array_new();
	find_registers(c);

	c->debug_features = qemu__read_sysreg(cpu, ID_AA64DFR0_EL1);
	qemu__define_sysreg(cpu, ID_AA64DFR0_EL1, &debug_features, c);
}

void qemu__set_debug_feature(unsigned int cpu, unsigned int shift, unsigned int value)
{
	cpus[cpu].debug_features &= ~(0xfULL << shift);
	cpus[cpu].debug_features |= (uint64_t)value << shift;
}

static uint64_t read_device(void *opaque, uint64_t offset, unsigned int size G_GNUC_UNUSED)
{
	const struct binding *binding = opaque;

	return binding->device->read(binding->opaque, offset);
}

static void write_device(void *opaque, uint64_t offset, uint64_t value,
			 unsigned int size G_GNUC_UNUSED)
{
	const struct binding *binding = opaque;

	binding->device->write(binding->opaque, offset, value);
}

void qemu__map_device(uint64_t addr, const struct device_ops *ops, void *opaque)
{
	static const struct region_ops region_ops = {
		.read = read_device,
		.write = write_device,
		.accepted = { .min_size = 4, .max_size = 8 },
		.implemented = { .min_size = 4, .max_size = 4 },
	};
	struct binding *binding = g_new(struct binding, 1);
	void *region = g_malloc0(REGION_ROOM);

	*binding = (struct binding){ .device = ops, .opaque = opaque };
	qemu.memory_region_init_io(region, NULL, &region_ops, binding, "coresight", DEVICE_SIZE);
	qemu.memory_region_add_subregion_overlap(qemu.get_system_memory(), addr, region, 1);
}

bool qemu__is_ram(uint64_t addr)
{
	return !qemu.cpu_physical_memory_is_io(addr);
}

void qemu__read_memory(uint64_t addr, void *data, size_t size)
{
	qemu.cpu_physical_memory_rw(addr, data, size, false);
}

void qemu__write_memory(uint64_t addr, const void *data, size_t size)
{
	qemu.cpu_physical_memory_rw(addr, (void *)data, size, true);
}

uint64_t qemu__pc(unsigned int cpu)
{
	return cpus[cpu].state->pc;
}

unsigned int qemu__el(unsigned int cpu)
{
	return cpus[cpu].state->pstate >> 2 & 3;
}

uint64_t qemu__counter(unsigned int cpu)
{
	return (uint64_t)qemu.qemu_clock_get_ns(CLOCK_VIRTUAL) / cpus[cpu].counter_period;
}

void qemu__set_ppi(unsigned int cpu, unsigned int intid, bool level)
{
	static void *gic;

	qemu.bql_lock_impl(__FILE__, __LINE__);
	if (!gic)
		gic = qemu.object_resolve_path_type("", "arm-gicv3", NULL);
	if (!gic)
		g_error("board: the machine needs gic-version=3");
	qemu.qemu_set_irq(qemu.qdev_get_gpio_in(gic, NR_SHARED_INTERRUPTS + 32 * cpu + intid),
			  level);
	qemu.bql_unlock();
}
