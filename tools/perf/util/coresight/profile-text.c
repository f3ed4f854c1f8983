// SPDX-License-Identifier: GPL-2.0
#include "profile-text.h"
#include "util/debug.h"
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/string.h>

const char *const profile_formats[] = { "autofdo", "llvm", "bolt", NULL };

/* What stands for BINARY_OUTSIDE in BOLT's text. */
#define BOLT_OUTSIDE "X:0"
/* No line that these tools write comes near it. */
#define MAX_LINE 256

void profile__exit(struct profile *profile)
{
	for (int i = 0; i < BINARY_NR_LISTS; i++)
		free(profile->lists[i].list.items);
}

/* What the format's reader will add to an address. */
static u64 base_of(const struct binary *binary, enum profile_format format)
{
	const GElf_Phdr *first = binary->segments.items;

	if (format == PROFILE_BOLT)
		return 0;
	if (format == PROFILE_AUTOFDO)
		return first->p_vaddr;

	cs_array__for_each(segment, &binary->segments) {
		if (segment->p_flags & PF_X)
			return segment->p_vaddr & -(u64)SZ_4K;
	}
	return 0;
}

bool profile__depends_on_offsets(const struct binary *binary)
{
	cs_array__for_each(segment, &binary->segments) {
		if ((segment->p_flags & PF_X) &&
		    segment->p_vaddr - segment->p_offset != base_of(binary, PROFILE_AUTOFDO))
			return true;
	}
	return false;
}

static u64 convert(const struct profile *profile, const struct binary *binary, bool by_offset,
		   u64 base, u64 addr)
{
	const GElf_Phdr *segment;

	if (addr == BINARY_OUTSIDE)
		return profile->format == PROFILE_BOLT ? addr : 0;

	segment = by_offset ? binary__segment(binary, addr) : NULL;
	return segment ? addr - segment->p_vaddr + segment->p_offset : addr - base;
}

int profile__add_binary(struct profile *profile, const struct binary *binary, bool by_offset)
{
	u64 base = base_of(binary, profile->format);
	int err = 0;

	for (int i = BINARY_RANGES; i <= BINARY_BRANCHES; i++) {
		bool is_plain = i == BINARY_REENTERED_RANGES && profile->format != PROFILE_BOLT;
		struct pairs *pairs = &profile->lists[is_plain ? BINARY_RANGES : i];

		cs_array__for_each(pair, &binary->lists[i].list) {
			/* llvm-profgen itself keeps only the branches that end in the binary. */
			if (err ||
			    (pair->second == BINARY_OUTSIDE && profile->format == PROFILE_LLVM))
				continue;
			err = cs_array__add(
				&pairs->list,
				(struct pair){
					convert(profile, binary, by_offset, base, pair->first),
					convert(profile, binary, by_offset, base, pair->second),
					pair->count,
				});
		}
	}
	return err;
}

/* These write backwards from @end, as printf() would take longer than decoding does. */

static char *prepend_text(char *end, const char *text)
{
	for (size_t length = strlen(text); length;)
		*--end = text[--length];
	return end;
}

static __always_inline char *prepend_number(char *end, u64 number, unsigned int radix)
{
	do {
		*--end = "0123456789abcdef"[number % radix];
		number /= radix;
	} while (number);
	return end;
}

static char *prepend_address(char *end, u64 addr)
{
	return addr == BINARY_OUTSIDE ? prepend_text(end, BOLT_OUTSIDE) :
					prepend_number(end, addr, 16);
}

/* The text around a line's two addresses and its count. With no @between, there is one address. */
struct line_form {
	enum binary_list list;
	const char *start, *between, *before_count, *end;
};

static const struct line_form range_form = { BINARY_RANGES, "", "-", ":", "" };
static const struct line_form address_form = { PROFILE_ADDRESSES, "", NULL, ":", "" };
static const struct line_form branch_form = { BINARY_BRANCHES, "", "->", ":", "" };

/* The last number of a branch counts mispredictions, which the trace does not show. */
static const struct line_form bolt_forms[] = {
	{ BINARY_BRANCHES, "B ", " ", " ", " 0" },
	{ BINARY_RANGES, "F ", " ", " ", "" },
	{ BINARY_REENTERED_RANGES, "f ", " ", " ", "" },
};

static void write_lines(const struct profile *profile, const struct line_form *form, FILE *fp)
{
	char line[MAX_LINE], *end = line + sizeof(line);

	if (profile->format != PROFILE_BOLT)
		fprintf(fp, "%zu\n", profile->lists[form->list].list.nr);

	cs_array__for_each(pair, &profile->lists[form->list].list) {
		char *start = prepend_text(prepend_text(end, "\n"), form->end);

		start = prepend_text(prepend_number(start, pair->count, 10), form->before_count);
		if (form->between)
			start = prepend_text(prepend_address(start, pair->second), form->between);
		start = prepend_text(prepend_address(start, pair->first), form->start);
		fwrite_unlocked(start, 1, end - start, fp);
	}
}

int profile__write(struct profile *profile, FILE *fp)
{
	for (int i = 0; i < BINARY_NR_LISTS; i++) {
		int err = pairs__sort(&profile->lists[i]);

		if (err)
			return err;
	}

	if (profile->format == PROFILE_BOLT) {
		for (size_t i = 0; i < ARRAY_SIZE(bolt_forms); i++)
			write_lines(profile, &bolt_forms[i], fp);
		return 0;
	}

	write_lines(profile, &range_form, fp);
	if (profile->format == PROFILE_AUTOFDO)
		write_lines(profile, &address_form, fp);
	write_lines(profile, &branch_form, fp);
	return 0;
}

/* These take what they name from the start of *@text, if it is there. */

static bool take_text(const char **text, const char *wanted)
{
	if (!strstarts(*text, wanted))
		return false;
	*text += strlen(wanted);
	return true;
}

static bool take_number(const char **text, int radix, u64 *number)
{
	char *end;

	if (!(radix == 10 ? isdigit(**text) : isxdigit(**text)))
		return false;
	errno = 0;
	*number = strtoull(*text, &end, radix);
	*text = end;
	return !errno;
}

static bool take_address(const char **text, u64 *addr)
{
	*addr = BINARY_OUTSIDE;
	return take_text(text, BOLT_OUTSIDE) || take_number(text, 16, addr);
}

static bool parse_line(const char *line, const struct line_form *form, struct pair *pair)
{
	*pair = (struct pair){};
	return take_text(&line, form->start) && take_address(&line, &pair->first) &&
	       (!form->between ||
		(take_text(&line, form->between) && take_address(&line, &pair->second))) &&
	       take_text(&line, form->before_count) && take_number(&line, 10, &pair->count) &&
	       take_text(&line, form->end) && !*line;
}

struct parser {
	struct profile *profile;
	/* How many sections have begun, and how many lines the last has left. */
	int nr_sections;
	u64 left;
};

/* Returns 1 if the line does not belong. */
static int take_line(struct parser *parser, const char *line)
{
	struct profile *profile = parser->profile;
	const struct line_form *form = &range_form;
	struct pair pair;

	for (size_t i = 0; !parser->nr_sections && i < ARRAY_SIZE(bolt_forms); i++) {
		if (parse_line(line, &bolt_forms[i], &pair)) {
			profile->format = PROFILE_BOLT;
			return cs_array__add(&profile->lists[bolt_forms[i].list].list, pair);
		}
	}
	if (profile->format == PROFILE_BOLT)
		return 1;

	/* Only AutoFDO's has three sections, and only llvm-profgen's has branches in its second. */
	if (!parser->left)
		return ++parser->nr_sections > 3 || profile->lists[BINARY_BRANCHES].list.nr ||
		       !take_number(&line, 10, &parser->left) || *line;

	if (parser->nr_sections == 2 && !strstr(line, branch_form.between) &&
	    !profile->lists[BINARY_BRANCHES].list.nr)
		form = &address_form;
	else if (parser->nr_sections > 1)
		form = &branch_form;
	parser->left--;
	return parse_line(line, form, &pair) ?
		       cs_array__add(&profile->lists[form->list].list, pair) :
		       1;
}

static bool is_whole(const struct parser *parser)
{
	const struct profile *profile = parser->profile;

	if (profile->format == PROFILE_BOLT)
		return true;
	return !parser->left &&
	       parser->nr_sections >= 2 + !!profile->lists[PROFILE_ADDRESSES].list.nr;
}

int profile__read(struct profile *profile, const char *path)
{
	bool is_stdin = !strcmp(path, "-");
	FILE *fp = is_stdin ? stdin : fopen(path, "re");
	struct parser parser = { .profile = profile };
	char line[MAX_LINE];
	bool ended = true;
	size_t number = 0;
	int ret = 0;

	while (fp && !ret && ended && fgets(line, sizeof(line), fp)) {
		ended = strchr(line, '\n');
		number++;
		if (*strim(line))
			ret = take_line(&parser, strim(line));
	}

	if (!fp || ferror(fp)) {
		pr_err("Cannot read %s: %m\n", path);
		ret = -EIO;
	} else if (ret > 0) {
		pr_err("%s:%zu: This is no line of a profile that perf coresight writes.\n", path,
		       number);
		ret = -EINVAL;
	} else if (!ret && !(ended && is_whole(&parser))) {
		pr_err("%s is cut short.\n", path);
		ret = -EINVAL;
	}
	if (parser.nr_sections == 2)
		profile->format = PROFILE_LLVM;
	if (fp && !is_stdin)
		fclose(fp);
	return ret;
}
