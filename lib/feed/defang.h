/* Reverses the defanging that keeps an indicator from being a link: hxxp://bad[.]test. */
#ifndef RIDDLE_FEED_DEFANG_H
#define RIDDLE_FEED_DEFANG_H

#include "text/span.h"

/* Returns `text` if it is not defanged, or else its plain form, written to `buffer`, which has
 * capacity for the size of `text`. */
span riddle_refang(uint8_t *buffer, span text);

/* The same for free text, where "a (at) b" and "x[.y]" are more likely meant as they are written.
 */
span riddle_refang_text(uint8_t *buffer, span text);

#endif
