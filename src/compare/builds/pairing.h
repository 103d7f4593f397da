/* pairing.h - which kernels of two builds stand for each other.
 *
 * A kernel is a demangled name. An instance is its code in one module of one file, so a kernel has
 * one for each architecture and for each file that holds it.
 */
#ifndef KREPLAY_COMPARE_BUILDS_PAIRING_H
#define KREPLAY_COMPARE_BUILDS_PAIRING_H

#include "binary/device_code.h"

struct built_kernel {
	const char *signature;           /* with its parameters */
	const char *symbol;              /* one of those that it has */
	bool is_on[SIDES];               /* under this name */
	bool is_linked[SIDES];           /* it is in a cubin that needs no device link */
	struct built_kernel *renamed_to; /* on head, if that lacks this name; or NULL */
	unsigned id;
};

struct instance {
	struct built_kernel *kernel;
	const struct code_module *module;
	const struct entry *entry;
	const char *file;
	struct digest externs;    /* of what it reaches in other modules; see externs.h */
	struct instance *partner; /* on the other side, for the same architecture; or NULL */
	enum side side;
	unsigned file_id, arch_id; /* equal across sides for the same file, or architecture */
	bool is_copy; /* it has no partner, but the same code of the same kernel elsewhere has */
};

struct instances {
	const struct instance **items;
	size_t count, capacity;
};

/* All zeros is an empty one. */
struct build_pairing {
	struct arena arena;
	/* Each kernel's are together, in the order of architectures. Those of base that have a
	 * partner are among the instances of the partner's kernel. */
	VEC(struct instance *) instances;
	struct map places[SIDES];
	uint64_t size[SIDES]; /* of the distinct modules */
};

/* Either side may be NULL, and both must outlive the pairing. */
void builds_pair(struct build_pairing *pairing, const struct device_code *const sides[SIDES]);
void builds_release(struct build_pairing *pairing);

/* The kernel that an instance is reported under. */
const struct built_kernel *instance_owner(const struct instance *instance);

enum { ANY_PLACE = 0 };
/* Whether the side has any module for that file and architecture. One may be ANY_PLACE. */
bool builds_have(const struct build_pairing *pairing, enum side side, unsigned file_id,
		 unsigned arch_id);

/* Without its parameters: "ns::scale<float>". */
const char *built_kernel_name(const struct built_kernel *kernel, struct arena *arena);

#endif
