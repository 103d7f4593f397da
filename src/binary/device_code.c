#include "binary/device_code.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>
#include <zstd.h>

#include "base/file.h"
#include "base/mapping.h"
#include "base/text.h"
#include "binary/cubin.h"
#include "binary/fatbin.h"
#include "binary/ptx_kernels.h"
#include "binary/sections.h"
#include "binary/stored_code.h"

struct code_reader {
	struct capture *capture;
	struct device_code *code;
	struct error *error;
};

bool module_load_stored(const struct code_module *module, struct span *stored, struct error *error)
{
	char *data = xreallocarray(NULL, module->stored_size + 1, 1);
	int fd = open(module->on_disk, O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? -1 : pread(fd, data, module->stored_size, (off_t)module->offset);
	const char *cause = size < 0 ? strerror(errno) : "it was changed meanwhile";

	if (fd >= 0)
		close(fd);
	data[module->stored_size] = '\0';
	*stored = (struct span){ data, module->stored_size };
	if (size == (ssize_t)stored->size && hash_span(*stored) == module->hash)
		return true;
	free(data);
	*stored = (struct span){ 0 };
	return error_set(error, "%s: cannot read it again: %s", module->on_disk, cause);
}

/* The result is `stored`, a part of it, or else *unpacked, whose data the caller frees. */
static struct span image_in(const struct code_module *module, struct span stored,
			    struct span *unpacked)
{
	struct fatbin_member member;

	*unpacked = (struct span){ 0 };
	if (module->form != CODE_MEMBER)
		return stored;
	if (!fatbin_take_member(&stored, &member))
		return *unpacked;
	if (!member.is_packed && member.kind == MEMBER_CUBIN)
		return member.payload;
	return *unpacked = fatbin_unpack(&member, ZSTD_decompress);
}

bool module_load_image(const struct code_module *module, struct span *image, struct error *error)
{
	struct span stored, unpacked;

	if (!module_load_stored(module, &stored, error))
		return false;
	*image = image_in(module, stored, &unpacked);
	if (unpacked.data) {
		free((void *)stored.data);
		return true;
	}
	image->data = memmove((void *)stored.data, image->data, image->size);
	return true;
}

static void name_arch(struct code_module *module, struct span stored, struct span image)
{
	struct fatbin_member member = { .suffix = "" };

	if (module->form == CODE_MEMBER)
		fatbin_take_member(&stored, &member);
	module->is_ptx =
		module->form == CODE_MEMBER ? member.kind == MEMBER_PTX : module->form == CODE_PTX;
	module->arch_number = module->form == CODE_MEMBER ? member.arch : image_arch(image);
	snprintf(module->arch, sizeof module->arch, "%s_%u%s", module->is_ptx ? "compute" : "sm",
		 module->arch_number, member.suffix);
}

static bool read_module(struct code_module *module, struct span stored, struct arena *arena,
			struct error *error)
{
	struct span unpacked, image = image_in(module, stored, &unpacked);
	struct entries entries = { 0 };

	if (!image.data)
		return error_set(error, "it cannot be decompressed, or is past %d MiB",
				 FATBIN_MEMBER_MOST_MIB);
	name_arch(module, stored, image);
	module->size = image.size;
	module->relocatable = !module->is_ptx && elf_header(image).e_type == ET_REL;
	module->has_lines =
		!module->is_ptx && elf_section_named(image, ".debug_line", "").bytes.size;
	bool ok = module->is_ptx ? ptx_kernels_read(image, arena, &entries, error)
				 : cubin_read(image, arena, &entries, error);

	module->entries = entries;
	module->entries.items =
		entries.count ? ARENA_COPY(arena, entries.items, entries.count) : NULL;
	VEC_RELEASE(entries);
	free((void *)unpacked.data);
	return ok;
}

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

static const struct code_module *take_module(struct code_reader *reader, struct code_module place,
					     struct span stored)
{
	const struct capture *lender = reader->capture->lender;
	struct arena *arena = &reader->capture->arena;

	place.hash = hash_span(stored);
	const struct code_module *known = find_module(reader->code, &place, stored);

	if (known || (lender && (known = find_module(lender->device_code, &place, stored))))
		return known;
	struct code_module *module = ARENA_NEW(arena, struct code_module, 1);

	*module = place;
	if (!read_module(module, stored, arena, reader->error))
		return NULL;
	map_put_tagged(arena, &reader->code->by_hash, 0,
		       (struct span){ (const char *)&module->hash, sizeof module->hash }, module);
	return module;
}

static bool add_range(struct code_reader *reader, const struct listed_file *output,
		      struct span file, const struct code_range *range)
{
	struct arena *arena = &reader->capture->arena;
	const char *name = range->object
				   ? arena_printf(arena, "%s(%s)", output->path, range->object)
				   : output->path;
	struct code_module place = { range->form, output->on_disk,
				     (uint64_t)(range->bytes.data - file.data),
				     .stored_size = range->bytes.size };
	const struct code_module *module =
		range->form == CODE_OPAQUE ? NULL : take_module(reader, place, range->bytes);

	if (module)
		ARENA_PUSH(arena, reader->code->modules, ((struct module_copy){ module, name }));
	else if (range->form == CODE_OPAQUE || range->in_host_data)
		ARENA_PUSH(arena, reader->code->opaque,
			   ((struct opaque_code){ name, range->what ? range->what : "embedded code",
						  digest_of(range->bytes) }));
	else
		return error_prefix(reader->error,
				    "offset %" PRIu64 ": a module is damaged: ", place.offset);
	return true;
}

static bool read_output(struct code_reader *reader, const struct listed_file *output)
{
	struct code_ranges ranges = { 0 };
	struct arena scratch = { 0 };
	struct span file;

	if (!file_map(output->on_disk, &file, reader->error))
		return false;
	bool ok = build_output_split(file, &scratch, &ranges, reader->error);

	file_map_forget(file);
	VEC_EACH (range, ranges) {
		ok = ok && add_range(reader, output, file, range);
		file_map_forget(range->bytes);
	}
	arena_release(&scratch);
	file_unmap(file);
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
	struct device_code members = { 0 };
	struct code_reader member_reader = { capture, &members, reader->error };

	if (!read_output(&member_reader, &fatbin))
		return error_prefix(reader->error, STORED_MODULES_FILE ": ");
	return stored_code_read_index(index->on_disk, &members, reader->code, capture,
				      reader->error);
}

bool device_code_read(struct capture *capture, struct error *error)
{
	if (!capture->build_outputs.count)
		return true;
	struct code_reader reader = { capture, ARENA_NEW(&capture->arena, struct device_code, 1),
				      error };

	VEC_EACH (output, capture->build_outputs) {
		const struct listed_file *file = &output->file;

		if (file->role != FILE_READ)
			ARENA_PUSH(&capture->arena, reader.code->opaque,
				   ((struct opaque_code){ file->path,
							  file->role == FILE_SOURCE
								  ? "kernel source"
								  : "a file that may hold kernels",
							  file->digest }));
		else if (!(text_equal(file->path, STORED_INDEX_FILE) ? read_stored(&reader, file)
								     : read_output(&reader, file)))
			return error_prefix(error, "%s: ", output->shown_as);
	}
	if (reader.code->modules.count || reader.code->opaque.count)
		capture->device_code = reader.code;
	return true;
}
