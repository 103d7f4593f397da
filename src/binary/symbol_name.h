/* symbol_name.h - symbols without the parts that nvcc makes up anew for a build: those of unnamed
 * namespaces and static names, and the versions and architectures in CUB's and Thrust's. */
#ifndef KREPLAY_BINARY_SYMBOL_NAME_H
#define KREPLAY_BINARY_SYMBOL_NAME_H

#include "base/strbuf.h"

/* Appends a symbol that is still mangled, and the same in every build of the source. */
void symbol_name_stable(struct strbuf *out, const char *symbol);
/* Zeroes, in place, the hash of the source file's path in each such name of some PTX or a cubin.
 * Nothing moves, and names stay distinct. A NUL must follow the bytes. */
void symbol_names_forget_path(char *bytes, size_t size);
/* Appends it demangled, with parameters, and without the scopes that the source does not spell. */
void symbol_name_display(struct strbuf *out, const char *symbol);
/* The same without parameters and return type. */
void symbol_name_short(struct strbuf *out, const char *symbol);

#endif
