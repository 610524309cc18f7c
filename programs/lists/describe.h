/* Describes a compiled list that has been verified. */
#ifndef RIDDLE_LISTS_DESCRIBE_H
#define RIDDLE_LISTS_DESCRIBE_H

#include "common/json.h"
#include "riddle/list.h"

void describe_list(buffer *out, const riddle_list *list);

/* These add members to an open object. The first adds those that never change, some of which are
 * slow to compute; the second those that depend on the time. */
void describe_list_in_json(buffer *out, const riddle_list *list);
void append_expiry_json(buffer *out, const riddle_list *list);

#endif
