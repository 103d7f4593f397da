/* machine.h - what this process may use. */
#ifndef KREPLAY_BASE_MACHINE_H
#define KREPLAY_BASE_MACHINE_H

#include <stdint.h>

/* Both heed a container's limits. */
unsigned machine_usable_cores(void);
uint64_t machine_usable_memory(void); /* bytes */

#endif
