/* Expected byte frequencies of a text that has not been seen yet. They rank the conditions that a
 * prefilter could test; the scan then measures the best ones on the real text. */
#ifndef RIDDLE_MATCH_BYTE_MODEL_H
#define RIDDLE_MATCH_BYTE_MODEL_H

#include "match/entries.h"

typedef struct {
    float frequency[256];
} byte_model;

/* Models logs and prose. */
byte_model riddle_make_background_model(void);

/* Models a text that is half logs and prose, and half near misses, which have the byte frequencies
 * of `entries`. */
byte_model riddle_make_text_model(const entry_view *entries, size_t count);

float riddle_get_set_frequency(const byte_model *model, const byte_set *set);

#endif
