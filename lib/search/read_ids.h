/* The forms in which a list may write a read's ID: with or without a leading '@' or '>', and with
 * or without a final "/1" or "/2". The ID is looked up once for each form that the lists use. */
#ifndef RIDDLE_SEARCH_READ_IDS_H
#define RIDDLE_SEARCH_READ_IDS_H

#include "search/searcher.h"

enum { ID_FORM_COUNT = 9, MAX_ID_AFFIX_SIZE = 3 }; /* form 0 is the bare ID */

/* Among the forms: an entry has a space or tab, so it can equal no ID. */
enum { ID_FORM_WITH_BLANK = 1 << ID_FORM_COUNT };

/* Returns a bit for each form that the lists use. The first call reads all their entries. */
unsigned riddle_get_id_forms(searcher *search);

/* Writes `id` in the given form, and returns the size of that. */
size_t riddle_write_id_form(uint8_t *output, riddle_bytes id, unsigned form);

#endif
