#include "compile/job.h"

#include "base/file.h"
#include "base/text.h"
#include "capture/compiler_options.h"
#include "ptx/scan.h"
#include "worker/protocol.h"

/* The same for every kernel, since __FILE__ and internal symbols repeat it. */
/* The assembler's words for PTX of a later toolkit, which is no fault of the kernel's. */
#define TOO_NEW "Unsupported .version"

static void put_strings(struct wire *wire, const struct strings *strings)
{
	wire_put_number(wire, strings->count);
	VEC_EACH (text, *strings)
		wire_put_text(wire, *text);
}

void job_note_compiler(struct job_context *context, const char *name)
{
	if (!context->compiler && name && *name)
		context->compiler = arena_strdup(&context->arena, name);
}

void job_put_setup(struct job_context *context, struct wire *request)
{
	const struct toolkit *toolkit = &context->toolkit;
	struct strings readable = { 0 }, options = { 0 };

	/* Not NVRTC's whole folder, which may hold anything, unless it must search that itself. */
	VEC_PUSH(readable, toolkit->builtins ? toolkit->builtins
					     : path_parent(&context->arena, toolkit->nvrtc));
	if (toolkit->jitlink)
		VEC_PUSH(readable, toolkit->jitlink);
	VEC_EACH (folder, toolkit->include_folders)
		VEC_PUSH(readable, *folder);
	compiler_options_split(context->settings->nvrtc_options, &context->arena, &options);
	for (size_t i = 0; i < options.count; i++) {
		const char *folder = compiler_option_value(&options, &i, OPTION_INCLUDE_PATH);

		if (folder && *folder == '/')
			VEC_PUSH(readable, folder);
	}
	wire_put_text(request, toolkit->nvrtc);
	wire_put_text(request, toolkit->builtins);
	wire_put_text(request, toolkit->jitlink);
	wire_put_number(request, context->settings->compile_memory << 20);
	wire_put_text(request, context->scratch);
	put_strings(request, &readable);
	VEC_RELEASE(options);
	VEC_RELEASE(readable);
}

static unsigned long arch_number(const char *arch)
{
	return arch ? strtoul(arch + strlen("sm_"), NULL, 10) : 0;
}

static void put_assembly(struct job_context *context, const struct build *build,
			 struct wire *request)
{
	struct arena *arena = &context->arena;
	struct span target = ptx_target(build->ptx);
	const char *least = compiler_real_arch(arena, arena_copy(arena, target.data, target.size));
	const char *arch = compiler_real_arch(arena, build->kernel->arch ? build->kernel->arch
									 : context->settings->arch);

	/* PTX can be assembled for its own target or a later one. */
	if (arch_number(least) >= arch_number(arch))
		arch = least ? least : context->settings->arch;
	const char *options[] = { arena_printf(arena, "-arch=%s", arch), "-Xptxas=-v", "-verbose",
				  arena_printf(arena, "-maxrregcount=%u",
					       build->kernel->register_cap) };
	size_t count = COUNT_OF(options) - !build->kernel->register_cap;

	wire_put_number(request, JOB_ASSEMBLE);
	wire_put_text(request, "kernel.ptx");
	wire_put_span(request, build->ptx);
	put_strings(request, &(struct strings){ options, count, 0 });
}

/* A kernel's own folders come first, and then this machine's CUDA headers before any that the
 * producer's machine had, which a confined compiler could not read. */
static void put_options(struct job_context *context, const struct build *build,
			struct wire *request)
{
	const struct kernel *kernel = build->kernel;
	struct arena arena = { 0 };
	struct strings options = { 0 }, outside = { 0 };

	VEC_PUSH(options, arena_printf(&arena, "--gpu-architecture=%s%s",
				       build->depth == TO_CUBIN ? "sm_" : "compute_",
				       kernel->arch + strlen("sm_")));
	VEC_PUSH(options, "--ptxas-options=-v");
	for (size_t i = 0; i < kernel->options.count; i++) {
		const char *folder =
			compiler_option_value(&kernel->options, &i, OPTION_INCLUDE_PATH);

		if (folder && *folder == '/')
			VEC_PUSH(outside, folder);
		else if (folder)
			VEC_PUSH(options, arena_printf(&arena, "-I%s", folder));
		else if (!compiler_option_value(&kernel->options, &i, OPTION_ARCH))
			VEC_PUSH(options, kernel->options.items[i]);
	}
	if (kernel->register_cap)
		VEC_PUSH(options, arena_printf(&arena, "--ptxas-options=-maxrregcount=%u",
					       kernel->register_cap));
	VEC_PUSH(options, "-I.");
	VEC_EACH (folder, context->toolkit.include_folders)
		VEC_PUSH(options, arena_printf(&arena, "-I%s", *folder));
	VEC_EACH (folder, outside)
		VEC_PUSH(options, arena_printf(&arena, "-I%s", *folder));
	put_strings(request, &options);
	VEC_RELEASE(outside);
	VEC_RELEASE(options);
	arena_release(&arena);
}

static bool has_files(const struct kernel *kernel)
{
	return kernel->include_count && kernel->includes[kernel->include_count - 1].on_disk;
}

static char *job_folder(struct job_context *context, const struct build *build)
{
	return arena_printf(&context->arena, "%s/%.16s", context->scratch,
			    has_files(build->kernel) ? digest_hex(&build->key).text : "empty");
}

static bool put_includes(struct job_context *context, const struct build *build,
			 struct wire *request, struct error *error)
{
	const struct kernel *kernel = build->kernel;
	const char *folder = job_folder(context, build);
	struct arena arena = { 0 };
	size_t in_memory = 0;
	/* "../x.h" is found only from a folder that exists. */
	bool ok = folder_create(
		kernel->loose && has_files(kernel)
			? arena_printf(&arena, "%s/%s", folder, path_parent(&arena, kernel->name))
			: folder,
		error);

	while (in_memory < kernel->include_count && !kernel->includes[in_memory].on_disk)
		in_memory++;
	wire_put_text(request, folder);
	wire_put_number(request, in_memory);
	for (size_t i = 0; ok && i < kernel->include_count; i++) {
		const struct include *include = &kernel->includes[i];

		if (include->on_disk) {
			ok = file_write(arena_printf(&arena, "%s/%s", folder, include->name),
					include->text, error);
		} else {
			wire_put_text(request, include->name);
			wire_put_span(request, include->text);
		}
	}
	arena_release(&arena);
	return ok;
}

bool job_put_request(struct job_context *context, struct build *build, struct wire *request,
		     struct error *error)
{
	const struct kernel *kernel = build->kernel;

	if (build->ptx.data) {
		put_assembly(context, build, request);
		return true;
	}
	wire_put_number(request, build->depth == TO_SYNTAX ? JOB_CHECK : JOB_COMPILE);
	wire_put_text(request, kernel->loose ? kernel->name : SOURCE_NAME);
	wire_put_span(request, kernel->source);
	put_options(context, build, request);
	if (!put_includes(context, build, request, error))
		return false;
	put_strings(request, &build->expressions);
	return true;
}

static const char *keep_text(struct job_context *context, struct wire *reply)
{
	return arena_strdup(&context->arena, wire_get_text(reply));
}

/* NVRTC leaves a NUL between the assembler's statistics and its errors. */
static const char *keep_log(struct job_context *context, struct wire *reply)
{
	struct span bytes = wire_get_span(reply);
	char *log = ARENA_NEW(&context->arena, char, bytes.size + 1), *end = log;

	for (size_t i = 0; i < bytes.size; i++)
		if (bytes.data[i])
			*end++ = bytes.data[i];
	return log;
}

static enum job_status take_answer(struct job_context *context, struct build *build,
				   struct wire *reply)
{
	enum job_status status = wire_get_number(reply);

	build->log = keep_log(context, reply);
	const char *ptx = keep_text(context, reply);
	struct span cubin = wire_get_span(reply);

	if (*ptx)
		build->ptx = span_of(ptx);
	if (cubin.size)
		build->cubin = (struct span){ arena_copy(&context->arena, cubin.data, cubin.size),
					      cubin.size };
	size_t count = wire_get_number(reply);

	for (size_t i = 0; i < count && i < build->expressions.count; i++)
		VEC_PUSH(build->lowered, keep_text(context, reply));
	return status;
}

void job_take_reply(struct job_context *context, struct build *build,
		    const struct job_outcome *outcome)
{
	enum job_end end = outcome->end;
	const struct replay_settings *settings = context->settings;
	enum job_status status =
		end == JOB_ANSWERED ? take_answer(context, build, outcome->reply) : JOB_OK;
	struct arena *arena = &context->arena;

	build->seconds = outcome->seconds;
	if (end == JOB_UNDONE) {
		build->status = BUILD_UNDONE;
		build->trouble = "had not been compiled when --time-budget ran out";
	} else if (end == JOB_TIMED_OUT) {
		build->status = BUILD_TIMED_OUT;
		build->trouble = arena_printf(arena, "was still compiling after %g s (%s)",
					      settings->compile_timeout, context->timeout_option);
	} else if (end == JOB_OVER_MEMORY || status == JOB_OUT_OF_MEMORY) {
		build->status = BUILD_OVER_MEMORY;
		build->trouble =
			arena_printf(arena, "took the compiler past %llu MiB (--compile-memory)",
				     (unsigned long long)settings->compile_memory);
	} else if (end == JOB_CRASHED) {
		build->status = BUILD_CRASHED;
		build->trouble = arena_printf(arena, "crashed the compiler (%s)", outcome->how);
	} else if (status == JOB_REJECTED && build->ptx.data && strstr(build->log, TOO_NEW)) {
		const char *words = strstr(build->log, TOO_NEW);

		build->unassembled = arena_printf(arena, "it is too new for this nvJitLink: %.*s",
						  (int)strcspn(words, "\n"), words);
	} else if (status == JOB_REJECTED) {
		build->status = BUILD_REJECTED;
		build->trouble = "does not compile";
	}
	if (context->scratch && has_files(build->kernel))
		folder_remove(job_folder(context, build));
}
