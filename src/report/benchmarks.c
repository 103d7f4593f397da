#include "report/benchmarks.h"

#include <math.h>
#include <stdio.h>

#include "finding/outcome.h"

/* Twelve digits drop what converting to seconds and back has added. */
static cJSON *number_json(double value)
{
	char text[32];

	snprintf(text, sizeof text, "%.12g", value);
	return isfinite(value) ? cJSON_CreateRaw(text) : cJSON_CreateNull();
}

static void add_range(cJSON *object, const char *key, const double range[2])
{
	cJSON *ends = range[0] < range[1] ? cJSON_AddArrayToObject(object, key) : NULL;

	for (int i = 0; ends && i < 2; i++)
		cJSON_AddItemToArray(ends, number_json(range[i]));
}

static cJSON *row_json(const struct benchmark_row *row)
{
	cJSON *object = cJSON_CreateObject();

	json_add_text(object, "name", row->name);
	json_add_text(object, "status", row_status_names[row->status]);
	json_add_text(object, "unit", row->unit);
	cJSON_AddItemToObject(object, "better",
			      row->better ? json_text(row->better) : cJSON_CreateNull());
	cJSON_AddItemToObject(object, "base", number_json(row->base));
	cJSON_AddItemToObject(object, "head", number_json(row->head));
	add_range(object, "base_range", row->base_range);
	add_range(object, "head_range", row->head_range);
	cJSON_AddNumberToObject(object, "samples", (double)row->samples);
	if (!row->trend_count)
		return object;
	cJSON *anchor = cJSON_AddObjectToObject(object, "anchor");
	cJSON *trend = cJSON_AddArrayToObject(object, "trend");

	cJSON_AddItemToObject(anchor, "value", number_json(row->anchor));
	json_add_text(anchor, "reason", row->anchor_reason);
	json_add_text(anchor, "commit", row->anchor_commit);
	for (size_t i = 0; i < row->trend_count; i++)
		cJSON_AddItemToArray(trend, number_json(row->trend[i]));
	return object;
}

cJSON *benchmark_rows_json(const struct outcome *outcome)
{
	cJSON *rows = cJSON_CreateArray();

	VEC_EACH (row, outcome->benchmarks.rows)
		cJSON_AddItemToArray(rows, row_json(row));
	return rows;
}

void benchmark_add_trend(struct strbuf *out, const struct benchmark_row *row)
{
	static const char *const blocks[] = { "\u2581", "\u2582", "\u2583", "\u2584",
					      "\u2585", "\u2586", "\u2587", "\u2588" };
	double low = row->head, high = row->head;
	const size_t top = COUNT_OF(blocks) - 1;

	for (size_t i = 0; i < row->trend_count; i++) {
		low = fmin(low, row->trend[i]);
		high = fmax(high, row->trend[i]);
	}
	/* The full height is at least 10%, so that noise looks flat. */
	double height = fmax(high - low, fabs(low) / 10);

	for (size_t i = 0; row->trend_count && i < row->trend_count + !isnan(row->head); i++) {
		double share = ((i < row->trend_count ? row->trend[i] : row->head) - low) / height;

		strbuf_puts(out, blocks[share > 0 ? lround(fmin(share, 1) * (double)top) : 0]);
	}
}
