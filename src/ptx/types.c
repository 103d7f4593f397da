#include "ptx/types.h"

#include <string.h>

#define TYPE_ROW(id, name, bits, kind, element)                                                    \
	[TYPE_##id] = { name, bits, KIND_##kind, TYPE_##element },
const struct type_info type_info[TYPE_COUNT] = { [TYPE_NONE] = { "", 32, KIND_BITS, TYPE_NONE },
						 PTX_TYPES(TYPE_ROW) };

static bool is_name(const char *known, const char *name, size_t length)
{
	return strncmp(known, name, length) == 0 && !known[length];
}

enum type type_named(const char *name, size_t length)
{
	for (unsigned type = TYPE_NONE + 1; type < TYPE_COUNT; type++)
		if (is_name(type_info[type].name, name, length))
			return type;
	return TYPE_NONE;
}

enum space space_named(const char *name, size_t length)
{
	static const struct {
		const char *name;
		enum space space;
	} spaces[] = {
		{ "global", SPACE_GLOBAL },      { "const", SPACE_CONST },
		{ "shared", SPACE_SHARED },      { "shared::cta", SPACE_SHARED },
		{ "local", SPACE_LOCAL },        { "param", SPACE_PARAM },
		{ "param::entry", SPACE_PARAM }, { "param::func", SPACE_PARAM },
	};
	for (size_t i = 0; i < sizeof(spaces) / sizeof(spaces[0]); i++)
		if (is_name(spaces[i].name, name, length))
			return spaces[i].space;
	return SPACE_GENERIC;
}
