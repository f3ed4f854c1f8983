// SPDX-License-Identifier: GPL-2.0
#include "scenario.h"
#include "../board/formatter.h"
#include "elf-file.h"
#include "packet-script.h"
#include "records.h"
#include "util/cs-etm.h"
#include <ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <stdlib.h>
#include <string.h>

#define MAX_UNITS 64
#define MAX_AREAS 64
#define NONE	  UINT32_MAX

/* All that the kernel has put in the AUX area of a CPU or of a thread. */
struct aux_area {
	u32 cpu, tid;
	struct bytes trace;
	/* How far perf record has read it. */
	size_t copied;
};

struct scenario {
	struct data_file file;
	struct perf_record_time_conv clock;
	unsigned int version;
	bool per_thread;
	bool snapshot;
	/* Has the metadata been written? */
	bool begun;

	struct assembler as;
	struct {
		char name[256];
		bool relocatable;
	} images[ASSEMBLER_MAX_IMAGES];

	struct synth_unit units[MAX_UNITS];
	/* Each sink is at the index of its first unit. */
	struct formatter sinks[MAX_UNITS];
	int nr_units;
	struct aux_area areas[MAX_AREAS];
	int nr_areas;

	/* The line being read, and the origin of its record. */
	struct words words;
	struct origin at;
};

struct command {
	const char *name;
	void (*run)(struct scenario *s);
};

/* After a mistake this gives a unit all the same, so that callers need no check. */
static struct synth_unit *find_unit(struct scenario *s, u32 cpu)
{
	for (int i = 0; i < s->nr_units; i++) {
		if (s->units[i].cpu == cpu)
			return &s->units[i];
	}
	words__fail(&s->words, "CPU %u has no unit", cpu);
	return s->units;
}

static struct formatter *find_sink(struct scenario *s, const struct synth_unit *unit)
{
	int i = 0;

	while (s->units[i].sink != unit->sink)
		i++;
	return &s->sinks[i];
}

static struct aux_area *find_area(struct scenario *s)
{
	struct aux_area *area;

	for (area = s->areas; area < s->areas + s->nr_areas; area++) {
		if (s->per_thread ? area->tid == s->at.task.tid : area->cpu == s->at.cpu)
			return area;
	}
	if (s->nr_areas == MAX_AREAS) {
		words__fail(&s->words, "too many AUX areas");
		return s->areas;
	}
	s->nr_areas++;
	area->cpu = s->per_thread ? NONE : s->at.cpu;
	area->tid = s->at.task.tid;
	return area;
}

static struct synth_task parse_task(struct words *words, const char *text)
{
	const char *slash = strchr(text, '/');
	char pid[16];

	scnprintf(pid, sizeof(pid), "%.*s", (int)strcspn(text, "/"), text);
	return (struct synth_task){
		.pid = words__parse(words, pid, 10),
		.tid = words__parse(words, slash ? slash + 1 : pid, 10),
	};
}

static u16 take_cpumode(struct words *words)
{
	if (words__flag(words, "guest"))
		return PERF_RECORD_MISC_GUEST_KERNEL;
	return words__flag(words, "kernel") ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
}

static void begin_records(struct scenario *s)
{
	if (s->begun)
		return;

	s->begun = true;
	if (s->clock.header.size)
		data_file__add(&s->file, &s->clock);
	records__metadata(&s->file, s->units, s->nr_units, s->version, s->snapshot);
}

static struct words *before_records(struct scenario *s)
{
	if (s->begun)
		words__fail(&s->words, "this must come before the first record");
	return &s->words;
}

static void do_file(struct scenario *s)
{
	struct words *words = before_records(s);

	s->version = words__option(words, "version", s->version);
	s->per_thread |= words__flag(words, "per-thread");
	s->snapshot |= words__flag(words, "snapshot");
	s->file.pipe |= words__flag(words, "pipe");
	s->file.compressed |= words__flag(words, "compressed");
	s->file.untimed |= words__flag(words, "untimed");
	s->file.user_only |= words__flag(words, "user-only");
	s->file.branch_stack |= words__flag(words, "branch-stack");
	s->file.clockid |= words__flag(words, "clockid");
	s->file.killed |= words__flag(words, "killed");
	s->file.bare_index |= words__flag(words, "bare-index");
}

static void do_clock(struct scenario *s)
{
	struct words *words = before_records(s);

	s->clock.time_shift = words__option(words, "shift", 0);
	s->clock.time_mult = words__option(words, "mult", 1);
	s->clock.time_zero = words__option(words, "zero", 0);
	s->clock.time_cycles = words__option(words, "cycles", 0);
	s->clock.time_mask = words__option(words, "mask", ~0ULL);
	s->clock.cap_user_time_short = s->clock.time_mask != ~0ULL;
	if (words__flag(words, "none"))
		s->clock.header.size = 0;
}

static void do_unit(struct scenario *s)
{
	struct words *words = before_records(s);
	u32 cpu = words__number(words);

	if (s->nr_units == MAX_UNITS)
		words__fail(words, "too many units");
	else
		synth_unit__parse(&s->units[s->nr_units++], cpu, words);
}

static void do_image(struct scenario *s)
{
	const char *name = words__take(&s->words);
	u64 addr = words__parse(&s->words, words__take(&s->words), 16);
	int i = assembler__link(&s->as) ?: assembler__begin(&s->as, addr);

	if (i < 0) {
		words__fail(&s->words, "cannot begin another image");
		return;
	}
	strlcpy(s->images[i].name, name, sizeof(s->images[i].name));
	s->images[i].relocatable = words__flag(&s->words, "relocatable");
}

static void do_code(struct scenario *s)
{
	assembler__add(&s->as, &s->words);
}

static void do_build_id(struct scenario *s)
{
	const char *name = words__take(&s->words);
	u8 fill = words__parse(&s->words, words__take(&s->words), 16);

	data_file__add_build_id(&s->file, name, take_cpumode(&s->words), fill);
}

static void do_trace(struct scenario *s)
{
	struct synth_unit *unit = find_unit(s, words__number(&s->words));
	struct formatter *sink = find_sink(s, unit);
	struct bytes *trace = &unit->etm.packets.out;

	packet_script__run(&unit->etm, &s->as, &s->words);
	if (unit->raw) {
		bytes__append(&sink->out, trace->data, trace->size);
		trace->size = 0;
	} else {
		formatter__take(sink, unit->trace_id, trace);
	}
}

/* Copy the new trace of each area to the file, and @overlap old bytes, but at most the @last. */
static void copy_areas(struct scenario *s, size_t overlap, size_t last)
{
	begin_records(s);
	for (int i = 0; i < s->nr_areas; i++) {
		struct aux_area *area = &s->areas[i];
		size_t end = area->trace.size;
		size_t start = area->copied - min(overlap, area->copied);
		size_t size = min(end - start, last);

		if (end == area->copied)
			continue;
		data_file__add_trace(&s->file, i, area->cpu, area->tid, end - size,
				     area->trace.data + end - size, size);
		area->copied = end;
	}
}

static void do_copy(struct scenario *s)
{
	size_t overlap = words__option(&s->words, "overlap", 0);

	copy_areas(s, overlap, words__option(&s->words, "last", SIZE_MAX));
}

static void do_round(struct scenario *s)
{
	begin_records(s);
	records__finished_round(&s->file);
}

static void do_comm(struct scenario *s)
{
	records__comm(&s->file, &s->at, words__take(&s->words), false);
}

static void do_exec(struct scenario *s)
{
	records__comm(&s->file, &s->at, words__take(&s->words), true);
}

static void do_mmap(struct scenario *s)
{
	struct words *words = &s->words;
	struct synth_map map = { .name = words__take(words), .offset = ELF_FILE_CODE_OFFSET };
	const char *start = words__text_option(words, "at", NULL);

	for (int i = 0; i < s->as.nr_images; i++) {
		if (!strcmp(s->images[i].name, map.name)) {
			map.start = s->as.images[i].addr;
			map.size = round_up(s->as.images[i].code.size, 0x1000);
		}
	}
	if (start)
		map.start = assembler__address(&s->as, words, start);
	map.size = words__option(words, "size", map.size);
	if (!map.size)
		words__fail(words, "%s is no image, so it needs at= and size=", map.name);

	/* The kernel's map gives the address of the symbol in its name, and a module's gives 0. */
	map.name = words__text_option(words, "as", map.name);
	map.cpumode = take_cpumode(words);
	if (map.cpumode != PERF_RECORD_MISC_USER)
		map.offset = map.name[0] == '[' ? map.start : 0;
	map.offset = words__option(words, "offset", map.offset);
	records__mmap(&s->file, &s->at, &map);
}

static void do_fork(struct scenario *s)
{
	records__task(&s->file, &s->at, PERF_RECORD_FORK,
		      parse_task(&s->words, words__take(&s->words)));
}

static void do_exit(struct scenario *s)
{
	records__task(&s->file, &s->at, PERF_RECORD_EXIT, s->at.task);
}

static void add_switch(struct scenario *s, bool out)
{
	const char *text = words__text_option(&s->words, "other", NULL);
	struct synth_task other = parse_task(&s->words, text ?: "0");

	records__switch(&s->file, &s->at, out, text ? &other : NULL);
}

static void do_switch_in(struct scenario *s)
{
	add_switch(s, false);
}

static void do_switch_out(struct scenario *s)
{
	add_switch(s, true);
}

static void do_lost(struct scenario *s)
{
	records__lost(&s->file, &s->at, words__number(&s->words));
}

static void do_sample(struct scenario *s)
{
	records__sample(&s->file, &s->at,
			assembler__address(&s->as, &s->words, words__take(&s->words)));
}

static void do_vcpu(struct scenario *s)
{
	records__vcpu(&s->file, s->at.task, words__number(&s->words));
}

static void do_itrace_start(struct scenario *s)
{
	records__itrace_start(&s->file, &s->at);
}

static void do_hw_id(struct scenario *s)
{
	const struct synth_unit *unit = find_unit(s, s->at.cpu);
	u8 major = words__option(&s->words, "major", 0);
	u8 minor = words__option(&s->words, "minor", 1);

	records__hw_id(&s->file, &s->at, major << 4 | minor,
		       words__option(&s->words, "id", unit->trace_id), unit->sink);
}

/* Move the trace in @sink to @area, as a driver does. Returns its size. */
static size_t drain(struct formatter *sink, struct aux_area *area, struct words *words)
{
	size_t head = words__option(words, "lose-head", 0);
	size_t tail = words__option(words, "lose-tail", 0);
	bool barrier = words__flag(words, "barrier");
	size_t size;

	formatter__flush(sink);
	if (head + tail + (barrier ? FORMATTER_FRAME_SIZE : 0) > sink->out.size) {
		words__fail(words, "the sink has only %zu bytes", sink->out.size);
		return 0;
	}

	size = sink->out.size - head - tail;
	if (barrier)
		formatter__make_barrier(sink->out.data + head);
	if (size)
		bytes__append(&area->trace, sink->out.data + head, size);
	sink->out.size = 0;
	return size;
}

static void do_aux(struct scenario *s)
{
	struct words *words = &s->words;
	const struct synth_unit *unit = find_unit(s, s->at.cpu);
	struct aux_area *area = find_area(s);
	size_t size = words__flag(words, "empty") ? 0 : drain(find_sink(s, unit), area, words);
	u64 offset = area->trace.size - (s->snapshot ? 0 : size);
	u64 flags = (unit->raw ? PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW : 0) |
		    (s->snapshot ? PERF_AUX_FLAG_OVERWRITE : 0) |
		    (words__flag(words, "truncated") ? PERF_AUX_FLAG_TRUNCATED : 0) |
		    (words__flag(words, "partial") ? PERF_AUX_FLAG_PARTIAL : 0) |
		    (words__flag(words, "collision") ? PERF_AUX_FLAG_COLLISION : 0);

	offset = words__option(words, "offset", offset);
	size = words__option(words, "size", size);
	if (!words__flag(words, "unrecorded"))
		records__aux(&s->file, &s->at, offset, size, flags);
}

static const struct command statements[] = {
	{ "file", do_file },   { "clock", do_clock }, { "unit", do_unit },
	{ "image", do_image }, { "code", do_code },   { "build-id", do_build_id },
	{ "trace", do_trace }, { "copy", do_copy },   { "round", do_round },
	{ NULL, NULL },
};

static const struct command records[] = {
	{ "comm", do_comm },
	{ "exec", do_exec },
	{ "mmap", do_mmap },
	{ "fork", do_fork },
	{ "exit", do_exit },
	{ "switch-in", do_switch_in },
	{ "switch-out", do_switch_out },
	{ "lost", do_lost },
	{ "sample", do_sample },
	{ "itrace-start", do_itrace_start },
	{ "hw-id", do_hw_id },
	{ "aux", do_aux },
	{ "vcpu", do_vcpu },
	{ NULL, NULL },
};

static void run(struct scenario *s, const struct command *command, const char *name)
{
	while (command->name && strcmp(command->name, name) != 0)
		command++;

	if (command->name)
		command->run(s);
	else
		words__fail(&s->words, "no command \"%s\"", name);
}

static void read_line(struct scenario *s)
{
	struct words *words = &s->words;
	const char *first = words__take(words);

	if (!isdigit(first[0])) {
		run(s, statements, first);
		return;
	}

	begin_records(s);
	s->at.time = words__parse(words, first, 10);
	s->at.cpu = words__option(words, "cpu", s->units[0].cpu);
	s->at.in_guest = words__flag(words, "in-guest");
	s->at.task = parse_task(words, words__take(words));
	run(s, records, words__take(words));
}

static int write_files(struct scenario *s, const char *dir)
{
	int err = assembler__link(&s->as);

	for (int i = 0; !err && i < s->nr_units; i++) {
		if (s->sinks[i].out.size || s->sinks[i].used) {
			fprintf(stderr,
				"cs_etm_synth: no aux line takes the last trace of CPU %u\n",
				s->units[i].cpu);
			err = -1;
		}
	}
	for (int i = 0; !err && i < s->as.nr_images; i++)
		err = elf_file__write(dir, s->images[i].name, &s->as.images[i],
				      s->images[i].relocatable);

	copy_areas(s, 0, SIZE_MAX);
	return err ?: data_file__write(&s->file, dir);
}

static void scenario__delete(struct scenario *s)
{
	for (int i = 0; i < MAX_UNITS; i++) {
		synth_unit__exit(&s->units[i]);
		bytes__exit(&s->sinks[i].out);
	}
	for (int i = 0; i < s->nr_areas; i++)
		bytes__exit(&s->areas[i].trace);
	assembler__exit(&s->as);
	data_file__exit(&s->file);
	free(s);
}

int scenario__write(FILE *input, const char *dir)
{
	struct scenario *s = calloc(1, sizeof(*s));
	char *line = NULL;
	size_t room = 0;
	int err = 0;

	if (!s) {
		perror("cs_etm_synth");
		return -1;
	}
	s->clock = records__plain_clock;
	s->version = CS_HEADER_CURRENT_VERSION;

	while (!err && getline(&line, &room, input) > 0) {
		words__init(&s->words, line);
		if (words__left(&s->words))
			read_line(s);
		err = words__finish(&s->words);
	}
	err = err ?: write_files(s, dir);

	free(line);
	scenario__delete(s);
	return err;
}
