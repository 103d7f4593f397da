/* fibers.c - tells AddressSanitizer of each change of stack that base/fiber.c makes. */
#include <sanitizer/common_interface_defs.h>
#include <stdbool.h>
#include <ucontext.h>

void __real_makecontext(ucontext_t *context, void (*function)(void), int count, ...);
void __wrap_makecontext(ucontext_t *context, void (*function)(void), int count, ...);
int __wrap_swapcontext(ucontext_t *from, const ucontext_t *to);

static const void *main_stack;
static size_t main_size;
static void (*fiber_function)(void); /* the same for every fiber */

static void run_fiber(void)
{
	__sanitizer_finish_switch_fiber(NULL, &main_stack, &main_size);
	fiber_function();
	__sanitizer_start_switch_fiber(NULL, main_stack, main_size);
}

void __wrap_makecontext(ucontext_t *context, void (*function)(void), int count, ...)
{
	fiber_function = function;
	__real_makecontext(context, run_fiber, count);
}

/* Made of its two halves, since the runtime's own swapcontext forgets the stack's red zones. */
int __wrap_swapcontext(ucontext_t *from, const ucontext_t *to)
{
	const stack_t *stack = &to->uc_stack;
	volatile bool resumed = false;
	void *frames = NULL;

	getcontext(from);
	if (!resumed) {
		resumed = true;
		__sanitizer_start_switch_fiber(&frames, stack->ss_sp ? stack->ss_sp : main_stack,
					       stack->ss_sp ? stack->ss_size : main_size);
		setcontext(to);
	}
	__sanitizer_finish_switch_fiber(frames, NULL, NULL);
	return 0;
}
