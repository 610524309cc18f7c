/* Ways to read an archive besides riddle_source_next_member. */
#ifndef RIDDLE_IO_MEMBERS_H
#define RIDDLE_IO_MEMBERS_H

#include "io/source.h"

/* Whether `source` is an archive whose members can be read at the same time: a seekable zip file.
 */
bool riddle_has_independent_members(riddle_source *source);

/* Returns the next direct member of such an archive, or nullptr after the last. One thread at a
 * time may call it. Any thread may then read the result, with riddle_source_next_member since it
 * may be an archive too, and must close it before `archive` is closed. */
riddle_source *riddle_take_member(riddle_source *archive);

/* Calls for one member nest around those for its own members. */
typedef struct {
    /* Returns the state that the other two receive for this member. */
    void *(*begin)(void *context, const riddle_source_info *member);
    void (*update)(void *state, riddle_bytes stored_bytes);
    /* `error` is nullptr if `update` has received all of the member. */
    void (*end)(void *state, const riddle_source_info *member, const riddle_error *error);
    /* Receives the failure of an archive, at any depth, whose members were not all visited. */
    void (*on_archive_error)(void *context, const riddle_error *error);
    void *context;
} member_visitor;

/* Passes each member at any depth to `visitor` as it would be extracted: a compressed member is not
 * decompressed, and a nested archive is a member itself. Does nothing if `source` is no archive. */
void riddle_visit_stored_members(riddle_source *source, const member_visitor *visitor);

#endif
