/* The configuration file, and through it the value of every kind of option. */
#include "cli/config.h"
#include "../target.h"

bool fuzz_one(struct span input)
{
	char *argv[] = { "--threshold=3", "base", "head", NULL };
	struct options options;
	struct error error = { "" };

	EXPECT(options_parse(&options, FOR_DIFF, argv, &error));
	options.config = fuzz_file("config.json", input);
	bool ok = fuzz_judge(config_read(&options, &error), &error);

	EXPECT(options.compare.bench.threshold == 3); /* a flag overrides the file */
	options_release(&options);
	return ok;
}
