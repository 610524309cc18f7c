/* The definition of word characters and letter case: ASCII or Unicode.
 *
 * The Unicode tables are those of libc's C.UTF-8 locale, as in GNU grep. The locale of the
 * process is not consulted. */
#ifndef RIDDLE_TEXT_CHARSET_H
#define RIDDLE_TEXT_CHARSET_H

#include <locale.h>

#include "base/kernel.h"
#include "riddle/base.h"
#include "text/ascii.h"

typedef struct {
    locale_t unicode; /* 0 for ASCII */
    riddle_kernel kernel;
} riddle_charset;

riddle_status riddle_charset_open(riddle_charset *charset, bool utf8);
void riddle_charset_close(riddle_charset *charset);

/* Whether the text starts, or ends, with a letter, a digit or '_'. An invalid byte is none. */
bool riddle_starts_with_word_char(const riddle_charset *charset, const uint8_t *text, size_t size);
bool riddle_ends_with_word_char(const riddle_charset *charset, const uint8_t *text, size_t size);

#endif
