/* jsonl.c - one file of records, a line each, in any order. */
#include <ctype.h>

#include "base/file.h"
#include "base/text.h"
#include "capture/reader.h"

static bool read_record(struct reader *reader, const cJSON *record, bool *has_header)
{
	const char *type = json_get_string(record, "type");

	if (text_equal(type, "kernel"))
		return record_read_kernel(reader, record);
	if (text_equal(type, "schedule"))
		return record_read_schedule(reader, record);
	if (text_equal(type, "capture")) {
		*has_header = true;
		return record_read_header(reader, record);
	}
	if (!type)
		return error_set(reader->error, "not a capture record: it has no \"type\"");
	return error_set(reader->error,
			 "unknown record type '%s': expected capture, kernel or schedule", type);
}

static bool is_blank(struct span line)
{
	for (size_t i = 0; i < line.size; i++)
		if (!isspace((unsigned char)line.data[i]))
			return false;
	return true;
}

/* A scalar such as -Infinity is bare as Python writes it. Errors are of the line as it stands. */
static cJSON *parse_line(struct reader *reader)
{
	cJSON *record = json_parse(reader->line, reader->error);
	struct strbuf quoted = STRBUF_INIT;
	struct error ignored;

	if (record)
		return record;
	size_t copied = json_copy_value(&quoted, reader->line);

	strbuf_add(&quoted, reader->line.data + copied, reader->line.size - copied);
	reader->line.size = quoted.size;
	reader->line.data = strbuf_move_to(&quoted, reader->arena);
	return json_parse(reader->line, &ignored);
}

static bool read_lines(struct reader *reader, struct span rest)
{
	bool has_header = false;

	for (struct span line; span_take_line(&rest, &line);) {
		reader->place.line++;
		reader->line = line;
		if (is_blank(line))
			continue;
		cJSON *record = parse_line(reader);
		bool ok = record && read_record(reader, record, &has_header);

		cJSON_Delete(record);
		if (!record && line.size <= 2 && strchr("{[", line.data[0]))
			return error_set(reader->error, "this is indented JSON, but a capture has "
							"one whole record on each line");
		if (!ok)
			return false;
	}
	if (has_header)
		return true;
	error_format(reader->error, "%s: it needs a header, {\"type\":\"capture\",\"version\":%d}",
		     reader->place.line ? "not a capture" : "the file is empty", CAPTURE_VERSION);
	reader->place.line = 1;
	return false;
}

static bool check_kernel_ids(struct reader *reader, size_t first)
{
	for (size_t i = first; i < reader->capture->kernels.count; i++) {
		const struct kernel *kernel = reader->capture->kernels.items[i];

		if (!kernel->name) {
			reader->place = kernel->place;
			return error_set(
				reader->error,
				"unknown kernel id '%s': no kernel record in this file has it",
				kernel->id);
		}
	}
	return true;
}

static bool expand_spaces(struct reader *reader, size_t first_schedule)
{
	VEC_EACH (space, reader->spaces)
		if (!space_expand(reader, space, first_schedule))
			return false;
	return true;
}

bool jsonl_read(struct reader *reader, const char *path, const char *shown_as)
{
	struct strbuf text = STRBUF_INIT;
	size_t first_kernel = reader->capture->kernels.count;
	size_t first_schedule = reader->capture->schedules.count;
	bool ok = file_read(path, &text, reader->error);

	text_decode(&text);
	reader->folder = path_parent(reader->arena, path);
	reader->place = (struct origin){ shown_as, 0 };
	if (ok &&
	    !(read_lines(reader, strbuf_span(&text)) && check_kernel_ids(reader, first_kernel) &&
	      expand_spaces(reader, first_schedule)))
		ok = error_prefix(reader->error, "%s:%u: ", shown_as, reader->place.line);
	VEC_EACH (space, reader->spaces)
		cJSON_Delete(space->groups);
	VEC_RELEASE(reader->spaces);
	map_release(&reader->kernels);
	strbuf_release(&text);
	return ok;
}
