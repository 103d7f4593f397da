/* replay.c - runs a target on each file that is named, and says whether it was accepted. */
#include <sys/stat.h>

#include "target.h"

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		FILE *file = fopen(argv[i], "rb");
		struct stat status;

		EXPECT(file && fstat(fileno(file), &status) == 0);
		size_t size = (size_t)status.st_size;
		char *text = calloc(size + 1, 1);

		EXPECT(text && fread(text, 1, size, file) == size);
		fclose(file);
		fprintf(stderr, "trying %s\n", argv[i]);
		printf("%s %s\n", fuzz_one((struct span){ text, size }) ? "accepted" : "refused",
		       argv[i]);
		free(text);
	}
	return 0;
}
