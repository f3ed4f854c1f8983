// SPDX-License-Identifier: GPL-2.0
#include "snapshot.h"
#include "ini.h"
#include "util/cs-etm.h"
#include "util/debug.h"
#include <dirent.h>
#include <limits.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A large system has a few hundred of each. */
#define MAX_DEVICES 2048
#define MAX_DUMPS   16384
/* Revision 0, for a snapshot that leaves the register out. */
#define ETE_DEVARCH 0x47705a13

struct reader {
	struct snapshot *snapshot;
	char directory[PATH_MAX];
	struct ini top, trace;

	CS_ARRAY(struct ini) devices;
};

/* Add @name to the directory in @path, in whatever case the file has it. */
static void append_name(char *path, const char *name)
{
	size_t length = strlen(path);
	const struct dirent *file;
	DIR *directory;

	scnprintf(path + length, PATH_MAX - length, "/%s", name);
	if (!access(path, F_OK))
		return;

	path[length] = '\0';
	directory = opendir(length ? path : "/");
	path[length] = '/';
	while (directory && (file = readdir(directory))) {
		if (!strcasecmp(file->d_name, name))
			scnprintf(path + length, PATH_MAX - length, "/%s", file->d_name);
	}
	if (directory)
		closedir(directory);
}

/* Fill @path, of PATH_MAX bytes, from a @name that may have been written on Windows. */
static void resolve(const struct reader *reader, const char *name, char *path)
{
	char copy[PATH_MAX], *rest = copy;

	strlcpy(copy, name, sizeof(copy));
	strlcpy(path, *name == '/' ? "" : reader->directory, PATH_MAX);
	for (const char *part; (part = strsep(&rest, "/\\"));) {
		if (*part)
			append_name(path, part);
	}
}

static int read_ini(const struct reader *reader, struct ini *ini, const char *name)
{
	char path[PATH_MAX];

	resolve(reader, name, path);
	return ini__read(ini, path);
}

/* Find the file that @entry calls @name. The caller frees *@path. */
static int find_file(const struct reader *reader, const struct ini *ini,
		     const struct ini_entry *entry, const char *name, char **path, u64 *size)
{
	char found[PATH_MAX];
	struct stat status;

	resolve(reader, name, found);
	if (stat(found, &status) || access(found, R_OK))
		return ini__refuse(ini, entry, "Cannot read %s: %s", found, strerror(errno));
	if (!S_ISREG(status.st_mode))
		return ini__refuse(ini, entry, "%s is not a plain file.", found);

	*size = status.st_size;
	*path = strdup(found);
	return *path ? 0 : -ENOMEM;
}

static bool has_value(const struct ini *ini, const char *section, const char *key,
		      const char *value)
{
	const struct ini_entry *entry = ini__find(ini, section, key);

	return entry && ini__same(entry->value, value);
}

/* Add the dump whose section is the entries from @first to before @end. */
static int add_dump(struct reader *reader, const struct ini *device, struct ini_entry *first,
		    const struct ini_entry *end, int cpu)
{
	const struct ini section = { .path = device->path, .entries = { first, end - first, 0 } };
	const struct ini_entry *file = ini__need(&section, first->section, "file");
	const struct ini_entry *address = file ? ini__need(&section, first->section, "address") :
						 NULL;
	const struct ini_entry *offset = ini__find(&section, first->section, "offset");
	const struct ini_entry *length = ini__find(&section, first->section, "length");
	struct snapshot_dump dump = { .cpu = cpu };
	u64 size = 0;
	int err = address ? ini__number(device, address, &dump.addr) : -EINVAL;

	if (!err && offset)
		err = ini__number(device, offset, &dump.offset);
	if (!err && length)
		err = ini__number(device, length, &dump.size);
	if (err)
		return err;

	/* The rest can still be decoded, and a gap will show where this was wanted. */
	err = find_file(reader, device, file, file->value, &dump.path, &size);
	if (err)
		return err == -EINVAL ? 0 : err;

	if (dump.offset > size)
		err = ini__refuse(device, offset, "%s has only %" PRIu64 " bytes.", dump.path,
				  size);
	/* Debuggers write the length that was asked for, and as much as could be read. */
	if (!dump.size || dump.size > size - dump.offset)
		dump.size = size - dump.offset;
	if (!err && dump.size && dump.size - 1 > UINT64_MAX - dump.addr)
		err = ini__refuse(device, address, "The dump goes beyond the last address.");
	if (!err && reader->snapshot->dumps.nr == MAX_DUMPS)
		err = ini__refuse(device, file, "There are more than %d dumps.", MAX_DUMPS);

	err = err ?: cs_array__add(&reader->snapshot->dumps, dump);
	if (err)
		free(dump.path);
	return err;
}

static int add_dumps(struct reader *reader, const struct ini *device, int cpu)
{
	struct ini_entry *first = device->entries.items, *end = first + device->entries.nr, *next;
	int err = 0;

	for (; !err && first < end; first = next) {
		for (next = first; next < end && next->section_number == first->section_number;)
			next++;
		if (!strncasecmp(first->section, "dump", strlen("dump")))
			err = add_dump(reader, device, first, next, cpu);
	}
	return err;
}

/* Without the register, *@value stays as it is, unless it @is_needed. */
static int read_register(const struct ini *source, const char *name, bool is_needed, u32 *value)
{
	const struct ini_entry *entry = (is_needed ? ini__need : ini__find)(source, "regs", name);
	u64 number = *value;
	int err = entry ? ini__number(source, entry, &number) : is_needed ? -EINVAL : 0;

	*value = number;
	return err;
}

static int read_unit(const struct ini *source, struct cs_unit *unit)
{
	const struct ini_entry *type = ini__need(source, "device", "type");
	struct cs_config *config = &unit->config;
	char kind[8] = "";
	u32 id = 0;
	int err;

	if (!type)
		return -EINVAL;

	/* As in ETM4.2, ETMv4 or ETM 4. */
	for (const char *c = type->value; *c && strlen(kind) < 4; c++) {
		if (!strchr(" \tvV", *c))
			kind[strlen(kind)] = *c;
	}

	if (!strcasecmp(kind, "ETM3") || !strncasecmp(kind, "PTM", 3) ||
	    !strncasecmp(kind, "PFT", 3)) {
		config->protocol = strcasecmp(kind, "ETM3") ? CS_PROTOCOL_PTM : CS_PROTOCOL_ETMV3;
		err = read_register(source, "ETMCR", true, &config->etmcr)	       ?:
			      read_register(source, "ETMCCER", true, &config->etmccer) ?:
			      read_register(source, "ETMIDR", true, &config->etmidr)   ?:
			      read_register(source, "ETMTRACEIDR", true, &id);
	} else if (!strcasecmp(kind, "ETM4") || !strncasecmp(kind, "ETE", 3)) {
		config->protocol = strcasecmp(kind, "ETM4") ? CS_PROTOCOL_ETE : CS_PROTOCOL_ETMV4;
		config->devarch = ETE_DEVARCH;
		err = read_register(source, "TRCCONFIGR", true, &config->configr)	   ?:
			      read_register(source, "TRCIDR0", true, &config->idr0)	   ?:
			      read_register(source, "TRCIDR1", true, &config->idr1)	   ?:
			      read_register(source, "TRCIDR2", true, &config->idr2)	   ?:
			      read_register(source, "TRCIDR8", false, &config->idr8)	   ?:
			      read_register(source, "TRCDEVARCH", false, &config->devarch) ?:
			      read_register(source, "TRCTRACEIDR", true, &id);
	} else {
		err = ini__refuse(source, type, "A core's trace must be ETM3, PTM, ETM4 or ETE.");
	}
	unit->trace_id = id & CORESIGHT_TRACE_ID_VAL_MASK;
	return err;
}

/* The device that @entry's value names, or NULL. */
static const struct ini *find_source(const struct reader *reader, const struct ini_entry *entry)
{
	bool by_location = *entry->value == '@';

	cs_array__for_each(device, &reader->devices) {
		if (has_value(device, "device", by_location ? "location" : "name",
			      entry->value + by_location))
			return device;
	}
	return NULL;
}

/* The entry that lists the buffers with the instruction trace of the source @name, or NULL. */
static const struct ini_entry *find_route(const struct ini *trace, const char *name)
{
	const struct ini_entry *plain = NULL;
	char stream[256];

	scnprintf(stream, sizeof(stream), "%s(stream:0)", name);
	cs_array__for_each(entry, &trace->entries) {
		if (!ini__same(entry->section, "source_buffers"))
			continue;
		if (ini__same(entry->key, stream))
			return entry;
		if (ini__same(entry->key, name))
			plain = entry;
	}
	return plain;
}

static int read_buffer(struct reader *reader, const char *section, struct snapshot_trace *found)
{
	const struct ini *trace = &reader->trace;
	const struct ini_entry *format = ini__need(trace, section, "format");
	const struct ini_entry *files = format ? ini__need(trace, section, "file") : NULL;
	char *copy, *list, *path = NULL;
	int err = 0;
	u64 size;

	if (!files)
		return -EINVAL;
	found->has_frames = ini__same(format->value, "coresight");
	if (!found->has_frames && !ini__same(format->value, "source_data"))
		return ini__refuse(trace, format, "The format must be coresight or source_data.");

	list = copy = strdup(files->value);
	for (const char *name; !err && (name = ini__next_item(&list));) {
		err = find_file(reader, trace, files, name, &path, &size);
		if (!err && cs_array__add(&found->files, path)) {
			free(path);
			err = -ENOMEM;
		}
	}
	free(copy);
	return copy ? err : -ENOMEM;
}

/*
 * Read the first buffer that @route names. With no @route, that is the only one, if there is just
 * one.
 */
static int find_buffer(struct reader *reader, const struct ini_entry *route,
		       struct snapshot_trace *found)
{
	const struct ini *trace = &reader->trace;
	const struct ini_entry *buffers = ini__need(trace, "trace_buffers", "buffers");
	char ids[4096], names[4096], *list = ids, *wanted = names;
	const char *name, *id;

	if (!buffers)
		return -EINVAL;

	strlcpy(ids, buffers->value, sizeof(ids));
	strlcpy(names, route ? route->value : "", sizeof(names));
	name = ini__next_item(&wanted);
	while ((id = ini__next_item(&list))) {
		if (!route)
			return ini__next_item(&list) ? 0 : read_buffer(reader, id, found);
		if (name && has_value(trace, id, "name", name))
			return read_buffer(reader, id, found);
	}
	return ini__refuse(trace, route ?: buffers, "There is no such buffer.");
}

static bool has_routes(const struct ini *trace)
{
	cs_array__for_each(entry, &trace->entries) {
		if (ini__same(entry->section, "source_buffers"))
			return true;
	}
	return false;
}

/* Add the trace of the source that @link gives to a core. */
static int add_source(struct reader *reader, const struct ini_entry *link, int cpu)
{
	const struct ini *source = find_source(reader, link);
	const struct ini_entry *name = source ? ini__need(source, "device", "name") : NULL, *route;
	struct snapshot *snapshot = reader->snapshot;
	struct snapshot_trace *trace;
	int err;

	/* Those who cut a snapshot down leave such links. */
	if (!source)
		pr_warning("%s:%u: There is no device %s, so it is left out.\n", reader->trace.path,
			   link->line, link->value);
	if (!name)
		return source ? -EINVAL : 0;

	route = find_route(&reader->trace, name->value);
	if (!route && has_routes(&reader->trace))
		return 0;
	if (snapshot->traces.nr == MAX_DEVICES)
		return ini__refuse(&reader->trace, link, "There are more than %d sources.",
				   MAX_DEVICES);

	err = cs_array__add(&snapshot->traces, (struct snapshot_trace){ .unit.cpu = cpu });
	if (err)
		return err;
	trace = &snapshot->traces.items[snapshot->traces.nr - 1];
	err = read_unit(source, &trace->unit) ?: find_buffer(reader, route, trace);
	if (!err && !trace->files.nr)
		err = ini__refuse(&reader->trace, link, "No buffer is given for %s.", name->value);
	return err;
}

static int add_core(struct reader *reader, const struct ini *device, int cpu)
{
	const struct ini_entry *name = ini__need(device, "device", "name");
	size_t before = reader->snapshot->traces.nr;
	int err = name ? 0 : -EINVAL;

	/* Arm's models write a source for each time that tracing was on. */
	cs_array__for_each(link, &reader->trace.entries) {
		if (!err && ini__same(link->section, "core_trace_sources") &&
		    ini__same(link->key, name->value))
			err = add_source(reader, link, cpu);
	}
	return err || before == reader->snapshot->traces.nr ? err : add_dumps(reader, device, cpu);
}

static bool has_core(const struct reader *reader, const char *name)
{
	cs_array__for_each(device, &reader->devices) {
		if (has_value(device, "device", "class", "core") &&
		    has_value(device, "device", "name", name))
			return true;
	}
	return false;
}

static int read_devices(struct reader *reader)
{
	int err = 0, cpu = 0;

	cs_array__for_each(entry, &reader->top.entries) {
		if (err || !ini__same(entry->section, "device_list"))
			continue;
		if (reader->devices.nr == MAX_DEVICES)
			return ini__refuse(&reader->top, entry, "There are more than %d devices.",
					   MAX_DEVICES);
		err = cs_array__add(&reader->devices, (struct ini){}) ?:
			      read_ini(reader, &reader->devices.items[reader->devices.nr - 1],
				       entry->value);
	}

	cs_array__for_each(device, &reader->devices) {
		if (!err && has_value(device, "device", "class", "core"))
			err = add_core(reader, device, cpu++);
	}
	reader->snapshot->nr_cores = cpu;
	cs_array__for_each(link, &reader->trace.entries) {
		if (!err && ini__same(link->section, "core_trace_sources") &&
		    !has_core(reader, link->key))
			pr_warning("%s:%u: There is no core %s, so its trace is left out.\n",
				   reader->trace.path, link->line, link->key);
	}
	cs_array__for_each(device, &reader->devices) {
		if (!err && has_value(device, "device", "class", "memory_space"))
			err = add_dumps(reader, device, /*cpu=*/-1);
	}
	return err;
}

static int read_all(struct reader *reader, const char *name)
{
	const struct ini_entry *version, *metadata;
	int err = read_ini(reader, &reader->top, name);

	version = err ? NULL : ini__need(&reader->top, "snapshot", "version");
	if (!version)
		return err ?: -EINVAL;
	if (!ini__same(version->value, "1.0") && !ini__same(version->value, "1"))
		return ini__refuse(&reader->top, version, "Only version 1.0 is known.");

	metadata = ini__need(&reader->top, "trace", "metadata");
	if (!metadata)
		return -EINVAL;
	return read_ini(reader, &reader->trace, metadata->value) ?: read_devices(reader);
}

int snapshot__read(struct snapshot *snapshot, const char *path)
{
	struct reader reader = { .snapshot = snapshot };
	const char *name = "snapshot.ini";
	struct stat status;
	char *slash;
	int err;

	*snapshot = (struct snapshot){};
	if (!realpath(path, reader.directory) || stat(reader.directory, &status)) {
		pr_err("Cannot read %s: %m\n", path);
		return -EIO;
	}
	slash = strrchr(reader.directory, '/');
	if (slash && !S_ISDIR(status.st_mode)) {
		*slash = '\0';
		name = slash + 1;
	}

	err = read_all(&reader, name);
	cs_array__for_each(device, &reader.devices)
		ini__exit(device);
	free(reader.devices.items);
	ini__exit(&reader.trace);
	ini__exit(&reader.top);
	return err;
}

void snapshot__exit(struct snapshot *snapshot)
{
	cs_array__for_each(trace, &snapshot->traces) {
		cs_array__for_each(file, &trace->files)
			free(*file);
		free(trace->files.items);
	}
	cs_array__for_each(dump, &snapshot->dumps)
		free(dump->path);
	free(snapshot->traces.items);
	free(snapshot->dumps.items);
}
