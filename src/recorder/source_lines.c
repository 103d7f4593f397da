#include "recorder/source_lines.h"

#include "base/file.h"
#include "base/text.h"
#include "binary/line_table.h"
#include "ptx/lexer.h"

enum { LARGEST_FILE_MIB = 8, MOST_LINES = 2000 };

struct source_file {
	const char *name; /* in the repository; or "/" and its own name, if it is outside */
	VEC(struct span) lines;
	bool *kept; /* for the kernel at hand */
};

struct quoter {
	struct recording *recording;
	struct map files; /* by the path that the compiler gave */
};

static bool is_outside(const struct source_file *file)
{
	return *file->name == '/';
}

static struct span load(struct recording *recording, const char *path)
{
	struct error ignored;

	return file_is_regular(path)
		       ? file_load_text(recording->arena, path, LARGEST_FILE_MIB, &ignored)
		       : (struct span){ 0 };
}

/* After `pip install .` the tests run a copy, and a cached cubin may name a checkout that is gone.
 */
static const char *find_original(struct recording *recording, const char *path, struct span *text)
{
	static const char *const folders[] = { "", "/src", "/python" };

	for (const char *tail = path; (tail = strchr(tail + 1, '/'));) {
		for (size_t i = 0; i < COUNT_OF(folders); i++) {
			const char *candidate =
				arena_printf(recording->arena, "%s%s%s", recording->settings->root,
					     folders[i], tail);
			struct span same = text_equal(candidate, path) ? (struct span){ 0 }
								       : load(recording, candidate);

			if (same.data && (!text->data || span_equal(same, *text))) {
				*text = same;
				return path_in_repository(recording, candidate);
			}
		}
	}
	return NULL;
}

static struct source_file *file_named(struct quoter *quoter, const char *given)
{
	struct recording *recording = quoter->recording;
	struct arena *arena = recording->arena;
	struct source_file *file = map_get(&quoter->files, span_of(given));

	if (file)
		return file;
	const char *path = path_resolve(arena, recording->settings->root, given);
	struct span text = load(recording, path);

	file = ARENA_NEW(arena, struct source_file, 1);
	if (text.data && !strstr(path, "-packages/"))
		file->name = path_in_repository(recording, path);
	if (!file->name)
		file->name = find_original(recording, path, &text);
	if (!file->name)
		file->name = arena_printf(arena, "/%s", path_name(path));
	for (struct span line; span_take_line(&text, &line);)
		ARENA_PUSH(arena, file->lines, line);
	file->kept = ARENA_NEW(arena, bool, file->lines.count + 1);
	map_put_tagged(arena, &quoter->files, 0, span_of(given), file);
	return file;
}

/* SIZE_MAX for a line that neither opens nor ends a block, wherever it starts. */
static size_t depth_of(struct span line)
{
	size_t indent = MIN_OF(strspn(line.data, " \t\r"), line.size);

	return indent == line.size || strchr("#)]{/", line.data[indent]) ? SIZE_MAX : indent;
}

/* Keeps the whole definition around a line, since constants and the later lines of a statement have
 * no code of their own. Returns the line that opens it. */
static size_t keep_definition(struct source_file *file, size_t at)
{
	const struct span *lines = file->lines.items;
	size_t first = at, depth = SIZE_MAX;

	for (;; first--) {
		size_t own = depth_of(lines[first]);
		bool encloses = own < depth;

		depth = MIN_OF(depth, own);
		if (!first || !depth ||
		    (encloses && span_starts(span_from(lines[first], own), "def ")))
			break;
	}
	/* A compiler may put a function at its decorator. */
	while (first + 1 < file->lines.count && span_starts(span_from(lines[first], depth), "@"))
		first++;
	for (size_t i = first;
	     i < file->lines.count && (i <= MAX_OF(at, first) || depth_of(lines[i]) > depth); i++)
		file->kept[i] = true;
	return first;
}

static void list_kept(struct source_file *file, size_t *room, struct strbuf *out)
{
	for (size_t i = 0, next = SIZE_MAX; i < file->lines.count; i++) {
		struct span line = file->lines.items[i];

		if (file->kept[i] && *room && !memchr(line.data, '\0', line.size)) {
			if (i != next)
				strbuf_printf(out, "@%zu %s\n", i + 1, file->name);
			strbuf_printf(out, " %.*s\n", (int)line.size, line.data);
			next = i + 1;
			--*room;
		}
		file->kept[i] = false;
	}
}

/* `entry` is NULL for one that is not recorded. */
static void quote(struct quoter *quoter, struct entry_point *entry, const struct line_rows *rows)
{
	if (!entry || entry->kernel.lines.size)
		return;
	struct recording *recording = quoter->recording;
	struct kernel *kernel = &entry->kernel;
	VEC(struct source_file *) files = { 0 };
	struct strbuf out = STRBUF_INIT;
	size_t room = MOST_LINES;

	for (size_t i = 0; i < rows->count; i++) {
		struct source_file *file = file_named(quoter, rows->items[i].file);
		size_t at = rows->items[i].line - 1, known = 0;

		while (known < files.count && files.items[known] != file)
			known++;
		/* The kernel's own file comes first. Other files from outside are libraries. */
		if (at >= file->lines.count || file->kept[at] || (known && is_outside(file)))
			continue;
		size_t first = keep_definition(file, at);

		if (known == files.count)
			VEC_PUSH(files, file);
		if (!kernel->origin.file && !is_outside(file))
			kernel->origin = (struct origin){ file->name, (unsigned)first + 1 };
	}
	VEC_EACH (file, files)
		list_kept(*file, &room, &out);
	if (out.size)
		kernel->lines = span_of(strbuf_move_to(&out, recording->arena));
	VEC_RELEASE(files);
}

static void quote_by_cubin(struct quoter *quoter, const struct program *program,
			   struct arena *arena)
{
	struct error ignored;
	struct elf elf;

	if (!program->cubin.size || !elf_read(&elf, program->cubin, arena, &ignored))
		return;
	const struct line_rows *rows = line_table_read(&elf, arena);

	for (size_t i = 0; i < elf.section_count; i++)
		if (text_starts(elf.sections[i].name, ".text."))
			quote(quoter,
			      map_get(&program->entries,
				      span_of(elf.sections[i].name + strlen(".text."))),
			      &rows[i]);
}

static void quote_by_ptx(struct quoter *quoter, const struct program *program, struct arena *arena)
{
	struct map paths = { 0 }; /* by the number that .file gives them */
	struct entry_point *entry = NULL;
	struct line_rows rows = { 0 };

	if (!program->ptx.size || !span_contains(program->ptx, ".file"))
		return;
	for (struct lexer lexer = lexer_start(program->ptx, NULL); lexer.kind != TOKEN_END;
	     lexer_next(&lexer)) {
		if (!lexer_accept(&lexer, ".file"))
			continue;
		struct span number = lexer_token(&lexer);

		lexer_next(&lexer);
		if (lexer.kind == TOKEN_STRING && lexer.length > 2)
			map_put_tagged(arena, &paths, 0, number,
				       arena_copy(arena, lexer.text + 1, lexer.length - 2));
	}
	for (struct lexer lexer = lexer_start(program->ptx, NULL); lexer.kind != TOKEN_END;
	     lexer_next(&lexer)) {
		if (lexer_accept(&lexer, ".entry") || lexer_is(&lexer, ".func")) {
			quote(quoter, entry, &rows);
			entry = map_get(&program->entries, lexer_token(&lexer));
			rows.count = 0;
		} else if (entry && lexer_accept(&lexer, ".loc")) {
			const char *file = map_get(&paths, lexer_token(&lexer));

			lexer_next(&lexer);
			if (file && lexer.kind == TOKEN_INTEGER)
				ARENA_PUSH(arena, rows,
					   (struct line_row){ 0, file, (unsigned)lexer.value });
		}
	}
	quote(quoter, entry, &rows);
}

void source_lines_attach(struct recording *recording)
{
	struct quoter quoter = { .recording = recording };

	VEC_EACH (program, recording->programs) {
		struct arena scratch = { 0 };

		if ((*program)->model.language == LANGUAGE_CUDA || !(*program)->entries.count)
			continue;
		quote_by_ptx(&quoter, *program, &scratch);
		quote_by_cubin(&quoter, *program, &scratch);
		arena_release(&scratch);
	}
}
