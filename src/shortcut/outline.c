#include "shortcut/outline.h"

#include "base/text.h"
#include "capture/compiler_options.h"
#include "compile/build.h"

/* Not those that give a kernel linkage, debug data or a header of the user's. */
static const char harmless_options[] =
	"std=* use_fast_math fmad=* ftz=* prec-div=* prec-sqrt=* extra-device-vectorization restrict "
	"maxrregcount=* lineinfo generate-line-info minimal default-device device-as-default-execution-space "
	"device-int128 w disable-warnings";

static bool is_harmless(const char *option)
{
	if (text_starts(option, "-D"))
		return option[2] && option[2] != '_' && !strpbrk(option, "{}#%:") &&
		       !strstr(option, "__");
	return *option == '-' &&
	       word_is_among(span_of(option + strspn(option, "-")), harmless_options);
}

bool outline_is_possible(const struct kernel *kernel)
{
	if (kernel->language != LANGUAGE_CUDA || kernel->loose || kernel->include_count ||
	    kernel->name_expressions.count)
		return false;
	for (size_t i = 0; i < kernel->options.count; i++)
		if (!compiler_option_value(&kernel->options, &i, OPTION_ARCH) &&
		    !compiler_option_value(&kernel->options, &i, OPTION_INCLUDE_PATH) &&
		    !is_harmless(kernel->options.items[i]))
			return false;
	return true;
}

/* What tells a kernel its name, its place or the time; what pastes words that no lexeme shows; and
 * what a module's other kernels would share. */
static bool has_forbidden_text(struct span source)
{
	static const char *const forbidden[] = {
		"__COUNTER__",
		"__func__",
		"_FUNCTION",
		"__LINE__",
		"__builtin_LINE",
		"__builtin_COLUMN",
		"source_location",
		"__DATE__",
		"__TIME",
		"_Pragma",
		"##",
		RESERVED_PREFIX,
		"__constant__",
		"__managed__",
		"noinline",
	};

	for (size_t i = 0; i < COUNT_OF(forbidden); i++)
		if (span_contains(source, forbidden[i]))
			return true;
	return false;
}

static bool has_balanced_braces(const struct lexemes *lexemes, size_t from, size_t to)
{
	for (size_t i = from; i < to; i++) {
		if (lexeme_is(lexemes, i, "{"))
			i = lexeme_closing(lexemes, i);
		else if (lexeme_is(lexemes, i, "}"))
			return false;
		if (i >= to)
			return false;
	}
	return true;
}

/* `at` is the directive's name. *depth counts the conditionals that are open. */
static bool check_directive(const struct lexemes *lexemes, size_t at, size_t *depth)
{
	struct span name = lexeme_at(lexemes, at)->text;
	size_t end = at;

	while (lexemes->items[end].kind != LEXEME_DIRECTIVE_END)
		end++;
	*depth += word_is_among(name, "if ifdef ifndef");
	if (span_is(name, "endif"))
		return (*depth)--;
	return word_is_among(name, "define undef include if ifdef ifndef elif else pragma error") &&
	       has_balanced_braces(lexemes, at, end);
}

static bool check_preamble(const struct outline *outline)
{
	const struct lexemes *lexemes = &outline->lexemes;
	size_t depth = 0;

	for (size_t i = 0; i < outline->start; i++)
		if (lexemes->items[i].kind == LEXEME_DIRECTIVE &&
		    !check_directive(lexemes, i + 1, &depth))
			return false;
	/* Else it ends in a part of the kernel's declaration, such as a template's head. */
	size_t last = outline->start;

	while (last && lexemes->items[last - 1].in_directive)
		last--;
	return !depth && has_balanced_braces(lexemes, 0, outline->start) &&
	       (!last || lexeme_is(lexemes, last - 1, ";") || lexeme_is(lexemes, last - 1, "}"));
}

/* [extern "C"] __global__ void [__launch_bounds__(...)] name(...) { ... } */
static bool find_kernel(struct outline *outline)
{
	const struct lexemes *lexemes = &outline->lexemes;
	size_t at = 0;

	while (at < lexemes->count && !lexeme_is(lexemes, at, "__global__"))
		at++;
	bool linked = lexeme_is(lexemes, at - 2, "extern") && lexeme_is(lexemes, at - 1, "\"C\"");

	outline->start = linked ? at - 2 : at;
	outline->name = lexeme_is(lexemes, at + 2, "__launch_bounds__")
				? lexeme_closing(lexemes, at + 3) + 1
				: at + 2;
	outline->body = lexeme_closing(lexemes, outline->name + 1) + 1;
	return lexeme_is(lexemes, at + 1, "void") &&
	       lexeme_at(lexemes, outline->name)->kind == LEXEME_WORD &&
	       lexeme_is(lexemes, outline->name + 1, "(") &&
	       lexeme_is(lexemes, outline->body, "{") &&
	       lexeme_closing(lexemes, outline->body) + 1 == lexemes->count &&
	       !lexemes->items[outline->start].in_directive;
}

static bool check_kernel(const struct outline *outline)
{
	const struct lexemes *lexemes = &outline->lexemes;
	struct span name = lexemes->items[outline->name].text;

	for (size_t i = 0; i < lexemes->count; i++) {
		const struct lexeme *lexeme = &lexemes->items[i];

		if (i != outline->name && span_equal(lexeme->text, name))
			return false;
		if (i > outline->start && lexeme->kind == LEXEME_DIRECTIVE &&
		    !(i > outline->body && lexeme_is(lexemes, i + 1, "pragma") &&
		      lexeme_is(lexemes, i + 2, "unroll")))
			return false;
		if (i > outline->name && lexeme->kind == LEXEME_WORD &&
		    word_is_among(lexeme->text, "extern static using __global__"))
			return false;
	}
	/* C++ or PTX would refuse these, which the batch's own names would hide. */
	return !word_is_among(name, "_* main WARP_SZ function_name inlined_at");
}

static struct span from_to(const char *start, struct span last)
{
	return (struct span){ start, (size_t)(last.data + last.size - start) };
}

bool outline_read(const struct kernel *kernel, struct outline *outline)
{
	if (has_forbidden_text(kernel->source) || !lex(kernel->source, &outline->lexemes) ||
	    !find_kernel(outline) || !check_preamble(outline) || !check_kernel(outline))
		return false;
	const struct lexeme *items = outline->lexemes.items;

	outline->layout = (struct layout){
		.preamble = outline->start
				    ? from_to(kernel->source.data, items[outline->start - 1].text)
				    : (struct span){ kernel->source.data, 0 },
		.kernel = from_to(items[outline->start].text.data,
				  items[outline->lexemes.count - 1].text),
		.name = items[outline->name].text,
	};
	return kernel_names_entry(kernel, outline->layout.name);
}
