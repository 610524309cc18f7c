#ifndef RIDDLE_NET_COMMANDS_H
#define RIDDLE_NET_COMMANDS_H

#include "common/command.h"
#include "common/summaries.h"

extern const command pcap_command, pull_command, serve_command;

/* The commands above, terminated by nullptr. */
extern const command *const net_commands[];

#endif
