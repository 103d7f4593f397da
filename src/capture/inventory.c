#include "capture/inventory.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/match.h"
#include "base/unpack.h"

#define HEADER_ENDINGS ".cuh .h .hh .hpp .hxx .h++ .inl .inc .ipp .tpp .tcc"
#define SOURCE_ENDINGS ".cuh .hip .cl .metal .wgsl .sass .ll .llir .ttir .ttgir .mlir"
#define BINARY_ENDINGS                                                                             \
	".so .o .a .fatbin .whl .dll .lib .obj .exe .pyd .dylib .bc .ltoir .optixir .tileirbc "    \
	".hsaco .spv"
/* Prose and logs quote kernels, but none is built from them. */
#define PROSE_ENDINGS ".md .rst .adoc .html .log"

enum { CHUNK_SIZE = 1 << 16, LONGEST_MARK = 32 };

/* ELF, ar, a fatbin and LLVM bitcode. */
static const char *const binary_starts[] = { "\177ELF", "!<arch>\n", "!<thin>\n",
					     "\x50\xed\x55\xba", "BC\xc0\xde" };

/* CUDA, OpenCL, PTX, an embedded cubin, Triton, Numba, cuTile and the CuTe DSL. */
static const char *const kernel_marks[] = {
	"__global__", "__device__",  "__constant__", "__kernel ",  ".visible .entry",
	".nv.info",   "@triton.jit", "@cuda.jit",    "@ct.kernel", "@cute.kernel",
};

bool path_has_ending(const char *path, const char *endings)
{
	for (const char *dot = path_name(path); (dot = strchr(dot, '.')); dot++)
		if (words_hold(endings, span_of(dot)))
			return true;
	return false;
}

bool path_is_header(const char *path)
{
	return path_has_ending(path, HEADER_ENDINGS);
}

bool path_is_c_source(const char *path)
{
	return path_has_ending(path, HEADER_ENDINGS " .cu .hip .c .cc .cpp .cxx .def");
}

bool path_is_compiler_test(const char *path)
{
	static const char *const patterns[] = {
		"[0-9]*.[0-9]*/CompilerId*",
		"[0-9]*.[0-9]*/CMakeDetermineCompilerABI_*",
		"CMakeTmp/*",
		"CMakeScratch/*",
		"CMakeConfigureLog.yaml",
		"CMakeOutput.log", /* these two before CMake 3.26 */
		"CMakeError.log",
	};
	const char *folder = strstr(path, "CMakeFiles/");

	for (size_t i = 0; folder && i < COUNT_OF(patterns); i++)
		if (fnmatch(patterns[i], folder + strlen("CMakeFiles/"), 0) == 0)
			return true;
	return false;
}

static enum file_role role_by_name(const struct listed_file *file)
{
	if (path_has_ending(file->path, BINARY_ENDINGS) || unpack_recognises(file->on_disk))
		return FILE_BINARY;
	if (path_has_ending(file->path, SOURCE_ENDINGS))
		return FILE_SOURCE;
	return path_is_header(file->path) ? FILE_HEADER : FILE_OTHER;
}

static enum file_role role_by_contents(const struct listed_file *file, struct span chunk,
				       bool is_first)
{
	for (size_t i = 0; is_first && i < COUNT_OF(binary_starts); i++)
		if (span_starts(chunk, binary_starts[i]))
			return FILE_BINARY;
	if (file->role >= FILE_SOURCE || path_has_ending(file->path, PROSE_ENDINGS))
		return file->role;
	/* Records under another name may keep every source in a blob. */
	if (is_first && span_starts(span_trim(chunk), "{") && span_contains(chunk, "\"type\"") &&
	    span_contains(chunk, "\"capture\""))
		return FILE_SOURCE;
	for (size_t i = 0; i < COUNT_OF(kernel_marks); i++)
		if (span_contains(chunk, kernel_marks[i]))
			return memchr(chunk.data, '\0', chunk.size) ? FILE_BINARY : FILE_SOURCE;
	return file->role;
}

/* In chunks, since a build folder may hold files larger than memory. */
bool listed_file_inspect(struct listed_file *file, struct error *error)
{
	FILE *stream = fopen(file->on_disk, "rbe");
	char chunk[LONGEST_MARK + CHUNK_SIZE];
	struct hasher hasher;

	if (!stream)
		return error_set(error, "%s: cannot read: %s", file->on_disk, strerror(errno));
	file->role = role_by_name(file);
	hasher_init(&hasher);
	for (size_t kept = 0; !feof(stream) && !ferror(stream); kept = LONGEST_MARK) {
		size_t size = fread(chunk + kept, 1, CHUNK_SIZE, stream);

		hasher_add(&hasher, chunk + kept, size);
		file->role = role_by_contents(file, (struct span){ chunk, kept + size }, !kept);
		if (size == CHUNK_SIZE)
			memmove(chunk, chunk + kept + size - LONGEST_MARK, LONGEST_MARK);
	}
	bool ok = !ferror(stream) ||
		  error_set(error, "%s: cannot read: %s", file->on_disk, strerror(errno));

	file->digest = hasher_finish(&hasher);
	fclose(stream);
	return ok;
}
