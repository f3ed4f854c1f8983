// SPDX-License-Identifier: GPL-2.0
/*
 * The rules are those of __layout_sections() in kernel/module/main.c, and of
 * module_frob_arch_sections() in arch/arm64/kernel/module-plts.c.
 */
#include "module.h"
#include "util/dso.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/symbol.h"
#include <errno.h>
#include <gelf.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <linux/unaligned.h>
#include <stdlib.h>

#define PLT_ENTRY_SIZE 12
#define PLT_ALIGN      64
/* How far B and BL reach, and so the most code that a module can have. */
#define BRANCH_RANGE SZ_128M
#define NOT_LOADED   UINT64_MAX
/* Stands for code that we cannot know. It is no instruction. */
#define UNKNOWN_BYTE 0xff
#define UNKNOWN_INSN 0xffffffff

struct cs_module {
	size_t size;
	u8 code[];
};

struct loader {
	Elf *elf;
	struct machine *machine;
	u64 base;
	size_t nr_sections, names, symbol_names;
	Elf_Data *symbols;
	/* Each section's offset from the base. */
	u64 *offsets;
	struct cs_module *module;
};

/* Returns the section's name; NULL unless it holds code that stays once the module has started. */
static const char *code_section(const struct loader *loader, size_t index, GElf_Shdr *shdr)
{
	const char *name;

	if (!gelf_getshdr(elf_getscn(loader->elf, index), shdr))
		return NULL;

	name = elf_strptr(loader->elf, loader->names, shdr->sh_name);
	if (!name || strstarts(name, ".init"))
		return NULL;
	if (!strcmp(name, ".plt") || !strcmp(name, ".text.ftrace_trampoline"))
		return name;
	return (shdr->sh_flags & SHF_EXECINSTR) && (shdr->sh_flags & SHF_ALLOC) ? name : NULL;
}

struct branch {
	GElf_Rela rela;
	GElf_Sym symbol;
	size_t section;
};

/* Visit each relocation of a B or BL in that code. */
static void visit_branches(const struct loader *loader,
			   void (*visit)(const struct loader *, const struct branch *, void *),
			   void *data)
{
	Elf_Scn *scn = NULL;

	while ((scn = elf_nextscn(loader->elf, scn))) {
		GElf_Shdr shdr, target;
		struct branch branch;
		Elf_Data *relas;

		if (!gelf_getshdr(scn, &shdr) || shdr.sh_type != SHT_RELA ||
		    !code_section(loader, shdr.sh_info, &target))
			continue;

		branch.section = shdr.sh_info;
		relas = elf_getdata(scn, NULL);
		for (int i = 0; gelf_getrela(relas, i, &branch.rela); i++) {
			u32 type = GELF_R_TYPE(branch.rela.r_info);

			if ((type == R_AARCH64_CALL26 || type == R_AARCH64_JUMP26) &&
			    gelf_getsym(loader->symbols, GELF_R_SYM(branch.rela.r_info),
					&branch.symbol))
				visit(loader, &branch, data);
		}
	}
}

struct plt_count {
	size_t entries;
	/* For each symbol and kind of branch, the last section that had an entry for it. */
	size_t *seen;
};

static void count_plt_entry(const struct loader *loader __maybe_unused, const struct branch *branch,
			    void *data)
{
	struct plt_count *count = data;
	size_t *seen = &count->seen[2 * GELF_R_SYM(branch->rela.r_info) +
				    (GELF_R_TYPE(branch->rela.r_info) == R_AARCH64_CALL26)];

	if (branch->symbol.st_shndx == branch->section)
		return;
	count->entries += branch->rela.r_addend || *seen != branch->section;
	if (!branch->rela.r_addend)
		*seen = branch->section;
}

/* Returns the size of the code, or -ENOMEM. */
static s64 lay_out(struct loader *loader)
{
	struct plt_count plt = {
		.entries = 1,
		.seen = calloc(2 * (loader->symbols->d_size / sizeof(Elf64_Sym)) + 1,
			       sizeof(size_t)),
	};
	u64 size = 0;

	if (!plt.seen)
		return -ENOMEM;
	visit_branches(loader, count_plt_entry, &plt);
	free(plt.seen);

	for (size_t i = 0; i < loader->nr_sections; i++) {
		GElf_Shdr shdr;
		const char *name = code_section(loader, i, &shdr);

		loader->offsets[i] = NOT_LOADED;
		if (name && !strcmp(name, ".plt"))
			shdr = (GElf_Shdr){ .sh_size = plt.entries * PLT_ENTRY_SIZE,
					    .sh_addralign = PLT_ALIGN };
		else if (name && !strcmp(name, ".text.ftrace_trampoline"))
			shdr = (GElf_Shdr){ .sh_size = PLT_ENTRY_SIZE, .sh_addralign = 4 };
		if (!name || shdr.sh_addralign > BRANCH_RANGE || shdr.sh_size > BRANCH_RANGE ||
		    size > BRANCH_RANGE)
			continue;

		loader->offsets[i] = roundup(size, shdr.sh_addralign ?: 1);
		size = loader->offsets[i] + shdr.sh_size;
	}
	return PERF_ALIGN(size, 4);
}

static void copy_sections(const struct loader *loader, struct map *map)
{
	memset(loader->module->code, UNKNOWN_BYTE, loader->module->size);
	for (size_t i = 0; i < loader->nr_sections; i++) {
		GElf_Shdr shdr;
		const char *name = code_section(loader, i, &shdr);
		const Elf_Data *data = elf_getdata(elf_getscn(loader->elf, i), NULL);

		/*
		 * The PLTs are a placeholder byte in the file, and are filled in as they are
		 * needed.
		 */
		if (!name || loader->offsets[i] == NOT_LOADED || !data || !data->d_buf ||
		    data->d_size != shdr.sh_size || !strcmp(name, ".plt") ||
		    !strcmp(name, ".text.ftrace_trampoline"))
			continue;

		memcpy(loader->module->code + loader->offsets[i], data->d_buf, data->d_size);
		/* perf takes .text to be first. */
		if (!strcmp(name, ".text"))
			map__set_pgoff(map, shdr.sh_offset - loader->offsets[i]);
	}
}

/* 0 if it is not known. */
static u64 symbol_address(const struct loader *loader, const GElf_Sym *symbol)
{
	const char *name = elf_strptr(loader->elf, loader->symbol_names, symbol->st_name);
	struct symbol *found;
	struct map *map = NULL;
	u64 addr;

	if (symbol->st_shndx != SHN_UNDEF) {
		if (symbol->st_shndx >= loader->nr_sections ||
		    loader->offsets[symbol->st_shndx] == NOT_LOADED)
			return 0;
		return loader->base + loader->offsets[symbol->st_shndx] + symbol->st_value;
	}

	found = name ? machine__find_kernel_symbol_by_name(loader->machine, name, &map) : NULL;
	addr = found ? map__unmap_ip(map, found->start) : 0;
	map__put(map);
	return addr;
}

static void link_branch(const struct loader *loader, const struct branch *branch,
			void *data __maybe_unused)
{
	u64 at = loader->offsets[branch->section] + branch->rela.r_offset, target, distance;
	u8 *insn;

	if (loader->offsets[branch->section] == NOT_LOADED || at >= loader->module->size || at % 4)
		return;

	insn = loader->module->code + at;
	target = symbol_address(loader, &branch->symbol);
	distance = target + branch->rela.r_addend - (loader->base + at);
	/* Out of range, it goes through a PLT entry that we cannot place. */
	if (!target || distance + BRANCH_RANGE >= 2 * BRANCH_RANGE)
		put_unaligned_le32(UNKNOWN_INSN, insn);
	else
		put_unaligned_le32((get_unaligned_le32(insn) & 0xfc000000) |
					   (distance >> 2 & 0x03ffffff),
				   insn);
}

static bool open_module(struct loader *loader)
{
	Elf_Scn *scn = NULL;
	GElf_Ehdr ehdr;
	GElf_Shdr shdr;

	if (!gelf_getehdr(loader->elf, &ehdr) || ehdr.e_type != ET_REL ||
	    ehdr.e_machine != EM_AARCH64 || ehdr.e_ident[EI_CLASS] != ELFCLASS64 ||
	    elf_getshdrnum(loader->elf, &loader->nr_sections) ||
	    elf_getshdrstrndx(loader->elf, &loader->names))
		return false;

	while ((scn = elf_nextscn(loader->elf, scn))) {
		if (gelf_getshdr(scn, &shdr) && shdr.sh_type == SHT_SYMTAB) {
			loader->symbols = elf_getdata(scn, NULL);
			loader->symbol_names = shdr.sh_link;
		}
	}
	return loader->symbols;
}

static struct cs_module *load(struct loader *loader, struct map *map)
{
	s64 size;

	loader->offsets = calloc(loader->nr_sections, sizeof(*loader->offsets));
	if (!loader->offsets)
		return ERR_PTR(-ENOMEM);

	size = lay_out(loader);
	if (size >= 0)
		loader->module = malloc(sizeof(*loader->module) + size);
	if (loader->module) {
		loader->module->size = size;
		copy_sections(loader, map);
		visit_branches(loader, link_branch, NULL);
	}
	free(loader->offsets);
	return loader->module ?: ERR_PTR(-ENOMEM);
}

struct cs_module *cs_module__load(struct map *map, struct machine *machine)
{
	struct loader loader = { .machine = machine, .base = map__start(map) };
	struct cs_module *module = NULL;
	int fd;

	if (!dso__data_get_fd(map__dso(map), machine, &fd))
		return NULL;

	/* Once mapped, it needs neither the descriptor nor the lock that symbol look-ups take. */
	loader.elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	elf_cntl(loader.elf, ELF_C_FDDONE);
	dso__data_put_fd(map__dso(map));

	if (open_module(&loader))
		module = load(&loader, map);
	elf_end(loader.elf);
	return module;
}

void cs_module__delete(struct cs_module *module)
{
	free(module);
}

size_t cs_module__read(const struct cs_module *module, u64 offset, u8 *buf, size_t size)
{
	size_t done = 0;

	for (; done < size && offset + done < module->size; done++) {
		if (get_unaligned_le32(module->code + ((offset + done) & ~3ULL)) == UNKNOWN_INSN)
			break;
		buf[done] = module->code[offset + done];
	}
	return done;
}
