// SPDX-License-Identifier: GPL-2.0
#include "remap.h"
#include "util/dso.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/maps.h"
#include "util/thread.h"
#include <linux/string.h>
#include <perf/event.h>

struct survey {
	const union perf_event *event;
	u64 caller;
	/* An address of other code that the record covers, or 0. */
	u64 replaced;
	bool has_loader, called_by_loader;
};

static const char *filename_of(const union perf_event *event, size_t *room)
{
	const char *name = event->header.type == PERF_RECORD_MMAP ? event->mmap.filename :
								    event->mmap2.filename;

	*room = max((const char *)event + event->header.size, name) - name;
	return name;
}

static int survey_map(struct map *map, void *data)
{
	struct survey *survey = data;
	const struct perf_record_mmap *mmap = &survey->event->mmap;
	const char *base = dso__short_name(map__dso(map)), *name;
	size_t room;

	name = filename_of(survey->event, &room);
	if (map__start(map) < mmap->start + mmap->len && mmap->start < map__end(map) &&
	    (map__start(map) - map__pgoff(map) != mmap->start - mmap->pgoff ||
	     strncmp(dso__name(map__dso(map)), name, room) != 0))
		survey->replaced = max_t(u64, map__start(map), mmap->start);

	if (strstarts(base, "ld-") || strstarts(base, "linker")) {
		survey->has_loader = true;
		survey->called_by_loader |= survey->caller - map__start(map) < map__size(map);
	}
	return 0;
}

static struct survey survey_maps(const struct cs_sideband *sideband, const struct cs_task *task,
				 const union perf_event *event)
{
	struct survey survey = { .event = event, .caller = task->left.addr };
	struct thread *thread = machine__find_thread(cs_sideband__machine(sideband, task->vm), -1,
						     task->tid);

	if (thread)
		maps__for_each_map(thread__maps(thread), survey_map, &survey);
	thread__put(thread);
	return survey;
}

bool cs_remap__is_of_file(const union perf_event *event)
{
	size_t room;
	const char *name = filename_of(event, &room);

	return room && *name != '[';
}

bool cs_remap__replaces(const struct cs_sideband *sideband, const struct cs_task *task,
			const union perf_event *event)
{
	return survey_maps(sideband, task, event).replaced;
}

bool cs_remap__is_made(const struct cs_sideband *sideband, const struct cs_task *task,
		       struct cs_space *space, const union perf_event *event)
{
	struct survey survey = survey_maps(sideband, task, event);
	size_t room;
	const char *name = filename_of(event, &room);

	return cs_space__find(space, survey.replaced) &&
	       (survey.called_by_loader || !survey.has_loader ||
		!memmem(name, strnlen(name, room), ".so", 3));
}
