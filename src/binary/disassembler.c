#include "binary/disassembler.h"

#include <unistd.h>

#include "base/cleanup.h"
#include "base/environment.h"
#include "base/file.h"
#include "base/installer.h"
#include "base/process.h"
#include "base/text.h"
#include "binary/elf.h"

enum { TIMEOUT_SECONDS = 10 };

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

const char *disassembler_provide(struct arena *arena)
{
	const char *program = disassembler_find(arena);
	struct error error;

	/* No verdict depends on it, so a failure only leaves the installer's words in the log. */
	return program || installer_run("nvdisasm", arena, &program, &error) ? program : NULL;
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
	/* It gets no environment, and so none of kreplay's secrets. */
	bool ok = path && file_write(path, cubin, error) &&
		  subprocess_output(argv, (char *[]){ NULL }, SUBPROCESS_NULL, TIMEOUT_SECONDS,
				    &text, error);

	if (ok)
		keep_code(strbuf_span(&text), symbol, out);
	if (folder)
		folder_remove(folder);
	strbuf_release(&text);
	arena_release(&arena);
	return ok;
}
