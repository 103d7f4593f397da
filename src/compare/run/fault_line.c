/* Debug lines can change machine code, so only a kernel that has faulted is compiled with them. */
#include "compare/run/fault_line.h"

#include "base/text.h"

enum { LONGEST_QUOTE = 120 };

static bool run_with_lines(struct run_pair *run, const struct kernel *lined, unsigned *line,
			   struct error *error)
{
	struct instance instance = instance_like(&run->sides[HEAD]);
	struct schedule schedule = *instance.schedule;
	struct builder *builder = builder_new(&run->settings->replay, false);
	const struct kernel *plain = schedule.ops[run->op].kernel;

	schedule.op_count = run->op + 1;
	schedule.ops = ARENA_COPY(&run->arena, schedule.ops, schedule.op_count);
	for (size_t i = 0; i < schedule.op_count; i++)
		schedule.ops[i].kernel =
			schedule.ops[i].kernel == plain ? lined : schedule.ops[i].kernel;
	builder_want_schedule(builder, &schedule);
	bool ok = builder_run(builder, IN_BEST_ORDER, error);

	instance.builder = builder;
	instance.seeds = run->end == RUN_PAIR_EDGE ? run->hard.witness[HEAD] : instance.seeds;
	instance.schedule = &schedule;
	if (ok && !run_pair_obstacle(builder, &schedule, &run->arena) && !instance_run(&instance) &&
	    instance.failed == &schedule.ops[run->op])
		*line = device_failure(run->device)->source_line;
	instance_release(&instance);
	builder_free(builder);
	return ok && device_restart(run->device, error);
}

static bool find_line(struct run_pair *run, const struct kernel *kernel, unsigned *line,
		      struct error *error)
{
	struct kernel lined = *kernel;

	lined.options = (struct strings){ 0 };
	VEC_EACH (option, kernel->options)
		VEC_PUSH(lined.options, *option);
	VEC_PUSH(lined.options, "-lineinfo");
	kernel_identify(&lined);
	bool ok = run_with_lines(run, &lined, line, error);

	VEC_RELEASE(lined.options);
	return ok;
}

bool fault_line_add(struct run_pair *run, const char **message, struct error *error)
{
	const struct kernel *kernel = run->pair->pairing.sides[HEAD]->ops[run->op].kernel;
	bool cuda = kernel && kernel->language == LANGUAGE_CUDA;
	struct span rest = cuda ? kernel->source : span_of(""), quote = span_of("");
	unsigned line = run->source_line;

	if (!line && cuda && run->reason == REASON_FAULT && !find_line(run, kernel, &line, error))
		return false;
	for (unsigned i = 0; i < line; i++)
		if (!span_take_line(&rest, &quote))
			quote = span_of("");
	size_t indent = MIN_OF(strspn(quote.data, " \t"), quote.size);

	quote = (struct span){ quote.data + indent, quote.size - indent };
	if (line)
		*message = arena_printf(&run->arena, "%s, at source line %u%s%.*s", *message, line,
					quote.size ? ": " : "", (int)text_cut(quote, LONGEST_QUOTE),
					quote.data);
	return true;
}
