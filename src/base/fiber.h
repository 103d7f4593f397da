/* fiber.h - several lines of work on one thread, supervised from one poll loop.
 *
 * A fiber gives way only where it waits, in fiber_poll() or for a wire, so fibers share data
 * without locks and signal handlers see one thread.
 */
#ifndef KREPLAY_BASE_FIBER_H
#define KREPLAY_BASE_FIBER_H

#include <poll.h>
#include <stddef.h>

/* Calls work(context, i) for each i below `count`, side by side, and returns when all have. */
void fibers_run(size_t count, void (*work)(void *context, size_t index), void *context);

/* poll() with a timeout from 0 up. Outside fibers it is just that. */
int fiber_poll(struct pollfd *fds, nfds_t count, int milliseconds);

#endif
