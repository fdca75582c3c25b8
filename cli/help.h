/* --help, from the command table. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "cli/command.h"

#include <stdio.h>

void help_print_overview(FILE *out);
void help_print_command(FILE *out, const Command *command);

/* "callsight analyze [options] [DIR]" */
char *command_synopsis(const Command *command);
/* "-f, --function NAME" */
char *option_synopsis(const Option *option);
/* Its help, with its default and any choices that the synopsis does not show. */
char *option_explanation(const Option *option);

#endif
