/* The Public Suffix List, with its private section, from libpsl. The library is loaded only when it
 * is needed, because linking it would slow the start of every search. */
#ifndef RIDDLE_TEXT_PUBLIC_SUFFIX_H
#define RIDDLE_TEXT_PUBLIC_SUFFIX_H

#include "text/span.h"

/* Immutable, so threads may share it. */
typedef struct public_suffix_list public_suffix_list;

/* Fails with RIDDLE_ERROR_PUBLIC_SUFFIXES or RIDDLE_ERROR_MEMORY. */
riddle_status riddle_public_suffixes_load(public_suffix_list **suffixes);
void riddle_public_suffixes_free(public_suffix_list *suffixes);

/* `domain` is normalized. A top-level domain that the list lacks, such as "test", is no suffix. */
bool riddle_is_public_suffix(const public_suffix_list *suffixes, span domain);

/* Whether a parent of `domain` that has at least `ancestor_size` bytes is a public suffix. If so,
 * the owner of the ancestor of that size does not control `domain`. */
bool riddle_crosses_public_suffix(const public_suffix_list *suffixes, span domain,
                                  size_t ancestor_size);

#endif
