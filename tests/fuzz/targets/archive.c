/* A capture in one file: a zip, a tar, compressed or not, or whatever else its bytes make it. */
#include "../target.h"
#include "capture/capture.h"

bool fuzz_one(struct span input)
{
	struct capture *capture = fuzz_load(fuzz_file("artifact", input));
	bool loaded = capture && capture->kernels.count;

	capture_free(capture);
	return loaded;
}
