// SPDX-License-Identifier: GPL-2.0
/*
 * A scope is one copy of a function's code, inlined or not. Within it, a line has run as often as
 * its busiest instruction has. The counts of different scopes add up.
 */
#include "lines.h"
#include "util/cs-etm/decoder/insn.h"
#include "util/strlist.h"
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/kernel.h>
#include <string.h>
#include <unistd.h>

/* DWARF that nests deeper is not looked into. */
#define MAX_NESTING 256
#define A64_SIZE    4

/* Some of a scope's code. A later span that begins within an earlier one is of an inner scope. */
struct span {
	u64 start, end;
	u32 scope, depth;
};

/* What a unit's line table says of one scope's line. */
struct sighting {
	struct mark mark;
	u32 scope;
	u64 addr;
};

struct reader {
	struct marks *marks;
	const struct binary *binary;
	/* From each first address on, instructions have run so often. */
	struct pairs levels;
	/* No code is below it. The linker leaves what it has dropped at address 0. */
	u64 code_start;
	/* The rest is of one unit. */
	const char *directory;
	const char *last_path, *last_file;

	CS_ARRAY(struct span) spans;
	CS_ARRAY(struct sighting) sightings;
	u32 nr_scopes;
};

static int find_levels(struct reader *reader)
{
	struct pairs *levels = &reader->levels;
	size_t nr = 0;
	u64 level = 0;
	int err = 0;

	/*
	 * Where a range ends, the second address is 1, so that its count is not added to others'.
	 */
	for (int i = BINARY_RANGES; i <= BINARY_REENTERED_RANGES; i++) {
		cs_array__for_each(range, &reader->binary->lists[i].list) {
			struct pair start = { range->first, 0, range->count };
			struct pair end = { range->second + 2, 1, range->count };

			err = err ?: cs_array__add(&levels->list, start);
			err = err ?: cs_array__add(&levels->list, end);
		}
	}
	err = err ?: pairs__sort(levels);

	cs_array__for_each(change, &levels->list) {
		u64 addr = change->first;

		level += change->second ? -change->count : change->count;
		nr -= nr && levels->list.items[nr - 1].first == addr;
		levels->list.items[nr++] = (struct pair){ addr, 0, level };
	}
	levels->list.nr = nr;
	return err;
}

static u64 highest_level(const struct reader *reader, u64 start, u64 end)
{
	const struct pair *next = pairs__from(&reader->levels, start + 1);
	u64 highest = next > reader->levels.list.items ? next[-1].count : 0;

	for (; next < pairs__end(&reader->levels) && next->first < end; next++)
		highest = max(highest, next->count);
	return highest;
}

/* Nothing in a file tells where A32 and T32 instructions start, so any other is a plain one. */
static struct cs_insn insn_at(const struct binary *binary, u64 addr)
{
	const GElf_Phdr *segment = binary__segment(binary, addr);
	u64 offset = segment ? addr - segment->p_vaddr + segment->p_offset : UINT64_MAX;
	size_t size;
	const char *file = elf_rawfile(binary->elf, &size);

	if (binary->header.e_machine != EM_AARCH64 || !file || offset > size - A64_SIZE)
		return (struct cs_insn){ .kind = CS_INSN_PLAIN };
	return cs_insn__classify(CS_ISA_A64, (const u8 *)file + offset, addr);
}

/* How often a branch from @start to before @end was taken: anywhere, or in a jump to @target. */
static u64 times_taken(const struct binary *binary, u64 start, u64 end, const u64 *target)
{
	const struct pairs *branches = &binary->lists[BINARY_BRANCHES];
	u64 times = 0;

	for (const struct pair *branch = pairs__from(branches, start);
	     branch < pairs__end(branches) && branch->first < end; branch++) {
		if (!target || (branch->second == *target &&
				insn_at(binary, branch->first).kind == CS_INSN_JUMP))
			times += branch->count;
	}
	return times;
}

static bool is_code(const struct reader *reader, u64 addr)
{
	const GElf_Phdr *segment = binary__segment(reader->binary, addr);

	return addr >= reader->code_start && segment && (segment->p_flags & PF_X);
}

/* NULL if out of memory. */
static const char *intern(struct marks *marks, const char *string)
{
	struct str_node *node = strlist__find(marks->strings, string);

	if (!node && !strlist__add(marks->strings, string))
		node = strlist__find(marks->strings, string);
	return node ? node->s : NULL;
}

static const char *intern_file(struct reader *reader, const char *path)
{
	char whole[2 * PATH_MAX];

	if (path != reader->last_path) {
		bool is_relative = *path != '/' && reader->directory;

		scnprintf(whole, sizeof(whole), "%s%s%s", is_relative ? reader->directory : "",
			  is_relative ? "/" : "", path);
		reader->last_path = path;
		reader->last_file = intern(reader->marks, whole);
	}
	return reader->last_file;
}

static int sight(struct reader *reader, const char *path, struct sighting sighting)
{
	sighting.mark.file = intern_file(reader, path);
	return sighting.mark.file ? cs_array__add(&reader->sightings, sighting) : -ENOMEM;
}

static int add_function(struct reader *reader, Dwarf_Die *die, const struct span *first)
{
	struct sighting sighting = { .mark.kind = MARK_FUNCTION, .scope = first->scope };
	const char *path = dwarf_decl_file(die), *name;
	Dwarf_Attribute attribute;
	Dwarf_Addr entry;
	int line, err;

	name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute)) ?:
		       dwarf_diename(die);
	if (!path || !name || dwarf_decl_line(die, &line) || line <= 0)
		return 0;
	if (dwarf_entrypc(die, &entry) || !is_code(reader, entry))
		entry = first->start;

	/* A loop may well begin at the first instruction. */
	sighting.mark.count = highest_level(reader, entry, entry + 1);
	sighting.mark.count -= min(sighting.mark.count,
				   times_taken(reader->binary, entry, first->end, &entry));
	sighting.mark.line = line;
	sighting.mark.name = intern(reader->marks, name);
	err = sighting.mark.name ? sight(reader, path, sighting) : -ENOMEM;

	/* gcov counts the line with the name, which has no code if the brace is on the next. */
	sighting.mark.kind = MARK_LINE;
	sighting.mark.name = NULL;
	return err ?: sight(reader, path, sighting);
}

static int add_scope(struct reader *reader, Dwarf_Die *die, u32 depth)
{
	struct span span = { .scope = ++reader->nr_scopes, .depth = depth };
	size_t first = reader->spans.nr;
	Dwarf_Addr base;
	int err = 0;

	for (ptrdiff_t at = 0;
	     !err && (at = dwarf_ranges(die, at, &base, &span.start, &span.end)) > 0;) {
		if (span.start < span.end && is_code(reader, span.start))
			err = cs_array__add(&reader->spans, span);
	}
	if (err || first == reader->spans.nr)
		return err;
	return add_function(reader, die, &reader->spans.items[first]);
}

static int add_scopes(struct reader *reader, Dwarf_Die *parent, u32 depth)
{
	Dwarf_Die die;
	int err = 0;

	if (depth == MAX_NESTING || dwarf_child(parent, &die))
		return 0;

	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine)
			err = add_scope(reader, &die, depth);
		err = err ?: add_scopes(reader, &die, depth + 1);
	} while (!err && !dwarf_siblingof(&die, &die));
	return err;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_spans(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(a->depth, b->depth);
}

/* The scopes around an address, for addresses that only go up. */
struct scope_walk {
	const struct span *next, *end;
	const struct span *open[MAX_NESTING];
	size_t nr_open;
};

static u32 scope_at(struct scope_walk *walk, u64 addr)
{
	for (; walk->next < walk->end && walk->next->start <= addr; walk->next++) {
		while (walk->nr_open && walk->open[walk->nr_open - 1]->depth >= walk->next->depth)
			walk->nr_open--;
		walk->open[walk->nr_open++] = walk->next;
	}
	while (walk->nr_open && walk->open[walk->nr_open - 1]->end <= addr)
		walk->nr_open--;
	return walk->nr_open ? walk->open[walk->nr_open - 1]->scope : 0;
}

static int add_row(struct reader *reader, const char *path, struct sighting sighting, u64 end)
{
	const GElf_Phdr *segment = binary__segment(reader->binary, sighting.addr);
	u64 start = sighting.addr;
	int err;

	end = min(end, segment->p_vaddr + segment->p_filesz);
	sighting.mark.count = highest_level(reader, start, end);
	err = sight(reader, path, sighting);

	sighting.mark.kind = MARK_BRANCH;
	for (u64 addr = start; !err && addr < end; addr += A64_SIZE) {
		struct cs_insn insn = insn_at(reader->binary, addr);

		if (!cs_insn__is_branch(&insn) || !insn.conditional)
			continue;
		sighting.addr = addr;
		sighting.mark.count = highest_level(reader, addr, addr + 1);
		sighting.mark.taken = times_taken(reader->binary, addr, addr + 1, NULL);
		err = sight(reader, path, sighting);
	}
	return err;
}

/* The start of the next row that has any code, or 0 if the sequence ends first. */
static u64 row_end(Dwarf_Lines *lines, size_t nr, size_t index, u64 start)
{
	Dwarf_Addr end = 0;
	bool is_last;

	/* A line with no instruction of its own has run if the next instruction has. */
	for (index++; index < nr; index++) {
		if (dwarf_lineaddr(dwarf_onesrcline(lines, index), &end) || end != start)
			break;
		if (!dwarf_lineendsequence(dwarf_onesrcline(lines, index), &is_last) && is_last)
			return 0;
	}
	return end;
}

static int add_rows(struct reader *reader, Dwarf_Die *unit, Dwarf_Lines *lines, size_t nr)
{
	Dwarf_Addr last_end = 0;
	struct scope_walk walk = { .next = reader->spans.items,
				   .end = reader->spans.items + reader->spans.nr };
	int err = 0;

	for (size_t i = 0; !err && i < nr; i++) {
		Dwarf_Line *line = dwarf_onesrcline(lines, i);
		const char *path = dwarf_linesrc(line, NULL, NULL);
		struct sighting sighting = { .mark.kind = MARK_LINE };
		Dwarf_Addr start, next, end;
		bool is_end;
		int number;

		if (dwarf_lineaddr(line, &start) || dwarf_lineendsequence(line, &is_end))
			continue;
		if (is_end)
			last_end = start;
		if (is_end || !path || !is_code(reader, start) || dwarf_lineno(line, &number) ||
		    number <= 0)
			continue;
		end = row_end(lines, nr, i, start);
		if (end <= start || dwarf_lineaddr(dwarf_onesrcline(lines, i + 1), &next))
			continue;
		/*
		 * GCC may put a row at the very end of a sequence, and libdw sorts it after that
		 * end.
		 */
		if (start == last_end && (next == start || dwarf_haspc(unit, start) != 1))
			continue;

		sighting.addr = start;
		sighting.scope = scope_at(&walk, start);
		sighting.mark.line = number;
		sighting.mark.count = highest_level(reader, start, start + 1);
		err = next == start ? sight(reader, path, sighting) :
				      add_row(reader, path, sighting, end);
	}
	return err;
}

static int compare_strings(const char *a, const char *b)
{
	return a == b ? 0 : strcmp(a, b);
}

static int compare_marks(const void *left, const void *right)
{
	const struct mark *a = left, *b = right;

	return compare_strings(a->file, b->file)       ?:
		       COMPARE(a->kind, b->kind)       ?:
		       COMPARE(a->line, b->line)       ?:
		       COMPARE(a->ordinal, b->ordinal) ?:
							 compare_strings(a->name, b->name);
}

static int compare_sightings(const void *left, const void *right)
{
	const struct sighting *a = left, *b = right;

	return COMPARE(a->scope, b->scope)		 ?:
		       compare_marks(&a->mark, &b->mark) ?:
							   COMPARE(a->addr, b->addr);
}

/* Make a mark of each scope's line, and number the branches in it. */
static int settle_sightings(struct reader *reader)
{
	struct marks *marks = reader->marks;
	const struct sighting *before = NULL;
	int err = 0;

	if (reader->sightings.nr)
		qsort(reader->sightings.items, reader->sightings.nr, sizeof(*before),
		      compare_sightings);

	cs_array__for_each(sighting, &reader->sightings) {
		struct mark mark = sighting->mark;

		if (!err && before && before->scope == sighting->scope &&
		    !compare_marks(&before->mark, &mark)) {
			struct mark *last = &marks->list.items[marks->list.nr - 1];

			if (mark.kind != MARK_BRANCH) {
				last->count = max(last->count, mark.count);
				continue;
			}
			mark.ordinal = last->ordinal + 1;
		}
		err = err ?: cs_array__add(&marks->list, mark);
		before = sighting;
	}
	return err;
}

static int add_unit(struct reader *reader, Dwarf_Die *unit, Dwarf_Die *split)
{
	Dwarf_Attribute attribute;
	Dwarf_Lines *lines;
	size_t nr;
	int err;

	if (dwarf_getsrclines(unit, &lines, &nr))
		return 0;

	reader->directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
	reader->last_path = NULL;
	reader->spans.nr = reader->sightings.nr = reader->nr_scopes = 0;
	err = add_scopes(reader, split->cu ? split : unit, 0);
	if (reader->spans.nr)
		qsort(reader->spans.items, reader->spans.nr, sizeof(struct span), compare_spans);
	return err ?: add_rows(reader, unit, lines, nr) ?: settle_sightings(reader);
}

static void sort_marks(struct marks *marks)
{
	struct mark *last = marks->list.items;

	qsort(last, marks->list.nr, sizeof(*last), compare_marks);
	for (const struct mark *mark = last + 1; mark < marks->list.items + marks->list.nr;
	     mark++) {
		if (compare_marks(last, mark)) {
			*++last = *mark;
		} else {
			last->count += mark->count;
			last->taken += mark->taken;
		}
	}
	marks->list.nr = last + 1 - marks->list.items;
}

static u64 find_code_start(Elf *elf)
{
	u64 start = UINT64_MAX;
	GElf_Shdr header;
	Elf_Scn *section = NULL;

	while ((section = elf_nextscn(elf, section))) {
		if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_EXECINSTR))
			start = min(start, header.sh_addr);
	}
	return start == UINT64_MAX ? 1 : start;
}

static int add_units(struct reader *reader, Dwarf *dwarf)
{
	size_t before = reader->marks->list.nr;
	Dwarf_Die die, split;
	Dwarf_CU *unit = NULL;
	int err = find_levels(reader);
	u8 type;

	reader->code_start = find_code_start(reader->binary->elf);
	while (!err && !dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, &split)) {
		if (type == DW_UT_compile || type == DW_UT_skeleton)
			err = add_unit(reader, &die, &split);
	}
	if (err || before == reader->marks->list.nr)
		return err ?: -ENODATA;

	sort_marks(reader->marks);
	return 0;
}

int marks__add_binary(struct marks *marks, const struct binary *binary)
{
	struct reader reader = { .marks = marks, .binary = binary };
	int fd = binary->debug_path ? open(binary->debug_path, O_RDONLY | O_CLOEXEC) : -1;
	Dwarf *dwarf = fd < 0 ? NULL : dwarf_begin(fd, DWARF_C_READ);
	int err = -ENODATA;

	if (!dwarf && binary->elf)
		dwarf = dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL);
	if (!marks->strings)
		marks->strings = strlist__new(NULL, NULL);
	if (dwarf && binary->elf)
		err = marks->strings ? add_units(&reader, dwarf) : -ENOMEM;

	dwarf_end(dwarf);
	if (fd >= 0)
		close(fd);
	free(reader.levels.list.items);
	free(reader.spans.items);
	free(reader.sightings.items);
	return err;
}

void marks__exit(struct marks *marks)
{
	free(marks->list.items);
	strlist__delete(marks->strings);
}
