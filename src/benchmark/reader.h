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
	const char *gpu; /* for entries that name none, where a file says it apart from its rows */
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
	ROW(tritonbench_json, "tritonbench's JSON")                                                \
	ROW(hyperfine, "hyperfine")                                                                \
	ROW(custom, "github-action-benchmark's custom JSON")                                       \
	ROW(bencher, "Bencher Metric Format")

/* The text is UTF-8 with LF and no colour codes. The last column says that the format may share a
 * file with others that say so, as the parts of a log do. */
#define TEXT_FORMATS(ROW)                                                                          \
	ROW(log, "a log that the --config file has patterns for", true)                            \
	ROW(triton_printed, "Triton's printed tables", true)                                       \
	ROW(llama_json, "llama-bench's JSON and JSON Lines", false)

/* These are offered the text's rows, split at each delimiter in turn. */
#define TABLE_FORMATS(ROW)                                                                         \
	ROW(nvbench_csv, "NVBench's CSV")                                                          \
	ROW(google_csv, "Google Benchmark's CSV")                                                  \
	ROW(cutlass, "the CUTLASS profiler")                                                       \
	ROW(llama, "llama-bench's CSV and Markdown")                                               \
	ROW(liger, "Liger-Kernel")                                                                 \
	ROW(ncu, "Nsight Compute's CSV")                                                           \
	ROW(tritonbench, "tritonbench's CSV")                                                      \
	ROW(plain, "a table of name, value and unit")                                              \
	ROW(triton_csv, "Triton's CSV")                                                            \
	ROW(plain_by_units, "a table of names, with units in its headings")

struct table;

#define DECLARE_TABLE_READER(id, ...)                                                              \
	enum reading id##_read(struct reader *reader, struct table *table);
#define DECLARE_JSON_READER(id, ...)                                                               \
	enum reading id##_read(struct reader *reader, const cJSON *root);
#define DECLARE_TEXT_READER(id, ...)                                                               \
	enum reading id##_read(struct reader *reader, struct span text);
JSON_FORMATS(DECLARE_JSON_READER)
TEXT_FORMATS(DECLARE_TEXT_READER)
TABLE_FORMATS(DECLARE_TABLE_READER)

/* The tables that the configuration describes, which come before every format. */
enum reading described_read(struct reader *reader, struct span text);
/* If the text holds a table, sets the error to its columns and a description that would read it. */
bool described_suggest(struct reader *reader, struct span text);

/* What a file says of a result. Strings are copied, and all but the name may be NULL. */
struct entry {
	const char *name, *unit;
	enum better better; /* only if the file says it apart from the unit */
	const char *identity, *gpu;
	unsigned twin;
	bool ignored;
	const char *family, *main, *origins[ORIGIN_KIND_COUNT]; /* as in struct result */
	/* A shorter name that patterns match too: the one that version 1 gave a plain table's row.
	 */
	const char *alias;
	const char *inherited[2]; /* as in struct rule_names */
};

/* The entry with the label, which may be "", at the end of each of its names. */
struct entry entry_labelled(struct reader *reader, const struct entry *entry, const char *label);
/* Makes it a further measurement of `main`, such as a counter beside a time. */
void entry_belongs_to(struct entry *entry, const struct entry *main);
/* For a measurement that is too noisy or redundant to judge unasked: whether a rule that spells out
 * the label gives the entry a direction. If none does, the label is noted as unread. */
bool reader_wants(struct reader *reader, const struct entry *entry, const char *label);
/* Offers reader_wants() each number in the object whose key is among the words, or all if that is
 * NULL, as a further measurement of `main`. Without a `unit`, the key may give one. */
void reader_add_optional(struct reader *reader, const struct entry *main, const cJSON *object,
			 const char *keys, const char *unit);
/* Adds the text to one of the lists in struct results, unless it is there. */
void reader_note(struct reader *reader, struct strings *list, const char *text);
/* The model under one of the keys that projects use for it; NULL if there is none. */
const char *reader_gpu(const cJSON *object);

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
