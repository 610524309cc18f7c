#include "lists/options.h"

#include <langinfo.h>
#include <locale.h>

#include "base/pipeline.h"
#include "text/span.h"

enum { MAX_WINDOW_SIZE = 256 };

const char *const kind_names[] = {"text", "domain", "ip",   "digest", "mixed",
                                  "url",  "email",  "glob", "dna",    "passage"};

const option_choices list_choices[] = {KIND_CHOICES, {}};

const char *get_type_name(riddle_entry_type type) {
    return riddle_entry_type_get_name(type);
}

static bool is_locale_utf8(void) {
    return setlocale(LC_CTYPE, "") && strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

list_options default_list_options(riddle_kind kind) {
    return (list_options){.kind = kind,
                          .utf8 = true,
                          .nul_problem = "is it UTF-16 without a byte order mark? Then give "
                                         "--list-encoding; to keep NUL bytes, give --verbatim",
                          .threads = riddle_get_cpu_count()};
}

void add_list_source(buffer *sources, const char *text, bool is_path) {
    BUFFER_PUSH(sources, entry_source) = (entry_source){text, is_path};
}

static void set_window(list_options *options, riddle_kind kind, const char *name,
                       const char *argument) {
    span text = span_from_string(argument);
    long size = consume_number(&text, 4);
    if (size < 1 || size > MAX_WINDOW_SIZE || !is_empty(text))
        fail("invalid %s=%s: expected a number from 1 to %d", name, argument, MAX_WINDOW_SIZE);
    options->window_size = (unsigned)size;
    options->window_kind = kind;
}

bool handle_list_option(list_options *options, parsed_option option) {
    // clang-format off
    switch (option.id) {
    case OPTION_KIND:
        options->kind = parse_choice("--kind", option.argument, kind_names, COUNT_OF(kind_names));
        options->has_kind = true;
        break;
    case OPTION_COLUMN: BUFFER_PUSH(&options->columns, const char *) = option.argument; break;
    case OPTION_LABEL_COLUMN: BUFFER_PUSH(&options->label_columns, const char *) = option.argument; break;
    case OPTION_KMER: set_window(options, RIDDLE_KIND_DNA, "--kmer", option.argument); break;
    case OPTION_NGRAM: set_window(options, RIDDLE_KIND_PASSAGE, "--ngram", option.argument); break;
    case OPTION_LIST_ENCODING: options->encoding = option.argument; break;
    case OPTION_EXCEPT: add_list_source(&options->exceptions, option.argument, true); break;
    case OPTION_VERBATIM: options->verbatim = true;
        options->nul_problem = nullptr;
        options->utf8 = is_locale_utf8();
        break;
    case 'F': options->exact = true; break;
    case 'i': options->ignore_case = true; break;
    case 'j': options->threads = parse_threads(option.argument); break;
    default: return false;
    }
    // clang-format on
    return true;
}

void free_list_options(list_options *options) {
    buffer_free(&options->sources);
    buffer_free(&options->exceptions);
    buffer_free(&options->columns);
    buffer_free(&options->label_columns);
}
