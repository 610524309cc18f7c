#include "feed/defang.h"

static const struct {
    const char *defanged, *plain;
} replacements[] = {{"[.]", "."},   {"(.)", "."},   {"{.}", "."},     {"[dot]", "."},
                    {"(dot)", "."}, {"{dot}", "."}, {"[:]", ":"},     {"[://]", "://"},
                    {"[/]", "/"},   {"[@]", "@"},   {"(@)", "@"},     {"[at]", "@"},
                    {"(at)", "@"},  {"{at}", "@"},  {"hxxp", "http"}, {"fxp:", "ftp:"}};

/* Consumes a defanged form at the start of `text` and returns the plain one; or nullptr. */
static const char *consume_defanged(span *text) {
    if (!is_one_of(to_lower(*text->start), "[({hf"))
        return nullptr;
    for (size_t i = 0; i < COUNT_OF(replacements); i++)
        if (consume_prefix(text, replacements[i].defanged))
            return replacements[i].plain;
    return nullptr;
}

static span refang(uint8_t *buffer, span text, bool is_indicator) {
    /* Every defanged form has a bracket or "xp". */
    span rest = text;
    while (consume_until(&rest, "[({xX"), starts_with(rest, "x") && !starts_with(rest, "xp"))
        rest.start++;
    if (is_empty(rest))
        return text;
    uint8_t *end = buffer;
    bool is_in_brackets = false;
    while (!is_empty(text)) {
        bool follows_word = end > buffer && is_ascii_word_byte(end[-1]);
        bool is_literal =
            is_letter(*text.start) ? follows_word : !is_indicator && end > buffer && end[-1] == ' ';
        const char *plain = is_literal ? nullptr : consume_defanged(&text);
        if (plain && is_indicator && is_one_of((uint8_t)*plain, ".@")) { /* bad [.] test */
            end -= end > buffer && end[-1] == ' ';
            consume_prefix(&text, " ");
        }
        if (plain) {
            end = mempcpy(end, plain, strlen(plain));
        } else if (is_indicator && follows_word && starts_with(text, "[.")) { /* bad[.test] */
            is_in_brackets = true;
            text.start++;
        } else if (is_in_brackets && consume_prefix(&text, "]")) {
            is_in_brackets = false;
        } else {
            *end++ = *text.start++;
        }
    }
    return (span){buffer, end};
}

span riddle_refang(uint8_t *buffer, span text) {
    return refang(buffer, text, true);
}

span riddle_refang_text(uint8_t *buffer, span text) {
    return refang(buffer, text, false);
}
