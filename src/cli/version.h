/* version.h - which kreplay this is, and which libraries are linked into it. */
#ifndef KREPLAY_CLI_VERSION_H
#define KREPLAY_CLI_VERSION_H

/* One line, whose second word is kreplay's own version. */
void version_print(void);

#endif
