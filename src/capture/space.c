/* space.c - a kernel's tuning space, expanded into the candidates of a search.
 *
 * Each choice of -D values becomes a kernel, and each schedule that launches the original becomes
 * a search with one candidate for each choice.
 */
#include "base/tokens.h"
#include "capture/reader.h"

enum { MOST_CHOICES = 4096, MOST_DEFINES = 32 };

struct choice {
	struct kernel *kernel;
	const char *label;          /* "[TILE=16,UNROLL=4]" */
	uint32_t grid[3], block[3]; /* zeros: as the launch has it */
	bool has_shared;
	uint32_t shared;
};

struct expansion {
	struct reader *reader;
	const struct kernel *original;
	const char *names[MOST_DEFINES], *values[MOST_DEFINES];
	size_t define_count;
	VEC(struct choice) choices;
};

static bool read_factor(const struct expansion *state, struct span word, uint64_t *factor)
{
	const char *text = arena_copy(state->reader->arena, word.data, word.size);

	for (size_t i = 0; i < state->define_count; i++)
		if (span_is(word, state->names[i]))
			text = state->values[i];
	return dtype_parse(DTYPE_U32, text, factor);
}

/* A number, or numbers and defines joined by * and /, from left to right; division rounds up. */
static bool read_size(const struct expansion *state, const cJSON *value, uint32_t *out)
{
	struct span rest = span_of(cJSON_GetStringValue(value)), sign = span_of("*");
	uint64_t size = 1, factor = 0;
	bool ok = rest.data || json_to_u64(value, &size);

	while (ok && rest.data && sign.size) {
		ok = read_factor(state, token_take(&rest), &factor) &&
		     (span_is(sign, "*") || (span_is(sign, "/") && factor));
		if (ok)
			size = span_is(sign, "*") ? size * factor : (size + factor - 1) / factor;
		ok = ok && size <= UINT32_MAX;
		sign = token_take(&rest);
	}
	*out = (uint32_t)size;
	return (ok && size <= UINT32_MAX) ||
	       error_set(state->reader->error,
			 "a size must be a whole number, or text such as \"1024/TILE\"");
}

static bool read_sizes(const struct expansion *state, const cJSON *group, const char *key,
		       uint32_t sizes[3])
{
	const cJSON *array;

	if (!field_array(state->reader, group, key, OPTIONAL, &array))
		return false;
	int count = cJSON_GetArraySize(array);

	for (int i = 0; array && i < 3; i++) {
		sizes[i] = 1;
		if (i < count && !read_size(state, cJSON_GetArrayItem(array, i), &sizes[i]))
			return error_prefix(state->reader->error, "\"%s\": ", key);
		if (!sizes[i] || !count || count > 3)
			return error_set(state->reader->error,
					 "\"%s\" must be one to three sizes from 1 up", key);
	}
	return true;
}

/* Spaces multiply, so that a few lines could fill any memory. */
static bool count_expanded(struct reader *reader, size_t more)
{
	reader->expanded += more;
	return reader->expanded <= MOST_EXPANDED ||
	       error_set(reader->error,
			 "the capture's spaces expand past the limit of %d kernels and launches",
			 MOST_EXPANDED);
}

static bool add_choice(struct expansion *state, const cJSON *group)
{
	struct reader *reader = state->reader;
	struct choice choice = { .kernel = ARENA_NEW(reader->arena, struct kernel, 1),
				 .has_shared = json_get(group, "shared") };
	struct kernel *kernel = choice.kernel;
	struct strbuf label = STRBUF_INIT;
	struct strings options = { 0 };

	if (state->choices.count == MOST_CHOICES)
		return error_set(reader->error, "it gives more than %d combinations", MOST_CHOICES);
	if (!count_expanded(reader, 1) || !read_sizes(state, group, "grid", choice.grid) ||
	    !read_sizes(state, group, "block", choice.block) ||
	    (choice.has_shared && !read_size(state, json_get(group, "shared"), &choice.shared)))
		return false;
	*kernel = *state->original;
	VEC_EACH (option, state->original->options)
		VEC_PUSH(options, *option);
	for (size_t i = 0; i < state->define_count; i++) {
		strbuf_printf(&label, "%c%s=%s", i ? ',' : '[', state->names[i], state->values[i]);
		VEC_PUSH(options,
			 arena_printf(reader->arena, "-D%s=%s", state->names[i], state->values[i]));
	}
	kernel->options = arena_strings(reader->arena, &options);
	VEC_RELEASE(options);
	strbuf_putc(&label, ']');
	choice.label = strbuf_move_to(&label, reader->arena);
	kernel->id = arena_printf(reader->arena, "%s%s", kernel->id, choice.label);
	kernel_identify(kernel);
	VEC_PUSH(reader->capture->kernels, kernel);
	VEC_PUSH(state->choices, choice);
	return true;
}

static bool choose(struct expansion *state, const cJSON *group, const cJSON *define);

static bool choose_value(struct expansion *state, const cJSON *group, const cJSON *define,
			 const cJSON *value)
{
	struct arena *arena = state->reader->arena;

	if (!cJSON_IsString(value) && !cJSON_IsNumber(value))
		return error_set(state->reader->error,
				 "the values of '%s' must be numbers or strings", define->string);
	state->names[state->define_count] = define->string;
	state->values[state->define_count++] =
		cJSON_IsString(value) ? value->valuestring
				      : arena_printf(arena, "%.15g", value->valuedouble);
	bool ok = choose(state, group, define->next);

	state->define_count--;
	return ok;
}

/* Every combination of this define's values with those of the defines after it. */
static bool choose(struct expansion *state, const cJSON *group, const cJSON *define)
{
	const cJSON *value;

	if (!define)
		return add_choice(state, group);
	if (!cJSON_IsArray(define) || !define->child)
		return choose_value(state, group, define, define);
	cJSON_ArrayForEach (value, define)
		if (!choose_value(state, group, define, value))
			return false;
	return true;
}

static bool read_group(struct expansion *state, const cJSON *group)
{
	const cJSON *defines = json_get(group, "defines");

	if (!cJSON_IsObject(defines) || !defines->child ||
	    cJSON_GetArraySize(defines) > MOST_DEFINES)
		return error_set(state->reader->error,
				 "\"defines\" must map 1 to %d names to values", MOST_DEFINES);
	return choose(state, group, defines->child);
}

static struct schedule candidate_of(const struct expansion *state, const struct schedule *schedule,
				    const struct choice *choice)
{
	struct arena *arena = state->reader->arena;
	struct schedule candidate = *schedule;

	candidate.search = schedule->search ? schedule->search : schedule->name;
	candidate.name = arena_printf(arena, "%s%s", schedule->name, choice->label);
	candidate.ops = ARENA_COPY(arena, schedule->ops, schedule->op_count);
	for (struct op *op = candidate.ops; op < candidate.ops + candidate.op_count; op++) {
		if (op->kernel != state->original)
			continue;
		op->kernel = choice->kernel;
		if (choice->grid[0])
			memcpy(op->grid, choice->grid, sizeof op->grid);
		if (choice->block[0])
			memcpy(op->block, choice->block, sizeof op->block);
		if (choice->has_shared)
			op->shared = choice->shared;
	}
	return candidate;
}

static bool launches(const struct schedule *schedule, const struct kernel *kernel)
{
	for (size_t i = 0; i < schedule->op_count; i++)
		if (schedule->ops[i].kernel == kernel)
			return true;
	return false;
}

static bool expand_schedules(struct expansion *state, size_t first)
{
	struct capture *capture = state->reader->capture;

	for (size_t i = first, end = capture->schedules.count; i < end; i++) {
		struct schedule schedule = capture->schedules.items[i];

		if (!launches(&schedule, state->original))
			continue;
		if (!count_expanded(state->reader, state->choices.count * schedule.op_count))
			return false;
		capture->schedules.items[i] = candidate_of(state, &schedule, state->choices.items);
		for (size_t c = 1; c < state->choices.count; c++)
			VEC_PUSH(capture->schedules,
				 candidate_of(state, &schedule, &state->choices.items[c]));
	}
	return true;
}

/* Without its defines it would not compile. */
static void drop_original(struct capture *capture, struct kernel *original)
{
	VEC_EACH (kernel, capture->kernels)
		if (*kernel == original)
			*kernel = capture->kernels.items[--capture->kernels.count];
}

bool space_expand(struct reader *reader, const struct space *space, size_t first_schedule)
{
	struct expansion state = { .reader = reader, .original = space->kernel };
	bool listed = cJSON_IsArray(space->groups) && space->groups->child, ok = true;

	reader->place = space->kernel->place;
	for (const cJSON *group = listed ? space->groups->child : space->groups; ok && group;
	     group = listed ? group->next : NULL)
		ok = read_group(&state, group);
	ok = ok && state.choices.count && expand_schedules(&state, first_schedule);
	VEC_RELEASE(state.choices);
	if (ok)
		drop_original(reader->capture, space->kernel);
	return ok || error_prefix(reader->error, "kernel '%s': \"space\": ", space->kernel->id);
}
