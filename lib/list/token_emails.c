#include "list/token_emails.h"

#include "list/token_names.h"
#include "text/email.h"
#include "text/utf8.h"

enum { MAX_ALTERNATIVES = 6 };

/* Keeps the first name that starts where `context`, a span, starts. */
static void keep_leading_name(void *context, name_token name) {
    span *domain = context;
    if (is_empty(*domain) && name.text.start == domain->start)
        *domain = name.text;
}

static span find_domain(span text, const uint8_t *start) {
    span run = {start, start}, domain = run;
    const uint8_t *limit =
        start + min_size((size_t)(text.end - start), 4 * (size_t)MAX_DOMAIN_SIZE);
    while (run.end < limit &&
           (is_label_byte(*run.end) || *run.end >= 0x80 || (*run.end == '.' && run.end[-1] != '.')))
        run.end++;
    riddle_split_name_run(text, run, keep_leading_name, &domain);
    return domain;
}

/* Returns the size of the last character of `before` if it always continues a local part; else 0.
 */
static size_t measure_local_char(span before) {
    uint8_t byte = before.end[-1];
    if (byte < 0x80)
        return is_plain_local_byte(byte) && !consume_suffix(&before, "..");
    utf8_char last = utf8_decode_last(before.start, span_size(before));
    return riddle_classify_name_char(last.code) == NAME_CHAR_LETTER ? last.size : 0;
}

/* Extends a local part backward over `before`, and returns its new start. */
static const uint8_t *extend_local_part(span before) {
    for (size_t size; !is_empty(before) && (size = measure_local_char(before));)
        before.end -= size;
    return before.end;
}

/* Returns the start of the characters that may continue a local part or precede one. */
static const uint8_t *skip_ambiguous_chars(span before) {
    if (!is_empty(before) && is_rare_local_byte(before.end[-1]))
        return before.end - 1;
    while (!is_empty(before)) {
        utf8_char last = utf8_decode_last(before.start, span_size(before));
        if (riddle_classify_name_char(last.code) != NAME_CHAR_UNSPACED)
            break;
        before.end -= last.size;
    }
    return before.end;
}

void riddle_find_emails_around(span text, span at_sign, email_token_fn *on_email, void *context) {
    span domain = find_domain(text, at_sign.end);
    if (is_empty(domain))
        return;
    const uint8_t *limit = at_sign.start - min_size((size_t)(at_sign.start - text.start),
                                                    4 * (size_t)MAX_LOCAL_PART_SIZE);
    const uint8_t *start = extend_local_part((span){limit, at_sign.start});
    /* An apostrophe is part of o'brien@mail.test, but not of the quoted b'eve@mail.test'. */
    if (start - limit >= 2 && start[-1] == '\'' && is_letter(start[-2]) &&
        get_nearby_byte(text, domain.end, 0) != '\'')
        start = extend_local_part((span){limit, start - 1});
    span likeliest = skip_any(riddle_strip_escape(text, (span){start, at_sign.start}), ".-");
    if (!is_empty(likeliest))
        on_email(context, (span){likeliest.start, domain.end}, false);
    for (size_t i = 0; i < MAX_ALTERNATIVES; i++) {
        if (start < likeliest.start)
            on_email(context, (span){start, domain.end}, true);
        const uint8_t *earlier = skip_ambiguous_chars((span){limit, start});
        if (earlier == start)
            break;
        start = extend_local_part((span){limit, earlier});
    }
}
