/* Finds the domain names in a run of RUNS_OF_DOMAINS, and the hosts in one of RUNS_OF_HOSTS. */
#ifndef RIDDLE_LIST_TOKEN_NAMES_H
#define RIDDLE_LIST_TOKEN_NAMES_H

#include "list/token_context.h"

typedef struct {
    span text; /* for riddle_normalize_domain */
    /* The number of last labels that an earlier token of the run has too. Suffixes no longer than
     * that need no second look-up. */
    unsigned shared_label_count;
    /* Another reading of bytes that a likelier token covers, such as run.test in C:\run.test. */
    bool is_alternative;
} name_token;

typedef void name_token_fn(void *context, name_token name);

void riddle_split_name_run(span text, span run, name_token_fn *on_name, void *context);

ALWAYS_INLINE bool is_ascii_run(span run) {
    uint64_t all = 0;
    if (span_size(run) < 8) {
        for (const uint8_t *byte = run.start; byte < run.end; byte++)
            all |= *byte;
    } else {
        for (all = load_u64(run.end - 8); span_size(run) > 8; run.start += 8)
            all |= load_u64(run.start);
    }
    return !(all & UINT64_C(0x8080808080808080));
}

/* Whether riddle_split_name_run would give `run` itself and nothing else, provided that it is
 * ASCII. It reads two bytes on each side of `run`. */
ALWAYS_INLINE bool is_plain_name_run(span run) {
    bool may_have_port = is_digit(run.end[-1]) | (run.start[-2] == '>') | (run.end[1] == '>');
    return !may_have_port && !may_continue_escape(run.start[-1], *run.start) &&
           !is_one_of(*run.start, ".-") && !is_one_of(run.end[-1], ".-");
}

#endif
