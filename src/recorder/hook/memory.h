/* memory.h - the allocations that a device can reach. Every call needs the journal's lock. */
#ifndef KREPLAY_RECORDER_HOOK_MEMORY_H
#define KREPLAY_RECORDER_HOOK_MEMORY_H

#include "recorder/hook/driver.h"
#include "recorder/hook/external.h"

struct module;

struct memory {
	uint64_t start, size, id;
	enum memory_kind kind;
	unsigned announced;
	bool used;             /* some event has named it */
	uint64_t backed;       /* if cuMemMap made it: how many of its bytes are mapped now */
	struct module *module; /* of a global, with its name */
	char *name;
	uint64_t seen_at_wait; /* mapped memory: the wait after which it was last recorded */
	char dtype[8];         /* of the tensor that it holds, if the plug-in has said */
	struct external_state external;
};

/* Replaces whatever was known at those addresses. */
struct memory *memory_add(uint64_t start, uint64_t size, enum memory_kind kind);

/* The allocation that holds an address, or that ends there. NULL if the hook saw none. */
struct memory *memory_at(uint64_t address);
/* The same, but asks the driver about what came by another way, such as IPC. */
struct memory *memory_discover(uint64_t address);

bool memory_is_mapped(const struct memory *memory);

/* Makes it known to the journal; call before beginning an event that names it. */
void memory_announce(struct memory *memory);
/* Records bytes that the host gives the device at that address. */
struct contents memory_record_contents(uint64_t to, struct span bytes);
/* Before the device uses mapped memory: records what the host may have put there. */
void memory_record_mapped(struct memory *memory);
/* After the host has waited for the device. */
void memory_record_wait(void);

/* Counts the events that the times in `external` stand for. */
extern uint64_t memory_clock;
/* The journal has all that the memory holds: it is new, or has been overwritten whole. */
void memory_mark_known(struct memory *memory);

#endif
