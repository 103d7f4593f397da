#include "compare/pairs/unread.h"

#include "base/file.h"
#include "base/match.h"
#include "base/text.h"
#include "benchmark/results.h"
#include "compare/pairs/comparison.h"

enum { MOST_NAMED = 5, RESULTS_MOST_MIB = 64 };

/* Files that give no finding are named in a note. */
enum remark {
	SAME,
	DIFFERENT,
	NOT_COMPARED,
	NOT_FOUND,
	NOT_REGENERATED,
	NOT_PROFILED,
	NOT_FOLLOWED,
	REMARK_COUNT
};

static const struct {
	bool warning;
	const char *words;
} remarks[] = {
	[SAME] = { false, "Not read, but the same on both sides" },
	[DIFFERENT] = { false, "Not read, and different, but with no sign of kernels or results" },
	[NOT_COMPARED] = { true,
			   "Not compared, since base has no copy of its own of these headers outside "
			   "the capture" },
	[NOT_FOUND] = { true, "Not compared, since the #include was not found in the capture" },
	[NOT_REGENERATED] = { false, "Not read, and not regenerated" },
	[NOT_PROFILED] = { false, "Not read" },
	[NOT_FOLLOWED] = { false,
			   "Not read, since these links lead out of the build folder, or to something hidden" },
};

static const char *const descriptions[] = {
	[FILE_SOURCE] = "it may hold device code, and no .cu file of the capture includes it",
	[FILE_BINARY] = "it is a build output or an archive, which may hold kernels",
	[FILE_OUTSIDE] = "a file of the capture includes it, but it is outside the capture",
};

struct review {
	struct comparison *comparison;
	struct map files[SIDES]; /* path -> struct listed_file */
	struct strings named[REMARK_COUNT];
};

/* --benchmarks may have named a file that lies elsewhere in the capture. */
static bool is_read_as_benchmark(const struct capture *capture, const struct listed_file *file)
{
	VEC_EACH (benchmark, capture->benchmarks) {
		if (!text_equal(path_name(benchmark->path), path_name(file->path)))
			continue;
		struct digest digest = digest_of(benchmark->contents);

		if (digest_equal(&digest, &file->digest))
			return true;
	}
	return false;
}

static bool holds_results(const struct comparison *comparison, const struct listed_file *file)
{
	struct strbuf bytes = STRBUF_INIT;
	struct results results = { 0 };
	struct error ignored;
	bool holds = file_read_at_most(file->on_disk, RESULTS_MOST_MIB, &bytes, &ignored) &&
		     results_read(&results, &comparison->settings->bench, strbuf_span(&bytes),
				  file->path, file->path, &ignored) &&
		     results.all.count;

	results_release(&results);
	strbuf_release(&bytes);
	return holds;
}

static void review_results(struct review *review, const struct listed_file *base,
			   const struct listed_file *head)
{
	struct comparison *comparison = review->comparison;
	const struct listed_file *file = head ? head : base;

	if (is_read_as_benchmark(comparison->sides[head ? HEAD : BASE], file))
		return;
	if (!base ||
	    !(holds_results(comparison, base) || (head && holds_results(comparison, head)))) {
		VEC_PUSH(review->named[DIFFERENT], file->path);
		return;
	}
	struct finding *finding = outcome_add(
		comparison->outcome, FINDING_UNCLEAR, file->path,
		"it holds benchmark results and differs, but was not read: it is not in benchmarks/");

	finding->subject = SUBJECT_BENCHMARKS;
	finding->hides = KIND_BIT(FINDING_SLOWER) | KIND_BIT(FINDING_FASTER);
	finding->unread = true;
}

static void report(struct review *review, enum finding_kind kind, const char *path,
		   enum file_role role)
{
	const char *state = kind == FINDING_CODE    ? "it differs, and was not read"
			    : kind == FINDING_ADDED ? "it is on head only, and was not read"
						    : "it is on base only, and was not read";

	outcome_add(review->comparison->outcome, kind, path, "%s: %s", state, descriptions[role])
		->hides = kind == FINDING_CODE ? KIND_BIT(FINDING_RESOURCES) : 0;
}

static void review_outside(struct review *review, const struct listed_file *base,
			   const struct listed_file *head)
{
	if (head->role == FILE_MISSING)
		VEC_PUSH(review->named[NOT_FOUND], head->path);
	else if (!base || text_equal(base->on_disk, head->on_disk ? head->on_disk : ""))
		VEC_PUSH(review->named[NOT_COMPARED], head->path);
	else if (digest_equal(&base->digest, &head->digest))
		VEC_PUSH(review->named[SAME], head->path);
	else
		report(review, FINDING_CODE, head->path, FILE_OUTSIDE);
}

/* A header that is read on one side only changed the file that includes it. */
static void review_head(struct review *review, const struct listed_file *base,
			const struct listed_file *head)
{
	if (head->role == FILE_READ)
		return;
	if (review->comparison->profiling) {
		VEC_PUSH(review->named[NOT_PROFILED], head->path);
		return;
	}
	if (head->role >= FILE_OUTSIDE) {
		review_outside(review, base, head);
		return;
	}
	enum file_role role =
		base && base->role < FILE_OUTSIDE ? MAX_OF(base->role, head->role) : head->role;

	if (base && digest_equal(&base->digest, &head->digest))
		VEC_PUSH(review->named[SAME], head->path);
	else if (role >= FILE_SOURCE)
		report(review, base ? FINDING_CODE : FINDING_ADDED, head->path, role);
	else if (role == FILE_HEADER && base)
		outcome_add(
			review->comparison->outcome, FINDING_UNCLEAR, head->path,
			"it changed, but no .cu file of the capture includes it, so it was not compiled")
			->hides = KIND_BIT(FINDING_CODE);
	else
		review_results(review, base && base->on_disk ? base : NULL, head);
}

static void review_base_only(struct review *review, const struct listed_file *base)
{
	const struct capture *head = review->comparison->sides[HEAD];

	if (base->role == FILE_READ || base->role >= FILE_OUTSIDE)
		return;
	if (head->regenerated)
		VEC_PUSH(review->named[NOT_REGENERATED], base->path);
	else if (!comparison_head_is_whole(review->comparison))
		return;
	else if (base->role >= FILE_SOURCE)
		report(review, FINDING_REMOVED, base->path, base->role);
	else
		review_results(review, base, NULL);
}

static void add_note(struct outcome *outcome, enum remark remark, const struct strings *paths)
{
	struct strbuf list = STRBUF_INIT;

	for (size_t i = 0; i < MIN_OF(paths->count, MOST_NAMED); i++) {
		strbuf_separate(&list, ", ");
		strbuf_puts(&list, paths->items[i]);
	}
	if (paths->count > MOST_NAMED)
		strbuf_printf(&list, " and %zu more", paths->count - MOST_NAMED);
	outcome_note(outcome, remarks[remark].warning, "%s: %s.", remarks[remark].words, list.data);
	outcome->has_unread |= remark != SAME;
	strbuf_release(&list);
}

/* The headline counts a loose kernel that is ignored; this counts the other files. */
static bool count_if_ignored(struct comparison *comparison, const struct listed_file *file)
{
	bool ignored = patterns_match(&comparison->settings->kernels.ignore, file->path);

	comparison->outcome->ignored.kernels += ignored && file->role != FILE_READ;
	return ignored;
}

static void review_links(struct review *review)
{
	struct comparison *comparison = review->comparison;
	struct map seen = { 0 };

	for (int side = 0; side < SIDES; side++) {
		VEC_EACH (link, comparison->sides[side]->unfollowed_links) {
			if (!map_get(&seen, span_of(*link)) &&
			    !patterns_match(&comparison->settings->kernels.ignore, *link))
				VEC_PUSH(review->named[NOT_FOLLOWED], *link);
			map_keep_first(&seen, span_of(*link), link);
		}
	}
	VEC_SORT(review->named[NOT_FOLLOWED], strings_order);
	map_release(&seen);
}

void unread_report(struct comparison *comparison)
{
	struct review review = { .comparison = comparison };

	for (int side = 0; side < SIDES; side++)
		VEC_EACH (file, comparison->sides[side]->inventory)
			map_keep_first(&review.files[side], span_of(file->path), file);
	VEC_EACH (head, comparison->sides[HEAD]->inventory)
		if (!count_if_ignored(comparison, head))
			review_head(&review, map_get(&review.files[BASE], span_of(head->path)),
				    head);
	VEC_EACH (base, comparison->sides[BASE]->inventory)
		if (!map_get(&review.files[HEAD], span_of(base->path)) &&
		    !count_if_ignored(comparison, base))
			review_base_only(&review, base);
	review_links(&review);
	for (enum remark remark = 0; remark < REMARK_COUNT; remark++) {
		if (review.named[remark].count)
			add_note(comparison->outcome, remark, &review.named[remark]);
		VEC_RELEASE(review.named[remark]);
	}
	for (int side = 0; side < SIDES; side++)
		map_release(&review.files[side]);
}
