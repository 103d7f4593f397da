/* ok_to_test.h - finds `/ok to test` in a comment.
 *
 * The command counts only on a line of its own that Markdown shows as the writer's own prose. Where
 * the structure is in doubt, it does not count.
 */
#ifndef KREPLAY_GITHUB_OK_TO_TEST_H
#define KREPLAY_GITHUB_OK_TO_TEST_H

enum { SHORTEST_SHA = 7, FULL_SHA = 40 };

enum approval_form {
	APPROVAL_NONE,
	APPROVAL_QUOTED, /* only inside a quote, code or HTML */
	APPROVAL_BARE,
	APPROVAL_SHA,
	APPROVAL_GARBLED, /* followed by something else, or given twice in different forms */
};

struct approval {
	enum approval_form form;
	char sha[FULL_SHA + 1]; /* in lower case */
};

/* `body` may be NULL. */
struct approval approval_find(const char *body);

#endif
