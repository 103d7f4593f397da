/* builtins.c - the functions that the driver provides to kernels: printf, assert and the heap. */
#include "cpu/ops/row.h"
#include "cpu/run/access.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_TEXT = 4096, WIDEST_FIELD = 4096, HEAP_BYTES = 8 << 20 };

struct caller {
	struct warp *warp;
	const struct instruction *call;
	unsigned lane;
};

static uint64_t read_value(const struct caller *caller, uint64_t address, uint32_t size)
{
	uint64_t value = 0;
	memcpy(&value,
	       access_locate(caller->warp, caller->call, caller->lane, address,
			     (struct request){ SPACE_GENERIC, size, size, false })
		       .host,
	       size);
	return value;
}

/* Cut short if it does not fit. */
static const char *read_text(const struct caller *caller, uint64_t address, char text[LONGEST_TEXT])
{
	if (!address)
		return "(null)";
	size_t length = 0;
	while (length < LONGEST_TEXT - 1 &&
	       (text[length] = (char)read_value(caller, address + length, 1)))
		length++;
	text[length] = 0;
	return text;
}

/* A call's variable arguments, each aligned to its size. */
struct arguments {
	const struct caller *caller;
	uint64_t address;
	unsigned taken;
};

static uint64_t next_argument(struct arguments *arguments, uint32_t size)
{
	arguments->address = align_up(arguments->address, size) + size;
	arguments->taken++;
	return read_value(arguments->caller, arguments->address - size, size);
}

static int read_field(const char **format, struct arguments *arguments)
{
	int value = 0;
	if (**format == '*') {
		++*format;
		value = (int)next_argument(arguments, 4);
	}
	for (; **format >= '0' && **format <= '9'; ++*format)
		value = value < WIDEST_FIELD && value >= 0 ? value * 10 + (**format - '0') : value;
	return value > WIDEST_FIELD ? WIDEST_FIELD : value < -WIDEST_FIELD ? -WIDEST_FIELD : value;
}

/* Prints the conversion that follows a `%`, and returns where it ends. The host's printf gets a
 * specification that is built here from checked parts, never the kernel's own. */
static const char *print_conversion(const char *start, struct arguments *arguments)
{
	char specification[32], text[LONGEST_TEXT];
	int flags = (int)strspn(start, "#0- +"), precision = -1;
	const char *at = start + flags;
	int width = read_field(&at, arguments);
	if (*at == '.') {
		at++;
		precision = read_field(&at, arguments);
	}
	size_t shorts = strspn(at, "h"), longs = strspn(at + shorts, "lzjt");
	at += shorts + longs;
	bool is_integer = *at && strchr("diouxX", *at);
	snprintf(specification, sizeof(specification), "%%%.*s*.*%s%c", flags < 8 ? flags : 8,
		 start, is_integer ? "ll" : "", *at);
	if (is_integer) {
		unsigned bits = longs ? 64 : shorts > 1 ? 8 : shorts ? 16 : 32;
		printf(specification, width, precision,
		       (unsigned long long)extend(next_argument(arguments, longs ? 8 : 4), bits,
						  *at == 'd' || *at == 'i'));
	} else if (*at && strchr("fFeEgGaA", *at)) {
		uint64_t bits = next_argument(arguments, 8);
		double value;
		memcpy(&value, &bits, sizeof(value));
		printf(specification, width, precision, value);
	} else if (*at == 's') {
		printf(specification, width, precision,
		       read_text(arguments->caller, next_argument(arguments, 8), text));
	} else if (*at == 'c') {
		printf(specification, width, -1, (int)next_argument(arguments, 4));
	} else if (*at == 'p') {
		printf("%#*llx", width, (unsigned long long)next_argument(arguments, 8));
	} else {
		putchar('%');
		return *at == '%' ? at + 1 : start;
	}
	return at + 1;
}

/* Returns how many arguments it used, as CUDA's does. */
static uint64_t print(struct warp *warp, const struct instruction *call, unsigned lane,
		      const uint64_t *given)
{
	const struct caller caller = { warp, call, lane };
	struct arguments arguments = { &caller, given[1], 0 };
	char text[LONGEST_TEXT];
	if (!given[0])
		return UINT64_MAX;
	for (const char *format = read_text(&caller, given[0], text); *format;) {
		if (*format == '%')
			format = print_conversion(format + 1, &arguments);
		else
			putchar(*format++);
	}
	fflush(stdout);
	return arguments.taken;
}

static uint64_t fail_assertion(struct warp *warp, const struct instruction *call, unsigned lane,
			       const uint64_t *given)
{
	const struct caller caller = { warp, call, lane };
	char condition[LONGEST_TEXT], file[LONGEST_TEXT], cause[600];
	snprintf(cause, sizeof(cause), "the assertion `%.300s` failed at %.200s:%u",
		 read_text(&caller, given[0], condition), read_text(&caller, given[1], file),
		 (uint32_t)given[2]);
	fault_abort(warp, call, lane, CUDA_ERROR_ASSERT, cause);
}

/* Each piece of the heap is an allocation of its own, so that its bounds are checked. */
static uint64_t allocate(struct warp *warp, const struct instruction *call, unsigned lane,
			 const uint64_t *given)
{
	(void)warp, (void)call, (void)lane;
	return given[0] && range_fits(memory_in_use(ALLOCATION_HEAP), given[0], HEAP_BYTES)
		       ? memory_allocate(given[0], ALLOCATION_HEAP, NULL)
		       : 0;
}

static uint64_t release(struct warp *warp, const struct instruction *call, unsigned lane,
			const uint64_t *given)
{
	if (given[0] && !memory_free(given[0], ALLOCATION_HEAP))
		fault(warp, call, lane, CUDA_ERROR_ILLEGAL_ADDRESS,
		      "free of 0x%llx, which is not a live result of malloc",
		      (unsigned long long)given[0]);
	return 0;
}

builtin_fn *builtin_named(const char *name)
{
	static const struct {
		const char *name;
		builtin_fn *function;
	} builtins[] = { { "vprintf", print },
			 { "__assertfail", fail_assertion },
			 { "malloc", allocate },
			 { "free", release } };
	for (size_t i = 0; i < COUNT_OF(builtins); i++)
		if (strcmp(name, builtins[i].name) == 0)
			return builtins[i].function;
	return NULL;
}

bool builtin_is_private(const char *name)
{
	return builtin_named(name) == fail_assertion;
}
