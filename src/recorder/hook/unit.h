/* unit.h - the device code of a translation unit that nvcc compiled, for the CPU device.
 *
 * Every unit that the project builds or registers is recorded, so that its kernels are compared
 * whether or not a test launches them. Call these without the journal's lock.
 */
#ifndef KREPLAY_RECORDER_HOOK_UNIT_H
#define KREPLAY_RECORDER_HOOK_UNIT_H

#include "base/span.h"
#include "recorder/hook/journal_format.h"

/* Both are the journal's copies, and either may be absent. */
struct unit {
	struct span ptx, cubin;
};

/* Whether the image is the wrapper by which a fat binary was registered with our libcudart. */
bool unit_is_registered(const void *image);
/* Takes the code nearest to the device's architecture out of a fat binary or its wrapper. The PTX
 * of units that were compiled separately is linked. */
struct unit unit_read(const void *image);
void unit_record(const void *image);
/* The architectures to look for, best first; 0 after the last. */
unsigned unit_arch_at(unsigned rank);

/* Writes the event of any module, a unit or not. This alone needs the lock. */
void unit_announce(uint64_t id, enum module_role role, struct span image, struct span ptx,
		   const char *library, const char *options);

#endif
