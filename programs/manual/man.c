/* The man pages, in the macros of man(7). */
#include <ctype.h>

#include "riddle/commands.h"
#include "tables.h"
#include "writers.h"

/* Unescaped, these would be typeset as characters that cannot be pasted into a shell. */
static const char *escape_for_roff(char character) {
    // clang-format off
    switch (character) {
    case '-': return "\\-";
    case '\\': return "\\e";
    case '\'': return "\\(aq";
    case '`': return "\\(ga";
    case '^': return "\\(ha";
    case '~': return "\\(ti";
    default: return nullptr;
    }
    // clang-format on
}

static void append_text(buffer *out, const char *text) {
    append_escaped(out, bytes_from_string(text), escape_for_roff);
}

static void append_lines(buffer *out, riddle_bytes text) {
    for (riddle_bytes line; consume_line(&text, &line);) {
        if (!line.size)
            buffer_append_text(out, ".PP");
        else if (*(const char *)line.data == '.')
            buffer_append_text(out, "\\&"); /* A leading dot would start a roff request. */
        append_escaped(out, line, escape_for_roff);
        buffer_append_byte(out, '\n');
    }
}

/* Appends a line with the options in bold and the placeholders in italics. */
static void append_syntax(buffer *out, const char *text) {
    while (*text) {
        size_t size = strcspn(text, " ,=[]{}|");
        while (size && text[size - 1] == '.')
            size--;
        if (size)
            buffer_append_text(out, *text == '-' ? "\\fB" : "\\fI");
        riddle_bytes token = {text, size ? size : 1};
        append_escaped(out, token, escape_for_roff);
        buffer_append_text(out, size ? "\\fR" : "");
        text += token.size;
    }
    buffer_append_byte(out, '\n');
}

/* `name` is empty for riddle itself. The page has no date, so that builds are reproducible. */
static void append_page_header(buffer *out, const char *name, const char *summary,
                               const char *usage) {
    const char *dash = *name ? "\\-" : "";
    buffer_append_format(out, ".TH RIDDLE%s", dash);
    for (const char *letter = name; *letter; letter++)
        buffer_append_byte(out, (uint8_t)toupper(*letter));
    buffer_append_text(out,
                       " 1 \"\" \"Riddle " RIDDLE_VERSION "\" \"Riddle Manual\"\n.nh\n.ad l\n");

    /* By convention, the NAME section has a phrase, without a capital or a period. */
    buffer_append_format(out, ".SH NAME\nriddle%s%s \\- %c", dash, name, tolower(*summary));
    append_lines(out, (riddle_bytes){summary + 1, strlen(summary) - 2});

    buffer_append_format(out, ".SH SYNOPSIS\n.B riddle%s%s\n", *name ? " " : "", name);
    append_syntax(out, usage);
    buffer_append_text(out, ".SH DESCRIPTION\n");
    append_lines(out, bytes_from_string(summary));
}

static void append_examples(buffer *out, riddle_bytes examples) {
    /* The examples are wrapped, unlike in .EX, because some are wider than a terminal. */
    buffer_append_text(out, ".SH EXAMPLES\n");
    for (riddle_bytes line; consume_line(&examples, &line);) {
        buffer_append_text(out, ".PP\n");
        append_lines(out, line);
    }
}

void write_command_page(buffer *out, const command *spec) {
    append_page_header(out, spec->name, spec->summary, spec->usage);
    if (get_notes(spec).size) {
        buffer_append_text(out, ".PP\n");
        append_lines(out, get_notes(spec));
    }
    buffer_append_text(out, ".SH OPTIONS\n");
    const option_spec *option;
    for (size_t i = 0; (option = get_option(spec, i)); i++) {
        if (option->id == 0 && strcmp(option->help, "Options") != 0) {
            buffer_append_text(out, ".SS \"");
            append_text(out, option->help);
            buffer_append_text(out, "\"\n");
        } else if (option->id != 0 && option->help) {
            option_synopsis synopsis = format_synopsis(option);
            buffer_append_text(out, ".TP\n");
            append_syntax(out, synopsis.text);
            append_lines(out, bytes_from_string(option->help));
        }
    }
    append_examples(out, get_examples(spec));
    buffer_append_text(out, ".SH \"SEE ALSO\"\n.BR riddle (1)\n");
}

void write_overview_page(buffer *out, const command *const *commands) {
    append_page_header(out, "", RIDDLE_SUMMARY, RIDDLE_USAGE);
    buffer_append_text(out, ".PP\n"
                            ".B riddle help\n.I COMMAND\ndescribes a command, and\n"
                            ".B riddle \\-\\-version\nshows the version and the kernel in use.\n"
                            ".SH COMMANDS\n");
    for (; *commands; commands++) {
        buffer_append_format(out, ".TP\n.BR riddle\\-%s (1)\n", (*commands)->name);
        append_lines(out, bytes_from_string((*commands)->summary));
    }
    buffer_append_text(
        out,
        ".SH \"EXIT STATUS\"\n"
        "0 for success or a match, 1 for no match or a failed check, 2 for an error.\n"
        ".SH ENVIRONMENT\n"
        ".TP\n.B RIDDLE_KERNEL\nForces an instruction set: portable, avx2, avx512 or neon.\n"
        ".TP\n.BR LC_ALL \", \" LC_CTYPE \", \" LANG\n"
        "In a UTF\\-8 locale, case and words are Unicode\\(aqs; in any other, ASCII\\(aqs.\n"
        ".TP\n.BR GREP_COLORS \", \" NO_COLOR\nChoose the colors of matches, or turn them off.\n"
        ".SH FILES\n"
        ".TP\n.BR riddle\\-crypto \", \" riddle\\-net\n"
        "Run the commands that need OpenSSL or the network.\nThey must be in the same directory "
        "as\n"
        ".BR riddle .\n");
    append_examples(out, bytes_from_string(RIDDLE_EXAMPLE));
    buffer_append_text(out, ".SH \"SEE ALSO\"\n.BR grep (1)\n.PP\nThe whole manual is in\n"
                            ".I share/doc/riddle\nunder the prefix where Riddle is installed.\n");
}
