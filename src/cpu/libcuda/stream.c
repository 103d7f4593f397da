/* stream.c - streams, their capture into graphs, and events. */
#include "cpu/libcuda/work.h"

#include <stdlib.h>

enum { CAPTURE_NONE, CAPTURE_ACTIVE, EVENT_DISABLE_TIMING = 2, SET_DEPENDENCIES = 1 };

/* A point in a capture: what the next node must follow. It is over once `id` is no longer open. */
struct position {
	uint64_t id;
	CUgraph graph;
	struct nodes after;
};

struct CUstream_st {
	unsigned flags;
	int priority;
	CUcontext context;
	struct position position;
	bool began_capture;
};

struct CUevent_st {
	unsigned flags;
	bool recorded;
	uint64_t time_ns;
	struct position position;
};

enum { MAX_CAPTURES = 64 };

static uint64_t open_captures[MAX_CAPTURES], captures_begun;
static struct CUstream_st legacy;
static _Thread_local struct CUstream_st per_thread;

/* NULL stands for the per-thread stream if that is being captured: it may have come by a _ptsz
 * call. */
static CUstream resolve(CUstream stream)
{
	if (stream == CU_STREAM_PER_THREAD || (!stream && per_thread.began_capture))
		return &per_thread;
	if (!stream || stream == CU_STREAM_LEGACY)
		return &legacy;
	return handle_is(HANDLE_STREAM, stream) ? stream : NULL;
}

#define ENTER_STREAM(stream)                                                                       \
	ENTER((uintptr_t)(stream) > (uintptr_t)CU_STREAM_PER_THREAD ? NEED_INIT : NEED_CONTEXT);   \
	if (!((stream) = resolve(stream)))                                                         \
	return CUDA_ERROR_INVALID_HANDLE

static uint64_t *capture_slot(uint64_t id)
{
	for (size_t i = 0; i < MAX_CAPTURES; i++)
		if (open_captures[i] == id)
			return &open_captures[i];
	return NULL;
}

static bool is_open(const struct position *position)
{
	return position->id && capture_slot(position->id);
}

static CUresult position_join(struct position *position, const struct position *other)
{
	if (position->id != other->id)
		position->after.count = 0;
	position->id = other->id;
	position->graph = other->graph;
	for (size_t i = 0; i < other->after.count; i++)
		if (!nodes_add(&position->after, other->after.items[i]))
			return CUDA_ERROR_OUT_OF_MEMORY;
	return CUDA_SUCCESS;
}

bool stream_is_capturing(CUstream stream)
{
	return (stream = resolve(stream)) && is_open(&stream->position);
}

CUresult stream_submit(CUstream stream, const struct work *work)
{
	CUgraphNode node;

	if (!(stream = resolve(stream)))
		return CUDA_ERROR_INVALID_HANDLE;
	struct position *position = &stream->position;

	if (!is_open(position))
		return work_run(work);
	CUresult result = graph_add(position->graph, position->after.items, position->after.count,
				    work, &node);

	if (result)
		return result;
	position->after.count = 0;
	return nodes_add(&position->after, node) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

ENTRY(cuStreamCreateWithPriority)
{
	ENTER(NEED_CONTEXT);
	if (!stream)
		return CUDA_ERROR_INVALID_VALUE;
	if (!(*stream = handle_new(HANDLE_STREAM, sizeof **stream)))
		return CUDA_ERROR_OUT_OF_MEMORY;
	**stream = (struct CUstream_st){ .flags = flags,
					 .priority = priority,
					 .context = context_current() };
	return CUDA_SUCCESS;
}

ENTRY_IS(cuStreamCreate, cuStreamCreateWithPriority(stream, flags, 0))

ENTRY(cuStreamDestroy_v2)
{
	ENTER(NEED_INIT);
	if (!handle_is(HANDLE_STREAM, stream))
		return CUDA_ERROR_INVALID_HANDLE;
	free(stream->position.after.items);
	handle_free(HANDLE_STREAM, stream);
	return CUDA_SUCCESS;
}

#define STREAM_GETTER(name, value) ENTRY_AFTER(ENTER_STREAM(stream), name, ANSWER(out, value))

STREAM_GETTER(cuStreamGetFlags, stream->flags)
STREAM_GETTER(cuStreamGetPriority, stream->priority)
STREAM_GETTER(cuStreamGetId, (uintptr_t)stream)
STREAM_GETTER(cuStreamGetDevice,
	      stream->context ? context_device(stream->context) : context_current_device())
STREAM_GETTER(cuStreamGetCtx, stream->context ? stream->context : context_current())
STREAM_GETTER(cuStreamIsCapturing, is_open(&stream->position))

ENTRY(cuStreamGetCtx_v2)
{
	(void)ANSWER(green, NULL);
	return cuStreamGetCtx(stream, out);
}

ENTRY_AFTER(ENTER_STREAM(stream), cuStreamSynchronize,
	    is_open(&stream->position) ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED
				       : engine_sticky_error())
ENTRY_LIKE(cuStreamQuery, cuStreamSynchronize)

ENTRY(cuStreamAddCallback)
{
	CUresult result =
		callback && !flags ? cuStreamSynchronize(stream) : CUDA_ERROR_INVALID_VALUE;

	if (!result)
		callback(stream, CUDA_SUCCESS, data);
	return result;
}

static CUresult begin_capture(CUstream stream, CUgraph graph, const CUgraphNode *after,
			      size_t count)
{
	uint64_t *slot = capture_slot(0);

	if (stream == &legacy)
		return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
	if (is_open(&stream->position))
		return CUDA_ERROR_ILLEGAL_STATE;
	if (!slot || (!graph && !(graph = handle_new(HANDLE_GRAPH, sizeof *graph))))
		return CUDA_ERROR_OUT_OF_MEMORY;
	*slot = ++captures_begun;
	stream->began_capture = true;
	return position_join(&stream->position,
			     &(struct position){ *slot, graph, { (CUgraphNode *)after, count } });
}

ENTRY_AFTER(ENTER_STREAM(stream), cuStreamBeginCapture_v2, begin_capture(stream, NULL, NULL, 0))
ENTRY_AFTER(ENTER_STREAM(stream), cuStreamBeginCaptureToGraph,
	    handle_is(HANDLE_GRAPH, graph) ? begin_capture(stream, graph, after, count)
					   : CUDA_ERROR_INVALID_VALUE)

ENTRY(cuStreamEndCapture)
{
	ENTER_STREAM(stream);
	if (!stream->began_capture)
		return CUDA_ERROR_ILLEGAL_STATE;
	*capture_slot(stream->position.id) = 0;
	stream->began_capture = false;
	(void)ANSWER(graph, stream->position.graph);
	return CUDA_SUCCESS;
}

ENTRY(cuStreamGetCaptureInfo_v3)
{
	ENTER_STREAM(stream);
	const struct position *position =
		is_open(&stream->position) ? &stream->position : &(struct position){ 0 };

	(void)ANSWER(id, position->id);
	(void)ANSWER(graph, position->graph);
	(void)ANSWER(after, position->after.items);
	(void)ANSWER(edges, NULL);
	(void)ANSWER(count, position->after.count);
	return ANSWER(status, position->id ? CAPTURE_ACTIVE : CAPTURE_NONE);
}

ENTRY_IS(cuStreamGetCaptureInfo_v2,
	 cuStreamGetCaptureInfo_v3(stream, status, id, graph, after, NULL, count))

ENTRY(cuStreamUpdateCaptureDependencies)
{
	ENTER_STREAM(stream);
	struct position *position = &stream->position;

	if (!is_open(position))
		return CUDA_ERROR_ILLEGAL_STATE;
	if (flags == SET_DEPENDENCIES)
		position->after.count = 0;
	return position_join(position,
			     &(struct position){ position->id, position->graph, { after, count } });
}

ENTRY_LIKE(cuStreamUpdateCaptureDependencies_v2, cuStreamUpdateCaptureDependencies)
ENTRY_NO_EFFECT(cuThreadExchangeStreamCaptureMode, NEED_INIT)

ENTRY(cuEventCreate)
{
	ENTER(NEED_CONTEXT);
	if (!event)
		return CUDA_ERROR_INVALID_VALUE;
	if (!(*event = handle_new(HANDLE_EVENT, sizeof **event)))
		return CUDA_ERROR_OUT_OF_MEMORY;
	(*event)->flags = flags;
	return CUDA_SUCCESS;
}

ENTRY(cuEventDestroy_v2)
{
	ENTER(NEED_INIT);
	if (!handle_is(HANDLE_EVENT, event))
		return CUDA_ERROR_INVALID_HANDLE;
	free(event->position.after.items);
	handle_free(HANDLE_EVENT, event);
	return CUDA_SUCCESS;
}

ENTRY_LIKE(cuEventDestroy, cuEventDestroy_v2)

ENTRY(cuEventRecord)
{
	ENTER_STREAM(stream);
	if (!handle_is(HANDLE_EVENT, event))
		return CUDA_ERROR_INVALID_HANDLE;
	event->recorded = true;
	event->position.id = 0;
	event->time_ns = engine_read_clock();
	return is_open(&stream->position) ? position_join(&event->position, &stream->position)
					  : CUDA_SUCCESS;
}

ENTRY_LIKE(cuEventRecordWithFlags, cuEventRecord)

ENTRY(cuStreamWaitEvent)
{
	ENTER_STREAM(stream);
	if (!handle_is(HANDLE_EVENT, event))
		return CUDA_ERROR_INVALID_HANDLE;
	if (!is_open(&event->position))
		return CUDA_SUCCESS;
	if (stream == &legacy ||
	    (is_open(&stream->position) && stream->position.id != event->position.id))
		return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
	return position_join(&stream->position, &event->position);
}

ENTRY_AFTER(ENTER(NEED_INIT), cuEventSynchronize,
	    handle_is(HANDLE_EVENT, event) ? engine_sticky_error() : CUDA_ERROR_INVALID_HANDLE)
ENTRY_LIKE(cuEventQuery, cuEventSynchronize)

static bool has_time(CUevent event)
{
	return handle_is(HANDLE_EVENT, event) && event->recorded &&
	       !(event->flags & EVENT_DISABLE_TIMING);
}

ENTRY(cuEventElapsedTime)
{
	ENTER(NEED_INIT);
	if (!has_time(start) || !has_time(end))
		return CUDA_ERROR_INVALID_HANDLE;
	return ANSWER(milliseconds,
		      (float)((double)(int64_t)(end->time_ns - start->time_ns) / 1e6));
}

ENTRY_LIKE(cuEventElapsedTime_v2, cuEventElapsedTime)
