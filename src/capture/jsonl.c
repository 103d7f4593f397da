/* jsonl.c - one file of records, a line each, in any order. */
#include <ctype.h>
#include <errno.h>

#include "base/file.h"
#include "base/json.h"
#include "base/lines.h"
#include "base/text.h"
#include "capture/lazy_source.h"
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
static const cJSON *parse_leniently(struct reader *reader, struct arena *scratch)
{
	const cJSON *record = json_parse_in(reader->line, scratch, reader->error);
	struct strbuf quoted = STRBUF_INIT;
	struct error ignored;

	if (record || json_has_too_many_values(reader->line))
		return record;
	reader->lazy.lazy_source = NULL;
	arena_release(scratch);
	size_t copied = json_copy_value(&quoted, reader->line);

	strbuf_add(&quoted, reader->line.data + copied, reader->line.size - copied);
	reader->line.size = quoted.size;
	reader->line.data = strbuf_move_to(&quoted, scratch);
	return json_parse_in(reader->line, scratch, &ignored);
}

static bool read_line(struct reader *reader, struct span line, struct arena *scratch,
		      bool *has_header)
{
	reader->line = line;
	const cJSON *record = parse_leniently(reader, scratch);

	if (!record && line.size <= 2 && strchr("{[", line.data[0]))
		return error_set(reader->error, "this is indented JSON, but a capture has "
						"one whole record on each line");
	return record && read_record(reader, record, has_header);
}

static bool read_lines(struct reader *reader, struct lines *lines,
		       const struct lazy_source *lazy_source, struct arena *scratch)
{
	bool has_header = false;
	struct span line;

	for (enum line_status status; (status = lines_next(lines, &line)) != LINE_NONE_LEFT;) {
		reader->place.line++;
		if (status == LINE_UNREADABLE)
			return error_set(reader->error, "cannot read: %s", strerror(errno));
		if (status == LINE_TOO_LONG)
			return error_set(reader->error,
					 "the record is past the limit of %d MiB; put large data "
					 "in blobs/",
					 RECORD_MOST_MIB);
		reader->lazy = (struct lazy_place){ lines->is_utf16 ? NULL : lazy_source,
						    lines_offset(lines, line), line.size };
		if (!is_blank(line) && !read_line(reader, line, scratch, &has_header))
			return false;
		arena_rewind(scratch, &(struct arena){ 0 });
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
	for (size_t i = first; reader->awaited && i < reader->capture->kernels.count; i++) {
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

/* NULL unless the file can and should be read again. */
static const struct lazy_source *lazy_source_for(struct reader *reader, const char *path)
{
	if (!reader->defaults->lazy_sources || !file_is_regular(path))
		return NULL;
	struct lazy_source *lazy_source = ARENA_NEW(reader->arena, struct lazy_source, 1);

	*lazy_source = (struct lazy_source){ path, reader->place.file, reader->arena };
	return lazy_source;
}

bool jsonl_read(struct reader *reader, const char *path, const char *shown_as)
{
	size_t first_kernel = reader->capture->kernels.count;
	size_t first_schedule = reader->capture->schedules.count;
	struct arena scratch = { 0 };
	struct lines lines;

	if (!lines_open(&lines, path, (size_t)RECORD_MOST_MIB << 20))
		return error_set(reader->error, "%s: cannot read: %s", path, strerror(errno));
	reader->folder = path_parent(reader->arena, path);
	reader->place = (struct origin){ shown_as, 0 };
	bool ok = read_lines(reader, &lines, lazy_source_for(reader, path), &scratch) &&
		  check_kernel_ids(reader, first_kernel) && expand_spaces(reader, first_schedule);

	VEC_EACH (space, reader->spaces)
		cJSON_Delete(space->groups);
	VEC_RELEASE(reader->spaces);
	map_release(&reader->kernels);
	arena_release(&reader->listing);
	arena_release(&scratch);
	lines_close(&lines);
	return ok || error_prefix(reader->error, "%s:%u: ", shown_as, reader->place.line);
}

bool jsonl_recognises(const char *path)
{
	struct span line = { 0 };
	enum line_status status;
	struct error ignored;
	struct lines lines;

	if (!lines_open(&lines, path, (size_t)RECORD_MOST_MIB << 20))
		return false;
	while ((status = lines_next(&lines, &line)) == LINE_READ && is_blank(line))
		;
	cJSON *record = status == LINE_READ ? json_parse(line, &ignored) : NULL;
	bool typed = json_get_string(record, "type");

	cJSON_Delete(record);
	lines_close(&lines);
	return typed;
}
