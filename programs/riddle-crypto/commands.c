#include "commands.h"

const command *const crypto_commands[] = {&cert_command,   &files_command, &key_info_command,
                                          &keygen_command, &prime_command, &seal_command,
                                          &sign_command,   &sum_command,   &unseal_command,
                                          &verify_command, nullptr};
