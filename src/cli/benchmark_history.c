#include "cli/benchmark_history.h"

#include "base/match.h"
#include "base/text.h"
#include "compare/benchmarks/benchmarks.h"
#include "github/event.h"
#include "github/merged.h"

static struct strings reset_patterns(const struct options *options, struct arena *arena)
{
	struct strings patterns = { 0 };

	VEC_EACH (list, options->reset_anchor)
		for (struct span rest = span_of(*list), line; span_take_line(&rest, &line);) {
			line = span_trim(line);
			if (words_hold("true", line))
				ARENA_PUSH(arena, patterns, "*");
			else if (line.size && !words_hold("false", line))
				ARENA_PUSH(arena, patterns,
					   arena_copy(arena, line.data, line.size));
		}
	return patterns;
}

bool benchmark_history_resets_all(const struct options *options)
{
	struct arena arena = { 0 };
	struct strings patterns = reset_patterns(options, &arena);
	bool all = false;

	VEC_EACH (pattern, patterns)
		all |= text_equal(*pattern, "*");
	arena_release(&arena);
	return all;
}

/* An opt-in matters only then, so most runs need not ask GitHub for it. */
static bool anything_moved(const struct options *options, const struct capture *base,
			   const struct capture *head)
{
	struct outcome rehearsal = { 0 };
	bool moved = !benchmarks_compare(&options->compare.bench, base, head, &rehearsal);

	VEC_EACH (finding, rehearsal.findings)
		moved |= finding->kind == FINDING_SLOWER || finding->kind == FINDING_FASTER ||
			 finding->has_change;
	outcome_release(&rehearsal);
	return moved;
}

bool benchmark_history_extend(const struct options *options, struct api *api,
			      const struct event *event, const struct capture *base,
			      const struct capture *head, struct strbuf *history,
			      struct outcome *outcome)
{
	struct commit_tags flags = { 0 };
	struct error error;

	commit_tags_scan(&flags, options->message);
	if (base && !benchmark_history_resets_all(options) && anything_moved(options, base, head) &&
	    !merged_read_flags(api, event, outcome->baseline.commit, &flags, outcome, &error)) {
		outcome_conclude(outcome, VERDICT_ERROR, "%s", error.message);
		return false;
	}
	struct strings reset = reset_patterns(options, &outcome->arena);
	struct history_update update = { policy_excused_kinds(&options->policy, &flags,
							      SUBJECT_BENCHMARKS),
					 &reset, event->head_sha };
	bool ok =
		benchmarks_succeed(&options->compare.bench, base, head, &update, history, outcome);

	outcome->compared = ok && base;
	outcome_sort(outcome);
	return ok;
}
