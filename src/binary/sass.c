#include "binary/sass.h"

#include "base/alloc.h"

struct sass sass_of(unsigned arch, struct span text)
{
	static const struct sass_family *const families[] = { &sass_maxwell, &sass_volta };
	struct sass code = { NULL, arch, text };

	for (size_t i = 0; i < COUNT_OF(families); i++)
		if (families[i]->first_arch <= arch && arch <= families[i]->last_arch)
			code.family = families[i];
	return code;
}

bool sass_decode(const struct sass *code, size_t offset, struct instruction *instruction)
{
	const struct sass_family *family = code->family;

	if (!family || offset & (family->size - 1) ||
	    !span_slice(code->text, offset, family->size).data ||
	    (family->control_period && !(offset & (family->control_period - 1))))
		return false;
	uint64_t low = span_number_at(code->text, offset, sizeof low);
	uint64_t high =
		family->size > sizeof low ? span_number_at(code->text, offset + 8, sizeof high) : 0;

	*instruction = (struct instruction){ .bits = { low, high },
					     .rest = { low, high },
					     .destination = NO_REGISTER,
					     .sources = { NO_REGISTER, NO_REGISTER, NO_REGISTER } };
	family->decode(code->arch, instruction);
	return true;
}

unsigned sass_constants_address(unsigned arch)
{
	return arch >= 100 ? 0x120 : arch >= 70 && arch < 90 ? 0x50 : 0xd0;
}
