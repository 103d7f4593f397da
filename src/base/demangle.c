#include "base/demangle.h"

#include <setjmp.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "base/text.h"

/* Each back-reference can double the text, so a short symbol can stand for more than memory holds.
 */
enum { MOST_TEXT = 16 << 20, LEAST_STACK = 2 << 20, STACK_PER_BYTE = 1024 };

/* makecontext() passes no pointer, and kreplay runs on one thread. */
static struct job {
	const char *symbol;
	int options;
	struct strbuf *out;
	size_t start; /* of the text, in `out` */
	struct span own_name;
	bool ok;
	jmp_buf too_long;
} job;

/* libiberty refuses symbols past 1,024 bytes unless it is told that the stack has room. It recurses
 * for each byte at worst, and its tables there can grow with the square. Only what it touches of
 * this stack costs memory. */
static void run_on_large_stack(void (*work)(void))
{
	size_t length = strlen(job.symbol);
	size_t size = LEAST_STACK + length * (STACK_PER_BYTE + 4 * length);
	void *stack = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
	ucontext_t caller, callee;

	if (stack == MAP_FAILED)
		return;
	getcontext(&callee);
	callee.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = size };
	callee.uc_link = &caller;
	makecontext(&callee, work, 0);
	swapcontext(&caller, &callee);
	munmap(stack, size);
}

static void add_text(const char *text, size_t size, void *unused)
{
	(void)unused;
	if (job.out->size - job.start > MOST_TEXT)
		longjmp(job.too_long, 1); /* libiberty holds nothing but stack */
	strbuf_add(job.out, text, size);
}

static void print_symbol(void)
{
	if (!setjmp(job.too_long))
		job.ok = cplus_demangle_v3_callback(job.symbol, job.options | DMGL_NO_RECURSE_LIMIT,
						    add_text, NULL);
}

static bool add_symbol(struct strbuf *out, const char *symbol, int options)
{
	job = (struct job){ .symbol = symbol, .options = options, .out = out, .start = out->size };
	if (text_starts(symbol, "_Z"))
		run_on_large_stack(print_symbol);
	if (!job.ok) {
		strbuf_set_size(out, job.start);
		strbuf_puts(out, symbol);
	}
	return job.ok;
}

bool demangle(struct strbuf *out, const char *symbol)
{
	return add_symbol(out, symbol, DMGL_PARAMS | DMGL_ANSI);
}

bool demangle_name(struct strbuf *out, const char *symbol)
{
	return add_symbol(out, symbol, DMGL_ANSI);
}

static void find_own_name(void)
{
	void *memory = NULL;
	const struct demangle_component *part =
		cplus_demangle_v3_components(job.symbol, DMGL_NO_RECURSE_LIMIT, &memory);

	while (part && part->type != DEMANGLE_COMPONENT_NAME) {
		bool is_left = part->type == DEMANGLE_COMPONENT_TEMPLATE ||
			       part->type == DEMANGLE_COMPONENT_TAGGED_NAME;

		part = is_left                                      ? part->u.s_binary.left
		       : part->type == DEMANGLE_COMPONENT_QUAL_NAME ? part->u.s_binary.right
								    : NULL;
	}
	if (part)
		job.own_name = (struct span){ part->u.s_name.s, (size_t)part->u.s_name.len };
	free(memory);
}

struct span demangle_own_name(const char *symbol)
{
	job = (struct job){ .symbol = symbol, .own_name = span_of(symbol) };
	if (text_starts(symbol, "_Z"))
		run_on_large_stack(find_own_name);
	return job.own_name;
}
