#include "recorder/hook/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/sample.h"

enum { FIRST_WINDOW = 64 << 10, LARGEST_WINDOW = 4 << 20 };

static struct journal_control *control;
static char folder[PATH_MAX - 32];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned generation = 1;

/* No descriptor stays open, since the program may close or reuse any that it does not know. */
static struct journal {
	char path[PATH_MAX];
	pid_t owner;
	bool failed;
	struct journal_header *header;
	char *window; /* maps the file from window_start to window_end */
	uint64_t window_start, window_end, used;
	enum context_source source;
	char *schedule, *search;
} journal;

static bool exiting;
static void *blobs; /* a tsearch tree of struct stored_blob, which a fork inherits */

static struct {
	enum event_kind kind;
	char *fields;
	size_t size, capacity;
} event;

struct stored_blob {
	uint64_t hash;
	struct blob blob;
	unsigned generation; /* of the journal that its offset is in */
};

void journal_lock(void)
{
	pthread_mutex_lock(&lock);
}

void journal_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

static void start_afresh_in_child(void)
{
	journal = (struct journal){ 0 };
	generation++;
	journal_unlock();
}

static void map_control(void)
{
	const char *given = getenv(JOURNAL_FOLDER_VARIABLE);
	char path[PATH_MAX];

	if (!given || !*given || strlen(given) >= sizeof folder)
		return;
	snprintf(folder, sizeof folder, "%s", given);
	snprintf(path, sizeof path, "%s/" JOURNAL_CONTROL_FILE, folder);
	int fd = openat(AT_FDCWD, path, O_RDWR | O_CLOEXEC);

	if (fd < 0)
		return;
	void *mapped = mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	close(fd);
	if (mapped == MAP_FAILED)
		return;
	control = mapped;
	pthread_atfork(journal_lock, journal_unlock, start_afresh_in_child);
}

struct journal_control *journal_control(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, map_control);
	return control;
}

bool journal_is_on_cpu(void)
{
	return journal_control() && control->on_cpu;
}

const char *journal_folder(void)
{
	return folder;
}

static void fail(int cause)
{
	journal.failed = true;
	control->failure = (uint32_t)cause;
}

void *journal_allocate(size_t count, size_t size)
{
	void *memory = calloc(count ? count : 1, size ? size : 1);

	if (!memory)
		fail(ENOMEM);
	return memory;
}

char *journal_strdup(const char *text)
{
	size_t size = text ? strlen(text) : 0;
	char *copy = journal_allocate(size + 1, 1);

	return copy && text ? memcpy(copy, text, size + 1) : copy;
}

bool journal_is_news(unsigned *mark)
{
	bool news = *mark != generation;

	*mark = generation;
	return news;
}

uint64_t journal_new_id(void)
{
	static uint64_t last;

	return ++last;
}

/* The disk space is claimed first, because a write to a mapping can only fail by SIGBUS. */
static int map_window(int fd, size_t needed)
{
	uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE), start = journal.used / page * page;
	uint64_t spare = journal.used < FIRST_WINDOW     ? FIRST_WINDOW
			 : journal.used > LARGEST_WINDOW ? LARGEST_WINDOW
							 : journal.used;
	uint64_t size = (journal.used - start + needed + spare) / page * page + page;
	struct rlimit limit;

	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && start + size > limit.rlim_cur)
		return EFBIG;
	int cause = posix_fallocate(fd, (off_t)start, (off_t)size);

	if (cause)
		return cause;
	char *window = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)start);

	if (window == MAP_FAILED)
		return errno;
	journal.window = window;
	journal.window_start = start;
	journal.window_end = start + size;
	return 0;
}

static void grow(size_t needed)
{
	bool first = !journal.header;

	if (first) {
		snprintf(journal.path, sizeof journal.path, "%s/" JOURNAL_PREFIX "XXXXXX", folder);
		journal.used = sizeof *journal.header;
	}
	int fd = first ? mkostemp(journal.path, O_CLOEXEC)
		       : openat(AT_FDCWD, journal.path, O_RDWR | O_CLOEXEC);
	int cause = fd < 0 ? errno : map_window(fd, needed);

	if (fd >= 0)
		close(fd);
	if (cause) {
		fail(cause);
	} else if (first) {
		journal.header = (struct journal_header *)journal.window;
		journal.header->ended = exiting;
		journal.owner = getpid();
	}
}

static struct event_header *reserve(size_t field_bytes)
{
	size_t needed = sizeof(struct event_header) + field_bytes;

	if (!journal.failed && journal.used + needed > journal.window_end)
		grow(needed);
	if (journal.failed)
		return NULL;
	return (struct event_header *)(journal.window + (journal.used - journal.window_start));
}

static void commit(struct event_header *header, enum event_kind kind, size_t field_bytes)
{
	static __thread unsigned known_in;
	static __thread bool is_main;

	if (journal_is_news(&known_in))
		is_main = syscall(SYS_gettid) == getpid();
	header->kind = kind;
	header->on_main_thread = is_main;
	journal.used += sizeof *header + field_bytes;
	__atomic_store_n(&header->size, sizeof *header + field_bytes, __ATOMIC_RELEASE);
}

static size_t padded(size_t size)
{
	return size / 8 * 8 + 8;
}

/* Samples the bytes: it only has to spare the tree most comparisons. */
static uint64_t hash_of(struct span bytes)
{
	uint64_t hash = bytes.size, word;

	for (size_t at = 0; at + 8 <= bytes.size; at += 8 + bytes.size / 256) {
		memcpy(&word, bytes.data + at, 8);
		hash = (hash ^ word ^ hash >> 31) * 0x9e3779b97f4a7c15;
	}
	return hash;
}

static int blob_order(const void *left, const void *right)
{
	const struct stored_blob *a = left, *b = right;

	if (a->hash != b->hash)
		return a->hash < b->hash ? -1 : 1;
	if (a->blob.bytes.size != b->blob.bytes.size)
		return a->blob.bytes.size < b->blob.bytes.size ? -1 : 1;
	return memcmp(a->blob.bytes.data, b->blob.bytes.data, a->blob.bytes.size);
}

static bool claim_contents(uint64_t size)
{
	if (__atomic_add_fetch(&control->contents_used, size, __ATOMIC_RELAXED) <=
	    control->contents_room)
		return true;
	__atomic_sub_fetch(&control->contents_used, size, __ATOMIC_RELAXED);
	return false;
}

static struct blob store_blob(struct span bytes, bool counted)
{
	struct stored_blob key = { hash_of(bytes), { 0, bytes }, 0 };
	struct stored_blob **known = tfind(&key, &blobs, blob_order);
	uint64_t size = bytes.size;

	if (known && (*known)->generation == generation)
		return (*known)->blob;
	struct event_header *header =
		!counted || claim_contents(size) ? reserve(8 + padded(size)) : NULL;
	struct stored_blob *stored = !header ? NULL
				     : known ? *known
					     : journal_allocate(1, sizeof *stored);

	if (!stored)
		return (struct blob){ 0 };
	char *copy = mempcpy(header + 1, &size, 8);

	memcpy(copy, bytes.data, size);
	key.blob = (struct blob){ journal.used,
				  known ? stored->blob.bytes : (struct span){ copy, size } };
	key.generation = generation;
	*stored = key;
	commit(header, EVENT_BLOB, 8 + padded(size));
	if (!known && !tsearch(stored, &blobs, blob_order))
		free(stored);
	return key.blob;
}

struct blob journal_blob(struct span bytes)
{
	return bytes.data ? store_blob(bytes, false) : (struct blob){ 0 };
}

struct contents journal_contents(struct span bytes)
{
	/* Mapped memory is looked at after every wait, so reading all of a huge one costs too much.
	 */
	enum { READ_ALL_FACTOR = 16 };
	static char sample[SAMPLE_SIZE];
	struct contents kept = { 0 };
	bool read_all = bytes.size / READ_ALL_FACTOR <= control->max_input;

	if (bytes.data && bytes.size <= control->max_input)
		kept.whole = store_blob(bytes, true).offset;
	if (!bytes.data || kept.whole)
		return kept;
	kept.checksum = read_all ? sample_checksum(bytes) : 0;
	if (bytes.size > SAMPLE_SIZE && control->max_input >= SAMPLE_SIZE) {
		sample_take(bytes, read_all, sample);
		kept.sample = journal_blob((struct span){ sample, sizeof sample }).offset;
	}
	return kept;
}

void event_begin(enum event_kind kind)
{
	event.kind = kind;
	event.size = 0;
}

static void event_add(const void *data, size_t size, size_t room)
{
	if (event.size + room > event.capacity) {
		size_t capacity = 2 * (event.size + room);
		char *larger = realloc(event.fields, capacity);

		if (!larger) {
			fail(ENOMEM);
			return;
		}
		event.fields = larger;
		event.capacity = capacity;
	}
	memset(event.fields + event.size + room - 8, 0, 8);
	if (size)
		memcpy(event.fields + event.size, data, size);
	event.size += room;
}

void event_number(uint64_t number)
{
	event_add(&number, 8, 8);
}

void event_bytes(struct span bytes)
{
	event_number(bytes.size);
	event_add(bytes.data, bytes.size, padded(bytes.size));
}

void event_text(const char *text)
{
	event_bytes(span_of(text));
}

void event_contents(struct contents contents)
{
	event_number(contents.whole);
	event_number(contents.sample);
	event_number(contents.checksum);
}

void event_end(void)
{
	struct event_header *header = reserve(event.size);

	if (!header)
		return;
	if (event.size)
		memcpy(header + 1, event.fields, event.size);
	commit(header, event.kind, event.size);
}

static void note_process(void)
{
	char path[PATH_MAX], words[4096];
	int fd = openat(AT_FDCWD, "/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? 0 : read(fd, words, sizeof words);
	size_t count = 0;

	if (fd >= 0)
		close(fd);
	event_begin(EVENT_PROCESS);
	event_text(getcwd(path, sizeof path));
	for (ssize_t at = 0; at < size; at++)
		count += !words[at];
	event_number(count);
	for (const char *word = words; count--; word += strlen(word) + 1)
		event_text(word);
	event_end();
}

static const char *setting(const char *name)
{
	const char *value = getenv(name);

	return value ? value : "";
}

static char test_name[1024];

void journal_name_test(const char *name)
{
	snprintf(test_name, sizeof test_name, "%s", name);
}

const char *journal_schedule_name(void)
{
	if (*setting("KREPLAY_SCHEDULE"))
		return setting("KREPLAY_SCHEDULE");
	return *setting("PYTEST_CURRENT_TEST") ? setting("PYTEST_CURRENT_TEST") : test_name;
}

void journal_note_context(void)
{
	const char *schedule = journal_schedule_name(), *search = setting("KREPLAY_SEARCH");
	enum context_source source = *setting("KREPLAY_SCHEDULE") ? CONTEXT_NAMED : CONTEXT_PYTEST;

	if (!*schedule)
		source = *setting("PYTEST_VERSION") || *setting("PYTEST_XDIST_WORKER")
				 ? CONTEXT_OUTSIDE_TESTS
				 : CONTEXT_NONE;
	if (!journal.schedule || !journal.search)
		note_process();
	else if (source == journal.source && strcmp(schedule, journal.schedule) == 0 &&
		 strcmp(search, journal.search) == 0)
		return;
	free(journal.schedule);
	free(journal.search);
	journal.source = source;
	journal.schedule = journal_strdup(schedule);
	journal.search = journal_strdup(search);
	event_begin(EVENT_CONTEXT);
	event_number(source);
	event_text(journal.schedule);
	event_text(journal.search);
	event_end();
}

static void add_words(enum event_kind kind, const char *words)
{
	journal_note_context();
	event_begin(kind);
	event_text(words);
	event_end();
}

void journal_gap(const char *words)
{
	add_words(EVENT_GAP, words);
}

void journal_advise(const char *words)
{
	add_words(EVENT_ADVICE, words);
}

void journal_mark_ended(bool ended)
{
	/* The child of a vfork shares this memory, and its end is not ours. */
	if (journal.header && journal.owner == getpid())
		journal.header->ended = ended;
}

__attribute__((destructor)) static void mark_exit(void)
{
	exiting = true;
	journal_mark_ended(true);
}
