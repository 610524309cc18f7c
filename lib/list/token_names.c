#include "list/token_names.h"

#include "text/domain.h"
#include "text/utf8.h"

typedef struct {
    span text;
    name_token_fn *on_name;
    void *context;
} name_splitter;

static span trim_dots_and_hyphens(span token) {
    token = skip_any(token, ".-");
    while (!is_empty(token) && is_one_of(token.end[-1], ".-"))
        token.end--;
    return token;
}

static unsigned count_dots(span name) {
    unsigned count = 0;
    for (const uint8_t *byte = name.start; byte < name.end; byte++)
        count += *byte == '.';
    return count;
}

/* Returns whether `name` has a dot, without which it is not reported. */
static bool report_name(const name_splitter *splitter, name_token name) {
    name.text = trim_dots_and_hyphens(name.text);
    const uint8_t *last_dot = memrchr(name.text.start, '.', span_size(name.text));
    if (!last_dot)
        return false;
    span host = {name.text.start, last_dot}, port = {last_dot + 1, name.text.end};
    bool may_have_port = is_digit(*port.start) ||
                         get_nearby_byte(splitter->text, name.text.start, -2) == '>' ||
                         get_nearby_byte(splitter->text, name.text.end, 1) == '>';
    if (may_have_port && has_letter_after_dot(host) && riddle_consume_port(&port) &&
        is_empty(port) && riddle_is_dotted_endpoint(splitter->text, name.text))
        name.text = host;
    splitter->on_name(splitter->context, name);
    return true;
}

/* Consumes one character of `text`, which must not be empty. */
static name_char_class consume_name_char(span *text) {
    if (*text->start < 0x80) {
        text->start++;
        return NAME_CHAR_LETTER;
    }
    utf8_char next = utf8_decode_first(text->start, span_size(*text));
    text->start += max_size(next.size, 1);
    return riddle_classify_name_char(next.code);
}

/* Consumes and returns the characters of classes below `delimiter`, and consumes the next one too.
 */
static span consume_until_class(span *text, name_char_class delimiter) {
    span piece = {text->start, text->start};
    while (!is_empty(*text) && consume_name_char(text) < delimiter)
        piece.end = text->start;
    return piece;
}

/* No top-level domain mixes ASCII with unspaced characters, so these start the next word. */
static span strip_unspaced_suffix(span word) {
    const uint8_t *last_dot = memrchr(word.start, '.', span_size(word));
    if (!last_dot)
        return word;
    span rest = {last_dot + 1, word.end}, label = consume_until_class(&rest, NAME_CHAR_UNSPACED);
    return is_empty(label) ? word : (span){word.start, label.end};
}

/* Whether the unspaced letters after `piece` make it part of a longer name: bad.test.中国 or
 * bad.test中文.example. */
static bool continues_name(span piece, span word) {
    span rest = {piece.end, word.end};
    uint32_t next = is_empty(rest) ? 0 : utf8_decode_first(rest.start, span_size(rest)).code;
    if (!next || (next >= 0x2000 && next < 0x2e80) || next >= 0x1f000) /* a symbol */
        return false;
    for (span after = rest; !is_empty(after) && consume_name_char(&after) == NAME_CHAR_UNSPACED;)
        rest = after;
    return piece.end[-1] == '.' ||
           (consume_prefix(&rest, ".") && !is_empty(rest) && is_letter(*rest.start));
}

/* `word` has no punctuation. Each part between unspaced characters may be a name, and so may all of
 * `word`: 访问bad.test is bad.test in a sentence, or an internationalized name. */
static void split_word(const name_splitter *splitter, span word) {
    name_token whole = {.text = strip_unspaced_suffix(word = trim_dots_and_hyphens(word))};
    for (span rest = word; !is_empty(rest);) {
        span piece = consume_until_class(&rest, NAME_CHAR_UNSPACED);
        bool ends_whole = piece.end == whole.text.end;
        if (is_empty(piece) || continues_name(piece, word) ||
            (ends_whole && (piece.start == word.start || *piece.start == '.')))
            continue;
        bool is_name = report_name(splitter, (name_token){.text = piece});
        whole.is_alternative |= is_name;
        whole.shared_label_count = is_name && ends_whole ? count_dots(piece) : 0;
    }
    report_name(splitter, whole);
}

/* Reports each name of ASCII labels that has a wide dot: bad。test. That may also be the end of a
 * sentence, so split_word has already reported the parts. */
static void find_names_with_wide_dots(const name_splitter *splitter, span run) {
    for (span rest = run; !is_empty(rest);) {
        span name = {rest.start, rest.start}, last_part = name;
        while (!is_empty(rest)) {
            bool is_ascii = *rest.start < 0x80;
            name_char_class class = consume_name_char(&rest);
            if (is_ascii)
                name.end = last_part.end = rest.start;
            else if (class == NAME_CHAR_WIDE_DOT && !is_empty(name) && !is_empty(rest) &&
                     is_letter(*rest.start))
                last_part.start = rest.start;
            else
                break;
        }
        if (last_part.start == name.start)
            continue;
        name = trim_dots_and_hyphens(name);
        unsigned dot_count = count_dots(trim_dots_and_hyphens(last_part));
        bool is_alternative =
            count_dots(name) && get_nearby_byte(splitter->text, name.start, -1) != '/';
        splitter->on_name(splitter->context,
                          (name_token){name, dot_count ? dot_count + 1 : 0, is_alternative});
    }
}

void riddle_split_name_run(span text, span run, name_token_fn *on_name, void *context) {
    name_splitter splitter = {text, on_name, context};
    span unescaped = riddle_strip_escape(text, run);
    if (starts_with(unescaped, "."))
        unescaped = run;
    if (is_ascii_run(unescaped)) {
        report_name(&splitter, (name_token){.text = unescaped});
    } else {
        for (span rest = unescaped; !is_empty(rest);)
            split_word(&splitter, consume_until_class(&rest, NAME_CHAR_WIDE_DOT));
        find_names_with_wide_dots(&splitter, unescaped);
    }
    /* What looks like the escape \r may be the start of \run.exe. */
    if (unescaped.start != run.start)
        report_name(&splitter, (name_token){run, count_dots(trim_dots_and_hyphens(run)), true});
}
