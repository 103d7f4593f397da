#include "capture/capture.h"

#include <elf.h>

#include "base/tokens.h"

void capture_free(struct capture *capture)
{
	if (!capture)
		return;
	VEC_RELEASE(capture->kernels);
	VEC_RELEASE(capture->schedules);
	VEC_RELEASE(capture->benchmarks);
	VEC_RELEASE(capture->inventory);
	map_release(&capture->blobs);
	arena_release(&capture->blob_arena);
	arena_release(&capture->name_arena);
	arena_release(&capture->arena);
	free(capture);
}

bool capture_is_empty(const struct capture *capture)
{
	size_t ops = 0;

	VEC_EACH (schedule, capture->schedules)
		ops += schedule->op_count + schedule->gap_count;
	VEC_EACH (file, capture->inventory)
		if (file->role == FILE_BINARY)
			return false;
	return !capture->kernels.count && !ops && !capture->benchmarks.count &&
	       !capture->device_code;
}

unsigned capture_missing_part(const struct capture *capture)
{
	for (unsigned i = 0; i < capture->part_count; i++)
		if (!capture->parts_seen[i])
			return i + 1;
	return 0;
}

const char *buffer_label(const struct buffer *buffer)
{
	return buffer->name ? buffer->name : buffer->id;
}

const char *op_label(const struct op *op)
{
	return op->kind == OP_LAUNCH ? op->kernel->name : op->kind == OP_COPY ? "copy" : "fill";
}

static void hash_strings(struct hasher *hasher, const struct strings *strings)
{
	hasher_add_number(hasher, strings->count);
	VEC_EACH (text, *strings)
		hasher_add_text(hasher, *text);
}

#define HASH_text(value) hasher_add_text(&hasher, value)
#define HASH_strings(value) hash_strings(&hasher, &(value))
#define HASH_COMPILED(type, value) HASH_##type(value);
#define HASH_OPTIONAL(type, value)
#define HASH_LABEL(type, value)
#define HASH_FIELD(type, member, key, rule) HASH_##rule(type, kernel->member)

bool kernel_has_own_cubin(const struct kernel *kernel)
{
	return kernel->language == LANGUAGE_PTX && kernel->built_cubin.size;
}

/* Only code, data and attributes count. Debug sections hold the build's paths and times. */
static void hash_cubin(struct hasher *hasher, struct span cubin)
{
	Elf64_Ehdr header;
	Elf64_Shdr section;

	if (cubin.size < sizeof header || !span_starts(cubin, ELFMAG)) {
		hasher_add_span(hasher, cubin);
		return;
	}
	memcpy(&header, cubin.data, sizeof header);
	hasher_add_number(hasher, header.e_flags);
	for (uint64_t i = 0, at = header.e_shoff;
	     i < header.e_shnum && at <= cubin.size - sizeof section; i++, at += sizeof section) {
		memcpy(&section, cubin.data + at, sizeof section);
		if (section.sh_type != SHT_LOPROC /* .nv.info */ &&
		    (!(section.sh_flags & SHF_ALLOC) || section.sh_type == SHT_NOTE))
			continue;
		hasher_add_number(hasher, section.sh_size);
		hasher_add_number(hasher, section.sh_info); /* of code, the count of registers */
		if (section.sh_type != SHT_NOBITS)
			hasher_add_span(hasher,
					span_slice(cubin, section.sh_offset, section.sh_size));
	}
}

static struct digest program_digest(const struct kernel *kernel)
{
	struct hasher hasher;

	hasher_init(&hasher);
	hasher_add_text(&hasher, kernel->language_name);
	hasher_add_text(&hasher, kernel->loose ? kernel->name : "");
	KERNEL_FIELDS(HASH_FIELD)
	hasher_add_span(&hasher, kernel->source);
	if (kernel_has_own_cubin(kernel))
		hash_cubin(&hasher, kernel->built_cubin);
	for (size_t i = 0; i < kernel->include_count; i++) {
		hasher_add_text(&hasher, kernel->includes[i].name);
		hasher_add_number(&hasher, kernel->includes[i].on_disk);
		hasher_add_digest(&hasher, &kernel->includes[i].digest);
	}
	return hasher_finish(&hasher);
}

static struct digest likeness_digest(const struct kernel *kernel)
{
	const char *start = kernel->source.data, *end = start + kernel->source.size, *piece = start;
	struct span name = span_of(kernel->name);
	struct hasher hasher;

	hasher_init(&hasher);
	for (const char *at = start; (at = memmem(at, (size_t)(end - at), name.data, name.size));
	     at += name.size) {
		if ((at > start && token_is_word_char(at[-1])) || token_is_word_char(at[name.size]))
			continue;
		hasher_add_span(&hasher, (struct span){ piece, (size_t)(at - piece) });
		piece = at + name.size;
	}
	hasher_add_span(&hasher, (struct span){ piece, (size_t)(end - piece) });
	/* A mangled name or a template's is all that tells the entries of one source apart. */
	if (piece == start)
		hasher_add(&hasher, name.data, name.size);
	return hasher_finish(&hasher);
}

const struct digest *kernel_likeness(const struct kernel *kernel)
{
	struct kernel *cache = (struct kernel *)kernel;

	if (!kernel->has_likeness)
		cache->likeness_once_known = likeness_digest(kernel);
	cache->has_likeness = true;
	return &kernel->likeness_once_known;
}

static int include_order(const void *left, const void *right)
{
	const struct include *a = left, *b = right;

	return a->on_disk != b->on_disk ? a->on_disk - b->on_disk : strcmp(a->name, b->name);
}

void kernel_identify(struct kernel *kernel)
{
	struct hasher hasher;

	if (kernel->include_count)
		qsort(kernel->includes, kernel->include_count, sizeof *kernel->includes,
		      include_order);
	VEC_SORT(kernel->name_expressions, strings_order);
	kernel->program = program_digest(kernel);
	kernel->has_likeness = false;
	hasher_init(&hasher);
	hasher_add_digest(&hasher, &kernel->program);
	hasher_add_text(&hasher, kernel->name);
	if (shortfall_is_stale(kernel->shortfall.kind)) {
		hasher_add_number(&hasher, kernel->shortfall.kind);
		hasher_add_text(&hasher, kernel->input);
	}
	kernel->identity = hasher_finish(&hasher);
}

bool op_has_tensor_map(const struct op *op)
{
	for (size_t i = 0; i < op->ref_count; i++)
		if (op->refs[i].map)
			return true;
	return false;
}
