/* A generator's reply. Whatever is taken from it makes a capture that can be read back. */
#include "generator/reply.h"
#include "../target.h"
#include "base/file.h"
#include "capture/write.h"

static const char recorded[] =
	"{\"type\":\"capture\",\"version\":1}\n"
	"{\"type\":\"kernel\",\"id\":\"k\",\"name\":\"k\",\"source\":\"old\",\"input\":1}\n"
	"{\"type\":\"schedule\",\"name\":\"s\",\"buffers\":[{\"id\":\"x\",\"size\":8}],\"launches\":["
	"{\"kernel\":\"k\",\"grid\":[1],\"block\":[1],\"args\":[{\"buffer\":\"x\"},{\"f32\":2}]},"
	"{\"kernel\":\"k\",\"grid\":[2],\"block\":[1],\"args\":[{\"buffer\":\"x\"},"
	"{\"bytes\":\"0000000000000000\",\"pointers\":[{\"at\":0,\"buffer\":\"x\"}]}]}]}\n";

bool fuzz_one(struct span input)
{
	const char *path = fuzz_file("base.jsonl", span_of(recorded));
	struct capture *base = fuzz_load(path);
	struct error error = { "" };
	struct draft draft;

	EXPECT(base);
	const char *folder = arena_printf(&base->arena, "%s-head", path);

	draft_init(&draft, base);
	bool ok = fuzz_judge(reply_apply(&draft, draft.tasks.items[0], 0, input, &error), &error);

	if (ok) {
		EXPECT(capture_write(&draft.head, folder, "head.jsonl", NULL, &error));
		struct capture *head = fuzz_load(folder);

		EXPECT(head);
		capture_free(head);
	} else {
		EXPECT(draft.head.kernels.items[0]->shortfall.kind != SHORTFALL_NONE);
	}
	draft_release(&draft);
	capture_free(base);
	return ok;
}
