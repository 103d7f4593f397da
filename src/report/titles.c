#include "report/titles.h"

#include "base/text.h"
#include "report/groups.h"

static const char *const reason_words[REASON_COUNT] = {
	[REASON_COMPILE_ERROR] = "a compile error",
	[REASON_TIMEOUT] = "a timeout",
	[REASON_MEMORY] = "memory ran out",
	[REASON_CRASH] = "a crash",
	[REASON_FAULT] = "a fault",
	[REASON_BENCHMARK] = "a failure",
	[REASON_WRONG] = "results differ",
	[REASON_SPILL] = "too many spills",
	[REASON_STACK] = "too much stack",
	[REASON_FP64] = "new FP64 arithmetic",
	[REASON_OCCUPANCY] = "lower occupancy",
	[REASON_REGISTERS] = "too many registers",
	[REASON_SHARED] = "too much shared memory",
	[REASON_SIZE] = "too much code",
};

static const char *const kind_words[FINDING_KIND_COUNT] = {
	[FINDING_BROKEN] = "a failure",
	[FINDING_OUTPUT] = "results differ",
	[FINDING_EDGE] = "results differ on hard inputs",
	[FINDING_SLOWER] = "a slowdown",
	[FINDING_RESOURCES] = "more resources",
	[FINDING_CODE] = "the code changed",
	[FINDING_SCHEDULE] = "the launches changed",
	[FINDING_FASTER] = "a speed-up",
	[FINDING_SOURCE] = "only the source changed",
};

static const char *edit_words(const struct group *group, struct arena *arena)
{
	const struct source_edit *edit = group->edits[0];

	if (!edit->topic)
		return edit->summary;
	return edit->quotes_words ? arena_printf(arena, "%s (%s%s)", edit_topic_words[edit->topic],
						 group->same_words ? "" : "such as ", edit->summary)
				  : edit_topic_words[edit->topic];
}

static const char *doubt_words(const struct finding *finding)
{
	if (finding->has_change)
		return "a change that could not be judged";
	if (finding->hides & KIND_BIT(FINDING_CODE))
		return "the code was not compared";
	if (finding->hides & KIND_BIT(FINDING_OUTPUT))
		return "results were not judged";
	if (finding->hides & KIND_BIT(FINDING_RESOURCES))
		return "resources were not judged";
	return finding->hides & KIND_BIT(FINDING_SLOWER) ? "speed was not judged"
							 : "something was not judged";
}

/* NULL for what came or went, which is no change inside anything. */
static const char *what_of(const struct group *group, struct arena *arena)
{
	const struct finding *example = group->example;

	if (group->edit_count)
		return edit_words(group, arena);
	if (example->fusions)
		return example->fused ? "launches were fused" : "launches were split";
	if (example->renamed)
		return "the name changed";
	if (example->gist)
		return example->gist;
	if (example->inputs)
		return arena_printf(arena, "results differ on the '%s' inputs",
				    family_names[example->inputs]);
	if (example->kind == FINDING_UNCLEAR)
		return doubt_words(example);
	if (example->kind == FINDING_CODE && example->base_resources)
		return "the machine code changed";
	return example->reason ? reason_words[example->reason] : kind_words[example->kind];
}

static const char *noun_of(const struct group *group, struct arena *arena)
{
	const struct finding *example = group->example;

	if (group->of_one_name && (example->base || example->head) &&
	    !text_equal(example->name, example->schedule))
		return arena_printf(arena, "instances of %s", example->name);
	if (group->of_one_template)
		return arena_printf(arena, "instances of %s", example->template_name);
	if (example->subject == SUBJECT_BENCHMARKS)
		return "benchmarks";
	if (text_equal(example->name, example->schedule) && !example->edit_count)
		return "schedules";
	return example->base || example->head ? "kernels" : "cases";
}

static const char *remark_on_many(const struct group *group, struct arena *arena)
{
	const struct finding *example = group->example;
	const char *effect = example->kind == FINDING_SOURCE ? "the machine code is the same"
			     : example->uncompared           ? "the machine code was not compared"
							     : "the machine code differs";

	if (group->edit_count && group->further)
		return arena_printf(arena, "%s; %zu %s other edits too", effect, group->further,
				    group->further == 1 ? "has" : "have");
	if (group->edit_count)
		return effect;
	if (!group->what && example->arch_count) /* the title says that they came or went */
		return NULL;
	return group->same_messages && !example->fusions ? example->message : example->complaint;
}

/* A lone finding's message tells its cause better than a few fixed words do, but for these. */
static bool has_own_title(const struct group *group)
{
	const struct finding *example = group->example;

	return group->edit_count || example->kind == FINDING_OUTPUT ||
	       example->kind == FINDING_EDGE ||
	       (example->kind == FINDING_SCHEDULE && (example->fusions || example->gist));
}

void titles_write(struct group *group, struct arena *arena)
{
	const struct finding *example = group->example;

	group->what = what_of(group, arena);
	if (group->count == 1) {
		group->where = example->name;
		group->titled = has_own_title(group);
		group->title = group->titled
				       ? arena_printf(arena, "%s in %s", group->what, example->name)
				       : example->name;
		group->remark = group->cause = example->message;
		return;
	}
	const char *members = arena_printf(arena, "%zu %s", group->count, noun_of(group, arena));

	group->where = members;
	group->titled = true;
	/* Why it could not be judged is the cause, and only the message has that. */
	if (example->kind == FINDING_UNCLEAR && group->same_messages) {
		group->title = arena_printf(arena, "%s (%s)", example->message, members);
		group->cause = example->message;
		return;
	}
	group->title =
		group->what ? arena_printf(arena, "%s in %s", group->what, members)
			    : arena_printf(arena, "%s %s", members,
					   example->kind == FINDING_ADDED ? "are new" : "are gone");
	group->remark = remark_on_many(group, arena);
	group->cause = !group->remark ? group->what ? group->what : group->title
		       : group->edit_count
			       ? arena_printf(arena, "%s; %s", group->what, group->remark)
			       : group->remark;
}
