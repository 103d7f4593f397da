#include "compare/run/buffer_names.h"

#include "base/demangle.h"
#include "base/match.h"
#include "base/tokens.h"
#include "compare/graph/lineage.h"

enum { TRITON_HIDDEN_ARGUMENTS = 2 };

static struct span take_token(struct span *rest, bool is_python)
{
	struct span token, comment;

	while (span_is(token = token_take(rest), "#") && is_python)
		span_take_line(rest, &comment);
	return token;
}

/* Takes one parameter and its comma. Its name is absent if a launch does not pass it. */
static bool take_parameter(struct span *rest, bool is_python, struct span *name, bool *is_last)
{
	struct span token;
	bool is_named = false, is_constant = false;
	int depth = 0;

	*name = (struct span){ 0 };
	while ((token = take_token(rest, is_python)).size &&
	       (depth || !strchr(",)", token.data[0]))) {
		is_named |= strchr(is_python ? ":=" : "[=", token.data[0]) != NULL;
		is_constant |= is_python && is_named && word_is_among(token, "constexpr Const*");
		depth += (strchr("(<[", token.data[0]) != NULL) -
			 (strchr(")>]", token.data[0]) != NULL);
		if (!is_named && token_is_word_char(token.data[0]))
			*name = token;
	}
	if (is_constant)
		*name = (struct span){ 0 };
	*is_last = span_is(token, ")");
	return token.size;
}

/* Triton appends null pointers of its own. */
static size_t written_arguments(const struct op *op, bool is_python)
{
	size_t count = op->arg_count;

	while (is_python && count && op->arg_count - count < TRITON_HIDDEN_ARGUMENTS &&
	       op->args[count - 1].form == ARG_SCALAR && op->args[count - 1].dtype == DTYPE_U64 &&
	       !dtype_load(DTYPE_U64, op->args[count - 1].bytes.data, 0))
		count--;
	return count;
}

/* A list of another length is an overload's, or the compiler has dropped or split a parameter. */
static struct span name_in_list(struct span list, bool is_python, const struct op *op, size_t arg)
{
	struct span found = { 0 }, name;
	size_t count = 0;
	bool is_last = false;

	while (!is_last && take_parameter(&list, is_python, &name, &is_last))
		if (name.data && count++ == arg)
			found = name;
	return is_last && count == written_arguments(op, is_python) ? found : (struct span){ 0 };
}

static struct span parameter_name(const struct op *op, size_t arg)
{
	const struct kernel *kernel = op->kernel;
	struct span text = kernel->language == LANGUAGE_CUDA ? kernel->source : kernel->lines;
	struct span entry = demangle_own_name(kernel->name), found = { 0 }, last = { 0 }, token;
	bool is_global = false;

	for (; !found.data && text.data && (token = token_take(&text)).size; last = token) {
		bool is_python = span_is(last, "def");
		struct span list = text;

		is_global =
			span_is(token, "__global__") || (is_global && !strchr("{;", token.data[0]));
		if ((is_python || is_global) && span_equal(token, entry) &&
		    span_is(token_take(&list), "("))
			found = name_in_list(list, is_python, op, arg);
	}
	return found;
}

static struct span name_in_launch(const struct op *op, size_t buffer)
{
	for (const struct reference *ref = op->refs; op->kernel && ref < op->refs + op->ref_count;
	     ref++)
		if (ref->buffer == buffer && !ref->offset && ref->arg < op->arg_count &&
		    op->args[ref->arg].form == ARG_BUFFER)
			return parameter_name(op, ref->arg);
	return (struct span){ 0 };
}

void buffer_name_add(const struct schedule *schedule, size_t buffer, const struct op *focus,
		     struct strbuf *out)
{
	const struct buffer *named = &schedule->buffers[buffer];
	bool is_numbered = !named->name || buffer_host_role(named) != HOST_NONE;
	struct span name =
		is_numbered && focus ? name_in_launch(focus, buffer) : (struct span){ 0 };

	for (size_t i = 0; is_numbered && !name.data && i < schedule->op_count; i++)
		if ((name = name_in_launch(&schedule->ops[i], buffer)).data)
			strbuf_printf(out, "%s's ", op_label(&schedule->ops[i]));
	if (name.data)
		strbuf_add(out, name.data, name.size);
	else
		strbuf_puts(out, buffer_label(named));
}
