#include "recorder/plug_in.h"

#include "base/embedded.h"
#include "base/file.h"
#include "recorder/hook/journal_format.h"

static const enum embedded modules[] = { EMBEDDED_TORCH_PLUG_IN, EMBEDDED_TORCH_TUNERS };

static const struct {
	const char *name, *text;
} metadata[] = {
	{ "METADATA", "Metadata-Version: 2.1\nName: kreplay-torch\nVersion: 1\n" },
	{ "entry_points.txt", "[torch.backends]\nkreplay = kreplay_torch:install\n" },
};

bool plug_in_install(const char *journals, struct arena *arena, struct error *error)
{
	const char *folder = arena_printf(arena, "%s/" JOURNAL_PYTHON_FOLDER, journals);

	for (size_t i = 0; i < COUNT_OF(modules); i++)
		if (!embedded_install(modules[i], folder, arena, error))
			return false;
	for (size_t i = 0; i < COUNT_OF(metadata); i++)
		if (!file_write(arena_printf(arena, "%s/kreplay_torch-1.dist-info/%s", folder,
					     metadata[i].name),
				span_of(metadata[i].text), error))
			return false;
	return true;
}
