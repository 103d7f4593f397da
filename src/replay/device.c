#include "replay/device.h"

#include <stdio.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/parts.h"
#include "base/wire.h"
#include "driver/cuda_api.h"
#include "replay/child.h"
#include "worker/protocol.h"

/* For all but launches: starting a driver, or compiling PTX for the card, can be slow. */
#define CALL_SECONDS 120.0
/* Warp instructions that the CPU device may spend for each second of --launch-timeout. Budgets end
 * a kernel at the same step on every machine; they are set to run out before the clock does. */
#define BLOCK_STEPS_PER_SECOND 2e6
#define GRID_STEPS_PER_SECOND 5e6

struct device {
	const struct replay_settings *settings;
	struct arena arena;
	struct child_setup setup;
	const char *library, *name;
	bool is_gpu;
	struct child child;
	struct wire request, reply;
	struct cpu_report report; /* of the last call */
	struct failure failure;
};

static struct wire *begin(struct device *device, enum call call)
{
	wire_clear(&device->request);
	wire_put_number(&device->request, call);
	return &device->request;
}

static bool fail(struct device *device, enum failure_kind kind, const char *message)
{
	device->failure.kind = kind;
	snprintf(device->failure.message, sizeof device->failure.message, "%s", message);
	child_stop(&device->child, NULL);
	return false;
}

/* Leaves the reply ready for the call's own fields to be read, and then end(). */
static bool exchange(struct device *device, double seconds)
{
	struct strbuf words = STRBUF_INIT;
	double deadline = wire_now() + seconds;

	wire_clear(&device->reply);
	if (device->failure.kind)
		return false;
	enum wire_status status = wire_send(&device->request, device->child.socket, deadline);

	if (status == WIRE_OK)
		status = wire_receive(&device->reply, device->child.socket, deadline);
	if (status == WIRE_TIMED_OUT) {
		strbuf_printf(&words, "it had not ended after %g s", seconds);
		fail(device, FAILURE_TIMEOUT, words.data);
	} else if (status == WIRE_CLOSED) {
		strbuf_puts(&words, "the executor ended with ");
		child_stop(&device->child, &words);
		fail(device, FAILURE_CRASH, words.data);
	}
	strbuf_release(&words);
	return status == WIRE_OK;
}

static enum failure_kind kind_of(CUresult result, enum cpu_problem problem)
{
	if (problem == CPU_PROBLEM_BUDGET || result == CUDA_ERROR_LAUNCH_TIMEOUT)
		return FAILURE_TIMEOUT;
	if (problem == CPU_PROBLEM_FAULT)
		return FAILURE_FAULT;
	bool limit = problem == CPU_PROBLEM_UNSUPPORTED || result == CUDA_ERROR_OUT_OF_MEMORY ||
		     result == CUDA_ERROR_NO_BINARY_FOR_GPU || result == CUDA_ERROR_INVALID_PTX ||
		     result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION ||
		     result == CUDA_ERROR_NOT_SUPPORTED;

	return limit ? FAILURE_LIMIT : FAILURE_FAULT;
}

static bool end(struct device *device)
{
	if (device->failure.kind)
		return false;
	CUresult result = (CUresult)wire_get_number(&device->reply);
	const char *words = wire_get_text(&device->reply);
	struct span report = wire_get_span(&device->reply);

	if (device->reply.broken)
		return fail(device, FAILURE_CRASH, "the executor's reply was garbled");
	device->report = (struct cpu_report){ 0 };
	if (report.size == sizeof device->report)
		memcpy(&device->report, report.data, report.size);
	device->report.message[sizeof device->report.message - 1] = '\0';
	if (result == CUDA_SUCCESS)
		return true;
	device->failure.source_line = device->report.source_line;
	return fail(device, kind_of(result, device->report.problem),
		    device->report.message[0] ? device->report.message : words);
}

/* For calls that give a number, or nothing if `number` is NULL. */
static bool finish_call(struct device *device, uint64_t *number)
{
	exchange(device, CALL_SECONDS);
	if (number)
		*number = wire_get_number(&device->reply);
	return end(device);
}

static enum open_status start(struct device *device, struct error *error)
{
	device->failure = (struct failure){ 0 };
	if (!child_start(&device->child, &device->setup, error))
		return OPEN_BROKEN;
	wire_put_text(begin(device, CALL_OPEN), device->library);
	bool answered = exchange(device, CALL_SECONDS);
	enum open_status status = wire_get_number(&device->reply);
	const char *name = wire_get_text(&device->reply);
	unsigned version = (unsigned)wire_get_number(&device->reply);

	device->name = device->is_gpu ? arena_printf(&device->arena, "%s, CUDA driver %u.%u", name,
						     version / 1000, version % 1000 / 10)
				      : arena_strdup(&device->arena, name);
	if (end(device))
		return OPEN_OK;
	error_format(error, "%s", device->failure.message);
	return answered && status ? status : OPEN_BROKEN;
}

static void set_budget(struct device *device, const char *variable, double steps_per_second)
{
	VEC_PUSH(device->setup.variables,
		 arena_printf(&device->arena, "%s=%.0f", variable,
			      1 + steps_per_second * device->settings->launch_timeout));
}

static bool open_cpu(struct device *device, struct error *error)
{
	device->is_gpu = false;
	set_budget(device, CPU_ENV_STEP_BUDGET, BLOCK_STEPS_PER_SECOND);
	set_budget(device, CPU_ENV_GRID_BUDGET, GRID_STEPS_PER_SECOND);
	if (device->settings->jobs)
		VEC_PUSH(device->setup.variables,
			 arena_printf(&device->arena, CPU_ENV_THREADS "=%u",
				      (unsigned)device->settings->jobs));
	if (file_is_folder("/proc/self/fd")) {
		device->setup.library = part_descriptor(PART_CPU_DEVICE, error);
		device->library = device->setup.library < 0
					  ? NULL
					  : arena_printf(&device->arena, "/proc/self/fd/%d",
							 WORKER_LIBRARY_FD);
	} else {
		device->library =
			part_install(PART_CPU_DEVICE, device->setup.scratch, &device->arena, error);
	}
	return (device->library && start(device, error) == OPEN_OK) ||
	       error_prefix(error, "the CPU device did not start: ");
}

bool device_gpu_is_present(void)
{
	return access("/dev/nvidiactl", F_OK) == 0;
}

static bool open_chosen(struct device *device, struct error *error)
{
	enum device_choice choice = device->settings->device;

	if (choice == DEVICE_CPU)
		return open_cpu(device, error);
	device->is_gpu = true;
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

struct device *device_open(const struct replay_settings *settings, struct error *error)
{
	struct device *device = xcalloc(1, sizeof *device);

	device->settings = settings;
	device->setup =
		(struct child_setup){ .role = ROLE_EXECUTOR,
				      .library = -1,
				      .scratch = tempdir_make(&device->arena, "device", error) };
	if (device->setup.scratch && open_chosen(device, error))
		return device;
	device_close(device);
	return NULL;
}

bool device_restart(struct device *device, struct error *error)
{
	return !device->failure.kind || start(device, error) == OPEN_OK ||
	       error_prefix(error, "the device did not come back after a failed launch: ");
}

void device_close(struct device *device)
{
	if (!device)
		return;
	child_stop(&device->child, NULL);
	wire_release(&device->request);
	wire_release(&device->reply);
	VEC_RELEASE(device->setup.variables);
	arena_release(&device->arena);
	free(device);
}

bool device_is_gpu(const struct device *device)
{
	return device->is_gpu;
}

const char *device_name(const struct device *device)
{
	return device->name;
}

const struct failure *device_failure(const struct device *device)
{
	return &device->failure;
}

bool device_load(struct device *device, struct span cubin, struct span ptx, uint64_t *module)
{
	struct wire *request = begin(device, CALL_LOAD);

	wire_put_span(request, cubin);
	wire_put_span(request, ptx);
	return finish_call(device, module);
}

bool device_unload(struct device *device, uint64_t module)
{
	wire_put_number(begin(device, CALL_UNLOAD), module);
	return finish_call(device, NULL);
}

static bool look_up(struct device *device, struct wire *request, uint64_t module, const char *symbol, uint64_t *found)
{
	wire_put_number(request, module);
	wire_put_text(request, symbol);
	return finish_call(device, found);
}

bool device_function(struct device *device, uint64_t module, const char *symbol, uint64_t *function)
{
	return look_up(device, begin(device, CALL_FUNCTION), module, symbol, function);
}

bool device_global(struct device *device, uint64_t module, const char *symbol, uint64_t *address)
{
	return look_up(device, begin(device, CALL_GLOBAL), module, symbol, address);
}

bool device_allocate(struct device *device, uint64_t size, uint64_t *address)
{
	wire_put_number(begin(device, CALL_ALLOCATE), size);
	return finish_call(device, address);
}

bool device_free(struct device *device, uint64_t address)
{
	wire_put_number(begin(device, CALL_FREE), address);
	return finish_call(device, NULL);
}

bool device_write(struct device *device, uint64_t address, struct span bytes)
{
	struct wire *request = begin(device, CALL_WRITE);

	wire_put_number(request, address);
	wire_put_span(request, bytes);
	return finish_call(device, NULL);
}

bool device_read(struct device *device, uint64_t address, void *bytes, size_t size)
{
	struct wire *request = begin(device, CALL_READ);

	wire_put_number(request, address);
	wire_put_number(request, size);
	exchange(device, CALL_SECONDS);
	struct span got = wire_get_span(&device->reply);

	device->reply.broken |= got.size != size;
	memcpy(bytes, got.data, MIN_OF(size, got.size));
	return end(device);
}

bool device_copy(struct device *device, uint64_t to, uint64_t from, uint64_t size)
{
	struct wire *request = begin(device, CALL_COPY);

	wire_put_number(request, to);
	wire_put_number(request, from);
	wire_put_number(request, size);
	return finish_call(device, NULL);
}

static void put_arguments(struct wire *request, const struct op *op, const uint64_t *addresses)
{
	const struct reference *ref = op->refs, *last = ref + op->ref_count;

	wire_put_number(request, op->arg_count);
	for (size_t i = 0; i < op->arg_count; i++) {
		char *bytes = wire_put_room(request, op->args[i].bytes.size);

		if (!bytes)
			die("out of memory");
		memcpy(bytes, op->args[i].bytes.data, op->args[i].bytes.size);
		for (; ref < last && ref->arg == i; ref++) {
			uint64_t pointer = addresses[ref->buffer] + ref->offset;

			memcpy(bytes + ref->at, &pointer, sizeof pointer);
		}
	}
}

bool device_launch(struct device *device, uint64_t function, const struct op *op,
		   const uint64_t *addresses, struct launch_cost *cost)
{
	struct wire *request = begin(device, CALL_LAUNCH);

	wire_put_number(request, function);
	for (int i = 0; i < 6; i++)
		wire_put_number(request, i < 3 ? op->grid[i] : op->block[i - 3]);
	wire_put_number(request, op->shared);
	put_arguments(request, op, addresses);
	exchange(device, device->settings->launch_timeout);
	if (!end(device))
		return false;
	memcpy(cost->counts, device->report.counts, sizeof cost->counts);
	cost->sampled = device->report.blocks_run < device->report.blocks_launched;
	return true;
}
