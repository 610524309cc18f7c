/* The colors of GNU grep, and its GREP_COLORS. */
#ifndef RIDDLE_GREP_COLORS_H
#define RIDDLE_GREP_COLORS_H

#include "common/buffer.h"

/* The parameters of an SGR escape sequence; empty for no color. */
typedef struct {
    const char *text;
    size_t size;
} sgr_color;

typedef struct {
    bool enabled;
    sgr_color selected_match, context_match, selected_line, context_line;
    sgr_color name, line_number, byte_offset, separator;
    bool swap_when_inverted; /* rv */
    bool no_erase;           /* ne */
} grep_colors;

/* Whether TERM and NO_COLOR allow color on a terminal. */
bool environment_allows_color(void);

/* Without `enabled`, every color is empty. */
void load_colors(grep_colors *colors, bool enabled);

void write_color(buffer *text, const grep_colors *colors, sgr_color color);

static inline void start_color(buffer *text, const grep_colors *colors, sgr_color color) {
    if (color.size)
        write_color(text, colors, color);
}

static inline void end_color(buffer *text, const grep_colors *colors, sgr_color color) {
    if (color.size)
        write_color(text, colors, (sgr_color){});
}

#endif
