/* doctor.c - `kreplay doctor`: what this machine can do, found out by doing it. */
#include <inttypes.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/machine.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "compile/builder.h"
#include "compile/toolkit.h"
#include "github/ca_store.h"
#include "launch/device.h"
#include "recorder/command.h"

enum { THREADS = 32, LANDLOCK_CREATE_RULESET = 444, LANDLOCK_ASK_VERSION = 1 };

#define SQUARES                                                                                    \
	"extern \"C\" __global__ void squares(unsigned *out)\n"                                    \
	"{ out[threadIdx.x] = threadIdx.x * threadIdx.x; }\n"

/* A limit narrows what kreplay can do here; a problem keeps it from comparing kernels at all. */
enum health { HEALTH_OK, HEALTH_LIMIT, HEALTH_PROBLEM };

struct doctor {
	const struct replay_settings *settings;
	struct arena arena;
	struct builder *builder;
	struct kernel plain, with_headers;
	bool compiles, has_gpu;
	size_t counts[HEALTH_PROBLEM + 1];
};

static void PRINTF_LIKE(4)
	say(struct doctor *doctor, enum health health, const char *topic, const char *format, ...)
{
	static const char *const marks[] = { "ok", "limit", "PROBLEM" };
	struct strbuf words = STRBUF_INIT;
	va_list args;

	va_start(args, format);
	strbuf_vprintf(&words, format, args);
	va_end(args);
	printf("%-8s %-9s ", marks[health], topic);
	text_print_safe(stdout, words.data, words.size);
	putchar('\n');
	fflush(stdout);
	strbuf_release(&words);
	doctor->counts[health]++;
}

static void want_probe(struct doctor *doctor, struct kernel *kernel, const char *source)
{
	*kernel = (struct kernel){ .id = "probe",
				   .name = "squares",
				   .language_name = "cuda",
				   .arch = doctor->settings->arch,
				   .source = span_of(source) };
	kernel_identify(kernel);
	builder_want(doctor->builder, kernel);
}

static void check_compiler(struct doctor *doctor)
{
	struct error error;

	want_probe(doctor, &doctor->plain, SQUARES);
	want_probe(doctor, &doctor->with_headers, "#include <cuda_fp16.h>\n" SQUARES);
	if (!builder_run(doctor->builder, IN_BEST_ORDER, &error)) {
		say(doctor, HEALTH_PROBLEM, "compile", "%s", error.message);
		return;
	}
	const struct build *build = builder_get(doctor->builder, &doctor->plain);

	doctor->compiles = build->status == BUILD_OK;
	if (!doctor->compiles) {
		say(doctor, HEALTH_PROBLEM, "compile", "a test kernel for %s %s",
		    doctor->settings->arch, build->trouble);
		return;
	}
	say(doctor, HEALTH_OK, "compile", "%s built a test kernel for %s",
	    builder_compiler(doctor->builder), doctor->settings->arch);
	if (builder_get(doctor->builder, &doctor->with_headers)->status != BUILD_OK)
		say(doctor, HEALTH_LIMIT, "headers",
		    "a kernel that includes cuda_fp16.h does not compile; install "
		    "nvidia-cuda-runtime and nvidia-cuda-crt beside NVRTC");
}

static void check_toolkit(struct doctor *doctor)
{
	struct toolkit toolkit = { 0 };
	struct error error;

	if (!toolkit_find(&toolkit, doctor->settings->nvrtc, &error)) {
		say(doctor, HEALTH_PROBLEM, "NVRTC", "%s", error.message);
		toolkit_release(&toolkit);
		return;
	}
	say(doctor, HEALTH_OK, "NVRTC", "%s", toolkit.nvrtc);
	VEC_EACH (folder, toolkit.include_folders)
		say(doctor, HEALTH_OK, "headers", "%s", *folder);
	if (toolkit.jitlink)
		say(doctor, HEALTH_OK, "nvJitLink", "%s", toolkit.jitlink);
	else
		say(doctor, HEALTH_LIMIT, "nvJitLink",
		    "not found beside NVRTC, so PTX is compared as text; install nvidia-nvjitlink");
	toolkit_release(&toolkit);
	check_compiler(doctor);
}

static bool run_probe(struct doctor *doctor, struct device *device, uint32_t results[THREADS])
{
	static const char zeros[THREADS * sizeof(uint32_t)];
	const struct build *build = builder_get(doctor->builder, &doctor->plain);
	struct arg arg = { ARG_BUFFER, DTYPE_U64, { zeros, sizeof(uint64_t) } };
	struct reference out = { .access = ACCESS_WRITE };
	struct op op = { .kernel = &doctor->plain,
			 .grid = { 1, 1, 1 },
			 .block = { THREADS, 1, 1 },
			 .args = &arg,
			 .arg_count = 1,
			 .refs = &out,
			 .ref_count = 1 };
	struct launch_cost cost = { 0 };
	uint64_t module, function, address;

	return device_load(device, build->cubin, build->ptx, &module) &&
	       device_function(device, module, doctor->plain.name, &function) &&
	       device_allocate(device, sizeof zeros, &address) &&
	       device_write(device, address, (struct span){ zeros, sizeof zeros }) &&
	       device_step(device, &op, function, &address, &cost) &&
	       device_read(device, address, results, sizeof zeros);
}

static void check_launch(struct doctor *doctor, struct device *device)
{
	uint32_t results[THREADS], right = 0;

	if (!run_probe(doctor, device, results)) {
		say(doctor, HEALTH_PROBLEM, "launch", "a test kernel for %s failed: %s",
		    doctor->settings->arch, device_failure(device)->message);
		return;
	}
	for (uint32_t i = 0; i < THREADS; i++)
		right += results[i] == i * i;
	say(doctor, right == THREADS ? HEALTH_OK : HEALTH_PROBLEM, "launch",
	    "a test kernel ran, and %u of its %d results are right", right, THREADS);
}

static void check_device(struct doctor *doctor)
{
	struct error error;
	struct device *device = device_open(doctor->settings, &error);

	if (!device) {
		say(doctor, HEALTH_PROBLEM, "device", "%s", error.message);
		return;
	}
	doctor->has_gpu = device_facts(device)->is_gpu;
	say(doctor, HEALTH_OK, "device", "%s", device_facts(device)->name);
	if (doctor->compiles)
		check_launch(doctor, device);
	if (!doctor->has_gpu)
		say(doctor, HEALTH_LIMIT, "timing",
		    "without a GPU, work is counted but not timed, and a cubin with no PTX is not launched");
	device_close(device);
}

static void check_capture(struct doctor *doctor)
{
	struct error error;
	const char *folder = tempdir_make(&doctor->arena, "doctor", &error);

	if (!folder)
		say(doctor, HEALTH_PROBLEM, "capture", "%s", error.message);
	else if (!command_can_load_from(folder))
		say(doctor, HEALTH_LIMIT, "capture",
		    "the hook cannot be loaded from the temporary folder (noexec, or a colon in its path); "
		    "set TMPDIR");
	else if (doctor->has_gpu)
		say(doctor, HEALTH_OK, "capture", "programs run on the GPU");
	else
		say(doctor, HEALTH_LIMIT, "capture",
		    "programs run on the CPU device, PyTorch included; those that call cuBLAS or "
		    "cuDNN themselves, CuPy and Warp need a GPU");
}

static void check_system(struct doctor *doctor)
{
	struct ca_store store = ca_store_find();
	unsigned cores = machine_usable_cores();

	say(doctor, HEALTH_OK, "machine", "%u usable core%s, %" PRIu64 " MiB of memory", cores,
	    text_plural(cores), machine_usable_memory() >> 20);
	if (syscall(LANDLOCK_CREATE_RULESET, NULL, 0, LANDLOCK_ASK_VERSION) > 0)
		say(doctor, HEALTH_OK, "sandbox",
		    "Landlock keeps compilers from opening other files");
	else
		say(doctor, HEALTH_LIMIT, "sandbox",
		    "Landlock is not available, so only a check inside the compiler's "
		    "process keeps an #include from opening other files");
	if (store.file && file_is_regular(store.file))
		say(doctor, HEALTH_OK, "HTTPS", "certificates from %s", store.file);
	else if (store.folder && file_is_folder(store.folder))
		say(doctor, HEALTH_OK, "HTTPS", "certificates from %s", store.folder);
	else
		say(doctor, HEALTH_LIMIT, "HTTPS",
		    "no certificates were found, so GitHub cannot be reached; set SSL_CERT_FILE");
}

static int print_nvrtc_path(const struct replay_settings *settings)
{
	struct toolkit toolkit = { 0 };
	struct error error;

	if (!toolkit_find(&toolkit, settings->nvrtc, &error))
		die("%s", error.message);
	puts(toolkit.nvrtc);
	toolkit_release(&toolkit);
	return EXIT_PASSED;
}

int command_doctor(const struct options *options)
{
	struct doctor doctor = { .settings = &options->compare.replay };

	if (options->nvrtc_path)
		return print_nvrtc_path(doctor.settings);
	doctor.builder = builder_new(doctor.settings, false);
	check_toolkit(&doctor);
	check_device(&doctor);
	check_capture(&doctor);
	check_system(&doctor);
	builder_free(doctor.builder);
	arena_release(&doctor.arena);
	if (doctor.counts[HEALTH_PROBLEM])
		puts("\nThis machine cannot compile and launch kernels until each PROBLEM is mended.");
	else
		puts("\nThis machine can compile, launch and compare kernels.");
	return doctor.counts[HEALTH_PROBLEM] ? EXIT_TROUBLE : EXIT_PASSED;
}
