// SPDX-License-Identifier: GPL-2.0
#include "memory.h"
#include "recording.h"
#include "snapshot.h"
#include "util/build-id.h"
#include "util/cs-etm/scratch.h"
#include "util/debug.h"
#include "util/dso.h"
#include "util/session.h"
#include "util/symbol.h"
#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/genelf.h"

/* jit_write_elf() takes an int, so a larger dump becomes several files. */
#define MAX_PIECE SZ_1G

struct dump {
	const struct snapshot_dump *of;
	/* Its file from the start, or NULL if it adds nothing to those before it. */
	u8 *file;
};

static const u8 *bytes_at(const struct dump *dump, u64 addr)
{
	return dump->file + dump->of->offset + (addr - dump->of->addr);
}

static void unmap_dump(struct dump *dump)
{
	if (dump->file)
		munmap(dump->file, dump->of->offset + dump->of->size);
	dump->file = NULL;
}

static int map_dump(struct dump *dump)
{
	int fd = open(dump->of->path, O_RDONLY | O_CLOEXEC);
	void *file = mmap(NULL, dump->of->offset + dump->of->size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (file == MAP_FAILED)
		pr_err("Cannot read %s: %m\n", dump->of->path);
	else
		dump->file = file;
	if (fd >= 0)
		close(fd);
	return dump->file ? 0 : -EIO;
}

/* Drop @dump if an @earlier one has all of it, as when cores share memory. Tell if they differ. */
static void compare(const struct dump *earlier, struct dump *dump)
{
	const struct snapshot_dump *a = earlier->of, *b = dump->of;
	u64 first = max(a->addr, b->addr), last = min(a->addr + a->size - 1, b->addr + b->size - 1);

	if (!earlier->file || !dump->file || first > last)
		return;

	if (memcmp(bytes_at(earlier, first), bytes_at(dump, first), last - first + 1) != 0)
		pr_warning("%s and %s differ at addresses from %#" PRIx64
			   ", and the first is used.%s\n",
			   a->path, b->path, first,
			   a->cpu == b->cpu ? "" :
					      " If that is code, import each core with --cpu.");
	if (last - first + 1 == b->size)
		unmap_dump(dump);
}

/* Put the file @path in the cache under @name, and give its build ID. */
static int cache_file(const char *path, const char *name, struct build_id *id)
{
	char text[SBUILD_ID_SIZE];

	if (filename__read_build_id(path, id) > 0) {
		build_id__snprintf(id, text, sizeof(text));
		if (!__build_id_cache__add_s(text, path, /*nsi=*/NULL, /*is_kallsyms=*/false,
					     /*is_vdso=*/false, name, /*root_dir=*/NULL))
			return 0;
	}
	pr_err("Cannot put %s in the build-id cache, %s.\n", name, buildid_dir);
	return -EIO;
}

static int add_piece(struct recording *recording, const struct dump *dump, u64 addr, size_t size)
{
	const char *symbol = basename(dump->of->path);
	char name[PATH_MAX], path[PATH_MAX];
	struct build_id id = {};
	int fd, err = -EIO;

	scnprintf(name, sizeof(name), MEMORY_DIRECTORY "%.200s@%" PRIx64, symbol, addr);
	fd = mkstemp(cs_scratch__template(path));
	if (fd < 0 || jit_write_elf(fd, EM_AARCH64, addr, symbol, bytes_at(dump, addr), size,
				    /*debug=*/NULL, 0, /*unwinding=*/NULL, 0, 0))
		pr_err("Cannot write %s: %m\n", path);
	else
		err = cache_file(path, name, &id);
	if (fd >= 0) {
		close(fd);
		unlink(path);
	}
	return err ?: recording__add_map(recording, name, &id, addr, size, GEN_ELF_TEXT_OFFSET);
}

static int add_dump(struct recording *recording, const struct dump *dump)
{
	int err = 0;

	for (u64 done = 0; !err && dump->file && done < dump->of->size; done += MAX_PIECE)
		err = session_done() ? -EINTR :
				       add_piece(recording, dump, dump->of->addr + done,
						 min_t(u64, (dump->of->size - done), MAX_PIECE));
	return err;
}

static int add_segments(struct recording *recording, Elf *elf, const char *path)
{
	struct build_id id = {};
	u64 start = UINT64_MAX, end = 0;
	GElf_Phdr segment;
	int err = 0;

	if (filename__read_build_id(path, &id) > 0)
		err = cache_file(path, path, &id);

	for (int i = 0; !err && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
			continue;
		start = min(start, segment.p_vaddr);
		end = max(end, segment.p_vaddr + segment.p_filesz);
		if (!recording__is_kernel(segment.p_vaddr))
			err = recording__add_map(recording, path, &id, segment.p_vaddr,
						 segment.p_filesz, segment.p_offset);
	}
	if (!err && !end) {
		pr_err("%s is no ELF file with code in it.\n", path);
		err = -EINVAL;
	}
	if (err || !recording__is_kernel(start))
		return err;

	/* A recording has no place for the path of a kernel. */
	if (!id.size)
		pr_warning(
			"%s has no build ID, so give -k to the commands that read the recording too.\n",
			path);
	return recording__add_kernel(recording, &id, start, end - start);
}

static int add_elf(struct recording *recording, const char *given)
{
	char path[PATH_MAX];
	int fd = realpath(given, path) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	Elf *elf;
	int err;

	if (fd < 0) {
		pr_err("Cannot read %s: %m\n", given);
		return -EIO;
	}
	elf = elf_begin(fd, ELF_C_READ, NULL);
	err = add_segments(recording, elf, path);
	elf_end(elf);
	close(fd);
	return err;
}

int memory__add(struct recording *recording, const struct snapshot *snapshot, const char *elf_path)
{
	size_t nr = snapshot->dumps.nr;
	struct dump *dumps = calloc(nr + 1, sizeof(*dumps));
	int err = 0;

	if (!dumps)
		return -ENOMEM;

	for (size_t i = 0; !err && i < nr; i++) {
		dumps[i].of = &snapshot->dumps.items[i];
		if (dumps[i].of->size)
			err = map_dump(&dumps[i]);
		for (size_t j = 0; j < i; j++)
			compare(&dumps[j], &dumps[i]);
	}
	while (nr--) {
		err = err ?: add_dump(recording, &dumps[nr]);
		unmap_dump(&dumps[nr]);
	}
	free(dumps);
	return err ?: elf_path ? add_elf(recording, elf_path) : 0;
}
