// SPDX-License-Identifier: GPL-2.0
#include "binary.h"
#include "input.h"
#include "util/cs-etm/images.h"
#include "util/debug.h"
#include "util/dso.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/symbol.h"
#include <fcntl.h>
#include <linux/zalloc.h>
#include <unistd.h>

static void binary__delete(struct binary *binary)
{
	for (int i = 0; i < BINARY_NR_LISTS; i++)
		free(binary->lists[i].list.items);
	elf_end(binary->elf);
	if (binary->fd >= 0)
		close(binary->fd);
	free(binary->segments.items);
	free(binary->debug_path);
	free(binary->name);
	free(binary);
}

void binaries__exit(struct binaries *binaries)
{
	cs_array__for_each(binary, &binaries->list)
		binary__delete(*binary);
	free(binaries->list.items);
}

int binaries__sort(struct binaries *binaries)
{
	size_t kept = 0;
	int err = 0;

	cs_array__for_each(place, &binaries->list) {
		struct binary *binary = *place;

		for (int i = 0; !err && i < BINARY_NR_LISTS; i++)
			err = pairs__sort(&binary->lists[i]);
		if (binary->lists[BINARY_RANGES].list.nr ||
		    binary->lists[BINARY_REENTERED_RANGES].list.nr)
			binaries->list.items[kept++] = binary;
		else
			binary__delete(binary);
	}
	binaries->list.nr = kept;
	return err;
}

static int read_segments(struct binary *binary)
{
	GElf_Phdr segment;
	int err = 0;

	for (int i = 0; !err && binary->elf && gelf_getphdr(binary->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD)
			err = cs_array__add(&binary->segments, segment);
	}
	if (err || binary->segments.nr)
		return err;
	return cs_array__add(&binary->segments,
			     (GElf_Phdr){ .p_flags = PF_X, .p_filesz = INT64_MAX });
}

/* It takes @fd. NULL if out of memory. */
static struct binary *binary__new(const char *name, int fd)
{
	struct binary *binary = zalloc(sizeof(*binary));

	if (!binary) {
		close(fd);
		return NULL;
	}

	binary->fd = fd;
	binary->name = strdup(name);
	binary->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (!gelf_getehdr(binary->elf, &binary->header)) {
		elf_end(binary->elf);
		binary->elf = NULL;
	}
	if (fd__read_build_id(fd, &binary->build_id) <= 0)
		binary->build_id.size = 0;

	/* A large process has more files than it may keep open. */
	if (!binary->elf || !elf_cntl(binary->elf, ELF_C_FDREAD)) {
		close(fd);
		binary->fd = -1;
	}
	if (binary->name && !read_segments(binary))
		return binary;

	binary__delete(binary);
	return NULL;
}

static bool is_same(const struct binary *a, const struct binary *b)
{
	return a->build_id.size == b->build_id.size &&
	       (a->build_id.size ? !memcmp(a->build_id.data, b->build_id.data, a->build_id.size) :
				   !strcmp(a->name, b->name));
}

/* It takes @new. NULL if out of memory. */
static struct binary *intern(struct binaries *binaries, struct binary *new)
{
	cs_array__for_each(binary, &binaries->list) {
		if (is_same(*binary, new)) {
			binary__delete(new);
			return *binary;
		}
	}
	if (!cs_array__add(&binaries->list, new))
		return new;

	binary__delete(new);
	return NULL;
}

static bool find_symbol(const struct binary *binary, const char *name, u64 *value)
{
	GElf_Ehdr header = binary->header;
	GElf_Shdr section;
	Elf_Scn *table = binary->elf ? elf_section_by_name(binary->elf, &header, &section,
							   ".symtab", NULL) :
				       NULL;
	Elf_Data *data = table ? elf_getdata(table, NULL) : NULL;
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		if (!strcmp(elf_strptr(binary->elf, section.sh_link, symbol.st_name) ?: "", name)) {
			*value = symbol.st_value;
			return true;
		}
	}
	return false;
}

/* /proc/kcore has the code that ran, but only a vmlinux has addresses that other tools know. */
static const char *align_kernel(const struct cs_dso_image *image, struct binary *vmlinux,
				struct binary_view *view)
{
	struct map *map = machine__kernel_map(image->machine);
	const struct ref_reloc_sym *anchor = map ? map__kmap(map)->ref_reloc_sym : NULL;
	u64 linked;

	if (vmlinux->build_id.size && dso__has_build_id(image->dso) &&
	    !dso__build_id_equal(image->dso, &vmlinux->build_id))
		return "the vmlinux is not the build that ran";
	if (!anchor || !anchor->addr || !find_symbol(vmlinux, anchor->name, &linked))
		return "it is not known where the vmlinux was loaded";

	view->by_offset = false;
	view->bias = image->start - image->image.base - (anchor->addr - linked);
	return NULL;
}

static int open_file(const struct cs_dso_image *image)
{
	int fd;

	if (dso__is_kcore(image->dso))
		return symbol_conf.vmlinux_name ? open(symbol_conf.vmlinux_name, O_RDONLY) : -1;
	if (!dso__data_get_fd(image->dso, image->machine, &fd))
		return -1;

	fd = dup(fd);
	dso__data_put_fd(image->dso);
	return fd;
}

static int leave_out(const struct cs_dso_image *image, const char *reason)
{
	if (!dso__auxtrace_warned(image->dso))
		pr_warning("%s is left out: %s.\n", dso__short_name(image->dso), reason);
	dso__set_auxtrace_warned(image->dso);
	return 0;
}

static int find_debug_file(struct binary *binary, const struct cs_dso_image *image)
{
	const char *path = map__load(image->map) ? NULL : dso__symsrc_filename(image->dso);

	if (!path || binary->debug_path)
		return 0;
	binary->debug_path = strdup(path);
	return binary->debug_path ? 0 : -ENOMEM;
}

int binaries__view(struct binaries *binaries, const struct cs_dso_image *image,
		   struct binary_view *view)
{
	bool is_kcore = dso__is_kcore(image->dso);
	const char *name = is_kcore ? symbol_conf.vmlinux_name : cs_image__name(&image->image);
	const char *problem = NULL;
	struct binary *binary;
	int fd;

	*view = (struct binary_view){ .bias = image->file_offset - image->image.base,
				      .by_offset = true };
	if (image->problem || !input__wants_dso(image->dso))
		return 0;
	if (image->module)
		return leave_out(image, "a module has no addresses of its own");

	fd = open_file(image);
	if (fd < 0 || !name)
		return leave_out(image,
				 is_kcore ? "give its vmlinux with -k" : "it cannot be read");
	binary = binary__new(name, fd);
	if (!binary)
		return -ENOMEM;

	if (is_kcore)
		problem = align_kernel(image, binary, view);
	if (problem) {
		binary__delete(binary);
		return leave_out(image, problem);
	}

	view->binary = intern(binaries, binary);
	if (!view->binary)
		return -ENOMEM;
	return binaries->with_debug_files && !is_kcore ? find_debug_file(view->binary, image) : 0;
}

const GElf_Phdr *binary__segment(const struct binary *binary, u64 addr)
{
	cs_array__for_each(segment, &binary->segments) {
		if (addr - segment->p_vaddr < segment->p_filesz)
			return segment;
	}
	return NULL;
}

u64 binary_view__address(const struct binary_view *view, u64 flat_addr)
{
	u64 place = flat_addr + view->bias;

	if (!view->by_offset)
		return binary__segment(view->binary, place) ? place : BINARY_OUTSIDE;

	cs_array__for_each(segment, &view->binary->segments) {
		if (place - segment->p_offset < segment->p_filesz)
			return place - segment->p_offset + segment->p_vaddr;
	}
	return BINARY_OUTSIDE;
}
