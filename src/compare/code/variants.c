#include "compare/code/variants.h"

#include <ctype.h>

#include "base/match.h"
#include "base/text.h"
#include "base/tokens.h"
#include "compare/code/templates.h"

#define ARCH_MACRO "__CUDA_ARCH__"
/* Stands in for it where NVRTC no longer knows the architecture. */
#define OLD_ARCH_MACRO "KREPLAY_ARCH_"
_Static_assert(sizeof ARCH_MACRO == sizeof OLD_ARCH_MACRO, "one overwrites the other");

enum { OLDEST_COMPILED = 750, OLDEST_WITH_FEATURES = 900 };

/* Values of __CUDA_ARCH__. Of those that a file does not tell apart, the first is built. */
static const unsigned architectures[] = { 750,  800,  860,  890, 900, 1000, 1200, 870,
					  1030, 1100, 1210, 700, 610, 600,  520 };
enum { COMMON_ARCHITECTURES = 7 };

struct survey {
	VEC(unsigned) thresholds; /* that the architecture is compared with */
	bool is_indirect;         /* some test of it is more than a comparison with a number */
	bool may_export;
	struct digest guarded[SIDES]; /* of the tokens between such an #if and its #endif */
};

static bool tests_architecture(struct span line)
{
	return span_contains(line, "__CUDA_ARCH") || span_contains(line, "NV_IF_") ||
	       span_contains(line, "NV_DISPATCH_TARGET");
}

static void survey_line(struct survey *survey, struct span line)
{
	struct span token = token_take(&line);

	survey->is_indirect |= token.size && !span_is(token, "#");
	while ((token = token_take(&line)).size) {
		if (isdigit((unsigned char)*token.data))
			VEC_PUSH(survey->thresholds, (unsigned)strtoul(token.data, NULL, 10));
		else if (
			!words_hold(
				"if ifdef ifndef elif else endif defined ( ) < > = ! & | " ARCH_MACRO,
				token))
			survey->is_indirect = true;
	}
}

static void survey_text(struct survey *survey, struct span rest, struct hasher *guarded)
{
	size_t depth = 0;

	survey->may_export |=
		span_contains(rest, "__device__") || span_contains(rest, "__constant__");
	for (struct span line; span_take_line(&rest, &line);) {
		struct span words = line;
		struct span directive =
			span_is(token_take(&words), "#") ? token_take(&words) : span_of("");
		bool tests = tests_architecture(line);

		if (tests)
			survey_line(survey, line);
		if (depth ? span_starts(directive, "if")
			  : tests && (span_starts(directive, "if") || span_is(directive, "elif")))
			depth++;
		for (struct span token; (depth || tests) && (token = token_take(&line)).size;)
			hasher_add_span(guarded, token);
		depth -= depth && span_is(directive, "endif");
	}
}

static void survey_kernel(struct survey *survey, const struct kernel *kernel, enum side side)
{
	struct hasher guarded;

	hasher_init(&guarded);
	survey_text(survey, kernel->source, &guarded);
	for (size_t i = 0; i < kernel->include_count; i++)
		survey_text(survey, kernel->includes[i].text, &guarded);
	survey->guarded[side] = hasher_finish(&guarded);
}

static bool tells_apart(const struct survey *survey, unsigned a, unsigned b)
{
	VEC_EACH (threshold, survey->thresholds)
		if ((a < *threshold) != (b < *threshold) || (a > *threshold) != (b > *threshold))
			return true;
	return false;
}

/* `own` is the architecture of the usual build. */
static bool is_needed(const struct survey *survey, size_t index, const struct kernel *kernel,
		      unsigned own)
{
	unsigned arch = architectures[index];

	if (survey->is_indirect && (index < COMMON_ARCHITECTURES || arch < OLDEST_COMPILED))
		return arch != own ||
		       (arch >= OLDEST_WITH_FEATURES && !text_ends(kernel->arch, "a"));
	for (size_t i = 0; i < index; i++)
		if (!tells_apart(survey, arch, architectures[i]))
			return false;
	return tells_apart(survey, arch, own);
}

static struct span with_old_macro(struct span text, struct arena *arena)
{
	char *copy = arena_copy(arena, text.data, text.size);

	for (char *at = copy; (at = strstr(at, ARCH_MACRO));)
		at = mempcpy(at, OLD_ARCH_MACRO, sizeof OLD_ARCH_MACRO - 1);
	return (struct span){ copy, text.size };
}

/* An `arch` of 0 keeps the kernel's own. */
static const struct kernel *vary(const struct kernel *kernel, unsigned arch, struct arena *arena)
{
	struct kernel *copy = ARENA_NEW(arena, struct kernel, 1);
	struct strings options = { 0 };

	*copy = *kernel;
	copy->includes = ARENA_NEW(arena, struct include, kernel->include_count);
	for (size_t i = 0; i < kernel->include_count; i++)
		copy->includes[i] = kernel->includes[i];
	VEC_EACH (option, kernel->options)
		VEC_PUSH(options, *option);
	VEC_PUSH(options, "--relocatable-device-code=true");
	if (arch >= OLDEST_COMPILED) {
		copy->arch = arena_printf(arena, "sm_%u%s", arch / 10,
					  arch >= OLDEST_WITH_FEATURES ? "a" : "");
	} else if (arch) {
		VEC_PUSH(options, arena_printf(arena, "-D" OLD_ARCH_MACRO "=%u", arch));
		copy->source = with_old_macro(kernel->source, arena);
		for (struct include *include = copy->includes;
		     include < copy->includes + copy->include_count; include++) {
			include->text = with_old_macro(include->text, arena);
			include->digest = digest_of(include->text);
		}
	}
	copy->options = arena_strings(arena, &options);
	VEC_RELEASE(options);
	kernel_identify(copy);
	return copy;
}

static struct variant make_variant(const struct kernel *const sides[SIDES], unsigned arch,
				   struct arena *arena)
{
	return (struct variant){
		.label = arch ? arena_printf(arena, "for sm_%u", arch / 10) : "as relocatable code",
		.sides = { vary(sides[BASE], arch, arena), vary(sides[HEAD], arch, arena) },
	};
}

struct variants variants_make(const struct kernel *const sides[SIDES], struct arena *arena)
{
	struct variants variants = { 0 };
	struct survey survey = { 0 };

	if (!loose_tokens_differ(sides))
		return variants;
	unsigned own = 10 * (unsigned)strtoul(sides[HEAD]->arch + strlen("sm_"), NULL, 10);

	for (int side = 0; side < SIDES; side++)
		survey_kernel(&survey, sides[side], side);
	variants.items = ARENA_NEW(arena, struct variant, COUNT_OF(architectures) + 1);
	if (survey.may_export)
		variants.items[variants.count++] = make_variant(sides, 0, arena);
	for (size_t i = 0; i < COUNT_OF(architectures); i++) {
		if (!is_needed(&survey, i, sides[HEAD], own))
			continue;
		struct variant *variant = &variants.items[variants.count++];

		*variant = make_variant(sides, architectures[i], arena);
		variant->may_not_build = architectures[i] < own &&
					 digest_equal(&survey.guarded[BASE], &survey.guarded[HEAD]);
	}
	VEC_RELEASE(survey.thresholds);
	return variants;
}
