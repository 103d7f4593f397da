#include "report/explained.h"

#include "report/answers.h"
#include "report/built.h"
#include "report/groups.h"
#include "report/headline.h"
#include "report/sample.h"
#include "report/totals.h"

static const char *const side_keys[] = { "base", "head" };

static void add_index(cJSON *array, ptrdiff_t index)
{
	cJSON_AddItemToArray(array, cJSON_CreateNumber((double)index));
}

static void fill_edit(cJSON *object, const struct source_edit *edit)
{
	json_add_text(object, "pattern", edit->pattern);
	json_add_text(object, "summary", edit->summary);
	json_add_text(object, "header", edit->header);
	json_add_text(object, "file", edit->file);
	for (int side = 0; side < 2 && edit->line[side]; side++) {
		cJSON *place = cJSON_AddObjectToObject(object, side_keys[side]);

		cJSON_AddNumberToObject(place, "line", edit->line[side]);
		json_add_text(place, "text", edit->text[side]);
	}
}

static void fill_lines(cJSON *array, const struct unexecuted *unexecuted)
{
	for (size_t i = 0; i < unexecuted->count; i++) {
		cJSON *object = json_add_element(array);

		json_add_text(object, "file", unexecuted->lines[i].file);
		cJSON_AddNumberToObject(object, "line", unexecuted->lines[i].line);
		json_add_text(object, "text", unexecuted->lines[i].text);
	}
}

void explained_add_evidence(cJSON *object, const struct finding *finding)
{
	cJSON *edits = finding->edit_count ? cJSON_AddArrayToObject(object, "edits") : NULL;
	cJSON *occupancy =
		finding->has_occupancy ? cJSON_AddObjectToObject(object, "occupancy") : NULL;

	for (size_t i = 0; i < finding->edit_count; i++)
		fill_edit(json_add_element(edits), &finding->edits[i]);
	for (int side = 0; occupancy && side < 2; side++)
		cJSON_AddNumberToObject(occupancy, side_keys[side], finding->occupancy[side]);
	if (finding->unexecuted)
		fill_lines(cJSON_AddArrayToObject(object, "unexecuted"), finding->unexecuted);
	json_add_text(object, "narrowed", finding->narrowed);
	json_add_text(object, "fusions", finding->fusions);
	built_add_finding(object, finding);
}

static void fill_group(cJSON *object, const struct groups *groups, const struct group *group,
		       const struct finding *findings)
{
	json_add_text(object, "kind", finding_kind_name(group->example->kind));
	json_add_text(object, "title", group->title);
	json_add_text(object, "cause", group->cause);
	json_add_text(object, "remark", group->remark);
	if (group->follows)
		cJSON_AddNumberToObject(object, "follows",
					(double)(group->follows - groups->items));
	if (group->followers) {
		struct strbuf words = STRBUF_INIT;

		sample_add_followers(&words, groups, group);
		json_add_text(object, "followers", words.data);
		strbuf_release(&words);
	}
	cJSON_AddNumberToObject(object, "example", (double)(group->example - findings));
	cJSON *edits = cJSON_AddArrayToObject(object, "edits");
	cJSON *members = cJSON_AddArrayToObject(object, "findings");

	for (size_t i = 0; i < group->edit_count; i++)
		add_index(edits, group->edits[i] - group->example->edits);
	for (size_t i = 0; i < group->count; i++)
		add_index(members, group->members[i] - findings);
}

static void add_totals(cJSON *parent, struct totals totals)
{
	cJSON *object = cJSON_AddObjectToObject(parent, totals.key);

	cJSON_AddNumberToObject(object, "findings", (double)totals.findings);
	cJSON *rows = cJSON_AddArrayToObject(object, "measures");

	for (const struct total *total = totals.rows; total < totals.rows + totals.count; total++) {
		cJSON *row = json_add_element(rows);

		json_add_text(row, "key", total->key);
		json_add_text(row, "name", total->words);
		cJSON_AddNumberToObject(row, "base", (double)total->base);
		cJSON_AddNumberToObject(row, "head", (double)total->head);
		cJSON_AddNumberToObject(row, "helped", (double)total->helped);
		cJSON_AddNumberToObject(row, "hurt", (double)total->hurt);
	}
}

static void add_sentence(cJSON *report, const char *key, const struct outcome *outcome,
			 void (*write)(struct strbuf *, const struct outcome *))
{
	struct strbuf sentence = STRBUF_INIT;

	write(&sentence, outcome);
	json_add_text(report, key, sentence.data);
	strbuf_release(&sentence);
}

static void add_answers(cJSON *report, const struct outcome *outcome, const struct groups *groups)
{
	struct answers answers = answers_of(outcome, groups);
	cJSON *all = cJSON_AddObjectToObject(report, "answers");

	for (const struct answer *own = answers.items; own < answers.items + QUESTION_COUNT;
	     own++) {
		cJSON *object = cJSON_AddObjectToObject(all, own->key);

		json_add_text(object, "answer", own->word);
		json_add_text(object, "tone", tone_names[own->tone]);
		json_add_text(object, "text", own->text.data);
	}
	answers_release(&answers);
}

void explained_add_summary(cJSON *report, const struct outcome *outcome)
{
	struct groups groups = groups_of(outcome);

	add_sentence(report, "headline", outcome, headline_add_totals);
	if (!outcome->measured.profile.count)
		add_answers(report, outcome, &groups);
	add_sentence(report, "coverage", outcome, headline_add_coverage);
	cJSON *list = cJSON_AddArrayToObject(report, "groups");
	cJSON *totals = cJSON_AddObjectToObject(report, "totals");

	VEC_EACH (group, groups)
		fill_group(json_add_element(list), &groups, group, outcome->findings.items);
	add_totals(totals, totals_of(outcome, FINDING_CODE));
	add_totals(totals, totals_of(outcome, FINDING_SCHEDULE));
	for (size_t i = 0; i < SETBACK_COUNT; i++) {
		cJSON *befallen = cJSON_AddArrayToObject(totals, setbacks[i].key);

		VEC_EACH (finding, outcome->findings)
			if (setbacks[i].befell(finding))
				add_index(befallen, finding - outcome->findings.items);
	}
	built_add_summary(report, outcome);
	groups_release(&groups);
}
