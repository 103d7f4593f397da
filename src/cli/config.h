/* config.h - the --config file: options, and settings by name. docs/reference/configuration.md
 * specifies it.
 */
#ifndef KREPLAY_CLI_CONFIG_H
#define KREPLAY_CLI_CONFIG_H

#include "cli/options.h"

/* Reads options->config. Options that the command line gave stay as they are. Errors name the file
 * and the key. Strings are kept in options->arena. */
bool config_read(struct options *options, struct error *error);

#endif
