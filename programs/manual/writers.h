/* Each function appends one whole file to `out`. `commands` always ends with nullptr. */
#ifndef RIDDLE_MANUAL_WRITERS_H
#define RIDDLE_MANUAL_WRITERS_H

#include "common/buffer.h"
#include "common/command.h"

void write_command_page(buffer *out, const command *spec);
void write_overview_page(buffer *out, const command *const *commands);
void write_markdown(buffer *out, const command *const *commands);
void write_bash_completion(buffer *out, const command *const *commands);
void write_zsh_completion(buffer *out, const command *const *commands);
void write_fish_completion(buffer *out, const command *const *commands);

#endif
