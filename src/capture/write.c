#include "capture/write.h"

#include <inttypes.h>
#include <math.h>

#include "base/file.h"
#include "base/map.h"
#include "base/text.h"

/* Larger data goes into a blob, where it is stored once. A source is kept readable for longer. */
enum { INLINE_BYTES = 512, INLINE_TEXT = 2048, INLINE_SOURCE = 32768 };

struct writer {
	struct strbuf out;
	struct arena arena;
	const char *folder;
	struct map blobs;   /* struct span, by address -> its name */
	struct map kernels; /* struct kernel *, by address -> its id */
	struct error *error;
	bool failed;
};

static void add_string(struct strbuf *out, struct span text)
{
	strbuf_putc(out, '"');
	while (text.size) {
		size_t size = 0;

		while (size < text.size && text.data[size] >= ' ' && text.data[size] < 0x7f &&
		       text.data[size] != '"' && text.data[size] != '\\')
			size++;
		if (size || ((unsigned char)*text.data >= 0x7f && (size = text_char_size(text))))
			strbuf_add(out, text.data, size);
		else if ((unsigned char)*text.data >= 0x80)
			strbuf_puts(out, "\\ufffd");
		else if (*text.data == '\n' || *text.data == '\t')
			strbuf_puts(out, *text.data == '\n' ? "\\n" : "\\t");
		else
			strbuf_printf(out, *text.data < ' ' ? "\\u%04x" : "\\%c", *text.data);
		size = MAX_OF(size, 1);
		text = (struct span){ text.data + size, text.size - size };
	}
	strbuf_putc(out, '"');
}

static void add_hex(struct strbuf *out, struct span bytes)
{
	strbuf_putc(out, '"');
	for (size_t i = 0; i < bytes.size; i++) {
		strbuf_putc(out, "0123456789abcdef"[(unsigned char)bytes.data[i] >> 4]);
		strbuf_putc(out, "0123456789abcdef"[bytes.data[i] & 15]);
	}
	strbuf_putc(out, '"');
}

/* Starts an element of the open array, or with a key a member of the open object. */
static void begin(struct strbuf *out, const char *key)
{
	if (out->size && !strchr("{[\n", out->data[out->size - 1]))
		strbuf_putc(out, ',');
	if (key) {
		add_string(out, span_of(key));
		strbuf_putc(out, ':');
	}
}

static void put_raw(struct strbuf *out, const char *key, const char *json)
{
	if (json) {
		begin(out, key);
		strbuf_puts(out, json);
	}
}

static void put_text(struct strbuf *out, const char *key, const char *text)
{
	if (text) {
		begin(out, key);
		add_string(out, span_of(text));
	}
}

static void put_number(struct strbuf *out, const char *key, uint64_t number)
{
	begin(out, key);
	strbuf_printf(out, "%" PRIu64, number);
}

static bool is_text(struct span data)
{
	for (size_t at = 0, size; at < data.size; at += size) {
		size = text_char_size((struct span){ data.data + at, data.size - at });
		if (!size || !data.data[at])
			return false;
	}
	return true;
}

static const char *store_blob(struct writer *writer, struct span data)
{
	struct span key = { arena_copy(&writer->arena, &data, sizeof data), sizeof data };
	void **name = map_slot(&writer->blobs, key);

	if (!*name) {
		struct digest digest = digest_of(data);
		char *path = arena_printf(&writer->arena, "%s/blobs/%s", writer->folder,
					  digest_hex(&digest).text);

		if (!writer->failed && !file_is_regular(path))
			writer->failed = !file_write(path, data, writer->error);
		*name = (void *)path_name(path);
	}
	return *name;
}

/* A `text_limit` of 0 is for where a string would be read as hex. */
static void put_data(struct writer *writer, const char *key, struct span data, size_t text_limit)
{
	struct strbuf *out = &writer->out;

	if (!data.data)
		return;
	begin(out, key);
	if (text_limit && data.size <= text_limit && is_text(data)) {
		add_string(out, data);
	} else if (data.size <= INLINE_BYTES) {
		strbuf_puts(out, "{\"hex\":");
		add_hex(out, data);
		strbuf_putc(out, '}');
	} else {
		strbuf_printf(out, "{\"blob\":\"%s\"}", store_blob(writer, data));
	}
}

static void put_strings(struct strbuf *out, const char *key, const struct strings *strings)
{
	if (!strings->count)
		return;
	put_raw(out, key, "[");
	VEC_EACH (text, *strings)
		put_text(out, NULL, *text);
	strbuf_putc(out, ']');
}

static void put_origin(struct strbuf *out, const char *key, struct origin origin)
{
	if (!origin.file)
		return;
	put_raw(out, key, "{");
	put_text(out, "file", origin.file);
	if (origin.line)
		put_number(out, "line", origin.line);
	strbuf_putc(out, '}');
}

static void put_dimensions(struct strbuf *out, const char *key, const uint32_t sizes[3])
{
	if (!sizes[0])
		return;
	begin(out, key);
	strbuf_printf(out, "[%u,%u,%u]", sizes[0], sizes[1], sizes[2]);
}

#define PUT_text(key, rule, value) put_text(out, key, value)
#define PUT_flag(key, rule, value) put_raw(out, key, (value) ? "true" : NULL)
#define PUT_size(key, rule, value)                                                                 \
	((value) || (rule)&REQUIRED ? put_number(out, key, value) : (void)0)
#define PUT_int PUT_size
#define PUT_dimensions(key, rule, value) put_dimensions(out, key, value)
#define PUT_dtype(key, rule, value) put_text(out, key, (value) ? dtypes[value].name : NULL)
#define PUT_strings(key, rule, value) put_strings(out, key, &(value))
#define PUT_code(key, rule, value) put_data(writer, key, value, INLINE_TEXT)
#define PUT_bytes(key, rule, value) put_data(writer, key, value, 0)
#define PUT_origin(key, rule, value) put_origin(out, key, value)
/* Puts a member of *from. */
#define PUT_FIELD(type, member, key, rule) PUT_##type(key, rule, from->member);

static bool has_tensor_maps(const struct capture *capture)
{
	VEC_EACH (schedule, capture->schedules)
		for (size_t i = 0; i < schedule->op_count; i++)
			if (op_has_tensor_map(&schedule->ops[i]))
				return true;
	return false;
}

static void write_header(struct strbuf *out, const struct capture *capture, const char *part)
{
	const char *names[2];
	struct strings features = { .items = names };

	if (capture->regenerated)
		names[features.count++] = FEATURE_REGENERATED;
	if (has_tensor_maps(capture))
		names[features.count++] = FEATURE_TENSOR_MAPS;
	strbuf_printf(out, "{\"type\":\"capture\",\"version\":%d", CAPTURE_VERSION);
	put_strings(out, "requires", &features);
	put_text(out, "producer", capture->producer);
	put_text(out, "commit", capture->commit);
	put_text(out, "compiler", capture->compiler);
	put_text(out, "driver", capture->driver);
	put_text(out, "device", capture->device);
	put_text(out, "variant", capture->variant);
	put_text(out, "part", part);
	PUT_flag("partial", OPTIONAL, capture->partial);
	strbuf_printf(out, ",\"exit_status\":%d}\n", capture->exit_status);
}

static void put_includes(struct writer *writer, const struct kernel *kernel, bool on_disk)
{
	bool any = false;

	for (size_t i = 0; i < kernel->include_count; i++) {
		if (kernel->includes[i].on_disk != on_disk)
			continue;
		if (!any)
			put_raw(&writer->out, on_disk ? "files" : "headers", "{");
		put_data(writer, kernel->includes[i].name, kernel->includes[i].text, INLINE_TEXT);
		any = true;
	}
	if (any)
		strbuf_putc(&writer->out, '}');
}

static void put_shortfall(struct strbuf *out, const struct shortfall *shortfall)
{
	if (!shortfall->kind)
		return;
	put_raw(out, "shortfall", "{");
	put_text(out, "kind", shortfalls[shortfall->kind].name);
	put_text(out, "message", shortfall->message);
	put_text(out, "log", shortfall->log);
	strbuf_putc(out, '}');
}

static struct span kernel_key(const struct kernel *const *kernel)
{
	return (struct span){ (const char *)kernel, sizeof *kernel };
}

static void write_kernel(struct writer *writer, const struct kernel *const *listed)
{
	const struct kernel *from = *listed;
	struct strbuf *out = &writer->out;
	char *id = arena_printf(&writer->arena, "k%zu", writer->kernels.count);

	if (map_keep_first(&writer->kernels, kernel_key(listed), id) != id)
		return;
	strbuf_printf(out, "{\"type\":\"kernel\",\"id\":\"%s\"", id);
	put_text(out, "name", from->name);
	put_text(out, "language", from->language_name);
	KERNEL_FIELDS(PUT_FIELD)
	put_shortfall(out, &from->shortfall);
	put_data(writer, "source", from->source, INLINE_SOURCE);
	put_includes(writer, from, false);
	put_includes(writer, from, true);
	put_raw(out, "input", from->input);
	strbuf_puts(out, "}\n");
}

static void put_buffer(struct writer *writer, const struct buffer *from)
{
	struct strbuf *out = &writer->out;

	put_raw(out, NULL, "{");
	BUFFER_FIELDS(PUT_FIELD)
	put_data(writer, "contents", from->contents, 0);
	strbuf_putc(out, '}');
}

static void put_tensor_map(struct strbuf *out, const struct tensor_map *map)
{
	put_raw(out, "tensor_map", "{");
	for (const struct tensor_map_field *field = tensor_map_fields; field->key; field++) {
		if (tensor_map_count(map, field)) {
			begin(out, field->key);
			tensor_map_format(map, field, out);
		}
	}
	strbuf_putc(out, '}');
}

static void put_reference(struct strbuf *out, const char *key, const struct schedule *schedule,
			  const struct op *op, const struct reference *ref)
{
	static const char *const accesses[] = { NULL, "r", "w", "rw" };

	put_raw(out, key, "{");
	if (ref->arg == ARG_OF_MAP && ref->map)
		put_reference(out, "in", schedule, op, ref - 1);
	if (op->kind == OP_LAUNCH && ref->arg < op->arg_count &&
	    op->args[ref->arg].form == ARG_BYTES)
		put_number(out, "at", ref->at);
	put_text(out, "buffer", schedule->buffers[ref->buffer].id);
	if (ref->offset)
		put_number(out, "offset", ref->offset);
	if (op->kind == OP_LAUNCH)
		put_text(out, "access", accesses[ref->access]);
	if (ref->map)
		put_tensor_map(out, ref->map);
	strbuf_putc(out, '}');
}

/* Whatever a JSON number might not carry exactly goes as a string of digits or of bits. */
static void put_scalar(struct strbuf *out, const char *key, const struct arg *arg)
{
	uint64_t bits = dtype_load(arg->dtype, arg->bytes.data, 0);
	double value = dtype_to_double(arg->dtype, bits);

	put_raw(out, key, "{");
	begin(out, dtypes[arg->dtype].name);
	if (dtypes[arg->dtype].class != CLASS_FLOAT && fabs(value) < 0x1p53)
		strbuf_printf(out, "%.0f}", value);
	else if (dtypes[arg->dtype].class == CLASS_FLOAT && (isnormal(value) || !bits))
		strbuf_printf(out, "%.17g}", value);
	else
		strbuf_printf(out, "\"0x%" PRIx64 "\"}", bits);
}

/* Puts the references of one argument, or the globals, as an array; nothing if there are none. */
static void put_references(struct strbuf *out, const char *key, const struct schedule *schedule,
			   const struct op *op, size_t arg)
{
	bool any = false;

	for (size_t i = 0; i < op->ref_count; i++) {
		if (op->refs[i].arg != arg || (arg == ARG_OF_MAP && !op->refs[i].map))
			continue;
		if (!any && key)
			put_raw(out, key, "[");
		put_reference(out, NULL, schedule, op, &op->refs[i]);
		any = true;
	}
	if (any && key)
		strbuf_putc(out, ']');
}

static void put_launch(struct writer *writer, const struct schedule *schedule,
		       const struct op *from)
{
	struct strbuf *out = &writer->out;
	const char *id = map_get(&writer->kernels, kernel_key(&from->kernel));

	if (!id)
		BUG("a launch names a kernel that its capture lacks");
	put_text(out, "kernel", id);
	LAUNCH_FIELDS(PUT_FIELD)
	put_raw(out, "args", "[");
	for (size_t i = 0; i < from->arg_count; i++) {
		if (from->args[i].form == ARG_SCALAR) {
			put_scalar(out, NULL, &from->args[i]);
		} else if (from->args[i].form == ARG_BUFFER) {
			put_references(out, NULL, schedule, from, i);
		} else {
			put_raw(out, NULL, "{\"bytes\":");
			add_hex(out, from->args[i].bytes);
			put_references(out, "pointers", schedule, from, i);
			strbuf_putc(out, '}');
		}
	}
	strbuf_putc(out, ']');
	put_references(out, "globals", schedule, from, ARG_OF_GLOBAL);
	put_references(out, "stored_maps", schedule, from, ARG_OF_MAP);
}

static void put_op(struct writer *writer, const struct schedule *schedule, const struct op *op)
{
	struct strbuf *out = &writer->out;

	put_raw(out, NULL, "{");
	if (op->kind == OP_LAUNCH) {
		put_launch(writer, schedule, op);
	} else {
		put_text(out, "op", op_label(op));
		put_reference(out, "to", schedule, op, &op->refs[0]);
		if (op->kind == OP_COPY)
			put_reference(out, "from", schedule, op, &op->refs[1]);
		else
			put_scalar(out, "value", op->args);
		put_number(out, "size", op->size);
	}
	strbuf_putc(out, '}');
}

static void write_schedule(struct writer *writer, const struct schedule *from)
{
	struct strbuf *out = &writer->out;

	strbuf_puts(out, "{\"type\":\"schedule\"");
	put_text(out, "name", from->name);
	SCHEDULE_FIELDS(PUT_FIELD)
	if (from->gap_count) {
		put_raw(out, "gaps", "[");
		for (size_t i = 0; i < from->gap_count; i++) {
			put_raw(out, NULL, "{");
			put_text(out, "what", from->gaps[i].what);
			put_number(out, "count", from->gaps[i].count);
			if (from->gaps[i].external)
				put_number(out, "external", from->gaps[i].external);
			strbuf_putc(out, '}');
		}
		strbuf_putc(out, ']');
	}
	put_raw(out, "buffers", "[");
	for (size_t i = 0; i < from->buffer_count; i++)
		put_buffer(writer, &from->buffers[i]);
	strbuf_puts(out, "],\"launches\":[");
	for (size_t i = 0; i < from->op_count; i++)
		put_op(writer, from, &from->ops[i]);
	strbuf_puts(out, "]}\n");
}

bool capture_write(const struct capture *capture, const char *folder, const char *file_name,
		   const char *part, struct error *error)
{
	struct writer writer = { .out = STRBUF_INIT, .folder = folder, .error = error };

	write_header(&writer.out, capture, part);
	VEC_EACH (kernel, capture->kernels)
		if (!(*kernel)->loose)
			write_kernel(&writer, (const struct kernel *const *)kernel);
	VEC_EACH (schedule, capture->schedules)
		write_schedule(&writer, schedule);
	bool ok = !writer.failed &&
		  file_write(arena_printf(&writer.arena, "%s/%s", folder, file_name),
			     strbuf_span(&writer.out), error);

	map_release(&writer.blobs);
	map_release(&writer.kernels);
	arena_release(&writer.arena);
	strbuf_release(&writer.out);
	return ok;
}
