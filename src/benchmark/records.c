#include "benchmark/records.h"

#include "base/text.h"
#include "benchmark/input_text.h"

/* Rows and columns multiply, so objects with ever new members must not all become columns. */
enum { MOST_COLUMNS = 500 };

struct member {
	const char *heading, *cell;
};

struct record {
	struct member *items;
	size_t count, capacity;
};

struct records {
	struct arena *arena;
	const struct strings *needs;
	VEC(struct record) all;
};

static void flatten(struct record *record, const char *outer, const cJSON *object,
		    struct arena *arena)
{
	const cJSON *member;

	cJSON_ArrayForEach (member, object) {
		const char *heading =
			arena_printf(arena, "%s%s%s", outer, *outer ? "." : "", member->string);

		if (cJSON_IsObject(member))
			flatten(record, heading, member, arena);
		else
			ARENA_PUSH(arena, *record,
				   (struct member){
					   heading,
					   cJSON_IsString(member)
						   ? arena_strdup(arena, member->valuestring)
					   : cJSON_IsNull(member) ? ""
								  : json_print(arena, member) });
	}
}

static bool has_member(const struct record *record, const char *heading)
{
	VEC_EACH (member, *record)
		if (text_equal(member->heading, heading))
			return true;
	return false;
}

static void add_record(struct records *records, const cJSON *object)
{
	struct record record = { 0 };

	if (!cJSON_IsObject(object))
		return;
	flatten(&record, "", object, records->arena);
	for (size_t i = 0; records->needs && i < records->needs->count; i++)
		if (!has_member(&record, records->needs->items[i]))
			return;
	ARENA_PUSH(records->arena, records->all, record);
}

static void add_records(struct records *records, const cJSON *root)
{
	const cJSON *element;

	add_record(records, root);
	if (cJSON_IsArray(root))
		cJSON_ArrayForEach (element, root)
			add_record(records, element);
}

struct table records_table(struct reader *reader, struct span text, const struct strings *needs)
{
	struct records records = { &reader->scratch, .needs = needs };
	struct table table = { .decimal = DECIMAL_POINT };
	struct strings headings = { 0 };
	struct map places = { 0 };
	struct error ignored;
	cJSON *root;

	for (size_t at = 0; input_text_next_json(text, &at, &root, &ignored) && root;) {
		add_records(&records, root);
		cJSON_Delete(root);
	}
	VEC_EACH (record, records.all)
		VEC_EACH (member, *record) {
			if (map_get(&places, span_of(member->heading)))
				continue;
			size_t *place = ARENA_NEW(records.arena, size_t, 1);

			*place = headings.count;
			map_keep_first(&places, span_of(member->heading), place);
			ARENA_PUSH(records.arena, headings, member->heading);
		}
	if (!headings.count || headings.count > MOST_COLUMNS)
		records.all.count = 0;
	else
		table_add_row(&table, &headings, 0, records.arena);
	VEC_EACH (record, records.all) {
		struct row *row = table_add_row(&table, &headings, 0, records.arena);

		for (size_t i = 0; i < row->count; i++)
			row->cells[i] = "";
		VEC_EACH (member, *record)
			row->cells[*(size_t *)map_get(&places, span_of(member->heading))] =
				member->cell;
	}
	map_release(&places);
	return table;
}
