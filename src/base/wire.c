#include "base/wire.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>

#define LONGEST_MESSAGE ((uint64_t)1 << 32)

int (*wire_poll)(struct pollfd *fds, nfds_t count, int milliseconds) = poll;

double wire_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void wire_clear(struct wire *wire)
{
	wire->size = wire->read = 0;
	wire->broken = false;
}

static char *extend(struct wire *wire, size_t size)
{
	if (wire->broken || size > LONGEST_MESSAGE - wire->size) {
		wire->broken = true;
		return NULL;
	}
	if (wire->size + size >= wire->capacity) {
		size_t capacity = wire->size * 2 + size + 256;
		char *data = realloc(wire->data, capacity);

		if (!data) {
			wire->broken = true;
			return NULL;
		}
		wire->data = data;
		wire->capacity = capacity;
	}
	wire->size += size;
	return wire->data + wire->size - size;
}

void wire_put_number(struct wire *wire, uint64_t number)
{
	char *room = extend(wire, sizeof number);

	if (room)
		memcpy(room, &number, sizeof number);
}

char *wire_put_room(struct wire *wire, size_t size)
{
	wire_put_number(wire, size);
	char *room = size < LONGEST_MESSAGE ? extend(wire, size + 1) : NULL;

	if (room)
		room[size] = '\0';
	wire->broken |= !room;
	return room;
}

void wire_put_span(struct wire *wire, struct span bytes)
{
	char *room = wire_put_room(wire, bytes.size);

	if (room && bytes.size)
		memcpy(room, bytes.data, bytes.size);
}

void wire_put_text(struct wire *wire, const char *text)
{
	wire_put_span(wire, span_of(text));
}

uint64_t wire_get_number(struct wire *wire)
{
	uint64_t number = 0;

	wire->broken |= wire->size - wire->read < sizeof number;
	if (!wire->broken) {
		memcpy(&number, wire->data + wire->read, sizeof number);
		wire->read += sizeof number;
	}
	return number;
}

struct span wire_get_span(struct wire *wire)
{
	uint64_t size = wire_get_number(wire);

	if (wire->broken || size >= wire->size - wire->read || wire->data[wire->read + size]) {
		wire->broken = true;
		return span_of("");
	}
	wire->read += size + 1;
	return (struct span){ wire->data + wire->read - size - 1, size };
}

const char *wire_get_text(struct wire *wire)
{
	return wire_get_span(wire).data;
}

static bool wait_until_ready(int socket, short event, double deadline)
{
	struct pollfd watched = { socket, event, 0 };

	for (;;) {
		double left = deadline == WIRE_NO_DEADLINE ? 1000 : deadline - wire_now();

		if (left <= 0)
			return false;
		if (wire_poll(&watched, 1, left < 1000 ? (int)(left * 1000) + 1 : 1000000) > 0)
			return true;
	}
}

static enum wire_status transfer(int socket, short event, char *data, size_t size, double deadline)
{
	while (size) {
		ssize_t done = event == POLLOUT
				       ? send(socket, data, size, MSG_DONTWAIT | MSG_NOSIGNAL)
				       : recv(socket, data, size, MSG_DONTWAIT);

		if (done > 0) {
			data += done;
			size -= (size_t)done;
		} else if (done == 0 || (errno != EAGAIN && errno != EINTR)) {
			return WIRE_CLOSED;
		} else if (!wait_until_ready(socket, event, deadline)) {
			return WIRE_TIMED_OUT;
		}
	}
	return WIRE_OK;
}

enum wire_status wire_send(const struct wire *wire, int socket, double deadline)
{
	uint64_t size = wire->size;

	if (wire->broken)
		return WIRE_CLOSED;
	enum wire_status status = transfer(socket, POLLOUT, (char *)&size, sizeof size, deadline);

	return status == WIRE_OK ? transfer(socket, POLLOUT, wire->data, size, deadline) : status;
}

enum wire_status wire_receive(struct wire *wire, int socket, double deadline)
{
	uint64_t size = 0;
	enum wire_status status = transfer(socket, POLLIN, (char *)&size, sizeof size, deadline);

	wire_clear(wire);
	if (status != WIRE_OK)
		return status;
	return extend(wire, size) ? transfer(socket, POLLIN, wire->data, size, deadline)
				  : WIRE_CLOSED;
}

void wire_release(struct wire *wire)
{
	free(wire->data);
	*wire = (struct wire){ 0 };
}
