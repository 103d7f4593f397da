/* reader.h - what a format's reader is given, and how it hands over results.
 *
 * A new format is a file in formats/ and a row in one of the two lists below.
 */
#ifndef KREPLAY_BENCHMARK_READER_H
#define KREPLAY_BENCHMARK_READER_H

#include "base/json.h"
#include "base/strbuf.h"
#include "benchmark/results.h"

struct reader {
	struct results *results;
	const struct bench_settings *settings;
	const char *path, *title;
	struct arena scratch; /* lasts for the file */
	size_t entries;       /* that the file has given */
	struct error *error;  /* the file's name is added later */
};

enum reading { READ_OTHER_FORMAT, READ_DONE, READ_FAILED };

/* The first to recognise a file reads it. */
#define JSON_FORMATS(ROW)                                                                          \
	ROW(nvbench, "NVBench")                                                                    \
	ROW(pytest, "pytest-benchmark")                                                            \
	ROW(tilegym, "TileGym")                                                                    \
	ROW(google, "Google Benchmark")                                                            \
	ROW(hyperfine, "hyperfine")                                                                \
	ROW(custom, "github-action-benchmark's custom JSON")                                       \
	ROW(bencher, "Bencher Metric Format")

/* The text is UTF-8 with LF and no colour codes. The last column says that the format may share a
 * file with others that say so, as the parts of a log do. */
#define TEXT_FORMATS(ROW)                                                                          \
	ROW(log, "a log that the --config file has patterns for", true)                            \
	ROW(triton_printed, "Triton's printed tables", true)                                       \
	ROW(plain, "CSV or TSV of name, value and unit", false)                                    \
	ROW(triton_csv, "Triton's CSV", false)

#define DECLARE_JSON_READER(id, ...)                                                               \
	enum reading id##_read(struct reader *reader, const cJSON *root);
#define DECLARE_TEXT_READER(id, ...)                                                               \
	enum reading id##_read(struct reader *reader, struct span text);
JSON_FORMATS(DECLARE_JSON_READER)
TEXT_FORMATS(DECLARE_TEXT_READER)

/* What a file says of a result. Strings are copied, and all but the name may be NULL. */
struct entry {
	const char *name, *unit;
	enum better better; /* only if the file says it apart from the unit */
	const char *identity, *gpu;
	unsigned twin;
	bool ignored;
};

/* Entries of one name are repetitions. A value that is not finite leaves the result without one. */
void reader_add_sample(struct reader *reader, const struct entry *entry, double value);
void reader_add_summary(struct reader *reader, const struct entry *entry, struct measure measure);
/* `why` may be NULL. */
void reader_add_valueless(struct reader *reader, const struct entry *entry, enum result_state state,
			  const char *why);
/* A value with a range beside it: "3", "± 3" or "5%". Other text, or none, gives no range. */
void reader_add_ranged(struct reader *reader, const struct entry *entry, double value,
		       struct span range, enum decimal decimal);

/* A number, or a string that holds one. NAN for anything else. */
double reader_number(const cJSON *value);
/* A whole number above zero; 0 for anything else. */
size_t reader_count(const cJSON *value);
/* The member that holds a result's value: NAN if it is null or not finite, and an error if it is
 * absent or no number. */
bool reader_value(struct reader *reader, const cJSON *object, const char *key, const char *name,
		  double *value);
/* Adds an array of `count` numbers as samples. Adds nothing, and returns false, if it is not one.
 */
bool reader_add_samples(struct reader *reader, const struct entry *entry, const cJSON *samples,
			size_t count);
/* The member that names element `index` of a list; NULL, with an error, if it is no string. */
const char *reader_name(struct reader *reader, const cJSON *object, const char *key, size_t index);
/* Whether an element of the array has the member. */
bool reader_any_has(const cJSON *array, const char *key);

/* Appends " key=value", with numbers in one spelling however the file wrote them. */
void name_add_parameter(struct strbuf *name, const char *key, const char *value);
/* Appends each member of an object as it was written, in the order of their keys. */
void name_add_parameters(struct strbuf *name, const cJSON *parameters);

#endif
