/* commands.h - one function, and one file, per command. Each returns the exit status. */
#ifndef KREPLAY_CLI_COMMANDS_H
#define KREPLAY_CLI_COMMANDS_H

struct options;

int command_diff(const struct options *options);
int command_ci(const struct options *options);
int command_fetch(const struct options *options);
int command_gate(const struct options *options);
int command_status(const struct options *options);
int command_merge(const struct options *options);
int command_capture(const struct options *options);
int command_replay(const struct options *options);
int command_show(const struct options *options);
int command_doctor(const struct options *options);

#endif
