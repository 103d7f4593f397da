/* lookup.c - cuGetProcAddress, and the names of errors. */
#include "cpu/libcuda/entry.h"

#include <string.h>

extern const struct entry_row __start_kreplay_entries[], __stop_kreplay_entries[];

enum { FOUND, NO_SUCH_SYMBOL, VERSION_TOO_OLD };

ENTRY(cuGetProcAddress_v2)
{
	const struct entry_row *best = NULL;
	int outcome = NO_SUCH_SYMBOL;

	(void)flags;
	if (!name || !found)
		return CUDA_ERROR_INVALID_VALUE;
	size_t size = strlen(name);

	for (const struct entry_row *row = __start_kreplay_entries; row < __stop_kreplay_entries;
	     row++) {
		if (strncmp(row->name, name, size) != 0 ||
		    (row->name[size] && row->name[size] != '_'))
			continue;
		outcome = VERSION_TOO_OLD;
		if (row->since <= version && (!best || row->since > best->since))
			best = row;
	}
	*found = best                                                 ? best->function
		 : outcome == NO_SUCH_SYMBOL && is_refused_call(name) ? (void *)refuse_call
								      : NULL;
	if (status)
		*status = *found ? FOUND : outcome;
	return CUDA_SUCCESS;
}

ENTRY(cuGetProcAddress)
{
	CUresult result = cuGetProcAddress_v2(name, found, version, flags, NULL);

	return result || *found ? result : CUDA_ERROR_NOT_FOUND;
}

/* NVIDIA's private tables, without which libcudart does not start. They are not imitated.
 * NVRTC calls this too, without checking that it exists, and goes on after the error. */
ENTRY(cuGetExportTable)
{
	if (table)
		*table = NULL;
	return CUDA_ERROR_NOT_SUPPORTED;
}

static CUresult describe_error(CUresult error, const char **text, bool in_words)
{
#define ERROR_ROW(name, value, words) { name, #name, words },
	static const struct {
		CUresult error;
		const char *name, *words;
	} errors[] = { CUDA_RESULTS(ERROR_ROW) };
	if (!text)
		return CUDA_ERROR_INVALID_VALUE;
	*text = NULL;
	for (size_t i = 0; i < COUNT(errors); i++)
		if (errors[i].error == error)
			*text = in_words ? errors[i].words : errors[i].name;
	return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

ENTRY_IS(cuGetErrorName, describe_error(error, text, false))
ENTRY_IS(cuGetErrorString, describe_error(error, text, true))
