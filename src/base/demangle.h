/* demangle.h - C++ symbols as their source spells them, by libiberty. There is no limit on a
 * symbol's length: those of CUB and Thrust run to many thousands of characters. */
#ifndef KREPLAY_BASE_DEMANGLE_H
#define KREPLAY_BASE_DEMANGLE_H

#include "base/strbuf.h"

/* Appends "void ns::scale<float>(float*)". A symbol that is not mangled, or is damaged, is appended
 * as it is, and false returned. */
bool demangle(struct strbuf *out, const char *symbol);
/* The same without parameters and return type: "ns::scale<float>". */
bool demangle_name(struct strbuf *out, const char *symbol);
/* The function's own name, "scale", as a part of the symbol; all of it if it holds none. */
struct span demangle_own_name(const char *symbol);

#endif
