#include "github/status.h"

bool status_set(struct api *api, const char *sha, const char *context, struct status status,
		struct error *error)
{
	cJSON *body = cJSON_CreateObject();

	json_add_text(body, "state", status.state);
	json_add_text(body, "context", context);
	json_add_text(body, "description", status.description);
	json_add_text(body, "target_url", api_run_url(api, api_own_run()));
	return api_write(api, API_SET, arena_printf(api_arena(api), "/statuses/%s", sha), body,
			 error) ||
	       error_prefix(error, "The commit's status could not be set. ");
}
