/* The table of entry types. A new type needs a row here, a parser in key.c, a row in
 * index/index_class.c and, to be found inside text, a tokenizer in token_scan.c or a class in
 * index/pattern_index.h. */
#ifndef RIDDLE_LIST_ENTRY_TYPE_H
#define RIDDLE_LIST_ENTRY_TYPE_H

#include "riddle/list.h"
#include "text/address.h"

static const struct {
    char name[8];
    riddle_kind kind; /* the kind, other than mixed, that holds this type */
    uint8_t size;     /* of an address or digest; 0 if keys are strings */
} entry_types[RIDDLE_ENTRY_TYPES] = {
    [RIDDLE_TEXT] = {"text", RIDDLE_KIND_TEXT, 0},
    [RIDDLE_DOMAIN] = {"domain", RIDDLE_KIND_DOMAIN, 0},
    [RIDDLE_IPV4] = {"ipv4", RIDDLE_KIND_IP, IPV4_SIZE},
    [RIDDLE_IPV6] = {"ipv6", RIDDLE_KIND_IP, IPV6_SIZE},
    [RIDDLE_MD5] = {"md5", RIDDLE_KIND_DIGEST, 16},
    [RIDDLE_SHA1] = {"sha1", RIDDLE_KIND_DIGEST, 20},
    [RIDDLE_SHA256] = {"sha256", RIDDLE_KIND_DIGEST, 32},
    [RIDDLE_SHA512] = {"sha512", RIDDLE_KIND_DIGEST, 64},
    [RIDDLE_URL] = {"url", RIDDLE_KIND_URL, 0},
    [RIDDLE_EMAIL] = {"email", RIDDLE_KIND_EMAIL, 0},
    [RIDDLE_GLOB] = {"glob", RIDDLE_KIND_GLOB, 0},
    [RIDDLE_DNA] = {"dna", RIDDLE_KIND_DNA, 0},
    [RIDDLE_PASSAGE] = {"passage", RIDDLE_KIND_PASSAGE, 0},
};

/* These match by windows, whose size belongs to the whole list, so a mixed list cannot hold them.
 */
static inline bool is_window_type(riddle_entry_type type) {
    return type == RIDDLE_DNA || type == RIDDLE_PASSAGE;
}

/* The entries of these kinds are matched by index/pattern_index.h. */
static inline bool is_pattern_kind(riddle_kind kind) {
    return kind == RIDDLE_KIND_GLOB || kind == RIDDLE_KIND_DNA || kind == RIDDLE_KIND_PASSAGE;
}

static inline bool is_address_type(riddle_entry_type type) {
    return type == RIDDLE_IPV4 || type == RIDDLE_IPV6;
}

static inline size_t get_type_size(riddle_entry_type type) {
    return entry_types[type].size;
}

static inline bool kind_has_type(riddle_kind kind, riddle_entry_type type) {
    return (kind == RIDDLE_KIND_MIXED && !is_window_type(type)) || kind == entry_types[type].kind;
}

/* Whether the options for case apply to a list of this kind. */
static inline bool kind_can_fold_case(riddle_kind kind) {
    return kind_has_type(kind, RIDDLE_TEXT) || kind_has_type(kind, RIDDLE_GLOB);
}

#endif
