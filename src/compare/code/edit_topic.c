#include "compare/code/edit_topic.h"

#include <ctype.h>
#include <string.h>

/* Of CUDA C, PTX, Triton, Metal and OpenCL. */
static const char barriers[] =
	"__syncthreads __syncthreads_and __syncthreads_or __syncthreads_count __syncwarp "
	"__threadfence __threadfence_block __threadfence_system __pipeline_wait_prior "
	"bar barrier mbarrier membar fence wait_group wait_all arrive_and_wait debug_barrier "
	"threadgroup_barrier simdgroup_barrier";
/* Without their digits. */
static const char types[] =
	"bool char uchar short ushort int uint long ulong unsigned signed float double half __half "
	"bfloat nv_bfloat __nv_bfloat int_t uint_t size_t ptrdiff_t";
static const char comparisons[] = "< <= > >= == !=";
static const char conditions[] = "if elif for while range static_range setp";
static const char operators[] = "+ - * / % & | ^ ~ ! << >> && || += -= *= /= ++ -- =";
static const char declarators[] = "__global__ __restrict__ __launch_bounds__ def entry";

static bool is_among(struct span word, const char *list)
{
	for (const char *at = list; *at; at += *at == ' ') {
		size_t size = strcspn(at, " ");

		if (span_equal(word, (struct span){ at, size }))
			return true;
		at += size;
	}
	return false;
}

static bool is_at(const struct words *line, size_t index, const char *text)
{
	return index < line->count && span_is(line->items[index].text, text);
}

/* A directive's name follows its # directly, and Python's comments start with a blank. */
static bool starts_comment(const struct words *line, size_t index)
{
	const struct word *word = &line->items[index];
	bool touches = index + 1 < line->count && word[1].text.data == word->text.data + 1;

	if (is_at(line, index, "/"))
		return touches && (is_at(line, index + 1, "/") || is_at(line, index + 1, "*"));
	return !touches && (is_at(line, index, "#") || (!index && is_at(line, index, "*")));
}

/* The words before the line's comment, and after a closed one all of them. */
static struct words code_of(const struct words *line)
{
	size_t count = 0;

	while (count < line->count && !starts_comment(line, count))
		count++;
	for (size_t i = count; i + 2 < line->count; i++)
		if (is_at(line, i, "*") && is_at(line, i + 1, "/"))
			count = line->count;
	return (struct words){ line->items, count, 0 };
}

static bool is_barrier(const struct words *line, size_t index)
{
	const struct word *word = &line->items[index];

	/* group.sync() is one, and shfl.sync.bfly is not. */
	return word->class == WORD_NAME &&
	       (is_among(word->text, barriers) ||
		(span_is(word->text, "sync") && is_at(line, index + 1, "(")));
}

bool line_has_barrier(const struct words *line)
{
	struct words code = code_of(line);

	for (size_t i = 0; i < code.count; i++)
		if (is_barrier(&code, i))
			return true;
	return false;
}

static bool is_type(struct span name)
{
	char stem[16];
	size_t size = 0;

	for (size_t i = 0; i < name.size && size < sizeof stem; i++)
		if (!isdigit((unsigned char)name.data[i]))
			stem[size++] = name.data[i];
	return is_among((struct span){ stem, size }, types);
}

static int depth_change(struct span word)
{
	return is_among(word, "( [ {") - is_among(word, ") ] }");
}

/* One past the last word of the condition, loop header or mask that starts at `start`; or 0. */
static size_t end_of_condition(const struct words *code, size_t start)
{
	bool is_mask = is_at(code, start, "mask") && is_at(code, start + 1, "=");
	bool is_bracketed = is_at(code, start + 1, "(");
	int depth = 0;

	if (!is_mask && !is_among(code->items[start].text, conditions))
		return 0;
	for (size_t i = start + 1; i < code->count; i++) {
		struct span word = code->items[i].text;

		depth += depth_change(word);
		if (depth < 0 ||
		    (!depth && (is_bracketed || is_among(word, is_mask ? ", ;" : ": ;"))))
			return i + 1;
	}
	return code->count;
}

/* How many of a line's changed words are of each sort. */
struct census {
	size_t all, barriers, comparisons, operators, types, calls, numbers, names;
	bool is_signature, edits_body, edits_condition;
};

static struct census census_of(const struct words *line)
{
	struct words code = code_of(line);
	struct census census = { 0 };
	size_t condition_end = 0;
	bool in_body = false; /* of a function that is written on one line */

	for (size_t i = 0; i < code.count; i++) {
		const struct word *word = &code.items[i];

		census.is_signature |=
			word->class == WORD_NAME && is_among(word->text, declarators);
		if (word->class == WORD_NAME && i >= condition_end)
			condition_end = end_of_condition(&code, i);
		if (word->changed && in_body)
			census.edits_body = true;
		in_body |= span_is(word->text, "{");
		if (!word->changed || is_among(word->text, "( )"))
			continue;
		census.all++;
		census.edits_condition |= i < condition_end;
		if (is_barrier(&code, i))
			census.barriers++;
		else if (word->class == WORD_NUMBER)
			census.numbers++;
		else if (word->class == WORD_SIGN && is_among(word->text, comparisons))
			census.comparisons++;
		else if (word->class == WORD_SIGN)
			census.operators += is_among(word->text, operators);
		else if (is_type(word->text))
			census.types++;
		else if (is_at(&code, i + 1, "("))
			census.calls++;
		else
			census.names++;
	}
	return census;
}

static enum edit_topic topic_of_rewrite(struct census a, struct census b)
{
	enum { SMALL_EDIT = 6 }; /* words; a larger one is about many things at once */
	size_t all = a.all + b.all;

	if (all && a.names + b.names == all && a.all == b.all)
		return TOPIC_NAME;
	if (all && a.types + b.types == all)
		return TOPIC_TYPE;
	if (!all || all > SMALL_EDIT)
		return TOPIC_REWRITE;
	if (a.edits_condition || b.edits_condition || (a.comparisons == 1 && b.comparisons == 1))
		return TOPIC_BOUND;
	if (a.types + b.types && !(a.numbers + b.numbers + a.names + b.names))
		return TOPIC_TYPE;
	if (a.calls && b.calls)
		return TOPIC_CALL;
	if (a.operators && a.operators == b.operators)
		return TOPIC_OPERATOR;
	return a.numbers + b.numbers == all ? TOPIC_NUMBER : TOPIC_REWRITE;
}

static bool has_same_code(const struct words *before, const struct words *after)
{
	struct words a = code_of(before), b = code_of(after);

	return a.count == b.count && words_key(&a, WORDS_EXACTLY) == words_key(&b, WORDS_EXACTLY);
}

enum edit_topic edit_topic_of(const struct words *before, const struct words *after)
{
	struct census a = census_of(before), b = census_of(after);

	if (has_same_code(before, after))
		return TOPIC_COMMENT;
	if (a.barriers || b.barriers)
		return !b.barriers   ? TOPIC_LOST_BARRIER
		       : !a.barriers ? TOPIC_NEW_BARRIER
				     : TOPIC_BARRIER;
	if ((a.is_signature || b.is_signature) && !a.edits_body && !b.edits_body)
		return TOPIC_SIGNATURE;
	if (!code_of(before).count)
		return TOPIC_NEW_LINE;
	return code_of(after).count ? topic_of_rewrite(a, b) : TOPIC_LOST_LINE;
}
