/* device.c - starts, watches and restarts an executor. */
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "base/budget.h"
#include "base/cleanup.h"
#include "base/embedded.h"
#include "base/file.h"
#include "cuda/cuda_api.h"
#include "launch/device_link.h"

/* Warp instructions that the CPU device may spend for each second of --launch-timeout. Budgets end
 * a kernel at the same step on every machine, however busy it is. */
#define BLOCK_STEPS_PER_SECOND 2e6
#define GRID_STEPS_PER_SECOND 5e6
/* So there the clock judges no kernel. It only keeps a run from waiting for ever. */
#define CPU_CLOCK_FACTOR 5
#define CPU_CLOCK_EXTRA_SECONDS 10

struct wire *device_begin(struct device *device, enum call call)
{
	device->call = call;
	wire_clear(&device->request);
	wire_put_number(&device->request, call);
	return &device->request;
}

bool device_fail(struct device *device, enum failure_kind kind, const char *format, ...)
{
	va_list args;

	device->failure.kind = kind;
	va_start(args, format);
	vsnprintf(device->failure.message, sizeof device->failure.message, format, args);
	va_end(args);
	worker_process_stop(&device->child, NULL);
	return false;
}

bool device_exchange(struct device *device, double seconds)
{
	struct strbuf how = STRBUF_INIT;

	if (!device->facts.is_gpu && device->call == CALL_STEP)
		seconds = CPU_CLOCK_FACTOR * seconds + CPU_CLOCK_EXTRA_SECONDS;
	/* The report must say which device was taken, so opening one ignores the budget. */
	double left = device->call == CALL_OPEN ? seconds : budget_left(),
	       deadline = wire_now() + fmin(seconds, left);

	wire_clear(&device->reply);
	if (device->failure.kind)
		return false;
	enum wire_status status =
		left > 0 ? wire_send(&device->request, device->child.socket, deadline)
			 : WIRE_TIMED_OUT;

	if (status == WIRE_OK)
		status = wire_receive(&device->reply, device->child.socket, deadline);
	if (status == WIRE_TIMED_OUT && left < seconds)
		return device_fail(device, FAILURE_UNDONE, "--time-budget ran out");
	if (status == WIRE_TIMED_OUT && !device->facts.is_gpu)
		return device_fail(
			device, FAILURE_LIMIT,
			"the CPU device had neither finished nor used up its step budget after %g s; the machine may be busy, or --launch-timeout too low",
			seconds);
	if (status == WIRE_TIMED_OUT)
		return device_fail(device, FAILURE_TIMEOUT, "it had not ended after %g s", seconds);
	if (status == WIRE_CLOSED) {
		device->kill_count += worker_process_stop(&device->child, &how);
		device_fail(device, FAILURE_CRASH, "the executor ended with %s", how.data);
		strbuf_release(&how);
	}
	return status == WIRE_OK;
}

static enum failure_kind kind_of(enum call call, CUresult result, enum cpu_problem problem)
{
	if (problem == CPU_PROBLEM_BUDGET || result == CUDA_ERROR_LAUNCH_TIMEOUT)
		return FAILURE_TIMEOUT;
	if (problem == CPU_PROBLEM_FAULT || problem == CPU_PROBLEM_ABORT)
		return FAILURE_FAULT;
	/* Both sides' buffers are on the device at once, so only a launch's own need is its fault.
	 */
	if (result == CUDA_ERROR_OUT_OF_MEMORY)
		return call == CALL_STEP ? FAILURE_MEMORY : FAILURE_LIMIT;
	return problem == CPU_PROBLEM_UNSUPPORTED || call == CALL_LOAD ||
			       result == CUDA_ERROR_NOT_SUPPORTED
		       ? FAILURE_LIMIT
		       : FAILURE_FAULT;
}

static void take_hazards(struct cpu_hazards *hazards, struct span bytes)
{
	hazards->count = hazards->is_cut = 0;
	if (bytes.size)
		memcpy(hazards, bytes.data, MIN_OF(bytes.size, sizeof *hazards));
	hazards->count = MIN_OF(hazards->count, MOST_HAZARDS);
	for (struct cpu_hazard *hazard = hazards->items; hazard < hazards->items + hazards->count;
	     hazard++) {
		hazard->kind = MIN_OF(hazard->kind, HAZARD_KINDS - 1);
		hazard->other[sizeof hazard->other - 1] = '\0';
		hazard->message[sizeof hazard->message - 1] = '\0';
	}
}

const struct cpu_hazards *device_hazards(const struct device *device)
{
	return &device->hazards;
}

bool device_fail_for(struct device *device, const struct cpu_hazard *hazard)
{
	device->failure.source_line = hazard->source_lines[0];
	return device_fail(device, FAILURE_FAULT, "%s", hazard->message);
}

bool device_end(struct device *device)
{
	if (device->failure.kind)
		return false;
	CUresult result = (CUresult)wire_get_number(&device->reply);
	const char *words = wire_get_text(&device->reply);
	struct span report = wire_get_span(&device->reply);

	take_hazards(&device->hazards, wire_get_span(&device->reply));
	if (device->reply.broken)
		return device_fail(device, FAILURE_CRASH, "the executor's reply was garbled");
	device->report = (struct cpu_report){ 0 };
	if (report.size == sizeof device->report)
		memcpy(&device->report, report.data, report.size);
	device->report.message[sizeof device->report.message - 1] = '\0';
	if (result == CUDA_SUCCESS)
		return true;
	device->failure.source_line = device->report.source_line;
	device->failure.aborted = device->report.problem == CPU_PROBLEM_ABORT;
	return device_fail(device, kind_of(device->call, result, device->report.problem), "%s",
			   device->report.message[0] ? device->report.message : words);
}

static void take_facts(struct device *device)
{
	struct device_facts *facts = &device->facts;
	const char *name = wire_get_text(&device->reply);
	unsigned version = (unsigned)wire_get_number(&device->reply);

	facts->arch = (unsigned)wire_get_number(&device->reply);
	unsigned offered = (unsigned)wire_get_number(&device->reply);

	facts->gpu_count = facts->is_gpu ? offered : 1;
	facts->name = facts->is_gpu
			      ? arena_printf(&device->arena, "%s (sm_%u), CUDA driver %u.%u", name,
					     facts->arch, version / 1000, version % 1000 / 10)
			      : arena_strdup(&device->arena, name);
}

static enum open_status start(struct device *device, struct error *error)
{
	device->failure = (struct failure){ 0 };
	if (!worker_process_start(&device->child, &device->setup, error))
		return OPEN_BROKEN;
	struct wire *request = device_begin(device, CALL_OPEN);

	wire_put_text(request, device->library);
	wire_put_number(request, device->ordinal);
	bool answered = device_exchange(device, CALL_SECONDS);
	enum open_status status = wire_get_number(&device->reply);

	take_facts(device);
	if (device_end(device))
		return OPEN_OK;
	error_format(error, "%s", device->failure.message);
	return answered && status ? status : OPEN_BROKEN;
}

static void set_budget(struct device *device, const char *variable, double steps_per_second)
{
	ARENA_PUSH(
		&device->arena, device->setup.variables,
		arena_printf(&device->arena, "%s=%.0f", variable,
			     fmin(1 + steps_per_second * device->settings->launch_timeout,
				  device->probe_steps ? (double)device->probe_steps : INFINITY)));
}

static bool open_cpu(struct device *device, struct error *error)
{
	device->facts.is_gpu = false;
	set_budget(device, CPU_ENV_STEP_BUDGET, BLOCK_STEPS_PER_SECOND);
	set_budget(device, CPU_ENV_GRID_BUDGET, GRID_STEPS_PER_SECOND);
	ARENA_PUSH(&device->arena, device->setup.variables,
		   arena_printf(&device->arena, CPU_ENV_ARCH "=%s", device->settings->arch));
	if (device->probe_steps)
		ARENA_PUSH(&device->arena, device->setup.variables, CPU_ENV_HAZARDS "=0");
	if (device->settings->jobs)
		ARENA_PUSH(&device->arena, device->setup.variables,
			   arena_printf(&device->arena, CPU_ENV_THREADS "=%u",
					(unsigned)device->settings->jobs));
	if (file_is_folder("/proc/self/fd")) {
		device->setup.library = embedded_descriptor(EMBEDDED_CPU_DEVICE, error);
		device->library = device->setup.library < 0
					  ? NULL
					  : arena_printf(&device->arena, "/proc/self/fd/%d",
							 WORKER_LIBRARY_FD);
	} else {
		device->library = embedded_install(EMBEDDED_CPU_DEVICE, device->setup.scratch,
						   &device->arena, error);
	}
	return (device->library && start(device, error) == OPEN_OK) ||
	       error_prefix(error, "the CPU device did not start: ");
}

bool device_gpu_is_present(void)
{
	return access("/dev/nvidiactl", F_OK) == 0;
}

static bool open_chosen(struct device *device, enum device_choice choice, struct error *error)
{
	if (choice == DEVICE_CPU)
		return open_cpu(device, error);
	device->facts.is_gpu = true;
	device->library = "libcuda.so.1";
	enum open_status status = start(device, error);
	const char *visible = getenv("CUDA_VISIBLE_DEVICES");

	/* A card that its driver does not offer, though nobody hid it, is not an absent one. */
	if (status != OPEN_OK && device_gpu_is_present() && !(status == OPEN_NO_DEVICE && visible))
		status = OPEN_BROKEN;
	if (status == OPEN_BROKEN)
		return error_set(
			error,
			"the GPU's driver could not be used: %s. Mend it, or pass --device cpu",
			error->message);
	if (status != OPEN_OK && choice == DEVICE_GPU)
		return error_prefix(error, "--device gpu, but there is no GPU: ");
	return status == OPEN_OK || open_cpu(device, error);
}

static struct device *open_device(const struct replay_settings *settings, enum device_choice choice,
				  unsigned ordinal, uint64_t probe_steps, struct error *error)
{
	struct device *device = xcalloc(1, sizeof *device);

	device->settings = settings;
	device->ordinal = ordinal;
	device->probe_steps = probe_steps;
	device->setup =
		(struct worker_setup){ .role = ROLE_EXECUTOR,
				       .library = -1,
				       .scratch = tempdir_make(&device->arena, "device", error) };
	if (device->setup.scratch && open_chosen(device, choice, error))
		return device;
	device_close(device);
	return NULL;
}

struct device *device_open(const struct replay_settings *settings, struct error *error)
{
	return open_device(settings, settings->device, 0, 0, error);
}

struct device *device_open_gpu(const struct replay_settings *settings, unsigned ordinal,
			       struct error *error)
{
	return open_device(settings, DEVICE_GPU, ordinal, 0, error);
}

struct device *device_open_probe(const struct replay_settings *settings, uint64_t steps,
				 struct error *error)
{
	return open_device(settings, DEVICE_CPU, 0, steps, error);
}

bool device_restart(struct device *device, struct error *error)
{
	if (device->failure.kind && budget_is_spent())
		device_fail(device, FAILURE_UNDONE, "--time-budget ran out");
	else if (device->failure.kind && start(device, error) != OPEN_OK)
		return error_prefix(error, "the device did not come back after a failed launch: ");
	return true;
}

void device_close(struct device *device)
{
	if (!device)
		return;
	worker_process_stop(&device->child, NULL);
	wire_release(&device->request);
	wire_release(&device->reply);
	arena_release(&device->arena);
	free(device);
}

const struct device_facts *device_facts(const struct device *device)
{
	return &device->facts;
}

unsigned device_kill_count(const struct device *device)
{
	return device->kill_count;
}

const struct failure *device_failure(const struct device *device)
{
	return &device->failure;
}
