/* wire.h - messages between kreplay and its workers. Both link this; it needs only glibc.
 *
 * A message is its length and then its fields, all numbers being native 64-bit ones. A field of
 * bytes is their count, the bytes and a NUL. Fields are read in the order they were put.
 */
#ifndef KREPLAY_BASE_WIRE_H
#define KREPLAY_BASE_WIRE_H

#include <poll.h>
#include <stdint.h>

#include "base/span.h"

/* All zeros is an empty message. */
struct wire {
	char *data;
	size_t size, capacity, read;
	bool broken; /* memory ran out, or a field was read that is not there */
};

enum wire_status { WIRE_OK, WIRE_CLOSED, WIRE_TIMED_OUT };

/* Deadlines are seconds on this clock. */
double wire_now(void);
#define WIRE_NO_DEADLINE 0.0

/* How a transfer waits: poll(), until fibers put their own in its place. */
extern int (*wire_poll)(struct pollfd *fds, nfds_t count, int milliseconds);

void wire_clear(struct wire *wire);
void wire_put_number(struct wire *wire, uint64_t number);
void wire_put_span(struct wire *wire, struct span bytes);
void wire_put_text(struct wire *wire, const char *text);
/* Adds a field of bytes for the caller to fill. NULL if memory ran out. */
char *wire_put_room(struct wire *wire, size_t size);

/* Past the end these give 0 or "". Bytes are valid until the message changes. */
uint64_t wire_get_number(struct wire *wire);
struct span wire_get_span(struct wire *wire);
const char *wire_get_text(struct wire *wire);

enum wire_status wire_send(const struct wire *wire, int socket, double deadline);
enum wire_status wire_receive(struct wire *wire, int socket, double deadline);
void wire_release(struct wire *wire);

#endif
