/* A capture's folder: records, blobs and loose files. What is read can be written and read again.
 */
#include "capture/capture.h"
#include "../target.h"
#include "base/file.h"
#include "capture/write.h"

static bool has_kernel(const struct capture *capture, const struct kernel *wanted)
{
	VEC_EACH (kernel, capture->kernels)
		if (digest_equal(&(*kernel)->identity, &wanted->identity))
			return true;
	return false;
}

static void check_copy(struct capture *capture, const char *folder)
{
	const char *path = arena_printf(&capture->arena, "%s-copy", folder);
	struct error error;

	EXPECT(capture_write(capture, path, "copy.jsonl", NULL, &error));
	struct capture *copy = fuzz_load(path);

	EXPECT(copy && copy->schedules.count == capture->schedules.count);
	VEC_EACH (kernel, capture->kernels)
		EXPECT((*kernel)->loose || has_kernel(copy, *kernel));
	capture_free(copy);
}

bool fuzz_one(struct span input)
{
	const char *folder = fuzz_folder(input);
	struct capture *capture = fuzz_load(folder);

	if (!capture)
		return false;
	if (is_utf8(input)) /* other names are written with U+FFFD, since JSON has no bytes */
		check_copy(capture, folder);
	capture_free(capture);
	return true;
}
