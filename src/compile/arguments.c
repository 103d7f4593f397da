#include "compile/arguments.h"

#include "base/text.h"

static const char *form_of(const struct arg *arg)
{
	return arg->form == ARG_BUFFER  ? "a buffer"
	       : arg->form == ARG_BYTES ? "a struct"
					: dtypes[arg->dtype].name;
}

static bool check_arg(const struct op *op, const struct arg *arg, const struct param *param,
		      struct error *error)
{
	/* PTX has no parameter types for f16 and bf16, and hand-written PTX may use any for bits.
	 */
	bool typed = arg->form != ARG_BYTES && param->class != PARAM_ANY && param->size >= 4 &&
		     op->kernel->language == LANGUAGE_CUDA;

	if (arg->bytes.size != param->size)
		return error_set(error, "is %s (%zu bytes), but the kernel takes %u bytes there",
				 form_of(arg), arg->bytes.size, param->size);
	if (typed && (dtypes[arg->dtype].class == CLASS_FLOAT) != (param->class == PARAM_FLOAT))
		return error_set(error, "is %s, but the kernel takes %s there", form_of(arg),
				 param->class == PARAM_FLOAT ? "a float" : "an integer or pointer");
	return true;
}

static bool check_launch(const struct op *op, const struct entry *entry, struct error *error)
{
	if (op->arg_count != entry->param_count)
		return error_set(error, "it has %zu argument%s, but the kernel takes %zu",
				 op->arg_count, text_plural(op->arg_count), entry->param_count);
	for (size_t i = 0; i < op->arg_count; i++)
		if (!check_arg(op, &op->args[i], &entry->params[i], error))
			return error_prefix(error, "argument %zu ", i + 1);
	return true;
}

bool arguments_fit(const struct op *op, const struct entry *entry)
{
	struct error ignored;

	return check_launch(op, entry, &ignored);
}

bool arguments_check(const struct builder *builder, const struct schedule *schedule,
		     struct error *error)
{
	for (size_t i = 0; i < schedule->op_count; i++) {
		const struct op *op = &schedule->ops[i];
		const struct entry *entry = op->kernel ? builder_entry(builder, op->kernel) : NULL;

		if (entry && !check_launch(op, entry, error))
			return error_at(error, schedule->place,
					"schedule '%s': launch %zu of '%s': %s", schedule->name,
					i + 1, op->kernel->name, error->message);
	}
	return true;
}

enum access arguments_access(const struct builder *builder, const struct op *op,
			     const struct reference *ref)
{
	if (ref->access)
		return ref->access;
	const struct entry *entry = builder_entry(builder, op->kernel);

	return entry && ref->arg < entry->param_count ? entry->params[ref->arg].access
						      : ACCESS_BOTH;
}
