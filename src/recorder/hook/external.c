#include "recorder/hook/external.h"

#include <stdlib.h>

#include "recorder/hook/memory.h"

/* A larger allocation is replayed with seeded values. */
enum { MAX_DOWNLOAD = 1 << 30 };

enum { CAPTURE_MODE_RELAXED = 2 }; /* of CUstreamCaptureMode */

static uint64_t schedule_began_at, library_ran_at, waited_at;
static bool has_plug_in;

static void note_schedule(void)
{
	static char *name;

	if (name && strcmp(name, journal_schedule_name()) == 0)
		return;
	free(name);
	name = journal_strdup(journal_schedule_name());
	schedule_began_at = ++memory_clock;
}

static uint64_t *known_at(struct memory *memory)
{
	const char *search = getenv("KREPLAY_SEARCH");

	return &memory->external.known_at[search && *search];
}

/* Each schedule gets its own record, so that the order of tests does not matter. */
static bool was_written(struct memory *memory)
{
	uint64_t written_at = memory->external.written_at, known = *known_at(memory);

	return written_at && (written_at > known || schedule_began_at > known);
}

static bool may_be_stale(struct memory *memory)
{
	note_schedule();
	return !memory_is_mapped(memory) &&
	       (was_written(memory) || (!memory->module && library_ran_at > *known_at(memory)));
}

static void begin_event(enum event_kind kind, struct memory *memory,
			enum external_evidence evidence)
{
	journal_note_context();
	memory_announce(memory);
	event_begin(kind);
	event_number(memory->id);
	event_number(has_plug_in && evidence ? EXTERNAL_OPERAND : evidence);
}

static void external_read(struct memory *memory)
{
	if (!memory->external.unread || memory_is_mapped(memory))
		return;
	memory->external.unread = false;
	begin_event(EVENT_EXTERNAL_READ, memory, EXTERNAL_ARGUMENT);
	event_end();
}

void external_write(struct memory *memory)
{
	external_read(memory);
	memory->external.written_at = ++memory_clock;
}

void external_library_launch(void)
{
	note_schedule();
	library_ran_at = ++memory_clock;
	memory_record_wait();
}

static bool is_external(struct memory *memory)
{
	return memory && may_be_stale(memory) &&
	       (has_plug_in || library_ran_at > schedule_began_at);
}

bool external_transfer(struct memory *to, struct memory *from, uint64_t size)
{
	bool whole = to && size == to->size;

	if (is_external(from) || (!whole && is_external(to))) {
		if (from)
			external_read(from);
		if (to)
			external_write(to);
		return true;
	}
	if (whole)
		memory_mark_known(to);
	if (to)
		to->external.unread = true;
	return false;
}

/* Waiting is otherwise forbidden while any thread captures a graph. */
static bool synchronize(CUstream stream)
{
	int mode = CAPTURE_MODE_RELAXED;
	bool relaxed = DRIVER_ANSWERS(cuThreadExchangeStreamCaptureMode, &mode);
	bool ok = DRIVER_ANSWERS(cuStreamSynchronize, stream);

	if (relaxed)
		(void)DRIVER_ANSWERS(cuThreadExchangeStreamCaptureMode, &mode);
	return ok;
}

/* A library's kernel may itself be waiting for one that another thread has yet to launch. */
void external_wait(CUstream stream)
{
	if (waited_at >= library_ran_at)
		return;
	waited_at = memory_clock;
	journal_unlock();
	synchronize(stream);
	journal_lock();
}

void external_record_input(struct memory *memory, CUstream stream)
{
	if (!may_be_stale(memory))
		return;
	char *bytes = memory->size <= MAX_DOWNLOAD ? malloc(memory->size) : NULL;
	bool downloaded =
		bytes &&
		DRIVER_ANSWERS(cuMemcpyDtoHAsync_v2, bytes, memory->start, memory->size, stream) &&
		synchronize(stream);
	struct contents contents = memory_record_contents(
		memory->start, (struct span){ downloaded ? bytes : NULL, memory->size });

	free(bytes);
	begin_event(EVENT_EXTERNAL_WRITE, memory,
		    was_written(memory) ? EXTERNAL_ARGUMENT : EXTERNAL_POSSIBLE);
	event_contents(contents);
	event_end();
	*known_at(memory) = memory_clock;
}

/* A tolerance must not be applied to the wrong bits, so two dtypes make plain bytes. */
static void note_dtype(struct memory *memory, const char *dtype)
{
	if (*memory->dtype && strcmp(memory->dtype, dtype) != 0)
		dtype = "bytes";
	if (strcmp(memory->dtype, dtype) == 0 || strlen(dtype) >= sizeof memory->dtype)
		return;
	memcpy(memory->dtype, dtype, strlen(dtype) + 1);
	memory->announced = 0;
}

/* For the PyTorch plug-in: where a tensor's storage lies on the host, or NULL. */
EXPORTED void *kreplayHostAccess(uint64_t address, uint64_t size, bool writes, const char *dtype);
void *kreplayHostAccess(uint64_t address, uint64_t size, bool writes, const char *dtype)
{
	journal_lock();
	void *host = driver.cpu_host ? driver.cpu_host(address, size) : NULL;
	struct memory *memory = host ? memory_discover(address) : NULL;

	has_plug_in = true;
	if (memory && memory->size == size)
		note_dtype(memory, dtype);
	if (memory && memory_is_mapped(memory))
		memory_record_wait();
	else if (memory)
		(writes ? external_write : external_read)(memory);
	journal_unlock();
	return host;
}
