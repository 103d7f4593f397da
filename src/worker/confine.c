/* confine.c - the fence and Landlock, by its system calls: old C libraries have no header. */
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "worker/fence.h"
#include "worker/roles.h"

enum { CREATE_RULESET = 444, ADD_RULE = 445, RESTRICT_SELF = 446, RULE_PATH_BENEATH = 1 };
enum {
	MAY_WRITE_FILE = 1 << 1,
	MAY_READ_FILE = 1 << 2,
	MAY_READ = MAY_READ_FILE | 1 << 3,
	MAY_ALL = (1 << 13) - 1, /* every right of Landlock's first version */
};

struct path_rule {
	uint64_t rights;
	int32_t fd;
} __attribute__((packed));

static void allow(long ruleset, const char *path, uint64_t rights)
{
	struct path_rule rule = { rights, open(path, O_PATH | O_CLOEXEC) };
	struct stat status;

	if (rule.fd < 0)
		return;
	if (fstat(rule.fd, &status) == 0 && !S_ISDIR(status.st_mode))
		rule.rights &= MAY_READ_FILE | MAY_WRITE_FILE;
	syscall(ADD_RULE, ruleset, RULE_PATH_BENEATH, &rule, 0);
	close(rule.fd);
}

static void landlock(const char *scratch, const char **readable, size_t readable_count)
{
	static const char *const system[] = { "/lib", "/lib64", "/usr/lib", "/usr/lib64",
					      "/etc/ld.so.cache" };
	uint64_t handled = MAY_ALL;
	long ruleset = syscall(CREATE_RULESET, &handled, sizeof handled, 0);

	if (ruleset < 0)
		return;
	for (size_t i = 0; i < sizeof system / sizeof *system; i++)
		allow(ruleset, system[i], MAY_READ);
	for (size_t i = 0; i < readable_count; i++)
		allow(ruleset, readable[i], MAY_READ);
	allow(ruleset, scratch, MAY_ALL);
	prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	syscall(RESTRICT_SELF, ruleset, 0);
	close((int)ruleset);
}

void confine(const char *scratch, const char **readable, size_t readable_count)
{
	landlock(scratch, readable, readable_count);
	fence_raise(scratch, readable, readable_count);
}
