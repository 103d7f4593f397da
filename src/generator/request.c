#include "generator/request.h"

#include <math.h>

#include "base/json.h"

static void add_text(struct strbuf *out, const char *key, const char *text)
{
	strbuf_printf(out, "\"%s\":", key);
	json_move_to(out, json_text(text), JSON_ONE_LINE);
	strbuf_putc(out, ',');
}

void request_describe_kernel(struct strbuf *out, const struct kernel *kernel)
{
	add_text(out, "language", kernel->language_name);
	if (kernel->arch)
		add_text(out, "arch", kernel->arch);
	strbuf_printf(out, "\"input\":%s", kernel->input);
}

static void add_sizes(struct strbuf *out, const char *key, const uint32_t sizes[3])
{
	strbuf_printf(out, "\"%s\":[%u,%u,%u],", key, sizes[0], sizes[1], sizes[2]);
}

static void add_arg(struct strbuf *out, const struct arg *arg)
{
	if (arg->form != ARG_SCALAR) {
		strbuf_puts(out, "null");
		return;
	}
	uint64_t bits = dtype_load(arg->dtype, arg->bytes.data, 0);
	const char *quote = isfinite(dtype_to_double(arg->dtype, bits)) ? "" : "\"";

	strbuf_puts(out, quote);
	dtype_format(arg->dtype, bits, out);
	strbuf_puts(out, quote);
}

void request_describe_launch(struct strbuf *out, const struct op *op)
{
	strbuf_putc(out, '{');
	add_text(out, "name", op->kernel->name);
	add_sizes(out, "grid", op->grid);
	add_sizes(out, "block", op->block);
	if (op->cluster[0])
		add_sizes(out, "cluster", op->cluster);
	strbuf_printf(out, "\"shared\":%u,\"args\":[", op->shared);
	for (size_t i = 0; i < op->arg_count; i++) {
		strbuf_puts(out, i ? "," : "");
		add_arg(out, &op->args[i]);
	}
	strbuf_puts(out, "]}");
}

void request_write(struct strbuf *out, const struct task *task, size_t id)
{
	strbuf_printf(out, "{\"id\":%zu,%s,\"launches\":[", id, task->json);
	for (size_t i = 0; i < task->groups.count; i++)
		strbuf_printf(out, "%s%s", i ? "," : "", task->groups.items[i]->json);
	strbuf_puts(out, "]}\n");
}
