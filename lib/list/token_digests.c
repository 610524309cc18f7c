#include "list/token_digests.h"

#include "list/token_context.h"

enum { MIN_DIGIT_COUNT = 32, SHA1_DIGIT_COUNT = 40 };

static void try_hex_digits(span text, span digits, digest_token_fn *try_digest, void *context) {
    if (try_digest(context, digits))
        return;
    digits = riddle_strip_escape(text, digits);
    /* Amcache writes four zeros before a SHA-1. */
    if (span_size(digits) == 4 + SHA1_DIGIT_COUNT)
        consume_prefix(&digits, "0000");
    try_digest(context, digits);
}

void riddle_split_hex_run(span text, span run, digest_token_fn *try_digest, void *context) {
    if (span_size(run) < MIN_DIGIT_COUNT)
        return;
    /* `pairs` collects consecutive groups of two digits: a fingerprint such as cd:1b:50:... */
    span pairs = {run.start, run.start};
    for (span rest = run; !is_empty(rest); consume_prefix(&rest, ":")) {
        span group = consume_until(&rest, ":");
        if (span_size(group) >= MIN_DIGIT_COUNT)
            try_hex_digits(text, group, try_digest, context);
        else if (group.start == run.start && span_size(group) > 2)
            group = riddle_strip_escape(text, group);
        /* The end of a word is no pair, as in "issued:cd:1b". */
        bool is_pair =
            span_size(group) == 2 && (!is_letter(get_nearby_byte(text, group.start, -1)) ||
                                      riddle_find_escape_end(text, group.start) == group.start);
        if (is_pair)
            pairs = (span){is_empty(pairs) ? group.start : pairs.start, group.end};
        if (!is_pair || span_size(rest) <= 1) {
            if (span_size(pairs) >= MIN_DIGIT_COUNT)
                try_digest(context, pairs);
            pairs.start = pairs.end;
        }
    }
}
