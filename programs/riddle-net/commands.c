#include "commands.h"

const command *const net_commands[] = {&pcap_command, &pull_command, &serve_command, nullptr};
