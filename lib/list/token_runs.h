/* Finds, with vector instructions and in one pass for all types, the runs of bytes that could hold
 * a token. */
#ifndef RIDDLE_LIST_TOKEN_RUNS_H
#define RIDDLE_LIST_TOKEN_RUNS_H

#include "base/kernel.h"
#include "list/index/domain_prefilter.h"
#include "list/index/email_prefilter.h"
#include "list/index/ipv4_prefilter.h"
#include "list/index/url_prefilter.h"

typedef enum {
    RUNS_OF_IPV4,    /* digits and dots, with three dots close together */
    RUNS_OF_IPV6,    /* hex digits, colons and dots, with "::" or five colons close together */
    RUNS_OF_MAPPED,  /* the same bytes, with what may be the ":ffff:" before an IPv4 address */
    RUNS_OF_HEX,     /* 32 or more hex digits and colons, and some shorter runs */
    RUNS_OF_DOMAINS, /* label bytes, single dots and non-ASCII bytes, with a letter after a dot */
    RUNS_OF_HOSTS,   /* the same bytes, with any of them after a dot */
    RUNS_OF_ROOT_LABELS, /* the (0) that ends (3)bad(4)test(0) */
    RUNS_OF_AT_SIGNS,    /* one @ */
    RUNS_OF_ESCAPES,     /* the first byte of what may be an escape for token_layers.h */
    RUN_RULE_COUNT,
} run_rule;

enum {
    IPV4_RULES = 1 << RUNS_OF_IPV4 | 1 << RUNS_OF_MAPPED,
    IP_RULES = IPV4_RULES | 1 << RUNS_OF_IPV6,
    DOMAIN_RULES = 1 << RUNS_OF_DOMAINS | 1 << RUNS_OF_ROOT_LABELS,
};

/* The rules whose runs hold the tokens of `type`. URLs with IPv6 hosts also need RUNS_OF_IPV6. */
static inline unsigned get_type_rules(riddle_entry_type type) {
    static const unsigned rules[RIDDLE_ENTRY_TYPES] = {
        [RIDDLE_DOMAIN] = DOMAIN_RULES,        [RIDDLE_IPV4] = IPV4_RULES,
        [RIDDLE_IPV6] = 1 << RUNS_OF_IPV6,     [RIDDLE_MD5] = 1 << RUNS_OF_HEX,
        [RIDDLE_SHA1] = 1 << RUNS_OF_HEX,      [RIDDLE_SHA256] = 1 << RUNS_OF_HEX,
        [RIDDLE_SHA512] = 1 << RUNS_OF_HEX,    [RIDDLE_URL] = 1 << RUNS_OF_HOSTS,
        [RIDDLE_EMAIL] = 1 << RUNS_OF_AT_SIGNS};
    return rules[type];
}

/* The rules apply to one block after another. Within a block, RUNS_OF_ESCAPES comes first. */
enum { RUN_BLOCK_SIZE = 4096 };

/* Receives the next runs of one rule, in ascending order. Returns false to stop the scan. */
typedef bool run_batch_fn(void *context, run_rule rule, const span *runs, size_t run_count);

/* Runs that a prefilter rejects may be omitted. A zeroed prefilter rejects nothing. */
typedef struct {
    span text;
    unsigned rules; /* bit 1 << rule for each rule; RUNS_OF_IPV6 supersedes RUNS_OF_MAPPED */
    domain_prefilter domains;
    ipv4_prefilter addresses;
    url_prefilter urls;
    email_prefilter emails;
    run_batch_fn *on_runs;
    void *context;
} run_search;

typedef void find_runs_fn(const run_search *search);
DECLARE_KERNELS(find_runs_fn, riddle_find_runs);

#endif
