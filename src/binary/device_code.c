#include "binary/device_code.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/machine.h"
#include "base/mapping.h"
#include "base/packed_file.h"
#include "base/parallel.h"
#include "base/text.h"
#include "binary/stored_code.h"

/* Fewer bytes are not worth a thread. */
enum { SHARE_SIZE = 1 << 20 };

/* What can be learnt of a range on any thread. */
struct lookup {
	struct code_module place;
	const struct code_module *in_sibling; /* with the same bytes; or NULL */
};

struct open_output {
	const struct listed_file *file;
	struct packed_file *packed; /* NULL if the bytes are mapped; else they are inflated */
	const struct device_code *sibling; /* or NULL */
	struct span bytes;
	struct code_ranges ranges;
	struct lookup *lookups; /* by range */
	size_t shares;
};

/* A module whose entries are still to be read. */
struct pending {
	struct code_module *module;
	const char *file, *object; /* as messages call them; the second may be NULL */
	struct span stored;        /* absent unless its file is inflated */
};

/* A file of a wheel in memory. A later such file takes over the room. */
struct inflated {
	const struct build_output *output;
	char *bytes;
};

/* The outputs before `end` that no earlier batch had, and those of them that are in a wheel. */
struct batch {
	size_t end, count;
	struct inflated inflated[MOST_THREADS / 2];
};

struct code_reader {
	struct capture *capture;
	struct device_code *code;
	struct error *error;
	const char *shown_as; /* of the file being read */
	VEC(struct pending) pending;
	size_t largest_packed;
	struct batch *coming; /* inflated while the pending modules are read */
	struct arena arenas[MOST_THREADS];
};

/* A quick hash finds it, and its bytes prove it. */
static const struct code_module *find_module(const struct device_code *code,
					     const struct code_module *like, struct span stored)
{
	struct span key = { (const char *)&like->hash, sizeof like->hash }, theirs;
	const struct code_module *known = code ? map_get(&code->by_hash, key) : NULL;
	struct error ignored;

	if (!known || known->form != like->form || !module_load_stored(known, &theirs, &ignored))
		return NULL;
	bool same = span_equal(stored, theirs);

	free((void *)theirs.data);
	return same ? known : NULL;
}

static bool read_pending(struct code_reader *reader, const struct pending *pending, unsigned thread,
			 struct error *error)
{
	struct span loaded = { 0 };
	bool ok = (pending->stored.data || module_load_stored(pending->module, &loaded, error)) &&
		  module_read(pending->module, loaded.data ? loaded : pending->stored,
			      &reader->arenas[thread], &reader->code->surveys, error);

	free((void *)loaded.data);
	return ok || error_prefix(error, "%s: %s%soffset %" PRIu64 ": a module is damaged: ",
				  pending->file, pending->object ? pending->object : "",
				  pending->object ? ": " : "", pending->module->offset);
}

static void forget(const struct open_output *output, struct span part)
{
	if (!output->packed)
		file_map_forget(part);
}

/* Each share is every so many ranges. */
static bool look_up_share(void *context, size_t share, unsigned thread, struct error *error)
{
	const struct open_output *output = context;

	(void)thread, (void)error;
	for (size_t i = share; i < output->ranges.count; i += output->shares) {
		const struct code_range *range = &output->ranges.items[i];
		struct lookup *lookup = &output->lookups[i];

		if (range->form == CODE_OPAQUE)
			continue;
		lookup->place = (struct code_module){
			range->form,       output->file->on_disk,
			output->packed,    (uint64_t)(range->bytes.data - output->bytes.data),
			range->bytes.size, .hash = hash_span(range->bytes)
		};
		lookup->in_sibling = find_module(output->sibling, &lookup->place, range->bytes);
		forget(output, range->bytes);
	}
	return true;
}

/* What was recognised in a host's data is read at once, and gives NULL if it is no module. */
static const struct code_module *
take_module(struct code_reader *reader, const struct lookup *lookup, const struct code_range *range)
{
	struct span stored = range->bytes;
	struct arena *arena = &reader->capture->arena;
	const struct code_module *known = find_module(reader->code, &lookup->place, stored);

	if (known || lookup->in_sibling)
		return known ? known : lookup->in_sibling;
	struct code_module *module = ARENA_NEW(arena, struct code_module, 1);

	*module = lookup->place;
	if (!range->in_host_data)
		VEC_PUSH(reader->pending,
			 (struct pending){ module, reader->shown_as,
					   arena_strdup(arena, range->object),
					   module->packed ? stored : (struct span){ 0 } });
	else if (!module_read(module, stored, arena, NULL, reader->error))
		return NULL;
	map_put_tagged(arena, &reader->code->by_hash, 0,
		       (struct span){ (const char *)&module->hash, sizeof module->hash }, module);
	return module;
}

static void add_range(struct code_reader *reader, const struct listed_file *output,
		      const struct lookup *lookup, const struct code_range *range)
{
	struct arena *arena = &reader->capture->arena;
	const char *name = range->object
				   ? arena_printf(arena, "%s(%s)", output->path, range->object)
				   : output->path;
	const struct code_module *module =
		range->form == CODE_OPAQUE ? NULL : take_module(reader, lookup, range);

	if (module)
		ARENA_PUSH(arena, reader->code->modules, ((struct module_copy){ module, name }));
	else
		ARENA_PUSH(arena, reader->code->opaque,
			   ((struct opaque_code){ name, range->what ? range->what : "embedded code",
						  digest_of(range->bytes) }));
}

/* `inflated` is NULL for a file on disk. */
static bool read_output(struct code_reader *reader, const struct listed_file *file,
			const struct inflated *inflated)
{
	const struct capture *sibling = reader->capture->sibling;
	struct open_output output = { file, inflated ? inflated->output->packed : NULL,
				      .sibling = sibling ? sibling->device_code : NULL };
	struct arena scratch = { 0 };

	if (output.packed)
		output.bytes = (struct span){ inflated->bytes, output.packed->size };
	else if (!file_map(file->on_disk, &output.bytes, reader->error))
		return false;
	bool ok = build_output_split(output.bytes, &scratch, &output.ranges, reader->error);

	forget(&output, output.bytes);
	output.lookups = ARENA_NEW(&scratch, struct lookup, output.ranges.count);
	output.shares = MIN_OF(output.ranges.count, 1 + output.bytes.size / SHARE_SIZE);
	ok = ok && parallel_for(output.shares, look_up_share, &output, reader->error);
	for (size_t i = 0; ok && i < output.ranges.count; i++) {
		add_range(reader, file, &output.lookups[i], &output.ranges.items[i]);
		forget(&output, output.ranges.items[i].bytes);
	}
	arena_release(&scratch);
	if (!output.packed)
		file_unmap(output.bytes);
	return ok;
}

/* Reads the members that the index lists, and gives each to the files that held it. */
static bool read_stored(struct code_reader *reader, const struct listed_file *index)
{
	struct capture *capture = reader->capture;
	struct listed_file fatbin = { STORED_MODULES_FILE,
				      .on_disk = arena_printf(
					      &capture->arena, "%s/" STORED_MODULES_FILE,
					      path_parent(&capture->arena, index->on_disk)) };
	struct device_code members = { 0 }, *code = reader->code;

	reader->code = &members;
	reader->shown_as = path_join(&capture->arena, capture->shown_as, STORED_MODULES_FILE);
	bool ok = read_output(reader, &fatbin, NULL);

	reader->code = code;
	if (!ok)
		return error_prefix(reader->error, STORED_MODULES_FILE ": ");
	return stored_code_read_index(index->on_disk, &members, reader->code, capture,
				      reader->error);
}

static bool take_output(struct code_reader *reader, const struct build_output *output,
			const struct inflated *inflated)
{
	const struct listed_file *file = &output->file;
	const char *what =
		file->role == FILE_SOURCE ? "kernel source" : "a file that may hold kernels";

	reader->shown_as = output->shown_as;
	if (file->role != FILE_READ) {
		ARENA_PUSH(&reader->capture->arena, reader->code->opaque,
			   ((struct opaque_code){ file->path, what, file->digest }));
		return true;
	}
	return (text_equal(file->path, STORED_INDEX_FILE) ? read_stored(reader, file)
							  : read_output(reader, file, inflated)) ||
	       error_prefix(reader->error, "%s: ", output->shown_as);
}

static bool inflate_output(struct inflated *inflated, size_t room, struct error *error)
{
	if (!inflated->bytes)
		inflated->bytes = xreallocarray(NULL, room, 1);
	return packed_file_inflate(inflated->output->packed, inflated->bytes, error) ||
	       error_prefix(error, "%s: ", inflated->output->shown_as);
}

/* Files take long and modules do not, so files come first and no core waits for another. */
static bool inflate_or_read(void *context, size_t index, unsigned thread, struct error *error)
{
	struct code_reader *reader = context;
	struct batch *coming = reader->coming;

	if (index < coming->count)
		return inflate_output(&coming->inflated[index], reader->largest_packed, error);
	return read_pending(reader, &reader->pending.items[index - coming->count], thread, error);
}

/* A batch has a large file of a wheel for each core, as far as it has room. */
static void choose_batch(const struct build_outputs *outputs, size_t first, struct batch *batch)
{
	size_t idle = machine_usable_cores();

	batch->count = 0;
	batch->end = first;
	while (batch->end < outputs->count && idle && batch->count < COUNT_OF(batch->inflated)) {
		const struct build_output *output = &outputs->items[batch->end++];

		if (!output->packed)
			continue;
		batch->inflated[batch->count++].output = output;
		idle -= output->packed->size >= SHARE_SIZE;
	}
}

/* The pending modules lie in one batch's bytes, so the next is inflated into the other's. */
static bool read_outputs(struct code_reader *reader, struct batch batches[2])
{
	const struct build_outputs *outputs = &reader->capture->build_outputs;

	VEC_EACH (output, *outputs)
		if (output->packed)
			reader->largest_packed =
				MAX_OF(reader->largest_packed, output->packed->size);
	for (size_t next = 0, turn = 0;; turn ^= 1) {
		struct batch *batch = reader->coming = &batches[turn];
		const struct inflated *inflated = batch->inflated;

		choose_batch(outputs, next, batch);
		if (!parallel_for(batch->count + reader->pending.count, inflate_or_read, reader,
				  reader->error))
			return false;
		reader->pending.count = 0;
		if (next == outputs->count)
			return true;
		for (; next < batch->end; next++)
			if (!take_output(reader, &outputs->items[next],
					 outputs->items[next].packed ? inflated++ : NULL))
				return false;
	}
}

bool device_code_read(struct capture *capture, struct error *error)
{
	struct code_reader reader = { capture, ARENA_NEW(&capture->arena, struct device_code, 1),
				      .error = error };
	struct batch batches[2] = { 0 };

	if (capture->sibling && capture->sibling->device_code)
		reader.code->surveys.sibling = &capture->sibling->device_code->surveys;
	bool ok = read_outputs(&reader, batches);

	for (size_t i = 0; i < COUNT_OF(batches->inflated); i++) {
		free(batches[0].inflated[i].bytes);
		free(batches[1].inflated[i].bytes);
	}
	for (size_t i = 0; i < MOST_THREADS; i++)
		arena_adopt(&capture->arena, &reader.arenas[i]);
	arena_adopt(&capture->arena, &reader.code->surveys.arena);
	VEC_RELEASE(reader.pending);
	if (ok && (reader.code->modules.count || reader.code->opaque.count))
		capture->device_code = reader.code;
	return ok;
}
