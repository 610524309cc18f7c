/* Recognizes, with vector instructions, the domains, URLs and e-mail addresses that are already
 * normalized, as nearly all lines of a large feed are. */
#ifndef RIDDLE_LIST_NORMAL_KEYS_H
#define RIDDLE_LIST_NORMAL_KEYS_H

#include "base/kernel.h"
#include "list/key.h"

/* This many bytes after `text` must be readable. */
enum { NORMAL_KEY_PADDING = 64 };

/* Returns the type that riddle_parse_key gives `text` in a mixed list, and sets `*key_bytes` to its
 * key, which lies within `text`. Returns RIDDLE_TEXT if in doubt, and for a URL that has one of the
 * separators or brackets , ; | ( [ { */
typedef riddle_entry_type find_normal_key_fn(span text, riddle_bytes *key_bytes);
DECLARE_KERNELS(find_normal_key_fn, riddle_find_normal_key);

#endif
