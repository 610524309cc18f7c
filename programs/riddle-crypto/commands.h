#ifndef RIDDLE_CRYPTO_COMMANDS_H
#define RIDDLE_CRYPTO_COMMANDS_H

#include "common/command.h"
#include "common/summaries.h"

extern const command cert_command, files_command, key_info_command, keygen_command, prime_command,
    seal_command, sign_command, sum_command, unseal_command, verify_command;

/* The commands above, terminated by nullptr. */
extern const command *const crypto_commands[];

#endif
