#include "github/commits.h"

#include "base/map.h"
#include "base/text.h"
#include "github/http.h"

enum { PER_PAGE = 100, MOST_PAGES = 5 };

/* The commit or the branch's tip, then its ancestors, newest first. */
static struct api_list history_of(struct api *api, const char *name, unsigned per_page)
{
	struct arena *arena = api_arena(api);

	return (struct api_list){ .next = arena_printf(arena, "/commits?sha=%s&per_page=%u",
						       http_escape(arena, name), per_page),
				  .kind = REPLY_LISTED_COMMIT };
}

const char *commit_message(struct api *api, const char *sha, struct error *error)
{
	const cJSON *commit =
		api_get(api, arena_printf(api_arena(api), "/commits/%s?per_page=1", sha),
			REPLY_COMMIT, error);
	struct api_list history = history_of(api, sha, 1);

	if (!commit && api_diff_was_too_large(api) && api_read_page(api, &history, error) &&
	    history.items.count)
		commit = history.items.items[0];
	return json_get_string(json_get(commit, "commit"), "message");
}

static struct span sha_at(const struct api_list *history, size_t index)
{
	return span_of(json_get_string(history->items.items[index], "sha"));
}

/* The place in `to` of its newest commit that `from` has too; its length if there is none. */
static size_t find_shared(const struct api_list *from, const struct api_list *to)
{
	struct map known = { 0 };
	size_t place = 0;

	for (size_t i = 0; i < from->items.count; i++)
		map_keep_first(&known, sha_at(from, i), from);
	while (place < to->items.count && !map_get(&known, sha_at(to, place)))
		place++;
	map_release(&known);
	return place;
}

static const cJSON *make_comparison(struct api *api, const struct api_list *from,
				    const struct api_list *to, size_t shared, struct error *error)
{
	static const char *const statuses[2][2] = { { "identical", "behind" },
						    { "ahead", "diverged" } };
	bool is_behind = !span_equal(sha_at(from, 0), sha_at(to, shared));
	cJSON *made = cJSON_CreateObject(), *commits = cJSON_AddArrayToObject(made, "commits");

	json_add_text(made, "status", statuses[shared > 0][is_behind]);
	json_add_text(cJSON_AddObjectToObject(made, "merge_base_commit"), "sha",
		      sha_at(to, shared).data);
	cJSON_AddNumberToObject(made, "total_commits", (double)shared);
	while (shared--)
		cJSON_AddItemReferenceToArray(commits, (cJSON *)to->items.items[shared]);
	const char *text = json_print(api_arena(api), made);

	cJSON_Delete(made);
	return json_parse_in(span_of(text), api_arena(api), error);
}

static bool compare_histories(struct api *api, const char *from_name, const char *to_name,
			      const cJSON **reply, struct error *error)
{
	struct api_list from = history_of(api, from_name, PER_PAGE);
	struct api_list to = history_of(api, to_name, PER_PAGE);

	for (int page = 0; page < MOST_PAGES; page++) {
		if ((from.next && !api_read_page(api, &from, error)) ||
		    (to.next && !api_read_page(api, &to, error)))
			return false;
		size_t shared = find_shared(&from, &to);

		if (from.items.count && shared < to.items.count)
			return (*reply = make_comparison(api, &from, &to, shared, error));
	}
	error_format(error,
		     "GitHub could not compare %s with %s, and they share none of their last %d "
		     "commits.",
		     from_name, to_name, PER_PAGE * MOST_PAGES);
	return true;
}

bool commits_compare(struct api *api, const char *from, const char *to, unsigned listed,
		     enum reply_kind kind, const cJSON **reply, struct error *error)
{
	struct arena *arena = api_arena(api);

	*reply = api_get(api,
			 arena_printf(arena, "/compare/%s...%s%s", http_escape(arena, from), to,
				      listed ? arena_printf(arena, "?per_page=%u", listed) : ""),
			 kind, error);
	if (!*reply && api_diff_was_too_large(api))
		return compare_histories(api, from, to, reply, error);
	return *reply || api_was_denied(api) || api_refusal(api) == HTTP_UNPROCESSABLE;
}
