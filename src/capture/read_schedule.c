/* read_schedule.c - the "schedule" record: buffers, and the launches, copies and fills on them.
 */
#include <inttypes.h>

#include "base/sample.h"
#include "base/text.h"
#include "capture/reader.h"

/* Looking through so many is quicker than a map. */
enum { FEW_BUFFERS = 8 };

static const char null_pointer[sizeof(uint64_t)];

/* Most launches take nothing else, and all of those share this. */
static struct arg only_pointers[] = {
	[0 ... 31] = { ARG_BUFFER, DTYPE_U64, { null_pointer, sizeof null_pointer } }
};

struct schedule_reader {
	struct reader *reader;
	struct schedule *schedule;
	struct map ids, names;      /* of buffers; `ids` only past the first FEW_BUFFERS */
	VEC(struct reference) refs; /* of the op being read */
	VEC(struct arg) args;
};

static bool read_values(struct reader *reader, const cJSON *values, struct buffer *buffer)
{
	size_t count = (size_t)cJSON_GetArraySize(values), index = 0;
	char *bytes = arena_alloc(reader->arena, count, dtypes[buffer->dtype].size);
	const cJSON *value;
	uint64_t bits;

	cJSON_ArrayForEach (value, values) {
		if (!value_scalar(reader, value, buffer->dtype, &bits))
			return error_prefix(reader->error, "\"contents\", element %zu: ", index);
		dtype_store(buffer->dtype, bytes, index++, bits);
	}
	buffer->contents = (struct span){ bytes, count * dtypes[buffer->dtype].size };
	return true;
}

static bool read_contents(struct reader *reader, const cJSON *item, struct buffer *buffer)
{
	const cJSON *contents = json_get(item, "contents");
	bool ok;

	if (!contents)
		return true;
	if (cJSON_IsArray(contents))
		ok = read_values(reader, contents, buffer);
	else if (cJSON_IsString(contents))
		ok = value_hex(reader, contents, &buffer->contents);
	else
		ok = field_bytes(reader, item, "contents", REQUIRED, &buffer->contents);
	if (ok && buffer->contents.size != buffer->size)
		return error_set(reader->error,
				 "its contents are %zu bytes, but its size is %" PRIu64,
				 buffer->contents.size, buffer->size);
	return ok;
}

/* The first that has it, among those read so far; or NULL. */
static const struct buffer *find_buffer(const struct schedule_reader *state, const char *id)
{
	const struct schedule *schedule = state->schedule;

	for (size_t i = 0; i < MIN_OF(schedule->buffer_count, FEW_BUFFERS); i++)
		if (text_is_word(schedule->buffers[i].id, id))
			return &schedule->buffers[i];
	return map_get(&state->ids, span_of(id));
}

static bool read_buffer(struct schedule_reader *state, const cJSON *json, struct buffer *to)
{
	struct reader *reader = state->reader;

	if (!READ_FIELDS(BUFFER_FIELDS))
		return false;
	if (state->schedule->buffer_count > FEW_BUFFERS)
		map_keep_first(&state->ids, span_of(to->id), to);
	if (find_buffer(state, to->id) != to)
		return error_set(reader->error, "the id '%s' is repeated", to->id);
	if (to->name && map_keep_first(&state->names, span_of(to->name), to) != to)
		return error_set(reader->error, "the name '%s' is repeated", to->name);
	if (to->size % dtypes[to->dtype].size)
		return error_set(reader->error, "%" PRIu64 " bytes are not a whole number of %s",
				 to->size, dtypes[to->dtype].name);
	if (to->sample.size % SAMPLE_ROW || to->sample.size > to->size)
		return error_set(reader->error,
				 "its sample must be whole rows of %d bytes, and no larger than it",
				 SAMPLE_ROW);
	return read_contents(reader, json, to);
}

/* `ref` comes with what its context tells: the argument, the position and the usual access. */
static bool read_reference(struct schedule_reader *state, const cJSON *item, struct reference ref)
{
	static const char *const accesses[] = { NULL, "r", "w", "rw" };
	struct reader *reader = state->reader;
	const char *id = json_get_string(item, "buffer"), *access = NULL;

	if (!id)
		return error_set(reader->error, "\"buffer\" must be a buffer's id");
	const struct buffer *buffer = find_buffer(state, id);

	if (!buffer)
		return error_set(reader->error, "unknown buffer id '%s'", id);
	if (!field_number(reader, item, "offset", OPTIONAL, buffer->size, &ref.offset) ||
	    !field_word(reader, item, "access", OPTIONAL, &access))
		return error_prefix(reader->error, "buffer '%s': ", id);
	for (enum access known = ACCESS_READ; !ref.access && known <= ACCESS_BOTH; known++)
		if (text_equal(access, accesses[known]))
			ref.access = known;
	if (access && !ref.access)
		return error_set(reader->error, "\"access\" is '%s', not r, w or rw", access);
	ref.buffer = (size_t)(buffer - state->schedule->buffers);
	VEC_PUSH(state->refs, ref);
	return true;
}

static int reference_order(const void *left, const void *right)
{
	const struct reference *a = left, *b = right;

	return (a->at > b->at) - (a->at < b->at);
}

static bool read_struct(struct schedule_reader *state, const cJSON *item, size_t index,
			struct arg *arg)
{
	struct reader *reader = state->reader;
	const cJSON *pointers, *pointer;
	size_t first = state->refs.count;

	arg->form = ARG_BYTES;
	if (!value_hex(reader, json_get(item, "bytes"), &arg->bytes) ||
	    !field_array(reader, item, "pointers", OPTIONAL, &pointers))
		return false;
	cJSON_ArrayForEach (pointer, pointers) {
		struct reference ref = { .arg = index };
		uint64_t at;

		if (!field_number(reader, pointer, "at", REQUIRED, UINT32_MAX, &at) ||
		    !field_tensor_map(reader, pointer, OPTIONAL, &ref.map))
			return false;
		size_t size = ref.map ? TENSOR_MAP_BYTES : sizeof(uint64_t);

		if (at + size > arg->bytes.size)
			return error_set(reader->error,
					 "a %s at %" PRIu64 " does not fit in %zu bytes",
					 ref.map ? "tensor map" : "pointer", at, arg->bytes.size);
		ref.at = (uint32_t)at;
		if (!read_reference(state, pointer, ref))
			return false;
		/* The address that the producer saw means nothing here. */
		memset((char *)arg->bytes.data + at, 0, size);
	}
	if (state->refs.count > first)
		qsort(state->refs.items + first, state->refs.count - first,
		      sizeof(struct reference), reference_order);
	return true;
}

static bool read_scalar(struct reader *reader, const cJSON *item, struct arg *arg)
{
	const cJSON *member, *value = NULL;
	uint64_t bits;

	if (!cJSON_IsObject(item))
		return error_set(reader->error,
				 "unknown argument form: expected an object such as {\"i32\": 1}");
	cJSON_ArrayForEach (member, item) {
		enum dtype dtype = dtype_named(span_of(member->string));

		if (dtype == DTYPE_COUNT || dtype == DTYPE_BYTES)
			continue;
		if (value)
			return error_set(reader->error, "it is both %s and %s", value->string,
					 member->string);
		value = member;
		arg->dtype = dtype;
	}
	if (!value)
		return error_set(reader->error,
				 "unknown argument form '%s': expected buffer, bytes or a dtype",
				 item->child ? item->child->string : "");
	if (!value_scalar(reader, value, arg->dtype, &bits))
		return false;
	arg->form = ARG_SCALAR;
	arg->bytes.size = dtypes[arg->dtype].size;
	arg->bytes.data = arena_copy(reader->arena, &bits, arg->bytes.size);
	return true;
}

static bool read_arg(struct schedule_reader *state, const cJSON *item, size_t index,
		     struct arg *arg)
{
	if (json_get(item, "bytes"))
		return read_struct(state, item, index, arg);
	if (!json_get(item, "buffer"))
		return read_scalar(state->reader, item, arg);
	*arg = only_pointers[0];
	return read_reference(state, item, (struct reference){ .arg = index });
}

bool record_read_sizes(struct reader *reader, const cJSON *json, struct op *to)
{
	return READ_FIELDS(LAUNCH_SIZE_FIELDS);
}

static bool read_globals(struct schedule_reader *state, const cJSON *item)
{
	struct reader *reader = state->reader;
	const cJSON *globals, *global;

	if (!field_array(reader, item, "globals", OPTIONAL, &globals))
		return false;
	cJSON_ArrayForEach (global, globals) {
		if (!read_reference(state, global, (struct reference){ .arg = ARG_OF_GLOBAL }))
			return error_prefix(reader->error, "\"globals\": ");
		const struct reference *ref = &state->refs.items[state->refs.count - 1];
		const struct buffer *buffer = &state->schedule->buffers[ref->buffer];

		if (!buffer->global)
			return error_set(reader->error,
					 "\"globals\": buffer '%s' has no \"global\"", buffer->id);
	}
	return true;
}

static bool read_stored_map(struct schedule_reader *state, const cJSON *item)
{
	struct reader *reader = state->reader;
	struct reference place = { .arg = ARG_OF_MAP, .access = ACCESS_READ },
			 tensor = { .arg = ARG_OF_MAP };

	if (!read_reference(state, json_get(item, "in"), place))
		return error_prefix(reader->error, "\"in\": ");
	place = state->refs.items[state->refs.count - 1];
	if (place.offset + TENSOR_MAP_BYTES > state->schedule->buffers[place.buffer].size)
		return error_set(reader->error, "a map at %" PRIu64 " does not fit in buffer '%s'",
				 place.offset, state->schedule->buffers[place.buffer].id);
	return field_tensor_map(reader, item, REQUIRED, &tensor.map) &&
	       read_reference(state, item, tensor);
}

static bool read_stored_maps(struct schedule_reader *state, const cJSON *launch)
{
	const cJSON *maps, *item;

	if (!field_array(state->reader, launch, "stored_maps", OPTIONAL, &maps))
		return false;
	cJSON_ArrayForEach (item, maps)
		if (!read_stored_map(state, item))
			return error_prefix(state->reader->error, "\"stored_maps\": ");
	return true;
}

static struct arg *keep_args(struct schedule_reader *state)
{
	bool plain = state->args.count <= COUNT_OF(only_pointers);

	VEC_EACH (arg, state->args)
		plain = plain && arg->form == ARG_BUFFER;
	if (plain)
		return only_pointers;
	return ARENA_COPY(state->reader->arena, state->args.items, state->args.count);
}

static bool read_launch(struct schedule_reader *state, const cJSON *json, struct op *to)
{
	struct reader *reader = state->reader;
	const char *id = json_get_string(json, "kernel");
	const cJSON *args, *arg;

	if (!id)
		return error_set(reader->error, "\"kernel\" must be a kernel's id");
	if (!READ_FIELDS(LAUNCH_FIELDS) || !field_array(reader, json, "args", OPTIONAL, &args))
		return false;
	to->kernel = reader_kernel(reader, id);
	state->args.count = 0;
	cJSON_ArrayForEach (arg, args) {
		VEC_PUSH(state->args, (struct arg){ 0 });
		if (!read_arg(state, arg, to->arg_count, &state->args.items[to->arg_count]))
			return error_prefix(reader->error, "argument %zu: ", to->arg_count + 1);
		to->arg_count++;
	}
	to->args = keep_args(state);
	return read_globals(state, json) && read_stored_maps(state, json);
}

static bool read_end(struct schedule_reader *state, const cJSON *item, const char *key,
		     enum access access)
{
	return read_reference(state, json_get(item, key), (struct reference){ .access = access }) ||
	       error_prefix(state->reader->error, "\"%s\": ", key);
}

/* Without a size, a copy or fill goes as far as its buffers allow. */
static bool read_extent(struct schedule_reader *state, const cJSON *item, struct op *op)
{
	op->size = LARGEST_BUFFER;
	VEC_EACH (ref, state->refs)
		op->size =
			MIN_OF(op->size, state->schedule->buffers[ref->buffer].size - ref->offset);
	return field_number(state->reader, item, "size", OPTIONAL, op->size, &op->size);
}

static bool read_fill(struct schedule_reader *state, const cJSON *item, struct op *op)
{
	struct reader *reader = state->reader;

	op->args = ARENA_NEW(reader->arena, struct arg, 1);
	op->arg_count = 1;
	if (!read_end(state, item, "to", ACCESS_WRITE) || !read_extent(state, item, op))
		return false;
	if (!read_scalar(reader, json_get(item, "value"), op->args))
		return error_prefix(reader->error, "\"value\": ");
	return op->size % op->args->bytes.size == 0 ||
	       error_set(reader->error, "%" PRIu64 " bytes are not a whole number of %s", op->size,
			 dtypes[op->args->dtype].name);
}

static bool read_op(struct schedule_reader *state, const cJSON *item, struct op *op)
{
	const char *kind = "launch";

	if (!field_word(state->reader, item, "op", OPTIONAL, &kind))
		return false;
	if (text_equal(kind, "launch"))
		return read_launch(state, item, op);
	if (text_equal(kind, "fill")) {
		op->kind = OP_FILL;
		return read_fill(state, item, op);
	}
	if (!text_equal(kind, "copy"))
		return error_set(state->reader->error,
				 "unknown op '%s': this kreplay knows launch, copy and fill", kind);
	op->kind = OP_COPY;
	return read_end(state, item, "to", ACCESS_WRITE) &&
	       read_end(state, item, "from", ACCESS_READ) && read_extent(state, item, op);
}

static bool read_gaps(struct reader *reader, const cJSON *record, struct schedule *schedule)
{
	const cJSON *gaps, *item;

	if (!field_array(reader, record, "gaps", OPTIONAL, &gaps))
		return false;
	if (!gaps)
		return true;
	schedule->gaps = ARENA_NEW(reader->arena, struct gap, cJSON_GetArraySize(gaps));
	cJSON_ArrayForEach (item, gaps) {
		struct gap *gap = &schedule->gaps[schedule->gap_count++];

		gap->count = 1;
		if (!field_text(reader, item, "what", REQUIRED, &gap->what) ||
		    !field_number(reader, item, "count", OPTIONAL, UINT64_MAX, &gap->count) ||
		    !field_number(reader, item, "external", OPTIONAL, gap->count, &gap->external))
			return error_prefix(reader->error, "gap %zu: ", schedule->gap_count);
	}
	qsort(schedule->gaps, schedule->gap_count, sizeof(struct gap), strings_order);
	return true;
}

static bool read_body(struct schedule_reader *state, const cJSON *json)
{
	struct reader *reader = state->reader;
	struct schedule *to = state->schedule;
	const cJSON *buffers, *ops, *item;

	if (!READ_FIELDS(SCHEDULE_FIELDS) || !read_gaps(reader, json, to) ||
	    !field_array(reader, json, "buffers", OPTIONAL, &buffers) ||
	    !field_array(reader, json, "launches", REQUIRED, &ops))
		return false;
	to->buffers = ARENA_NEW(reader->arena, struct buffer, cJSON_GetArraySize(buffers));
	cJSON_ArrayForEach (item, buffers)
		if (!read_buffer(state, item, &to->buffers[to->buffer_count++]))
			return error_prefix(reader->error, "buffer %zu: ", to->buffer_count);
	to->ops = ARENA_NEW(reader->arena, struct op, cJSON_GetArraySize(ops));
	cJSON_ArrayForEach (item, ops) {
		struct op *op = &to->ops[to->op_count++];

		state->refs.count = 0;
		if (!read_op(state, item, op))
			return error_prefix(reader->error, "launch %zu: ", to->op_count);
		op->refs = ARENA_NEW(reader->arena, struct reference, state->refs.count);
		VEC_EACH (ref, state->refs)
			op->refs[op->ref_count++] = *ref;
	}
	return true;
}

/* Only its origin and its place are its own. */
static void use_original(struct reader *reader, const cJSON *record, struct schedule *schedule,
			 const struct schedule *original)
{
	*schedule = *original;
	schedule->place = reader->place;
	schedule->origin = (struct origin){ 0 };
	if (!field_origin(reader, record, "origin", OPTIONAL, &schedule->origin))
		BUG("an origin did not read twice alike");
}

bool record_read_schedule(struct reader *reader, const cJSON *record)
{
	struct schedule schedule = { .place = reader->place };
	struct schedule_reader state = { .reader = reader, .schedule = &schedule };
	struct arena mark = *reader->arena;

	if (!field_word(reader, record, "name", REQUIRED, &schedule.name))
		return error_prefix(reader->error, "schedule: ");
	map_prefetch(&reader->offered_schedules, span_of(schedule.name));
	bool ok = read_body(&state, record);

	map_release(&state.ids);
	map_release(&state.names);
	VEC_RELEASE(state.refs);
	VEC_RELEASE(state.args);
	if (!ok)
		return error_prefix(reader->error, "schedule '%s': ", schedule.name);
	const struct schedule *original = dedup_schedule(reader, &schedule);

	if (original) {
		arena_rewind(reader->arena, &mark);
		use_original(reader, record, &schedule, original);
	} else {
		schedule.name = arena_strdup(&reader->capture->name_arena, schedule.name);
	}
	VEC_PUSH(reader->capture->schedules, schedule);
	return true;
}
