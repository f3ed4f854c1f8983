// SPDX-License-Identifier: GPL-2.0
#include "profile-set.h"
#include "input.h"
#include "outfile.h"
#include "util/debug.h"
#include "util/strlist.h"
#include "util/symbol_conf.h"
#include "util/util.h"
#include <fnmatch.h>
#include <limits.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <sys/stat.h>
#include <unistd.h>

/* lld's shortest has this many digits. */
#define MIN_BUILD_ID 16
/* With a build ID and a suffix, and while it is being written, it stays within NAME_MAX. */
#define MAX_NAME 180
/* The name of a file that is given by itself, and whose own does not tell its binary. */
#define UNNAMED ""

void profile_set__exit(struct profile_set *set)
{
	cs_array__for_each(named, &set->list) {
		profile__exit(&named->profile);
		free(named->name);
	}
	free(set->list.items);
}

/* The "-BUILDID" that ends @name, or NULL. */
static const char *build_id_of(const char *name)
{
	const char *dash = strrchr(name, '-');
	size_t digits = dash ? strspn(dash + 1, "0123456789abcdef") : 0;

	return digits >= MIN_BUILD_ID && !dash[1 + digits] ? dash : NULL;
}

/* NULL if out of memory. */
static struct profile *findnew(struct profile_set *set, const char *name,
			       enum profile_format format)
{
	struct named_profile new = { .profile.format = format };

	cs_array__for_each(named, &set->list) {
		if (!strcmp(build_id_of(named->name) ?: named->name, build_id_of(name) ?: name))
			return &named->profile;
	}

	new.name = strdup(name);
	if (new.name && !cs_array__add(&set->list, new))
		return &set->list.items[set->list.nr - 1].profile;
	free(new.name);
	return NULL;
}

/*
 * A file's name for the binary at @path: safe in a shell, and no option and no hidden file. Without
 * a build ID, only its directory tells it from a namesake, and an underscore then stands for a
 * slash alone.
 */
static void make_name(char name[MAX_NAME + 1], const char *path, bool has_id)
{
	path = has_id ? basename(path) : path + strspn(path, "/");
	path += strlen(path) - min_t(size_t, strlen(path), MAX_NAME);
	scnprintf(name, MAX_NAME + 1, "%s", *path ? path : "_");
	for (char *c = name; *c; c++) {
		if (!isascii(*c) || !(isalnum(*c) || (c > name && strchr("+-.", *c))))
			*c = has_id || *c == '/' ? '_' : '=';
	}
}

int profile_set__add_binary(struct profile_set *set, const struct binary *binary,
			    enum profile_format format, bool by_offset)
{
	bool has_id = binary->build_id.size * 2 >= MIN_BUILD_ID;
	char name[MAX_NAME + 1 + SBUILD_ID_SIZE];
	struct profile *profile;

	make_name(name, binary->name, has_id);
	if (has_id) {
		char *end = name + strlen(name);

		*end = '-';
		build_id__snprintf(&binary->build_id, end + 1, SBUILD_ID_SIZE);
	}
	profile = findnew(set, name, format);
	return profile ? profile__add_binary(profile, binary, by_offset) : -ENOMEM;
}

static int add_file(struct profile_set *set, const char *path, const char *name)
{
	struct profile file = {}, *sum = NULL;
	int err = profile__read(&file, path);

	if (!err && set->list.nr && set->list.items->profile.format != file.format) {
		pr_err("%s is in the format %s, and the others in %s.\n", path,
		       profile_formats[file.format],
		       profile_formats[set->list.items->profile.format]);
		err = -EINVAL;
	}
	if (!err) {
		sum = findnew(set, name, file.format);
		err = sum ? 0 : -ENOMEM;
	}
	for (int i = 0; !err && i < BINARY_NR_LISTS; i++) {
		cs_array__for_each(pair, &file.lists[i].list)
			err = err ?: cs_array__add(&sum->lists[i].list, *pair);
		/* Now, so that memory does not grow with the number of files. */
		err = err ?: pairs__sort(&sum->lists[i]);
	}
	profile__exit(&file);
	return err;
}

/* Cut the suffix off @name. Returns false if it has none of ours. */
static bool cut_suffix(char *name)
{
	char *dot = strrchr(name, '.');

	for (const char *const *format = profile_formats; dot && *format; format++) {
		if (!strcmp(dot + 1, *format)) {
			*dot = '\0';
			return true;
		}
	}
	return false;
}

static bool is_wanted(const char *name)
{
	const char *id = build_id_of(name);
	size_t length = id ? (size_t)(id - name) : strlen(name);
	struct str_node *wanted;

	if (input__wants_name(name, name))
		return true;

	strlist__for_each_entry(wanted, symbol_conf.dso_list) {
		char tail[MAX_NAME + 1];
		const char *start;

		make_name(tail, wanted->s, id);
		if (strlen(tail) > length)
			continue;
		/* Without a build ID, the name begins with directories. */
		start = name + length - strlen(tail);
		if (strstarts(start, tail) && (start == name || (!id && start[-1] == '_')))
			return true;
	}
	return false;
}

static int add_directory(struct profile_set *set, const char *path)
{
	struct strlist *files = lsdir(path, lsdir_no_dot_filter);
	struct str_node *file;
	bool has_any = false;
	int err = 0;

	if (!files) {
		pr_err("Cannot read %s: %m\n", path);
		return -EIO;
	}

	strlist__for_each_entry(file, files) {
		char name[NAME_MAX + 1], whole[PATH_MAX];

		scnprintf(name, sizeof(name), "%s", file->s);
		scnprintf(whole, sizeof(whole), "%s/%s", path, file->s);
		if (err || !cut_suffix(name))
			continue;
		has_any = true;
		if (is_wanted(name))
			err = add_file(set, whole, name);
	}
	strlist__delete(files);
	if (!has_any) {
		pr_err("%s has no profiles.\n", path);
		return -EINVAL;
	}
	return err;
}

static int add_unnamed(struct profile_set *set, const char *path)
{
	if (!symbol_conf.dso_list)
		return add_file(set, path, UNNAMED);

	pr_err("--dsos does not apply: the name %s does not say which binary it is for.\n", path);
	return -EINVAL;
}

static bool is_directory(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISDIR(status.st_mode);
}

int profile_set__read(struct profile_set *set, const char *path)
{
	char name[NAME_MAX + 1];
	int err;

	scnprintf(name, sizeof(name), "%s", basename(path));
	if (is_directory(path))
		err = add_directory(set, path);
	else if (cut_suffix(name) && build_id_of(name))
		err = is_wanted(name) ? add_file(set, path, name) : 0;
	else
		err = add_unnamed(set, path);

	cs_array__for_each(named, &set->list) {
		if (!err && set->list.nr > 1 && !strcmp(named->name, UNNAMED)) {
			pr_err("A file's name does not say which binary it is for, so it cannot be merged\n"
			       "with those whose names do. Make each profile with -o DIRECTORY/.\n");
			err = -EINVAL;
		}
	}
	return err;
}

static int write_file(struct outfile *out, struct profile *profile, const char *path)
{
	return outfile__open(out, path) ?: profile__write(profile, out->fp) ?: outfile__close(out);
}

static int write_directory(struct profile_set *set, const char *directory)
{
	struct outfile *files = calloc(set->list.nr + 1, sizeof(*files));
	bool is_new = !mkdir(directory, 0777);
	int err = files ? 0 : -ENOMEM;
	size_t nr = 0;

	if (!is_new && !is_directory(directory)) {
		pr_err("Cannot make the directory %s for %zu binaries: %s\n", directory,
		       set->list.nr,
		       access(directory, F_OK) ? strerror(errno) : "there is a file of that name");
		err = -EIO;
	}

	for (; !err && nr < set->list.nr; nr++) {
		struct named_profile *named = &set->list.items[nr];
		char path[PATH_MAX + NAME_MAX];

		scnprintf(path, sizeof(path), "%s/%s.%s", directory,
			  *named->name ? named->name : "merged",
			  profile_formats[named->profile.format]);
		err = write_file(&files[nr], &named->profile, path);
	}
	err = outfile__finish_all(files, nr, err);

	if (err && is_new)
		rmdir(directory);
	free(files);
	return err;
}

int profile_set__write(struct profile_set *set, const char *path)
{
	bool is_stdout = !strcmp(path, "-");
	struct outfile out;

	if (!is_stdout && (set->list.nr != 1 || is_directory(path) || !fnmatch("*/", path, 0)))
		return write_directory(set, path);
	if (set->list.nr == 1)
		return outfile__finish(&out, write_file(&out, &set->list.items->profile, path));

	pr_err("Standard output can take one profile, and there are %zu. Choose with --dsos:\n",
	       set->list.nr);
	cs_array__for_each(named, &set->list)
		pr_err("  %s\n", named->name);
	return -EINVAL;
}
