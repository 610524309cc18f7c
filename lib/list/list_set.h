/* The inside of a riddle_list_set, which the set's look-ups and scanners share. */
#ifndef RIDDLE_LIST_LIST_SET_H
#define RIDDLE_LIST_LIST_SET_H

#include "list/covering.h"
#include "riddle/list_set.h"

typedef struct {
    const riddle_list *list;
    uint32_t first_id; /* in the group, of the list's entry 0 */
} set_member;

typedef struct {
    char *name;
    size_t first_id;
} entry_range_name;

/* Lists with consecutive entry IDs. */
typedef struct {
    riddle_array members; /* of set_member */
    riddle_array names;   /* of entry_range_name, ascending */
    size_t entry_count;
} list_group;

/* Whether any searched text entry starts or ends with a space or tab. */
typedef enum { BLANK_EDGES_UNKNOWN, BLANK_EDGES_NONE, BLANK_EDGES_POSSIBLE } blank_edges;

struct riddle_list_set {
    list_group searched, exceptions;
    riddle_kind kind; /* of the searched lists; RIDDLE_KIND_MIXED if they differ */
    public_suffix_list *public_suffixes; /* if any exception is a domain or a URL */
    size_t max_text_match_size, max_text_exception_size;
    bool is_text_exception_byte[256]; /* a superset of the bytes of text exceptions' matches */
    bool may_span_lines;              /* a text entry may contain a line terminator */
    bool has_typed_exceptions;
    /* See set_union.h. Each array has sorted pairs of IDs: a duplicate and its original, and the
     * reverse. */
    bool is_union;
    riddle_array originals, duplicates;
    uint64_t *paired_bitmap; /* by entry ID: it is in a pair. nullptr if there is no pair */
    bool borrows_lists;      /* for riddle_scanner, whose caller owns them */
    /* These two change while threads share the set. */
    _Atomic uint64_t suppressed_count;
    _Atomic blank_edges blank_edges;
};

static inline size_t get_member_count(const list_group *group) {
    return ARRAY_COUNT(&group->members, set_member);
}

static inline const set_member *get_members(const list_group *group) {
    return ARRAY_ITEMS(&group->members, set_member);
}

static inline void add_suppressed_count(const riddle_list_set *set, uint64_t count) {
    if (count)
        atomic_fetch_add_explicit((_Atomic uint64_t *)&set->suppressed_count, count,
                                  memory_order_relaxed);
}

/* `entry_id` must be less than `group->entry_count`. */
const set_member *riddle_group_find_member(const list_group *group, size_t entry_id);
const char *riddle_group_get_name(const list_group *group, size_t entry_id);

/* Unless `status` is RIDDLE_OK, sets `*error` and names the member. Returns `status`. */
riddle_status riddle_group_set_error(const list_group *group, const set_member *member,
                                     riddle_status status, riddle_error *error);

/* Appends a covering_entry, with its ID in the group, for `entry_id`; or with `includes_wider`, for
 * each entry of the same list that covers the matched `text`. */
riddle_status riddle_group_expand_match(const list_group *group, uint32_t entry_id, span text,
                                        bool includes_wider, riddle_array *covering);

/* Sets `*type` to that of exception `exception_id`, which has matched `text`. Sets `*applies` to
 * false if that is a domain, and a public suffix lies between the two. */
riddle_status riddle_list_set_check_exception(const riddle_list_set *set, uint32_t exception_id,
                                              span text, riddle_entry_type *type, bool *applies);

/* A URL or e-mail address is more specific than its host, so an exception for the host does not
 * suppress it as a key. In a scan, the same follows from the extent of the matches. */
static inline bool outranks_exception(riddle_entry_type entry_type,
                                      riddle_entry_type exception_type) {
    return (entry_type == RIDDLE_URL || entry_type == RIDDLE_EMAIL) &&
           (exception_type == RIDDLE_DOMAIN || is_address_type(exception_type));
}

/* Whether a searched text entry may start or end with a space or tab. The first call reads every
 * entry of the lists that are verified. */
bool riddle_list_set_may_have_blank_edges(const riddle_list_set *set);

static inline bool has_blank_edge(span text) {
    return !is_empty(text) && (is_blank(*text.start) || is_blank(text.end[-1]));
}

/* The type of a searched entry. For a Bloom filter, it is RIDDLE_TEXT only if that has any. */
riddle_entry_type riddle_list_set_get_entry_type(const riddle_list_set *set, size_t entry_id);

#endif
