/* compiler.c - the one door to NVRTC. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "worker/protocol.h"
#include "worker/roles.h"

enum { NVRTC_SUCCESS = 0, NVRTC_ERROR_OUT_OF_MEMORY = 1 };
typedef struct nvrtc_program *program_t;

/* Each row: name without "nvrtc", result, parameters. */
#define NVRTC_CALLS(ROW)                                                                           \
	ROW(Version, int, (int *major, int *minor))                                                \
	ROW(GetErrorString, const char *, (int result))                                            \
	ROW(CreateProgram, int,                                                                    \
	    (program_t * program, const char *source, const char *name, int header_count,          \
	     const char **headers, const char **header_names))                                     \
	ROW(DestroyProgram, int, (program_t * program))                                            \
	ROW(AddNameExpression, int, (program_t program, const char *expression))                   \
	ROW(CompileProgram, int, (program_t program, int option_count, const char **options))      \
	ROW(GetLoweredName, int, (program_t program, const char *expression, const char **symbol)) \
	ROW(GetProgramLogSize, int, (program_t program, size_t * size))                            \
	ROW(GetProgramLog, int, (program_t program, char *log))                                    \
	ROW(GetPTXSize, int, (program_t program, size_t * size))                                   \
	ROW(GetPTX, int, (program_t program, char *ptx))                                           \
	ROW(GetCUBINSize, int, (program_t program, size_t * size))                                 \
	ROW(GetCUBIN, int, (program_t program, char *cubin))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration */
#define NVRTC_FIELD(name, result, parameters) result(*name) parameters;
static struct {
	NVRTC_CALLS(NVRTC_FIELD)
	int major, minor;
} nvrtc;

static bool nvrtc_is_at_least(int major, int minor)
{
	return nvrtc.major > major || (nvrtc.major == major && nvrtc.minor >= minor);
}

struct texts {
	const char **items; /* with room for two more */
	size_t count;
};

static struct texts make_texts(struct wire *request)
{
	size_t count = wire_get_number(request);
	const char **items = calloc(count + 2, sizeof(const char *));

	if (!items)
		abort();
	return (struct texts){ items, count };
}

static struct texts get_texts(struct wire *request)
{
	struct texts texts = make_texts(request);

	for (size_t i = 0; i < texts.count; i++)
		texts.items[i] = wire_get_text(request);
	return texts;
}

/* On failure dlerror() tells why. */
static bool open_nvrtc(const char *path, const char *builtins)
{
	/* NVRTC asks for its builtins by name, which fails outside the loader's search path. */
	if (*builtins)
		dlopen(builtins, RTLD_NOW);
	void *library = dlopen(path, RTLD_NOW);

#define NVRTC_FIND(name, result, parameters) &&(nvrtc.name = dlsym(library, "nvrtc" #name))
	if (!(library NVRTC_CALLS(NVRTC_FIND)))
		return false;
	nvrtc.Version(&nvrtc.major, &nvrtc.minor);
	return true;
}

static bool set_up(struct wire *request, struct wire *reply)
{
	const char *path = wire_get_text(request), *builtins = wire_get_text(request);
	const char *assembler = wire_get_text(request);
	/* kreplay watches resident memory. This is for when it cannot, or not quickly enough. */
	rlim_t backstop = wire_get_number(request) * 2 + ((rlim_t)1 << 30);
	const char *scratch = wire_get_text(request);
	struct texts readable = get_texts(request);
	bool ok = !*path || open_nvrtc(path, builtins);
	char version[32];

	snprintf(version, sizeof version, "NVRTC %d.%d", nvrtc.major, nvrtc.minor);
	wire_put_number(reply, ok);
	wire_put_text(reply, ok ? version : dlerror());
	assembler_open(assembler);
	setrlimit(RLIMIT_DATA, &(struct rlimit){ backstop, backstop });
	confine(scratch, readable.items, readable.count);
	free((void *)readable.items);
	return ok;
}

static void put_output(struct wire *reply, program_t program, int (*get_size)(program_t, size_t *),
		       int (*get)(program_t, char *))
{
	size_t size = 0;

	if (get_size(program, &size) != NVRTC_SUCCESS)
		size = 0;
	char *room = wire_put_room(reply, size);

	if (room && size && get(program, room) != NVRTC_SUCCESS)
		abort();
}

static void put_result(struct wire *reply, program_t program, int result, struct texts expressions)
{
	size_t log_size = 0;

	wire_put_number(reply, result == NVRTC_SUCCESS               ? JOB_OK
			       : result == NVRTC_ERROR_OUT_OF_MEMORY ? JOB_OUT_OF_MEMORY
								     : JOB_REJECTED);
	nvrtc.GetProgramLogSize(program, &log_size);
	if (result != NVRTC_SUCCESS && log_size <= 1)
		wire_put_text(reply, nvrtc.GetErrorString(result));
	else
		put_output(reply, program, nvrtc.GetProgramLogSize, nvrtc.GetProgramLog);
	put_output(reply, program, nvrtc.GetPTXSize, nvrtc.GetPTX);
	put_output(reply, program, nvrtc.GetCUBINSize, nvrtc.GetCUBIN);
	wire_put_number(reply, expressions.count);
	for (size_t i = 0; i < expressions.count; i++) {
		const char *symbol = NULL;

		nvrtc.GetLoweredName(program, expressions.items[i], &symbol);
		wire_put_text(reply, symbol);
	}
}

static int create_program(struct wire *request, const char *name, const char *source,
			  program_t *program)
{
	struct texts names = make_texts(request);
	const char **texts = calloc(names.count + 1, sizeof(const char *));

	if (!texts)
		abort();
	for (size_t i = 0; i < names.count; i++) {
		names.items[i] = wire_get_text(request);
		texts[i] = wire_get_text(request);
	}
	int result =
		nvrtc.CreateProgram(program, source, name, (int)names.count, texts, names.items);

	free((void *)texts);
	free((void *)names.items);
	return result;
}

static void compile(struct wire *request, const char *name, const char *source,
		    struct texts options, struct wire *reply)
{
	program_t program = NULL;

	if (chdir(wire_get_text(request)) != 0) {
		perror("cannot enter the kernel's folder");
		_exit(1);
	}
	int result = create_program(request, name, source, &program);
	struct texts expressions = get_texts(request);

	/* Its cache opens the driver, and a hit leaves registers and spills out of the log. */
	if (nvrtc_is_at_least(12, 9))
		options.items[options.count++] = "--no-cache";
	for (size_t i = 0; result == NVRTC_SUCCESS && i < expressions.count; i++)
		result = nvrtc.AddNameExpression(program, expressions.items[i]);
	if (result == NVRTC_SUCCESS)
		result = nvrtc.CompileProgram(program, (int)options.count, options.items);
	put_result(reply, program, result, expressions);
	nvrtc.DestroyProgram(&program);
	free((void *)expressions.items);
}

void compiler_answer(struct wire *request, struct wire *reply)
{
	static bool ready;

	if (!ready) {
		ready = set_up(request, reply);
		return;
	}
	enum job_kind kind = wire_get_number(request);
	const char *name = wire_get_text(request);
	struct span source = wire_get_span(request);
	struct texts options = get_texts(request);

	if (kind == JOB_CHECK && nvrtc_is_at_least(12, 8))
		options.items[options.count++] = "--fdevice-syntax-only";
	if (kind == JOB_ASSEMBLE)
		assembler_answer(name, source, options.items, options.count, reply);
	else
		compile(request, name, source.data, options, reply);
	free((void *)options.items);
}
