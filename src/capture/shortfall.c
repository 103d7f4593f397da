#include "capture/shortfall.h"

#include "base/text.h"
#include "capture/reader.h"

#define SHORTFALL_ROW(id, ...) { __VA_ARGS__ },
const struct shortfall_info shortfalls[SHORTFALL_COUNT] = { SHORTFALLS(SHORTFALL_ROW) };

bool record_read_shortfall(struct reader *reader, const cJSON *record, struct shortfall *shortfall)
{
	const cJSON *object = json_get(record, "shortfall");
	const char *kind;

	if (!object)
		return true;
	if (!field_text(reader, object, "kind", REQUIRED, &kind) ||
	    !field_text(reader, object, "message", OPTIONAL, &shortfall->message) ||
	    !field_text(reader, object, "log", OPTIONAL, &shortfall->log))
		return error_prefix(reader->error, "\"shortfall\": ");
	for (shortfall->kind = 0; shortfall->kind < SHORTFALL_COUNT; shortfall->kind++)
		if (text_equal(kind, shortfalls[shortfall->kind].name))
			return true;
	return error_set(reader->error, "\"shortfall\": unknown kind '%s'", kind);
}
