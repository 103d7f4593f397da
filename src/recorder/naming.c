/* What schedules are called, and where in the repository they come from. */
#include "base/file.h"
#include "base/text.h"
#include "recorder/recording.h"

char *path_resolve(struct arena *arena, const char *folder, const char *path)
{
	return path_normalise(arena,
			      arena_printf(arena, "/%s/%s", *path == '/' ? "" : folder, path));
}

/* As Python's tempfile, mktemp and pytest name things. */
static bool looks_temporary(const char *name)
{
	size_t size = strcspn(name, "/");

	return (text_starts(name, "tmp") && size >= 9 &&
		(name[3] == '.' || strcspn(name, "./") == 11)) ||
	       text_starts(name, "pytest-of-");
}

const char *path_in_repository(const struct recording *recording, const char *absolute)
{
	const char *root = recording->settings->root;
	size_t size = strcmp(root, "/") == 0 ? 0 : strlen(root);

	if (strncmp(absolute, root, size) != 0 || (absolute[size] && absolute[size] != '/'))
		return NULL;
	for (const char *at = absolute + size; (at = strchr(at, '/'));)
		if (looks_temporary(++at))
			return NULL;
	return absolute[size] && absolute[size + 1] ? absolute + size + 1 : ".";
}

/* pytest gives paths from its rootdir, which is the working folder or mostly one above it. */
static const char *find_file(struct recording *recording, const char *folder, const char *path)
{
	for (;; folder = path_resolve(recording->arena, folder, "..")) {
		const char *candidate = path_resolve(recording->arena, folder, path);

		if (file_is_regular(candidate))
			return candidate;
		if (strcmp(folder, "/") == 0)
			break;
	}
	const char *from_root = path_resolve(recording->arena, recording->settings->root, path);

	return file_is_regular(from_root) ? from_root : NULL;
}

static struct span defined_name(struct span line, size_t indent)
{
	static const char *const keywords[] = { "def ", "async def ", "class " };
	struct span rest = { line.data + indent, line.size - indent };

	for (size_t i = 0; i < COUNT_OF(keywords); i++) {
		if (span_starts(rest, keywords[i])) {
			const char *name = rest.data + strlen(keywords[i]);

			return (struct span){ name, strcspn(name, " (:[\r\n") };
		}
	}
	return (struct span){ 0 };
}

struct definition {
	unsigned line;
	struct digest code;
};

/* Hashes a Python definition from the end of its name on. Blanks, comments and strings in triple
 * quotes are left out, since those are documentation, or else the kernels themselves.
 * Baselines store the result, so its method must stay. */
static struct digest digest_code(struct span rest, size_t indent)
{
	struct strbuf code = STRBUF_INIT;

	while (rest.size) {
		const char *at = rest.data, *end = NULL;
		size_t step = 1;

		if (span_starts(rest, "\"\"\"") || span_starts(rest, "'''")) {
			end = memmem(at + 3, rest.size - 3, at, 3);
			step = end ? (size_t)(end - at) + 3 : rest.size;
		} else if (*at == '#') {
			step = MAX_OF(strcspn(at, "\n"), 1);
		} else if (*at == '\n') {
			size_t depth = strspn(at + 1, " \t");

			if (depth <= indent && !strchr("\r\n#)]}", at[1 + depth]))
				break;
		} else if (!strchr(" \t\r", *at)) {
			strbuf_putc(&code, *at);
		}
		rest = span_from(rest, step);
	}
	struct digest digest = digest_of(strbuf_span(&code));

	strbuf_release(&code);
	return digest;
}

/* Files each definition under "path::Class::test". Under "path::::test" goes the first of that name
 * in any class, for a test that is inherited. */
static void index_definitions(struct recording *recording, const char *path, struct span text)
{
	struct scope {
		size_t indent;
		const char *key;
	};
	VEC(struct scope) scopes = { 0 };
	const char *end = text.data + text.size;
	unsigned number = 0;

	ARENA_PUSH(recording->arena, scopes, (struct scope){ 0, path });
	for (struct span line; span_take_line(&text, &line);) {
		size_t indent = MIN_OF(strspn(line.data, " \t"), line.size);
		struct span name = defined_name(line, indent);

		number++;
		if (!name.size)
			continue;
		while (scopes.count > 1 && scopes.items[scopes.count - 1].indent >= indent)
			scopes.count--;
		const char *key =
			arena_printf(recording->arena, "%s::%.*s",
				     scopes.items[scopes.count - 1].key, (int)name.size, name.data);
		const char *anywhere = arena_printf(recording->arena, "%s::::%.*s", path,
						    (int)name.size, name.data);
		struct definition *definition = ARENA_NEW(recording->arena, struct definition, 1);
		struct span code = { name.data + name.size, (size_t)(end - name.data) - name.size };

		*definition = (struct definition){ number, digest_code(code, indent) };
		*map_slot(&recording->definitions, span_of(key)) = definition;
		map_keep_first(&recording->definitions, span_of(anywhere), definition);
		ARENA_PUSH(recording->arena, scopes, (struct scope){ indent, key });
	}
}

static struct definition find_definition(struct recording *recording, const char *path,
					 const char *names)
{
	struct strbuf text = STRBUF_INIT;
	struct error ignored;

	if (!map_get(&recording->definitions, span_of(path)) && file_read(path, &text, &ignored)) {
		map_keep_first(&recording->definitions, span_of(path), path);
		text_decode(&text);
		index_definitions(recording, path, strbuf_span(&text));
	}
	strbuf_release(&text);
	const char *key =
		arena_printf(recording->arena, "%s::%.*s", path, (int)strcspn(names, "[@"), names);
	const struct definition *found = map_get(&recording->definitions, span_of(key));

	if (!found)
		found = map_get(&recording->definitions,
				span_of(arena_printf(recording->arena, "%s::::%s", path,
						     strrchr(key, ':') + 1)));
	return found ? *found : (struct definition){ 0 };
}

/* `name` is "file::definition", or "file:line::anything". Returns it without the line. */
static const char *take_origin(struct recording *recording, const struct process *process,
			       const char *name, struct origin *origin, const char **body)
{
	const char *names = strstr(name, "::");

	if (!names)
		return name;
	char *file = arena_copy(recording->arena, name, (size_t)(names - name));
	char *colon = strrchr(file, ':');

	if (colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")]) {
		origin->line = (unsigned)MIN_OF(strtoul(colon + 1, NULL, 10), INT32_MAX);
		*colon = '\0';
	}
	const char *path = *file ? find_file(recording, process->folder, file) : NULL;

	origin->file = path ? path_in_repository(recording, path) : NULL;
	if (origin->file && !origin->line) {
		struct definition definition = find_definition(recording, path, names + 2);

		origin->line = definition.line;
		if (definition.line)
			*body = arena_printf(recording->arena, "%.16s",
					     digest_hex(&definition.code).text);
	}
	return arena_printf(recording->arena, "%s%s",
			    *file == '/' && origin->file ? origin->file : file, names);
}

/* The script or module that an interpreter runs, or else the program. Other arguments are left
 * out, since they are where pids, ports and temporary paths turn up. */
static const char *name_of_process(struct recording *recording, const struct process *process,
				   struct origin *origin)
{
	const struct strings *words = &process->arguments;
	const char *program = words->count ? words->items[0] : "";

	if (text_starts(path_name(program), "python") || text_starts(path_name(program), "pypy")) {
		program = "python";
		for (size_t i = 1; i < words->count && !text_equal(words->items[i], "-c"); i++) {
			const char *word = words->items[i];

			if (text_equal(word, "-m") && i + 1 < words->count)
				return words->items[i + 1];
			i += text_equal(word, "-X") || text_equal(word, "-W");
			if (*word == '-')
				continue;
			const char *path = path_resolve(recording->arena, process->folder, word);

			origin->file =
				file_is_regular(path) ? path_in_repository(recording, path) : NULL;
			program = word;
			break;
		}
	}
	program = path_name(program);
	return origin->file                            ? origin->file
	       : *program && !looks_temporary(program) ? program
						       : "command";
}

struct track *track_named(struct recording *recording, const char *name)
{
	void **slot = map_slot(&recording->tracks_by_name, span_of(name));

	if (!*slot) {
		struct track *track = *slot = ARENA_NEW(recording->arena, struct track, 1);

		track->name = name;
		ARENA_PUSH(recording->arena, recording->tracks, track);
	}
	return *slot;
}

static const char *without_phase(struct arena *arena, const char *test)
{
	static const char *const phases[] = { " (setup)", " (call)", " (teardown)" };

	for (size_t i = 0; i < COUNT_OF(phases); i++)
		if (text_ends(test, phases[i]))
			return arena_copy(arena, test, strlen(test) - strlen(phases[i]));
	return test;
}

struct track *track_for_context(struct recording *recording, const struct process *process,
				enum context_source source, const char *schedule,
				const char *search)
{
	struct origin origin = { 0 };
	const char *name = "pytest, outside any test", *body = NULL;

	if (source == CONTEXT_PYTEST)
		schedule = without_phase(recording->arena, schedule);
	if (*schedule)
		name = take_origin(recording, process, schedule, &origin, &body);
	else if (source != CONTEXT_OUTSIDE_TESTS)
		name = name_of_process(recording, process, &origin);
	/* The newline keeps a search apart from a schedule of the same name. */
	struct track *track = track_named(
		recording, *search ? arena_printf(recording->arena, "\nsearch %s", search) : name);

	track->is_search = *search;
	track->search = *search ? search : NULL;
	track->outside_tests = source == CONTEXT_OUTSIDE_TESTS;
	if (origin.file && (!track->origin.file || strcmp(origin.file, track->origin.file) < 0)) {
		track->origin = origin;
		track->body = body;
	}
	return track;
}
