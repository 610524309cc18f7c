/* The lists of one command, as a riddle_list_set. Each function here ends the program on failure.
 */
#ifndef RIDDLE_LISTS_SET_H
#define RIDDLE_LISTS_SET_H

#include "lists/options.h"
#include "riddle/set_loader.h"

typedef struct {
    riddle_list_set *lists;
    riddle_list_set_info info;
    bool has_exact_keys; /* under -F or --verbatim, a text key keeps its padding */
} list_set;

/* Loading */

/* `options` supply the case folding and the threads of `use`. */
void open_list_set(list_set *set, const list_options *options, riddle_list_use use);
void close_list_set(list_set *set);

/* The same for a reload, which must not end the program: prints any error, and returns false. */
bool try_open_list_set(list_set *set, const list_options *options, riddle_list_use use);

/* A set that owns `list`, which is prepared and has no name to show. */
void init_set_from_list(list_set *set, riddle_list *list);

/* All of `options->sources` in one list that is not yet prepared. Of `output`, only the filter's
 * rate and the seed count. */
riddle_list *merge_lists(const list_options *options, riddle_list_options output);

/* For the commands that take only a compiled list. */
riddle_list *open_compiled(const char *path);

void fail_unless_list_ok(const char *name, riddle_status status);

/* Look-ups */

/* As riddle_list_set_find_pasted. */
void find_in_set(const list_set *set, const riddle_bytes *keys, size_t key_count,
                 uint32_t *results);

/* As riddle_list_set_find_binary, but a key that an exception covers gives EXCEPTED, for which
 * riddle_is_listed is false. */
constexpr uint32_t EXCEPTED = RIDDLE_NOT_OF_KIND;
uint32_t find_binary_in_set(const list_set *set, riddle_entry_type type, const void *key);

void get_set_entry(const list_set *set, size_t entry_id, riddle_set_entry *entry);

/* Output */

/* Adds the members "entry", "list", any "label" and "sources"; or for a Bloom filter, "list" and
 * "approximate". */
void append_entry_json(buffer *out, const riddle_set_entry *entry);

/* The same for a match, whose "sources" include those of the wider entries that cover it. */
void append_match_json(buffer *out, const list_set *set, size_t entry_id,
                       riddle_bytes matched_text);

/* Adds "sources" for one entry of a list that is in no set. */
void append_list_sources_json(buffer *out, const riddle_list *list, size_t entry_id);

/* Appends COUNT<TAB>ENTRY, or the same as a JSON object. */
void append_tally_row(buffer *out, const riddle_set_entry *entry, uint64_t count, bool as_json);

/* Adds "listed" and, if `result` is an entry ID, that entry's members. */
void append_result_json(buffer *out, const list_set *set, uint32_t result);

/* Appends a whole object: "key", and the members of its result. */
void append_key_json(buffer *out, const list_set *set, riddle_bytes key, uint32_t result);

/* For a list that replaces the one at `path`. A partial download must not do so unnoticed. */
void warn_if_much_smaller(const char *path, uint64_t old_count, uint64_t new_count);

/* Print how many matches the exception lists suppressed, unless that is 0. */
void report_suppressed_matches(const list_set *set);
void print_suppressed_count(uint64_t count);

#endif
