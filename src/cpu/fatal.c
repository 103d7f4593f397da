#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>

/* For base/, in place of kreplay's own: the user's program must not seem to end of its own accord.
 * Sizes that a kernel or its caller chooses are allocated where failure is an error code. */
void out_of_memory(void)
{
	fputs("kreplay CPU device: out of memory\n", stderr);
	abort();
}
