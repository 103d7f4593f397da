#include "compile/cache_key.h"

#include "capture/compiler_options.h"
#include "compile/tree_digest.h"

struct known_tree {
	bool usable;
	struct digest digest;
};

static bool add_tree(struct job_context *context, const char *path, struct hasher *key)
{
	if (!path)
		return true;
	void **slot = map_slot(&context->trees, span_of(path));
	struct known_tree *tree = *slot;

	if (!tree) {
		*slot = tree = ARENA_NEW(&context->arena, struct known_tree, 1);
		tree->usable = tree_digest(path, &context->cache, &tree->digest);
	}
	hasher_add_digest(key, &tree->digest);
	return tree->usable;
}

static bool is_spliced(struct span text)
{
	return span_contains(text, "\\\n") || span_contains(text, "\\\r");
}

/* The clock, or a file by its full path, which may be anywhere. */
static bool reads_the_unknown(struct span text)
{
	if (span_contains(text, "__DATE__") || span_contains(text, "__TIME"))
		return true;
	if (!span_contains(text, "\"/") && !span_contains(text, "</"))
		return false;
	for (struct span line; span_take_line(&text, &line);)
		if ((span_contains(line, "include") || span_contains(line, "define")) &&
		    (span_contains(line, "\"/") || span_contains(line, "</")))
			return true;
	return false;
}

static bool is_repeatable(const struct kernel *kernel)
{
	for (size_t i = 0; i < kernel->include_count; i++)
		if (reads_the_unknown(kernel->includes[i].text))
			return false;
	for (size_t i = 0; i < kernel->options.count; i++) {
		const char *file = compiler_option_value(&kernel->options, &i, OPTION_PRE_INCLUDE);

		if ((file && *file == '/') || reads_the_unknown(span_of(kernel->options.items[i])))
			return false;
	}
	return !reads_the_unknown(kernel->source);
}

static bool may_include(const struct kernel *kernel)
{
	VEC_EACH (option, kernel->options)
		if (strstr(*option, "include"))
			return true;
	return span_contains(kernel->source, "include") || is_spliced(kernel->source);
}

static bool add_headers(struct job_context *context, const struct kernel *kernel,
			struct hasher *key)
{
	VEC_EACH (folder, context->toolkit.include_folders)
		if (!add_tree(context, *folder, key))
			return false;
	for (size_t i = 0; i < kernel->options.count; i++) {
		const char *folder =
			compiler_option_value(&kernel->options, &i, OPTION_INCLUDE_PATH);

		if (folder && *folder == '/' && !add_tree(context, folder, key))
			return false;
	}
	return true;
}

bool cache_key_add_circumstances(struct job_context *context, const struct kernel *kernel,
				 bool assembling, struct hasher *key)
{
	const struct replay_settings *settings = context->settings;
	const struct toolkit *toolkit = &context->toolkit;

	if (!context->cache.folder || !add_tree(context, "/proc/self/exe", key))
		return false;
	hasher_add(key, &settings->compile_timeout, sizeof settings->compile_timeout);
	hasher_add_number(key, settings->compile_memory);
	hasher_add_number(key, assembling);
	if (assembling) {
		hasher_add_text(key, settings->arch);
		return add_tree(context, toolkit->jitlink, key);
	}
	hasher_add_text(key, settings->nvrtc_options ? settings->nvrtc_options : "");
	return toolkit->nvrtc && is_repeatable(kernel) && add_tree(context, toolkit->nvrtc, key) &&
	       add_tree(context, toolkit->builtins, key) &&
	       (!may_include(kernel) || add_headers(context, kernel, key));
}
