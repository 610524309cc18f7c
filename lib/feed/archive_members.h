/* Selects the members of an archive that are lists. */
#ifndef RIDDLE_FEED_ARCHIVE_MEMBERS_H
#define RIDDLE_FEED_ARCHIVE_MEMBERS_H

#include "riddle/source.h"

/* As riddle_source_next_member, but skips hidden files, READMEs and licences. Fails with
 * RIDDLE_ERROR_FORMAT for a workbook or document, which is an archive of XML. */
riddle_status riddle_next_list_member(riddle_source *root, riddle_source **member,
                                      riddle_error *error);

#endif
