#include "capture/lazy_source.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/json.h"

struct fetcher {
	const struct lazy_source *lazy_source; /* that `fd` is of */
	int fd;
	struct arena scratch;
	struct error *error;
};

static bool read_record(struct fetcher *fetcher, struct lazy_place where, const cJSON **record)
{
	char *line = arena_alloc(&fetcher->scratch, where.size + 1, 1);

	if (where.lazy_source != fetcher->lazy_source) {
		if (fetcher->fd >= 0)
			close(fetcher->fd);
		fetcher->lazy_source = where.lazy_source;
		fetcher->fd = open(where.lazy_source->path, O_RDONLY | O_CLOEXEC);
	}
	if (fetcher->fd < 0 || pread(fetcher->fd, line, where.size, (off_t)where.offset) < 0)
		return error_set(fetcher->error, "%s: cannot read it again: %s",
				 where.lazy_source->shown_as, strerror(errno));
	*record =
		json_parse_in((struct span){ line, where.size }, &fetcher->scratch, fetcher->error);
	return true;
}

static bool fetch(struct fetcher *fetcher, const struct kernel *wanted)
{
	const cJSON *record;

	if (!wanted || !wanted->lazy.lazy_source)
		return true;
	struct kernel whole = *wanted;
	const struct lazy_source *lazy_source = whole.lazy.lazy_source;

	arena_rewind(&fetcher->scratch, &(struct arena){ 0 });
	if (!read_record(fetcher, whole.lazy, &record))
		return false;
	whole.source = span_of(arena_strdup(lazy_source->arena, json_get_string(record, "source")));
	whole.lazy = (struct lazy_place){ 0 };
	if (whole.source.data)
		kernel_identify(&whole);
	if (!whole.source.data || !digest_equal(&whole.program, &wanted->program))
		return error_set(fetcher->error, "%s: the file changed while it was being compared",
				 lazy_source->shown_as);
	*(struct kernel *)wanted = whole;
	return true;
}

bool lazy_source_fetch_all(const struct capture *capture, struct error *error)
{
	struct fetcher fetcher = { .fd = -1, .error = error };
	bool ok = true;

	VEC_EACH (kernel, capture->kernels)
		ok = ok && fetch(&fetcher, *kernel);
	VEC_EACH (schedule, capture->schedules)
		for (size_t i = 0; ok && i < schedule->op_count; i++)
			ok = fetch(&fetcher, schedule->ops[i].kernel);
	if (fetcher.fd >= 0)
		close(fetcher.fd);
	arena_release(&fetcher.scratch);
	return ok;
}
