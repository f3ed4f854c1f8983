// SPDX-License-Identifier: GPL-2.0
#include "isa.h"
#include "images.h"
#include "util/dump-insn.h"
#include "util/thread.h"
#include <elf.h>

static struct cs_images *served;

void cs_isa__serve(struct cs_images *images)
{
	served = images;
}

enum cs_isa cs_isa__at(struct thread *thread, u8 cpumode, u64 ip)
{
	enum cs_isa isa = CS_ISA_A64;
	const struct cs_mapping *mapping;
	struct cs_space space;

	if (!served || !cs_code__has_aarch32(served->code))
		return isa;

	cs_space__init(&space, /*fault=*/NULL);
	mapping = cs_images__map(served, &space, thread, cpumode, ip) ? NULL :
									cs_space__find(&space, ip);
	if (mapping)
		isa = cs_code__isa_at(served->code, mapping->image, ip - mapping->start);
	cs_space__clear(&space);
	return isa;
}

bool cs_isa__knows(const struct perf_insn *x, u64 ip)
{
	return thread__e_machine(x->thread, x->machine, /*e_flags=*/NULL) == EM_AARCH64 ||
	       cs_isa__at(x->thread, x->cpumode, ip) != CS_ISA_A64;
}

int cs_isa__fprintf_insn(const struct perf_insn *x, u64 ip, const u8 *bytes, int room, int *size,
			 FILE *fp)
{
	int printed = fprintf(fp, "insn: ");

	*size = room < 2 ? 0 : cs_insn__size(cs_isa__at(x->thread, x->cpumode, ip), bytes);
	if (*size > room)
		*size = 0;
	for (int i = 0; i < *size; i++)
		printed += fprintf(fp, "%02x ", bytes[i]);
	return printed;
}
