#include "binary/code_module.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <zstd.h>

#include "base/packed_file.h"
#include "binary/cubin.h"
#include "binary/fatbin.h"
#include "binary/ptx_kernels.h"
#include "binary/sections.h"

bool module_load_stored(const struct code_module *module, struct span *stored, struct error *error)
{
	*stored = (struct span){ 0 };
	if (module->packed && !packed_file_unpack(module->packed, error))
		return error_prefix(error, "%s: cannot read it again: ", module->packed->zip);
	char *data = xreallocarray(NULL, module->stored_size + 1, 1);
	int fd = open(module->on_disk, O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? -1 : pread(fd, data, module->stored_size, (off_t)module->offset);
	const char *cause =
		size < 0 ? strerror(errno) : "the file changed while it was being compared";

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

bool module_read(struct code_module *module, struct span stored, struct arena *arena,
		 struct surveys *surveys, struct error *error)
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
				 : cubin_read_sharing(image, arena, surveys, &entries, error);

	module->entries = entries;
	module->entries.items =
		entries.count ? ARENA_COPY(arena, entries.items, entries.count) : NULL;
	VEC_RELEASE(entries);
	free((void *)unpacked.data);
	return ok;
}
