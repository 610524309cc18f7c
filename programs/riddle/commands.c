#include "commands.h"

#include "common/summaries.h"

#define CRYPTO(command_name, text)                                                                 \
    .name = (command_name), .summary = (text), .helper = "riddle-crypto"
#define NET(command_name, text) .name = (command_name), .summary = (text), .helper = "riddle-net"

const command_entry command_table[] = {
    {"Search data", .builtin = &grep_command},
    {.builtin = &report_command},
    {.builtin = &check_command},
    {.builtin = &extract_command},
    {NET("pcap", PCAP_SUMMARY)},
    {CRYPTO("files", FILES_SUMMARY)},

    {"Transform data", .builtin = &join_command},
    {.builtin = &replace_command},
    {.builtin = &uniq_command},
    {CRYPTO("sum", SUM_SUMMARY)},

    {"Maintain lists", .builtin = &build_command},
    {.builtin = &info_command},
    {.builtin = &dump_command},
    {.builtin = &diff_command},

    {"Distribute lists", CRYPTO("keygen", KEYGEN_SUMMARY)},
    {CRYPTO("sign", SIGN_SUMMARY)},
    {CRYPTO("verify", VERIFY_SUMMARY)},
    {CRYPTO("seal", SEAL_SUMMARY)},
    {CRYPTO("unseal", UNSEAL_SUMMARY)},
    {CRYPTO("cert", CERT_SUMMARY)},
    {NET("serve", SERVE_SUMMARY)},
    {NET("pull", PULL_SUMMARY)},

    {"Study the algorithms", .builtin = &plan_command},
    {.builtin = &analyze_command},
    {CRYPTO("prime", PRIME_SUMMARY)},
};

const size_t command_count = COUNT_OF(command_table);
