/* nvcc puts fat binaries back to back in a host file's .nv_fatbin. With -rdc, an object has them in
 * __nv_relfatbin, which a linked file keeps beside the linked code.
 *
 * A static library is "!<arch>\n" and then members at even offsets. Each has a header of 60 bytes:
 * 16 of name, at 48 its size in 10 decimal digits, and "`\n". The name "/123" is an offset in the
 * member "//"; other names that start with a slash are tables of symbols.
 */
#include "binary/build_output.h"

#include <ar.h>
#include <ctype.h>
#include <fnmatch.h>

#include "base/text.h"
#include "binary/fatbin.h"
#include "binary/sections.h"

#define BITCODE_MAGIC "BC\xc0\xde"

static const struct {
	const char *pattern, *what;
} opaque_sections[] = {
	{ ".hip_fatbin*", "ROCm code" },
	{ "__CLANG_OFFLOAD_BUNDLE__sycl*", "SYCL code" },
	{ "__CLANG_OFFLOAD_BUNDLE__[!h]*", "offloaded code" },
	{ "__CLANG_OFFLOAD_BUNDLE__hip*", "ROCm code" },
	{ ".llvm.offloading*", "offloaded code" },
	{ ".omp_offloading*", "offloaded code" },
	{ ".gnu.offload_lto_*", "offloaded code" },
	/* nvcc writes a fat binary as assembly, which gcc -flto keeps here. */
	{ ".gnu.lto_.asm*", "host LTO IR" },
};

struct splitter {
	struct span file;
	struct arena *arena;
	struct code_ranges *ranges;
	const char *object;
	struct error *error;
};

struct host_section {
	Elf64_Shdr header;
	const char *name;
	struct span bytes;
};

struct host_sections {
	struct host_section *items;
	size_t count, capacity;
};

static bool damaged(const struct splitter *splitter, const char *at, const char *what)
{
	return error_set(splitter->error, "offset %zu: %s is damaged or cut off",
			 (size_t)(at - splitter->file.data), what);
}

static void add(struct splitter *splitter, struct code_range range)
{
	range.object = splitter->object;
	ARENA_PUSH(splitter->arena, *splitter->ranges, range);
}

static bool add_opaque(struct splitter *splitter, struct span bytes, const char *what)
{
	add(splitter, (struct code_range){ CODE_OPAQUE, bytes, .what = what });
	return true;
}

/* Takes one fat binary off *rest. */
static bool split_fatbin(struct splitter *splitter, struct span *rest, bool in_host_data)
{
	struct span members = fatbin_members(*rest);

	if (!members.data)
		return damaged(splitter, rest->data, "a fat binary");
	*rest = span_from(*rest, (size_t)(members.data - rest->data) + members.size);
	for (struct fatbin_member member; members.size;) {
		if (!fatbin_take_member(&members, &member))
			return damaged(splitter, members.data, "a member of a fat binary");
		if (member.kind == MEMBER_LTO_IR)
			add_opaque(splitter, member.payload, "LTO IR");
		else if (member.kind == MEMBER_OTHER)
			add_opaque(splitter, member.payload, "device code of an unknown kind");
		else
			add(splitter, (struct code_range){ CODE_MEMBER, member.bytes,
							   .in_host_data = in_host_data });
	}
	return true;
}

static bool split_fatbins(struct splitter *splitter, struct span rest)
{
	while (rest.size)
		if (!*rest.data) /* the linker's padding */
			rest = span_from(rest, 1);
		else if (!split_fatbin(splitter, &rest, false))
			return false;
	return true;
}

/* Moves *rest to the next `mark`. */
static bool skip_to(struct span *rest, const char *mark)
{
	const char *found = rest->size ? memmem(rest->data, rest->size, mark, strlen(mark)) : NULL;

	if (found)
		*rest = span_from(*rest, (size_t)(found - rest->data));
	return found;
}

/* Absent if `rest` does not start with a whole cubin, whose tables of headers come last. */
static struct span cubin_at(struct span rest)
{
	Elf64_Ehdr header = elf_header(rest);
	uint64_t sections = header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize;
	uint64_t segments = header.e_phoff + (uint64_t)header.e_phnum * header.e_phentsize;

	if (header.e_machine != EM_CUDA || sections < sizeof header)
		return (struct span){ 0 };
	return span_slice(rest, 0, MAX_OF(sections, segments));
}

/* Source that the program compiles as it runs. The CUDA runtime's messages name __global__ too,
 * but have no braces. */
static void find_source_strings(struct splitter *splitter, struct span data, const char *mark)
{
	for (struct span rest = data; skip_to(&rest, mark);) {
		const char *before = memrchr(data.data, '\0', (size_t)(rest.data - data.data));
		const char *start = before ? before + 1 : data.data;

		rest = span_from(rest, strnlen(rest.data, rest.size));
		struct span text = { start, (size_t)(rest.data - start) };

		if (span_contains(text, "{"))
			add_opaque(splitter, text, "kernel source in a string");
	}
}

static void find_cubins_and_source(struct splitter *splitter, struct span data)
{
	for (struct span rest = data; skip_to(&rest, ELFMAG);) {
		struct span cubin = cubin_at(rest);

		if (cubin.data)
			add(splitter,
			    (struct code_range){ CODE_CUBIN, cubin, .in_host_data = true });
		rest = span_from(rest, cubin.data ? cubin.size : 1);
	}
	find_source_strings(splitter, data, "__global__");
	find_source_strings(splitter, data, ".entry ");
}

/* What bin2c or #embed put among a program's own data. */
static void search_host_data(struct splitter *splitter, struct span data)
{
	for (struct span rest = data; skip_to(&rest, FATBIN_MAGIC "\1");) {
		struct span after = rest;
		size_t count = splitter->ranges->count;

		if (split_fatbin(splitter, &after, true)) {
			find_cubins_and_source(
				splitter, span_slice(data, 0, (size_t)(rest.data - data.data)));
			data = rest = after;
		} else {
			splitter->ranges->count = count;
			rest = span_from(rest, 1);
		}
	}
	find_cubins_and_source(splitter, data);
}

static Elf64_Shdr section_header(struct span table, size_t index)
{
	struct span bytes = span_slice(table, index * sizeof(Elf64_Shdr), sizeof(Elf64_Shdr));
	Elf64_Shdr header = { 0 };

	if (bytes.data)
		memcpy(&header, bytes.data, sizeof header);
	return header;
}

/* An object of many templates has more sections than its header can count. The first section then
 * holds their number, and the index of their names. */
static bool read_sections(struct splitter *splitter, struct span elf,
			  struct host_sections *sections)
{
	Elf64_Ehdr header = elf_header(elf);
	Elf64_Shdr first = section_header(span_slice(elf, header.e_shoff, sizeof first), 0);
	uint32_t count = header.e_shnum ? header.e_shnum : (uint32_t)first.sh_size;
	struct span table = span_slice(elf, header.e_shoff, count * sizeof first);
	Elf64_Shdr strings = section_header(
		table, header.e_shstrndx == SHN_XINDEX ? first.sh_link : header.e_shstrndx);
	struct span names = span_slice(elf, strings.sh_offset, strings.sh_size);

	if (!table.size || header.e_shentsize != sizeof first || !names.size ||
	    names.data[names.size - 1])
		return damaged(splitter, elf.data + MIN_OF(header.e_shoff, elf.size),
			       "the table of sections");
	for (size_t i = 0; i < count; i++) {
		struct host_section section = { .header = section_header(table, i) };

		if (section.header.sh_type == SHT_NOBITS || section.header.sh_type == SHT_NULL)
			continue;
		section.bytes = span_slice(elf, section.header.sh_offset, section.header.sh_size);
		if (!section.bytes.data || section.header.sh_name >= names.size)
			return damaged(splitter, table.data + i * sizeof first, "a section");
		section.name = names.data + section.header.sh_name;
		VEC_PUSH(*sections, section);
	}
	return true;
}

static bool split_section(struct splitter *splitter, const struct host_section *section,
			  bool is_linked)
{
	if (text_equal(section->name, ".nv_fatbin"))
		return split_fatbins(splitter, section->bytes);
	if (text_equal(section->name, "__nv_relfatbin"))
		return is_linked || split_fatbins(splitter, section->bytes);
	for (size_t i = 0; i < COUNT_OF(opaque_sections); i++)
		if (fnmatch(opaque_sections[i].pattern, section->name, 0) == 0)
			return add_opaque(splitter, section->bytes, opaque_sections[i].what);
	if (section->header.sh_type == SHT_PROGBITS && !text_starts(section->name, ".eh_frame") &&
	    (section->header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC)
		search_host_data(splitter, section->bytes);
	return true;
}

static bool split_host_elf(struct splitter *splitter, struct span elf)
{
	struct host_sections sections = { 0 };
	bool ok = read_sections(splitter, elf, &sections), is_linked = false;

	VEC_EACH (section, sections)
		is_linked |=
			elf_header(elf).e_type != ET_REL && text_equal(section->name, ".nv_fatbin");
	VEC_EACH (section, sections)
		ok = ok && split_section(splitter, section, is_linked);
	VEC_RELEASE(sections);
	return ok;
}

static bool split_elf(struct splitter *splitter, struct span elf)
{
	Elf64_Ehdr header = elf_header(elf);

	if (elf.size < sizeof header)
		return damaged(splitter, elf.data, "an ELF header");
	if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
		return add_opaque(splitter, elf, "a 32-bit or big-endian ELF file");
	if (header.e_machine == EM_AMDGPU)
		return add_opaque(splitter, elf, "ROCm code");
	if (header.e_machine == EM_CUDA)
		add(splitter, (struct code_range){ CODE_CUBIN, .bytes = elf });
	else if (!header.e_shoff) /* stripped of its sections */
		search_host_data(splitter, elf);
	else
		return split_host_elf(splitter, elf);
	return true;
}

/* Absent if there is none. */
static struct span decimal_prefix(struct span text, uint64_t *number)
{
	size_t size = 0;

	for (*number = 0; size < text.size && isdigit((unsigned char)text.data[size]); size++)
		*number = 10 * *number + (uint64_t)(text.data[size] - '0');
	return size ? span_slice(text, 0, size) : (struct span){ 0 };
}

/* NULL for a member that is no file. */
static const char *member_name(const struct ar_hdr *header, struct span long_names,
			       struct arena *arena)
{
	struct span name = { header->ar_name, sizeof header->ar_name };
	uint64_t offset;

	if (*name.data == '/') {
		if (!decimal_prefix(span_from(name, 1), &offset).data)
			return NULL;
		name = offset < long_names.size ? span_from(long_names, offset) : name;
	}
	const char *slash = memchr(name.data, '/', name.size);

	return arena_copy(arena, name.data, slash ? (size_t)(slash - name.data) : name.size);
}

static bool split_object(struct splitter *splitter, struct span bytes)
{
	if (span_starts(bytes, ELFMAG))
		return split_elf(splitter, bytes);
	if (span_starts(bytes, FATBIN_MAGIC))
		return split_fatbins(splitter, bytes);
	return add_opaque(splitter, bytes,
			  span_starts(bytes, BITCODE_MAGIC) ? "LLVM bitcode"
							    : "an object of an unknown kind");
}

static bool split_archive(struct splitter *splitter, struct span rest)
{
	struct span long_names = { 0 };
	struct ar_hdr header;

	while (rest.size) {
		uint64_t size;

		if (rest.size < sizeof header)
			return damaged(splitter, rest.data, "a member of the static library");
		memcpy(&header, rest.data, sizeof header);
		struct span digits = { header.ar_size, sizeof header.ar_size };

		if (memcmp(header.ar_fmag, ARFMAG, sizeof header.ar_fmag) != 0 ||
		    !decimal_prefix(digits, &size).data || size > rest.size - sizeof header)
			return damaged(splitter, rest.data, "a member of the static library");
		struct span bytes = span_slice(rest, sizeof header, size);

		if (span_starts(rest, "//"))
			long_names = bytes;
		splitter->object = member_name(&header, long_names, splitter->arena);
		if (splitter->object && !split_object(splitter, bytes))
			return error_prefix(splitter->error, "%s: ", splitter->object);
		rest = span_from(rest, MIN_OF(sizeof header + size + size % 2, rest.size));
	}
	return true;
}

/* The table of symbols comes first, and says where each object starts, which shows a library that
 * was cut off between two of them. Its numbers are big-endian: a count, and so many offsets. */
static bool check_archive_is_whole(struct splitter *splitter)
{
	struct span first = span_from(splitter->file, SARMAG);
	size_t at = sizeof(struct ar_hdr);

	if (!span_starts(first, "/ "))
		return true;
	size_t count = __builtin_bswap32((uint32_t)span_number_at(first, at, 4));

	return __builtin_bswap32((uint32_t)span_number_at(first, at + 4 * count, 4)) <
		       splitter->file.size ||
	       damaged(splitter, first.data + first.size, "the static library");
}

bool build_output_split(struct span file, struct arena *arena, struct code_ranges *ranges,
			struct error *error)
{
	struct splitter splitter = { file, arena, ranges, .error = error };

	if (span_starts(file, ARMAG))
		return split_archive(&splitter, span_from(file, SARMAG)) &&
		       check_archive_is_whole(&splitter);
	if (span_starts(file, ELFMAG) || span_starts(file, FATBIN_MAGIC))
		return split_object(&splitter, file);
	if (!span_contains(file, ".target"))
		return error_set(
			error,
			"offset 0: it is not an ELF file, a static library, a fat binary or PTX");
	add(&splitter, (struct code_range){ CODE_PTX, .bytes = file });
	return true;
}
