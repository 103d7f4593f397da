#include "binary/variables.h"

#include "base/text.h"

static const struct cubin_variable *named(const struct cubin_variables *module, const char *name)
{
	return map_get(&module->by_name, span_of(name));
}

const struct cubin_variable *variables_find_exchanged(const struct code_summary *base,
						      const struct code_summary *head)
{
	for (size_t i = 0;
	     base->variables.count == head->variables.count && i < head->variables.count; i++) {
		const struct cubin_variable *before = base->variables.items[i],
					    *after = head->variables.items[i];

		if ((before->made_up && after->made_up) || text_equal(before->name, after->name))
			continue;
		/* A new name in the old place keeps the variable shared between the same kernels.
		 */
		if (named(head->module, before->name) || named(base->module, after->name) ||
		    before->space != after->space || before->offset != after->offset)
			return after;
	}
	return NULL;
}

const struct cubin_variable *variables_find_edited(const struct code_summary *base,
						   const struct code_summary *head)
{
	for (size_t i = 0;
	     base->variables.count == head->variables.count && i < head->variables.count; i++)
		if (!digest_equal(&base->variables.items[i]->digest,
				  &head->variables.items[i]->digest))
			return head->variables.items[i];
	return NULL;
}

/* How far the variables that the code names in its window have moved. */
static int64_t shift_of(const struct code_summary *base, const struct code_summary *head)
{
	size_t count = MIN_OF(base->variables.count, head->variables.count);

	for (size_t i = 0; !base->window.pinned && !head->window.pinned && i < count; i++)
		if (window_holds(base->window, base->variables.items[i]))
			return (int64_t)(head->variables.items[i]->offset -
					 base->variables.items[i]->offset);
	return 0;
}

static const struct cubin_variable *find_displaced(const struct code_summary *side,
						   const struct code_summary *other, int64_t shift)
{
	for (size_t i = 0; side->window.end && i < side->module->count; i++) {
		const struct cubin_variable *variable = &side->module->items[i];
		const struct cubin_variable *first = named(other->module, variable->name),
					    *twin = first;

		while (twin && (twin->offset != variable->offset + (uint64_t)shift ||
				!digest_equal(&twin->digest, &variable->digest)))
			twin = twin->namesake;
		if (first && !twin && window_holds(side->window, variable))
			return variable;
	}
	return NULL;
}

/* One that only base has, and whose place one that only head has took with another value. */
static const struct cubin_variable *find_replaced(const struct code_summary *base,
						  const struct code_summary *head, int64_t shift)
{
	for (size_t i = 0; base->window.end && i < base->module->count; i++) {
		const struct cubin_variable *gone = &base->module->items[i];

		if (!window_holds(base->window, gone) || named(head->module, gone->name))
			continue;
		struct constant_window place = { gone->offset + shift,
						 gone->offset + shift + gone->size, false };

		for (size_t k = 0; k < head->module->count; k++) {
			const struct cubin_variable *added = &head->module->items[k];

			if (window_holds(place, added) &&
			    (added->offset != place.start ||
			     !digest_equal(&added->digest, &gone->digest)))
				return added;
		}
	}
	return NULL;
}

/* An address that is valid on one side lies in a variable. If all variables kept their values and
 * moved as far as the address did, the other side reads the same bytes. */
const struct cubin_variable *variables_find_in_window(const struct code_summary *base,
						      const struct code_summary *head)
{
	int64_t shift = shift_of(base, head);
	const struct cubin_variable *found = find_displaced(head, base, -shift);

	found = found ? found : find_displaced(base, head, shift);
	return found ? found : find_replaced(base, head, shift);
}

const char *variables_find_changed(const struct cubin_variables *base,
				   const struct cubin_variables *head)
{
	for (size_t i = 0; base && head && i < head->count; i++) {
		const struct cubin_variable *after = &head->items[i];
		const struct cubin_variable *first = named(base, after->name), *twin = first;

		while (twin && !digest_equal(&twin->digest, &after->digest))
			twin = twin->namesake;
		if (first && !twin && !after->made_up && !(first->reached && after->reached))
			return after->name;
	}
	return NULL;
}
