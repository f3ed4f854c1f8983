// SPDX-License-Identifier: GPL-2.0
#include "images.h"
#include "module.h"
#include "util/addr_location.h"
#include "util/debug.h"
#include "util/dso.h"
#include "util/hashmap.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/maps.h"
#include "util/symbol.h"
#include "util/thread.h"
#include "util/vdso.h"
#include <elf.h>
#include <errno.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <stdlib.h>

/* A kernel map may reach the end of the address space, so we take large ones in pieces. */
#define MAX_IMAGE_SIZE SZ_1G

static const struct cs_dso_image *to_dso_image(const struct cs_image *image)
{
	return container_of(image, struct cs_dso_image, image);
}

const char *cs_image__name(const struct cs_image *image)
{
	struct dso *dso = to_dso_image(image)->dso;

	/* Its long name is that of a temporary file. */
	return dso__is_vdso(dso) ? dso__short_name(dso) : dso__long_name(dso);
}

static size_t read_image(const struct cs_image *image, u64 offset, u8 *buf, size_t size)
{
	const struct cs_dso_image *file = to_dso_image(image);
	ssize_t got;

	if (file->problem)
		return 0;
	if (file->module)
		return cs_module__read(file->module, offset, buf, size);

	got = dso__data_read_offset(file->dso, file->machine, file->file_offset + offset, buf,
				    size);
	return got > 0 ? got : 0;
}

int fd__read_build_id(int fd, struct build_id *id)
{
	char path[32];

	scnprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return filename__read_build_id(path, id);
}

/* Is the file that we would read another build than the recording names? */
static bool is_other_build(const struct cs_dso_image *file)
{
	struct build_id found = {};
	int fd, size;

	if (!dso__has_build_id(file->dso) || !dso__data_get_fd(file->dso, file->machine, &fd))
		return false;

	size = fd__read_build_id(fd, &found);
	dso__data_put_fd(file->dso);
	return size > 0 && !dso__build_id_equal(file->dso, &found);
}

static const char *objection(const struct cs_dso_image *file)
{
	u16 e_machine;
	u8 byte;

	if (dso__data_read_offset(file->dso, file->machine, file->file_offset, &byte, 1) != 1)
		return "cannot be read";
	if (is_other_build(file))
		return "is not the build that ran";
	if (dso__kernel(file->dso))
		return NULL;

	e_machine = dso__e_machine(file->dso, file->machine, /*e_flags=*/NULL);
	return e_machine == EM_AARCH64 || e_machine == EM_ARM ? NULL : "is not an Arm program";
}

const char *cs_dso_image__advice(const struct cs_dso_image *file)
{
	return dso__kernel(file->dso) ? "Record with --kcore, or give a vmlinux with -k." :
					"Use perf archive where it was recorded, or --symfs.";
}

static void tell_problem(const struct cs_images *images, const struct cs_dso_image *file)
{
	if (!file->problem || images->optional || dso__auxtrace_warned(file->dso))
		return;

	dso__set_auxtrace_warned(file->dso);
	pr_warning("CS ETM Trace: %s %s, so its trace is not decoded. %s\n",
		   cs_image__name(&file->image), file->problem, cs_dso_image__advice(file));
}

static size_t hash_image(long key, void *ctx __maybe_unused)
{
	const struct cs_dso_image *file = (const void *)key;

	return (size_t)RC_CHK_ACCESS(file->dso) + file->file_offset;
}

static bool same_image(long left, long right, void *ctx __maybe_unused)
{
	const struct cs_dso_image *a = (const void *)left, *b = (const void *)right;

	return RC_CHK_EQUAL(a->dso, b->dso) && a->file_offset == b->file_offset &&
	       a->image.size == b->image.size && a->module_base == b->module_base;
}

int cs_images__init(struct cs_images *images)
{
	images->code = cs_code__new();
	images->known = hashmap__new(hash_image, same_image, NULL);
	if (IS_ERR(images->known))
		images->known = NULL;
	return images->code && images->known ? 0 : -ENOMEM;
}

void cs_images__exit(struct cs_images *images)
{
	cs_array__for_each(file, &images->list) {
		cs_module__delete((*file)->module);
		map__put((*file)->map);
		dso__put((*file)->dso);
		free(*file);
	}
	free(images->list.items);
	hashmap__free(images->known);
	cs_code__delete(images->code);
	*images = (struct cs_images){};
}

size_t cs_images__index(const struct cs_images *images, u64 flat_addr)
{
	size_t low = 0, high = images->list.nr;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (images->list.items[middle]->image.base <= flat_addr)
			low = middle;
		else
			high = middle;
	}
	return low;
}

static struct cs_dso_image *findnew_image(struct cs_images *images,
					  const struct cs_dso_image *wanted, struct map *map)
{
	struct cs_dso_image *file;
	int err;

	if (hashmap__find(images->known, wanted, &file))
		return file;

	file = memdup(wanted, sizeof(*file));
	if (!file)
		return ERR_PTR(-ENOMEM);

	err = cs_code__add_image(images->code, &file->image) ?: cs_array__add(&images->list, file);
	if (err) {
		free(file);
		return ERR_PTR(err);
	}
	file->dso = dso__get(file->dso);
	file->map = map__get(map);
	if (hashmap__add(images->known, file, file))
		return ERR_PTR(-ENOMEM);

	file->problem = objection(file);
	if (!file->problem && file->module_base) {
		struct cs_module *module = cs_module__load(map, file->machine);

		if (IS_ERR(module))
			return ERR_PTR(PTR_ERR(module));
		file->module = module;
		file->problem = module ? NULL : "is a module that cannot be laid out";
	}
	tell_problem(images, file);
	return file;
}

/* Is it read from a .ko file of arm64's? */
static bool is_module(struct dso *dso, struct machine *machine)
{
	Elf64_Ehdr ehdr;

	return dso__kernel(dso) &&
	       dso__data_read_offset(dso, machine, 0, (u8 *)&ehdr, sizeof(ehdr)) == sizeof(ehdr) &&
	       le16_to_cpu(ehdr.e_type) == ET_REL && le16_to_cpu(ehdr.e_machine) == EM_AARCH64;
}

int cs_images__map(struct cs_images *images, struct cs_space *space, struct thread *thread,
		   u8 cpumode, u64 addr)
{
	struct machine *machine = maps__machine(thread__maps(thread));
	struct cs_dso_image wanted = { .image.read = read_image, .machine = machine }, *file;
	struct addr_location al;
	int err = -ENOENT;
	u64 start;

	addr_location__init(&al);
	/*
	 * Loading the kernel's symbols rewrites all of its maps, and a module's rewrites its own.
	 */
	if (cpumode != PERF_RECORD_MISC_USER && cpumode != PERF_RECORD_MISC_GUEST_USER &&
	    machine__kernel_map(machine))
		map__load(machine__kernel_map(machine));
	thread__find_map(thread, cpumode, addr, &al);
	/*
	 * Anonymous memory has no code to read, but a jitdump's record for it may be yet to come.
	 */
	if (!al.map || is_perf_pid_map_name(dso__name(map__dso(al.map))))
		goto out;

	start = addr - (addr - map__start(al.map)) % MAX_IMAGE_SIZE;
	wanted.image.size = min_t(u64, (map__end(al.map) - start), MAX_IMAGE_SIZE);
	wanted.dso = map__dso(al.map);
	wanted.start = start;
	if (is_module(wanted.dso, machine))
		wanted.module_base = start;
	else
		wanted.file_offset = map__map_ip(al.map, start);

	file = findnew_image(images, &wanted, al.map);
	err = IS_ERR(file) ? PTR_ERR(file) : cs_space__map(space, start, &file->image);
out:
	addr_location__exit(&al);
	return err;
}

static int lower_floor(struct map *map, void *data)
{
	u64 *floor = data;

	/* With kptr_restrict, the kernel's addresses are recorded as 0. */
	if (map__start(map))
		*floor = min(*floor, map__start(map));
	return 0;
}

u64 cs_images__kernel_floor(struct machine *machine)
{
	u64 floor = 1ULL << 63;

	maps__for_each_map(machine__kernel_maps(machine), lower_floor, &floor);
	return floor;
}
