#include "recorder/join.h"

#include "base/file.h"
#include "base/sample.h"
#include "base/text.h"
#include "recorder/source_lines.h"

static void build_schedules(struct recording *recording)
{
	size_t gathered = recording->tracks.count;

	for (size_t i = 0; i < gathered; i++) {
		struct track *track = recording->tracks.items[i];

		VEC_EACH (step, track->steps)
			if ((*step)->kind == EVENT_LAUNCH)
				arguments_settle(recording, track, *step);
		VEC_EACH (gap, track->gaps)
			if (!gap_is_external(gap))
				gaps_add(recording->arena, &recording->report->gaps, gap->what,
					 gap->count - gap->external);
		if (track->is_search)
			search_split(recording, track);
	}
	VEC_EACH (track, recording->tracks) {
		if ((*track)->is_search)
			continue;
		external_expand(recording, *track);
		mapped_expand(recording, *track);
		if ((*track)->concurrent || (*track)->outside_tests)
			order_steps(recording, *track);
		schedule_build(recording, *track);
	}
}

static int bytes_order(struct span a, struct span b)
{
	if (a.size != b.size)
		return a.size < b.size ? -1 : 1;
	return a.data == b.data || !a.data || !b.data ? 0 : memcmp(a.data, b.data, a.size);
}

static int contents_order(const void *left, const void *right)
{
	return bytes_order((*(struct buffer *const *)left)->contents,
			   (*(struct buffer *const *)right)->contents);
}

/* `like` is a buffer whose contents were the same and are omitted already, or NULL. */
static void omit_contents(struct buffer *buffer, const struct buffer *like, struct arena *arena)
{
	buffer->omitted = true;
	buffer->checksum = like ? like->checksum : sample_checksum(buffer->contents);
	if (like) {
		buffer->sample = like->sample;
	} else if (buffer->size > SAMPLE_SIZE) {
		char *sample = arena_alloc(arena, SAMPLE_SIZE, 1);

		sample_take(buffer->contents, true, sample);
		buffer->sample = (struct span){ sample, SAMPLE_SIZE };
	}
	buffer->contents = (struct span){ 0 };
}

/* Samples have an allowance of their own, so that they never displace whole contents. */
static void cap_samples(struct recording *recording)
{
	struct map kept = { 0 };
	uint64_t most = recording->settings->max_contents / 4 / SAMPLE_SIZE;

	VEC_EACH (schedule, recording->capture->schedules)
		for (size_t i = 0; i < schedule->buffer_count; i++) {
			struct span *sample = &schedule->buffers[i].sample;

			if (sample->data && kept.count < most)
				map_keep_first(&kept, *sample, sample);
			else if (sample->data && !map_get(&kept, *sample))
				*sample = (struct span){ 0 };
		}
	map_release(&kept);
}

/* The smallest are kept, since they tend to be the indexes and sizes that seeded values spoil. */
static void cap_contents(struct recording *recording)
{
	VEC(struct buffer *) filled = { 0 };
	struct span previous = { 0 };
	uint64_t total = 0;

	VEC_EACH (schedule, recording->capture->schedules)
		for (size_t i = 0; i < schedule->buffer_count; i++)
			if (schedule->buffers[i].contents.data)
				VEC_PUSH(filled, &schedule->buffers[i]);
	VEC_SORT(filled, contents_order);
	VEC_EACH (buffer, filled) {
		bool repeated = previous.data && !bytes_order(previous, (*buffer)->contents);

		if (!repeated) {
			previous = (*buffer)->contents;
			total += previous.size;
		}
		(*buffer)->contents = previous;
		if (total > recording->settings->max_contents)
			omit_contents(*buffer, repeated ? buffer[-1] : NULL, recording->arena);
		recording->report->inputs_not_recorded += !(*buffer)->contents.data;
	}
	VEC_RELEASE(filled);
	cap_samples(recording);
}

static int kernel_order(const void *left, const void *right)
{
	const struct kernel *a = *(struct kernel *const *)left, *b = *(struct kernel *const *)right;
	int by_name = strcmp(a->name, b->name);

	return by_name ? by_name : digest_order(&a->identity, &b->identity);
}

static void recording_release(struct recording *recording)
{
	VEC_EACH (program, recording->programs)
		map_release(&(*program)->entries);
	map_release(&recording->tracks_by_name);
	map_release(&recording->programs_by_digest);
	map_release(&recording->makers);
	map_release(&recording->definitions);
}

struct capture *join_journals(const char *folder, const struct join_settings *settings,
			      struct join_report *report, struct error *error)
{
	struct capture *capture = xcalloc(1, sizeof *capture);
	struct recording recording = {
		.capture = capture, .arena = &capture->arena, .settings = settings, .report = report
	};
	struct strings names = { 0 };
	bool ok = folder_list(folder, recording.arena, &names, error);

	VEC_EACH (name, names)
		if (ok && text_starts(*name, JOURNAL_PREFIX))
			ok = gather_journal(&recording,
					    arena_printf(recording.arena, "%s/%s", folder, *name),
					    error);
	if (ok) {
		kernels_resolve(&recording);
		source_lines_attach(&recording);
		build_schedules(&recording);
		cap_contents(&recording);
		VEC_SORT(capture->kernels, kernel_order);
		VEC_SORT(capture->schedules,
			 strings_order); /* by their first member, as gaps are */
		VEC_SORT(report->gaps, strings_order);
	}
	VEC_RELEASE(names);
	recording_release(&recording);
	if (ok)
		return capture;
	capture_free(capture);
	return NULL;
}
