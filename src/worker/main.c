/* main.c - a worker answers requests on its socket until kreplay hangs up. */
#include <stdio.h>
#include <unistd.h>

#include "worker/protocol.h"
#include "worker/roles.h"

int main(int argc, char **argv)
{
	bool compiler = argc == 2 && strcmp(argv[1], ROLE_COMPILER) == 0;
	struct wire request = { 0 }, reply = { 0 };

	while (wire_receive(&request, WORKER_SOCKET, WIRE_NO_DEADLINE) == WIRE_OK) {
		wire_clear(&reply);
		(compiler ? compiler_answer : executor_answer)(&request, &reply);
		if (request.broken || reply.broken)
			fputs(request.broken ? "malformed request\n" : "out of memory\n", stderr);
		if (request.broken || wire_send(&reply, WORKER_SOCKET, WIRE_NO_DEADLINE) != WIRE_OK)
			_exit(1);
	}
	_exit(0); /* a driver's exit handlers can take seconds */
}
