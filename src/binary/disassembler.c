#include "binary/disassembler.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "base/budget.h"
#include "base/cleanup.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "base/wire.h"
#include "binary/elf.h"

enum { TIMEOUT_SECONDS = 10, MOST_OUTPUT = 16 << 20, READ_SIZE = 1 << 16 };

const char *disassembler_find(struct arena *arena)
{
	char *folders = arena_printf(arena, "%s:%s/bin:%s/bin:/usr/local/cuda/bin",
				     environment_get("PATH", ""), environment_get("CUDA_HOME", ""),
				     environment_get("CUDA_PATH", ""));

	for (const char *folder; (folder = strsep(&folders, ":"));) {
		const char *path = arena_printf(arena, "%s/nvdisasm", folder);

		/* A relative folder could be one of the repository under review. */
		if (*folder == '/' && file_is_regular(path) && access(path, X_OK) == 0)
			return path;
	}
	return NULL;
}

static bool read_to_end(int input, struct strbuf *text)
{
	double deadline = wire_now() + MIN_OF(TIMEOUT_SECONDS, budget_left());

	while (text->size < MOST_OUTPUT && wire_now() < deadline) {
		if (poll(&(struct pollfd){ input, POLLIN, 0 }, 1, 100) <= 0)
			continue;
		strbuf_reserve(text, READ_SIZE);
		ssize_t size = read(input, text->data + text->size, READ_SIZE);

		if (size <= 0)
			return size == 0;
		strbuf_set_size(text, text->size + (size_t)size);
	}
	return false;
}

/* It gets no environment, and so none of kreplay's secrets. */
static bool capture_output(const char *program, char **argv, struct strbuf *text,
			   struct error *error)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0)
		return error_set(error, "cannot make a pipe: %s", strerror(errno));
	pid_t child = subprocess_start(&(struct subprocess){
		.program = program,
		.argv = argv,
		.envp = (char *[]){ NULL },
		.fds = { SUBPROCESS_NULL, ends[1], SUBPROCESS_NULL },
		.fd_count = 3,
	});
	int failure = errno;

	close(ends[1]);
	bool ok = !failure && read_to_end(ends[0], text);

	if (child > 0 && (ok ? subprocess_wait(child) : subprocess_stop(child)) != 0)
		ok = false;
	close(ends[0]);
	return ok || error_set(error, "%s: %s", program,
			       failure ? strerror(failure) : "it failed, or took too long");
}

static struct span without_blanks(struct span line)
{
	while (line.size && (*line.data == ' ' || *line.data == '\t'))
		line = (struct span){ line.data + 1, line.size - 1 };
	return line;
}

/* An instruction follows its address, which is a comment; a function starts at ".text.NAME:". */
static void keep_code(struct span text, const char *symbol, struct strbuf *out)
{
	const size_t prefix = strlen(".text.");
	bool wanted = !symbol;

	for (struct span line; span_take_line(&text, &line);) {
		line = without_blanks(line);
		bool label = line.size && line.data[line.size - 1] == ':';
		const char *end =
			span_starts(line, "/*") ? memmem(line.data, line.size, "*/", 2) : NULL;

		if (symbol && label && span_starts(line, ".text."))
			wanted =
				span_is((struct span){ line.data + prefix, line.size - prefix - 1 },
					symbol);
		if (end)
			line = without_blanks((struct span){
				end + 2, line.size - (size_t)(end + 2 - line.data) });
		if (wanted && (end || (label && !span_starts(line, ".text."))))
			strbuf_printf(out, "%s%.*s\n", end ? "    " : "", (int)line.size,
				      line.data);
	}
}

/* The option that spares nvdisasm the other functions, which may be thousands; or NULL. */
static char *function_option(struct span cubin, const char *symbol, struct arena *arena)
{
	struct elf elf;
	struct error error;

	if (!symbol || !elf_read(&elf, cubin, arena, &error))
		return NULL;
	for (size_t i = 0; i < elf.symbol_count; i++)
		if (ELF64_ST_TYPE(elf.symbols[i].header.st_info) == STT_FUNC &&
		    text_equal(elf.symbols[i].name, symbol))
			return arena_printf(arena, "--cuda-function-index=%zu", i);
	return NULL;
}

bool disassembler_run(const char *program, struct span cubin, const char *symbol,
		      struct strbuf *out, struct error *error)
{
	struct arena arena = { 0 };
	struct strbuf text = STRBUF_INIT;
	const char *folder = tempdir_make(&arena, "sass", error);
	const char *path = folder ? arena_printf(&arena, "%s/kernel.cubin", folder) : NULL;
	char *argv[] = { (char *)program, "--print-code", (char *)path,
			 function_option(cubin, symbol, &arena), NULL };
	bool ok = path && file_write(path, cubin, error) &&
		  capture_output(program, argv, &text, error);

	if (ok)
		keep_code(strbuf_span(&text), symbol, out);
	if (folder)
		folder_remove(folder);
	strbuf_release(&text);
	arena_release(&arena);
	return ok;
}
