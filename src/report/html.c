#include "report/html.h"

#include <stdio.h>

#include "base/file.h"
#include "report/groups.h"
#include "report/headline.h"
#include "report/json_report.h"

/* A browser has to read all of it before the page works. */
enum { HTML_DETAILS_LIMIT = 32 << 20 };

#define EMBED(name, file)                                                                          \
	__asm__(".pushsection .rodata\n" #name ":\n"                                               \
		".incbin \"src/report/page/" file "\"\n"                                           \
		".byte 0\n"                                                                        \
		".popsection");                                                                    \
	extern const char name[] /* NOLINT(bugprone-macro-parentheses): a declarator */

EMBED(page_head, "head.html");
EMBED(page_style, "style.css");
EMBED(page_dom, "dom.js");
EMBED(page_listing, "listing.js");
EMBED(page_graph, "graph.js");
EMBED(page_plots, "plots.js");
EMBED(page_findings, "findings.js");
EMBED(page_main, "main.js");

/* Consumes `data`. Without a "<", nothing in it can end the element or start a comment. */
static void add_data(struct strbuf *page, const char *id, cJSON *data)
{
	struct strbuf text = STRBUF_INIT;

	json_move_to(&text, data, JSON_ONE_LINE);
	strbuf_printf(page, "<script type=\"application/json\" id=\"%s\">", id);
	for (const char *at = text.data; *at;) {
		size_t size = strcspn(at, "<");

		strbuf_add(page, at, size);
		strbuf_puts(page, at[size] ? "\\u003c" : "");
		at += size + (at[size] != '\0');
	}
	strbuf_puts(page, "</script>\n");
	strbuf_release(&text);
}

static cJSON *graph_json(const struct launch_graph *graph)
{
	cJSON *nodes = cJSON_CreateArray();

	for (size_t i = 0; i < graph->count; i++) {
		const struct graph_node *node = &graph->nodes[i];
		cJSON *object = json_add_element(nodes);

		json_add_text(object, "name", node->name);
		json_add_text(object, "state", node_state_names[node->state]);
		cJSON_AddNumberToObject(object, "set", (double)node->set);
		cJSON *after = cJSON_AddArrayToObject(object, "after");

		for (size_t j = 0; j < node->after_count; j++)
			cJSON_AddItemToArray(after, cJSON_CreateNumber((double)node->after[j]));
	}
	return nodes;
}

static cJSON *html_detail_json(const struct html_detail *html_detail)
{
#define LISTING_KEY(id, key) key,
	static const char *const keys[LISTING_COUNT] = { LISTINGS(LISTING_KEY) };
	cJSON *object = cJSON_CreateObject();

	for (int i = 0; i < LISTING_COUNT; i++) {
		const char *const *texts = html_detail->listings[i];
		cJSON *sides =
			texts[0] || texts[1] ? cJSON_AddObjectToObject(object, keys[i]) : NULL;

		json_add_text(sides, "base", texts[0]);
		json_add_text(sides, "head", texts[1]);
	}
	json_add_text(object, "no_sass", html_detail->no_sass);
	if (html_detail->graphs[0].count || html_detail->graphs[1].count) {
		cJSON *graphs = cJSON_AddArrayToObject(object, "graphs");

		for (int side = 0; side < 2; side++)
			cJSON_AddItemToArray(graphs, graph_json(&html_detail->graphs[side]));
	}
	return object;
}

/* Returns 1 if it had no room. */
static size_t add_html_detail(struct strbuf *page, const struct outcome *outcome,
			      const struct finding *finding, size_t limit)
{
	char id[32];

	if (!finding->html_detail || page->size > limit)
		return finding->html_detail != NULL;
	snprintf(id, sizeof id, "details-%td", finding - outcome->findings.items);
	cJSON *data = html_detail_json(finding->html_detail);

	if (finding->detail_is_log)
		cJSON_AddTrueToObject(data, "detail_is_log");
	add_data(page, id, data);
	return 0;
}

/* Every group's example has a claim on the room before any other member. */
static void add_html_details(struct strbuf *page, const struct outcome *outcome)
{
	struct groups groups = groups_of(outcome);
	size_t limit = page->size + HTML_DETAILS_LIMIT, left_out = 0;

	VEC_EACH (group, groups)
		left_out += add_html_detail(page, outcome, group->example, limit);
	VEC_EACH (group, groups)
		for (size_t i = 0; i < group->count; i++)
			if (group->members[i] != group->example)
				left_out +=
					add_html_detail(page, outcome, group->members[i], limit);
	add_data(page, "left-out", cJSON_CreateNumber((double)left_out));
	groups_release(&groups);
}

bool html_report_write(const char *path, const struct outcome *outcome, struct error *error)
{
	const char *const scripts[] = { page_dom,   page_listing,  page_graph,
					page_plots, page_findings, page_main };
	struct strbuf page = STRBUF_INIT;

	strbuf_printf(&page, "%s<title>kreplay ", page_head);
	headline_add_totals(&page, outcome);
	strbuf_printf(&page, "</title>\n<style>\n%s</style>\n<body>\n<noscript>kreplay ",
		      page_style);
	headline_add_totals(&page, outcome);
	strbuf_puts(&page, ". The rest of this report needs JavaScript.</noscript>\n");
	cJSON *report = json_report_build(outcome);

	json_add_text(report, "baseline_words", outcome->baseline.description);
	cJSON *warns = cJSON_AddArrayToObject(report, "note_is_warning");

	VEC_EACH (note, outcome->notes)
		cJSON_AddItemToArray(warns, cJSON_CreateBool(note->warning));
	add_data(&page, "report", report);
	add_html_details(&page, outcome);
	strbuf_puts(&page, "<script>\n\"use strict\";\n");
	for (size_t i = 0; i < COUNT_OF(scripts); i++)
		strbuf_puts(&page, scripts[i]);
	strbuf_puts(&page, "</script>\n</body>\n</html>\n");
	bool ok = file_write(path, strbuf_span(&page), error);

	strbuf_release(&page);
	return ok;
}
