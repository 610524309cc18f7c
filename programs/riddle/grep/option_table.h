/* The options of `riddle grep`, for the command's description and for the parser. */
#ifndef RIDDLE_GREP_OPTION_TABLE_H
#define RIDDLE_GREP_OPTION_TABLE_H

#include "search_command.h"

enum {
    OPTION_BINARY_FILES = OPTION_AFTER_SEARCH,
    OPTION_COLOR,
    OPTION_EXCLUDE_FROM,
    OPTION_FOLLOW,
    OPTION_GROUP_SEPARATOR,
    OPTION_JSON,
    OPTION_LABEL,
    OPTION_LINE_BUFFERED,
    OPTION_MISSING,
    OPTION_NO_GROUP_SEPARATOR,
    OPTION_NO_IGNORE_CASE,
    OPTION_OUTPUT,
    OPTION_PAIRED,
    OPTION_TALLY,
};

// clang-format off
[[maybe_unused]] static const option_spec grep_option_specs[] = {
    {0, nullptr, nullptr, "What to find"},
    ENTRY_OPTIONS,
    {OPTION_NO_IGNORE_CASE, "no-ignore-case", nullptr, "match case exactly; cancels an earlier -i"},
    {'w', "word-regexp", nullptr, "match whole words only"},
    {'x', "line-regexp", nullptr, "match whole lines, or whole fields, only"},
    {'v', "invert-match", nullptr, "select the lines that do not match"},
    {'m', "max-count", "NUM", "stop reading a file after NUM selected lines"},

    {0, nullptr, nullptr, "Records: CSV, TSV, JSON Lines, FASTQ and FASTA"},
    RECORD_OPTIONS,
    {OPTION_PAIRED, "paired", nullptr, "read two files as the mates of paired reads, and select pairs"},

    {0, nullptr, nullptr, "What to print, instead of the selected lines"},
    {'c', "count", nullptr, "print the number of selected lines in each file"},
    {'l', "files-with-matches", nullptr, "print the names of files with a selected line"},
    {'L', "files-without-match", nullptr, "print the names of files with no selected line"},
    {'o', "only-matching", nullptr, "print each match on a line of its own"},
    {'q', "quiet", nullptr, "print nothing, and exit at the first selected line"},
    {'q', "silent", nullptr, nullptr},
    {OPTION_TALLY, "tally", nullptr, "print COUNT<TAB>ENTRY for each entry found"},
    {OPTION_MISSING, "missing", nullptr, "print the entries that no file contains"},
    {OPTION_JSON, "json", nullptr, "print a JSON object for each match"},

    {0, nullptr, nullptr, "How to print lines"},
    {'n', "line-number", nullptr, "prefix each line with its number"},
    {'b', "byte-offset", nullptr, "prefix each line with its byte offset"},
    {'H', "with-filename", nullptr, "prefix each line with its file's name"},
    {'h', "no-filename", nullptr, "never prefix lines with file names"},
    {OPTION_LABEL, "label", "NAME", "use NAME as the file name of standard input"},
    {'T', "initial-tab", nullptr, "align the lines on a tab stop after their prefixes"},
    {'Z', "null", nullptr, "end file names with NUL"},
    {'A', "after-context", "NUM", "print NUM lines after each selected line"},
    {'B', "before-context", "NUM", "print NUM lines before each selected line"},
    {'C', "context", "NUM", "print NUM lines around each selected line; also -NUM"},
    {OPTION_GROUP_SEPARATOR, "group-separator", "TEXT", "print TEXT between groups of context, not --"},
    {OPTION_NO_GROUP_SEPARATOR, "no-group-separator", nullptr, "print nothing between groups of context"},
    {OPTION_COLOR, "color", "[WHEN]", "highlight matches: always, never or auto (the default)"},
    {OPTION_COLOR, "colour", "[WHEN]", nullptr},
    {OPTION_LINE_BUFFERED, "line-buffered", nullptr, "write lines as soon as they are found"},
    {OPTION_OUTPUT, "output", "FILE", "write to FILE, compressed as its suffix says; twice for mates"},

    {0, nullptr, nullptr, "Which files, and how to read them"},
    {'r', "recursive", nullptr, "search all files under each directory"},
    {'R', "dereference-recursive", nullptr, "search directories, following every symbolic link"},
    GLOB_OPTIONS,
    {OPTION_EXCLUDE_FROM, "exclude-from", "FILE", "skip files and members that match a glob in FILE"},
    {'d', "directories", "ACTION", "read, recurse or skip directories"},
    {'D', "devices", "ACTION", "read or skip devices, FIFOs and sockets"},
    {OPTION_FOLLOW, "follow", nullptr, "search lines as they are appended, as tail -F does"},
    ENCODING_OPTION,
    {OPTION_BINARY_FILES, "binary-files", "TYPE", "treat files with NULs as binary, text or without-match"},
    {'a', "text", nullptr, "treat binary files as text"},
    {'I', nullptr, nullptr, "skip binary files"},
    {'z', "null-data", nullptr, "lines of data end in NUL, not in a newline"},
    {OPTION_VERBATIM, "verbatim", nullptr, "read lists and files as raw bytes, as GNU grep does"},
    {'s', "no-messages", nullptr, "print no warnings, and no errors about unreadable files"},

    {0, nullptr, nullptr, "Other"},
    THREADS_OPTION,
    {'y', nullptr, nullptr, nullptr},
    {'U', "binary", nullptr, nullptr},
    {'E', "extended-regexp", nullptr, nullptr},
    {'G', "basic-regexp", nullptr, nullptr},
    {'P', "perl-regexp", nullptr, nullptr},
    {'0', nullptr, nullptr, nullptr}, {'1', nullptr, nullptr, nullptr}, {'2', nullptr, nullptr, nullptr},
    {'3', nullptr, nullptr, nullptr}, {'4', nullptr, nullptr, nullptr}, {'5', nullptr, nullptr, nullptr},
    {'6', nullptr, nullptr, nullptr}, {'7', nullptr, nullptr, nullptr}, {'8', nullptr, nullptr, nullptr},
    {'9', nullptr, nullptr, nullptr},
};
// clang-format on

/* Each table is in the order of its enum. */
static const char *const directory_actions[] = {"recurse", "skip", "read"};
static const char *const device_actions[] = {"read", "skip"}; /* from RIDDLE_DEVICES_READ */
static const char *const binary_modes[] = {"binary", "text", "without-match"};
static const char *const color_policies[] = {"always", "never", "auto", "yes",   "no",
                                             "tty",    "force", "none", "if-tty"};

enum { COLOR_POLICY_COUNT = 3 }; /* the later words are synonyms of these, in turn */

[[maybe_unused]] static const option_choices grep_option_choices[] = {
    KIND_CHOICES,
    FORMAT_CHOICES,
    CHOICES('d', directory_actions),
    CHOICES('D', device_actions),
    CHOICES(OPTION_BINARY_FILES, binary_modes),
    {OPTION_COLOR, COLOR_POLICY_COUNT, color_policies},
    {},
};

#endif
