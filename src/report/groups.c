#include "report/groups.h"

#include "base/map.h"
#include "base/text.h"
#include "report/order.h"
#include "report/titles.h"
#include "report/totals.h"

/* What is known of one pattern of edit. */
struct pattern {
	size_t findings;
	bool harmless;   /* some `source` finding has it */
	bool sufficient; /* some `source` finding has no other */
	bool shown;      /* it is what some group shares */
};

struct member {
	const struct finding *finding;
	const struct source_edit *edit; /* the one that it is grouped by; or NULL */
};

struct cluster {
	VEC(struct member) members;
};

struct sorter {
	struct arena *arena;
	struct map patterns, templates, by_key;
	VEC(struct cluster *) clusters;
};

static struct pattern *pattern_of(struct sorter *sorter, const struct source_edit *edit)
{
	void **slot = map_slot(&sorter->patterns, span_of(edit->pattern));

	if (!*slot)
		*slot = ARENA_NEW(sorter->arena, struct pattern, 1);
	return *slot;
}

static void count_patterns(struct sorter *sorter, const struct finding *finding)
{
	for (size_t i = 0; i < finding->edit_count; i++) {
		struct pattern *pattern = pattern_of(sorter, &finding->edits[i]);

		pattern->findings++;
		pattern->harmless |= finding->kind == FINDING_SOURCE;
		pattern->sufficient |= finding->kind == FINDING_SOURCE && finding->edit_count == 1;
	}
}

/* A rewritten line shows both sides, so it tells more than one that came or went with it. */
static size_t weight_of(const struct source_edit *edit, const struct pattern *pattern)
{
	return pattern->findings * (edit->text[0] && edit->text[1] ? 2 : 1);
}

static bool explains_little(const struct pattern *pattern, const struct finding *finding)
{
	return finding->kind == FINDING_SOURCE ? pattern->sufficient : pattern->harmless;
}

/* Lower matters more. Within a tier, what many kernels share tells most. */
static int tier_of(const struct source_edit *edit)
{
	if (topic_is_barrier(edit->topic))
		return 0;
	if (edit->topic && edit->topic <= TOPIC_TYPE)
		return 1;
	return edit->topic < TOPIC_NAME ? 2 : (int)edit->topic;
}

/* The commonest edit of the first tier that may matter; failing that the rarest, which would be
 * shown least. */
static const struct source_edit *telling_edit(struct sorter *sorter, const struct finding *finding)
{
	const struct source_edit *best = finding->edits;

	for (size_t i = 1; i < finding->edit_count; i++) {
		const struct pattern *own = pattern_of(sorter, &finding->edits[i]),
				     *rival = pattern_of(sorter, best);
		bool weak = explains_little(own, finding);
		bool better = weak ? own->findings < rival->findings
				   : weight_of(&finding->edits[i], own) > weight_of(best, rival);

		if (!weak && tier_of(&finding->edits[i]) != tier_of(best))
			better = tier_of(&finding->edits[i]) < tier_of(best);
		if (weak == explains_little(rival, finding) ? better : !weak)
			best = &finding->edits[i];
	}
	return finding->edit_count ? best : NULL;
}

static struct span template_key(const struct finding *finding, struct arena *arena)
{
	return span_of(arena_printf(arena, "%d %s", finding->kind, finding->template_name));
}

static void count_instance(struct sorter *sorter, const struct finding *finding)
{
	if (!finding->template_name)
		return;
	void **slot = map_slot(&sorter->templates, template_key(finding, sorter->arena));

	if (!*slot)
		*slot = ARENA_NEW(sorter->arena, size_t, 1);
	++*(size_t *)*slot;
}

/* An edit tells more, and a template's only instance goes with the other kernels. */
static const char *template_of(struct sorter *sorter, struct member member)
{
	const struct finding *finding = member.finding;

	if (member.edit || !finding->template_name)
		return "";
	const size_t *count = map_get(&sorter->templates, template_key(finding, sorter->arena));

	return *count > 1 ? finding->template_name : "";
}

static const char *key_of(struct sorter *sorter, struct member member)
{
	const struct finding *finding = member.finding;
	const char *shared = member.edit          ? member.edit->pattern
			     : finding->fusions   ? finding->fused ? "fused" : "split"
			     : finding->complaint ? finding->complaint
			     : finding->gist      ? finding->gist
						  : "";
	/* Of which sort of thing it is, and what is known of it. */
	int sort = (finding->base || finding->head) | !finding->schedule << 1 |
		   !finding->base_resources << 2 | finding->has_change << 3 | finding->renamed << 4;

	return arena_printf(
		sorter->arena, "%d %d %d %d %d %d %d %u %d %s:%s", finding->kind, finding->subject,
		finding->fails, finding->accepted, finding->uncompared, finding->reason,
		finding->inputs, finding->kind == FINDING_UNCLEAR ? finding->hides : 0,
		member.edit || finding->complaint ? 0 : sort, template_of(sorter, member), shared);
}

static void place(struct sorter *sorter, const struct finding *finding)
{
	struct member member = { finding, telling_edit(sorter, finding) };
	void **slot = map_slot(&sorter->by_key, span_of(key_of(sorter, member)));

	if (!*slot)
		VEC_PUSH(sorter->clusters, *slot = ARENA_NEW(sorter->arena, struct cluster, 1));
	VEC_PUSH(((struct cluster *)*slot)->members, member);
	if (member.edit)
		pattern_of(sorter, member.edit)->shown = true;
}

static int member_order(const void *left, const void *right)
{
	return totals_harm_order(((const struct member *)left)->finding,
				 ((const struct member *)right)->finding);
}

static bool is_further(struct sorter *sorter, const struct source_edit *edit)
{
	return !pattern_of(sorter, edit)->shown;
}

static size_t count_further(struct sorter *sorter, const struct finding *finding)
{
	size_t count = 0;

	for (size_t i = 0; i < finding->edit_count; i++)
		count += is_further(sorter, &finding->edits[i]);
	return count;
}

/* The worst member; but where all are harmless, the plainest that can be pointed at. Only some
 * built kernels were disassembled, and one of those shows more. */
static struct member choose_example(const struct cluster *cluster)
{
	struct member best = cluster->members.items[0];

	VEC_EACH (member, cluster->members) {
		const struct finding *own = member->finding, *rival = best.finding;

		if (own->arch_count && own->detail && !rival->detail)
			best = *member;
		if (own->kind != FINDING_SOURCE)
			continue;
		if (!own->origin.file == !rival->origin.file ? own->edit_count < rival->edit_count
							     : !rival->origin.file)
			best = *member;
	}
	return best;
}

static struct group make_group(struct sorter *sorter, struct cluster *cluster)
{
	VEC_SORT(cluster->members, member_order);
	struct member example = choose_example(cluster);
	struct group group = { .example = example.finding,
			       .same_messages = true,
			       .same_words = true,
			       .of_one_name = true,
			       .of_one_template = example.finding->template_name };

	group.members = ARENA_NEW(sorter->arena, const struct finding *, cluster->members.count);
	VEC_EACH (member, cluster->members) {
		group.members[group.count++] = member->finding;
		group.further += count_further(sorter, member->finding) > 0;
		group.of_one_template &=
			text_equal(member->finding->template_name, example.finding->template_name);
		group.of_one_name &= text_equal(member->finding->name, example.finding->name);
		if (member->edit && example.edit)
			group.same_words &=
				text_equal(member->edit->summary, example.edit->summary);
		group.same_messages &=
			text_equal(member->finding->message, example.finding->message);
	}
	if (example.edit)
		group.edits[group.edit_count++] = example.edit;
	for (size_t i = 0; i < example.finding->edit_count; i++)
		if (group.edit_count < GROUP_MOST_EDITS &&
		    is_further(sorter, &example.finding->edits[i]))
			group.edits[group.edit_count++] = &example.finding->edits[i];
	titles_write(&group, sorter->arena);
	return group;
}

struct groups groups_of(const struct outcome *outcome)
{
	struct groups groups = { 0 };
	struct sorter sorter = { .arena = &groups.arena };

	VEC_EACH (finding, outcome->findings) {
		count_patterns(&sorter, finding);
		count_instance(&sorter, finding);
	}
	VEC_EACH (finding, outcome->findings)
		place(&sorter, finding);
	VEC_EACH (cluster, sorter.clusters) {
		VEC_PUSH(groups, make_group(&sorter, *cluster));
		VEC_RELEASE((*cluster)->members);
	}
	groups_arrange(&groups, outcome);
	VEC_RELEASE(sorter.clusters);
	map_release(&sorter.patterns);
	map_release(&sorter.templates);
	map_release(&sorter.by_key);
	return groups;
}

bool group_is_costliest(const struct groups *groups, const struct group *group)
{
	for (size_t i = 0; i < group->count; i++)
		if (group->members[i] == groups->costliest)
			return true;
	return group->example->kind == FINDING_SLOWER;
}

void groups_release(struct groups *groups)
{
	VEC_RELEASE(*groups);
	arena_release(&groups->arena);
}

struct origin group_origin(const struct group *group)
{
	const struct source_edit *edit = group->edit_count ? group->edits[0] : NULL;

	if (edit && edit->file && edit->line[1])
		return (struct origin){ edit->file, edit->line[1] };
	for (size_t i = 0; !group->example->origin.file && i < group->count; i++)
		if (group->members[i]->origin.file)
			return group->members[i]->origin;
	return group->example->origin;
}
