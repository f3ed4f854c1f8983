// SPDX-License-Identifier: GPL-2.0
#include "elf-file.h"
#include "util/util.h"
#include <errno.h>
#include <fcntl.h>
#include <libelf.h>
#include <limits.h>
#include <linux/kernel.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
	TEXT = 1,
	SYMTAB,
	STRTAB,
	NR_SECTIONS
};

struct section {
	Elf64_Shdr header;
	Elf_Type type;
	const struct bytes *contents;
};

static u32 add_string(struct bytes *strings, const char *string)
{
	u32 offset = strings->size;

	bytes__append(strings, string, strlen(string) + 1);
	return offset;
}

/* A function runs up to the next one, so they are easiest made last first. */
static void add_symbols(struct bytes *symbols, struct bytes *strings,
			const struct synth_image *image, u64 base)
{
	size_t count;
	const struct synth_label *labels = synth_image__labels(image, &count);
	u64 end = image->code.size;
	Elf64_Sym symbol = { 0 };

	bytes__append(symbols, &symbol, sizeof(symbol));
	while (count--) {
		u64 start = (labels[count].addr & ~1ULL) - image->addr;

		if (labels[count].name[0] == '.')
			continue;

		symbol.st_name = add_string(strings, labels[count].name);
		symbol.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC);
		symbol.st_shndx = TEXT;
		symbol.st_value = base + start;
		symbol.st_size = end - start;
		bytes__append(symbols, &symbol, sizeof(symbol));
		end = start;
	}
}

static bool add_section(Elf *elf, const struct section *section, u64 *offset)
{
	Elf_Scn *scn = elf_newscn(elf);
	Elf64_Shdr *header = elf64_getshdr(scn);
	Elf_Data *data = elf_newdata(scn);

	if (!header || !data)
		return false;

	data->d_buf = section->contents->data;
	data->d_size = section->contents->size;
	data->d_type = section->type;
	data->d_align = 1;
	*header = section->header;
	header->sh_addralign = 4;
	header->sh_offset = *offset;
	header->sh_size = data->d_size;
	*offset += round_up(data->d_size, 8);
	return true;
}

static bool add_segment(Elf *elf, const struct synth_image *image)
{
	Elf64_Phdr *segment = elf64_newphdr(elf, 1);

	if (!segment)
		return false;

	segment->p_type = PT_LOAD;
	segment->p_flags = PF_R | PF_X;
	segment->p_offset = ELF_FILE_CODE_OFFSET;
	segment->p_vaddr = segment->p_paddr = image->addr;
	segment->p_filesz = segment->p_memsz = image->code.size;
	segment->p_align = 4;
	return true;
}

static bool write_elf(Elf *elf, const struct synth_image *image, bool relocatable)
{
	u64 base = relocatable ? 0 : image->addr, offset = ELF_FILE_CODE_OFFSET;
	struct bytes symbols = { 0 }, strings = { 0 };
	struct section sections[NR_SECTIONS] = {
		[TEXT] = { { .sh_type = SHT_PROGBITS,
			     .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
			     .sh_addr = base },
			   ELF_T_BYTE,
			   &image->code },
		[SYMTAB] = { { .sh_type = SHT_SYMTAB,
			       .sh_link = STRTAB,
			       .sh_info = 1,
			       .sh_entsize = sizeof(Elf64_Sym) },
			     ELF_T_SYM,
			     &symbols },
		[STRTAB] = { { .sh_type = SHT_STRTAB }, ELF_T_BYTE, &strings },
	};
	Elf64_Ehdr *header = elf64_newehdr(elf);
	bool ok = header && (relocatable || add_segment(elf, image));

	add_string(&strings, "");
	sections[TEXT].header.sh_name = add_string(&strings, ".text");
	sections[SYMTAB].header.sh_name = add_string(&strings, ".symtab");
	sections[STRTAB].header.sh_name = add_string(&strings, ".strtab");
	add_symbols(&symbols, &strings, image, base);
	for (int i = TEXT; ok && i < NR_SECTIONS; i++)
		ok = add_section(elf, &sections[i], &offset);

	if (ok) {
		header->e_ident[EI_DATA] = ELFDATA2LSB;
		header->e_version = EV_CURRENT;
		header->e_type = relocatable ? ET_REL : ET_EXEC;
		header->e_machine = EM_AARCH64;
		header->e_phoff = relocatable ? 0 : sizeof(*header);
		header->e_shoff = offset;
		header->e_shstrndx = STRTAB;
		elf_flagelf(elf, ELF_C_SET, ELF_F_LAYOUT);
		ok = elf_update(elf, ELF_C_WRITE) >= 0;
	}
	bytes__exit(&symbols);
	bytes__exit(&strings);
	return ok;
}

int elf_file__write(const char *dir, const char *name, const struct synth_image *image,
		    bool relocatable)
{
	char path[PATH_MAX], *slash;
	Elf *elf;
	bool ok;
	int fd;

	scnprintf(path, sizeof(path), "%s/symfs/%s", dir, name + (name[0] == '/'));
	slash = strrchr(path, '/');
	*slash = '\0';
	mkdir_p(path, 0777);
	*slash = '/';

	fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
	if (fd < 0) {
		perror(path);
		return -1;
	}

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_WRITE, NULL);
	ok = elf && write_elf(elf, image, relocatable);
	if (!ok)
		fprintf(stderr, "%s: %s\n", path, elf_errmsg(-1));
	elf_end(elf);
	close(fd);
	return ok ? 0 : -1;
}
