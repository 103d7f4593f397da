#include "base/fiber.h"

#include <math.h>
#include <ucontext.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/wire.h"

enum { STACK_SIZE = 1 << 20, LONGEST_SLEEP_MS = 1000 };

struct fiber {
	ucontext_t context;
	void *stack;
	bool ended;
	/* What it waits for: */
	struct pollfd *fds;
	nfds_t fd_count;
	double deadline;
	int ready;
};

static struct {
	ucontext_t context;
	struct fiber *fibers, *running;
	size_t count;
	void (*work)(void *context, size_t index);
	void *work_context;
} loop;

static void fiber_main(void)
{
	loop.work(loop.work_context, (size_t)(loop.running - loop.fibers));
	loop.running->ended = true;
}

int fiber_poll(struct pollfd *fds, nfds_t count, int milliseconds)
{
	struct fiber *self = loop.running;

	if (!self)
		return poll(fds, count, milliseconds);
	self->fds = fds;
	self->fd_count = count;
	self->deadline = wire_now() + milliseconds * 1e-3;
	swapcontext(&self->context, &loop.context);
	self->fd_count = 0;
	return self->ready;
}

/* Returns the time at which the descriptors were looked at. */
static double wait_for_any(void)
{
	VEC(struct pollfd) all = { 0 };
	double now = wire_now(), sleep = LONGEST_SLEEP_MS;
	size_t at = 0;

	for (const struct fiber *fiber = loop.fibers; fiber < loop.fibers + loop.count; fiber++) {
		for (nfds_t i = 0; i < fiber->fd_count; i++)
			VEC_PUSH(all, (struct pollfd){ fiber->fds[i].fd, fiber->fds[i].events, 0 });
		if (!fiber->ended)
			sleep = fmin(sleep, fmax(ceil((fiber->deadline - now) * 1e3), 0));
	}
	poll(all.items, all.count, (int)sleep);
	for (struct fiber *fiber = loop.fibers; fiber < loop.fibers + loop.count; fiber++) {
		fiber->ready = 0;
		for (nfds_t i = 0; i < fiber->fd_count && at < all.count; i++) {
			fiber->fds[i].revents = all.items[at++].revents;
			fiber->ready += fiber->fds[i].revents != 0;
		}
	}
	VEC_RELEASE(all);
	return wire_now();
}

static void prepare(struct fiber *fiber)
{
	getcontext(&fiber->context);
	fiber->stack = xreallocarray(NULL, STACK_SIZE, 1);
	fiber->context.uc_stack = (stack_t){ .ss_sp = fiber->stack, .ss_size = STACK_SIZE };
	fiber->context.uc_link = &loop.context;
	makecontext(&fiber->context, fiber_main, 0);
}

/* Returns whether it ended. */
static bool resume(struct fiber *fiber)
{
	loop.running = fiber;
	swapcontext(&loop.context, &fiber->context);
	loop.running = NULL;
	return fiber->ended;
}

void fibers_run(size_t count, void (*work)(void *context, size_t index), void *context)
{
	if (loop.fibers)
		BUG("fibers inside a fiber");
	loop.fibers = xcalloc(count, sizeof *loop.fibers);
	loop.count = count;
	loop.work = work;
	loop.work_context = context;
	wire_poll = fiber_poll;
	for (size_t i = 0; i < count; i++)
		prepare(&loop.fibers[i]);
	for (size_t left = count; left;) {
		double now = wait_for_any();

		for (struct fiber *fiber = loop.fibers; fiber < loop.fibers + count; fiber++)
			if (!fiber->ended && (fiber->ready || now >= fiber->deadline))
				left -= resume(fiber);
	}
	for (size_t i = 0; i < count; i++)
		free(loop.fibers[i].stack);
	free(loop.fibers);
	loop.fibers = NULL;
}
