#include "grep/colors.h"

#include <stdlib.h>

bool environment_allows_color(void) {
    const char *terminal = getenv("TERM"), *no_color = getenv("NO_COLOR");
    return terminal && strcmp(terminal, "dumb") != 0 && !(no_color && *no_color);
}

static sgr_color make_color(const char *text) {
    return (sgr_color){text, strlen(text)};
}

static void set_capability(grep_colors *colors, const char *name, const sgr_color *value) {
    const struct {
        const char *name;
        sgr_color *target;
    } targets[] = {
        {"mt", &colors->selected_match}, {"mt", &colors->context_match},
        {"ms", &colors->selected_match}, {"mc", &colors->context_match},
        {"sl", &colors->selected_line},  {"cx", &colors->context_line},
        {"fn", &colors->name},           {"ln", &colors->line_number},
        {"bn", &colors->byte_offset},    {"se", &colors->separator},
    };
    for (size_t i = 0; i < COUNT_OF(targets) && value; i++)
        if (memcmp(name, targets[i].name, 2) == 0)
            *targets[i].target = *value;
    colors->swap_when_inverted |= memcmp(name, "rv", 2) == 0;
    colors->no_erase |= memcmp(name, "ne", 2) == 0;
}

/* Stops at a value that is more than digits and semicolons, which could be a terminal command. */
static void parse_capabilities(grep_colors *colors, const char *text) {
    for (;; text++) {
        const char *name = text;
        size_t name_size = strcspn(text, "=:");
        text += name_size;
        bool has_value = *text == '=';
        sgr_color value = {text + has_value, has_value ? strspn(text + 1, "0123456789;") : 0};
        text = value.text + value.size;
        if (*text && *text != ':')
            return;
        if (name_size == 2)
            set_capability(colors, name, has_value ? &value : nullptr);
        if (!*text)
            return;
    }
}

void load_colors(grep_colors *colors, bool enabled) {
    *colors = (grep_colors){.enabled = enabled};
    if (!enabled)
        return;
    colors->selected_match = colors->context_match = make_color("01;31");
    colors->name = make_color("35");
    colors->line_number = colors->byte_offset = make_color("32");
    colors->separator = make_color("36");
    const char *setting = getenv("GREP_COLORS");
    if (setting)
        parse_capabilities(colors, setting);
}

void write_color(buffer *text, const grep_colors *colors, sgr_color color) {
    buffer_append_text(text, "\33[");
    buffer_append(text, color.text, color.size);
    buffer_append_text(text, colors->no_erase ? "m" : "m\33[K");
}
