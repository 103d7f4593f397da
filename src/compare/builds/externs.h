/* externs.h - what relocatable code uses of other source files, before a device link joins them. */
#ifndef KREPLAY_COMPARE_BUILDS_EXTERNS_H
#define KREPLAY_COMPARE_BUILDS_EXTERNS_H

#include "binary/device_code.h"

struct externs {
	struct arena arena;
	struct map definitions; /* by name, under the architecture's number */
	size_t walks;
};

/* `externs` starts as all zeros, and is released with its arena. */
void externs_index(struct externs *externs, const struct device_code *code);
/* Of all the functions and variables in other modules that the entry reaches; zeros if none. */
struct digest externs_follow(struct externs *externs, const struct code_module *module,
			     const struct entry *entry);
/* Whether some kernel of the build reaches it in that way. */
bool externs_reach(const struct externs *externs, const struct code_module *module,
		   const char *name);

#endif
