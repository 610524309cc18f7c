/* Whatever GREP_COLORS holds, only digits and semicolons may reach the terminal. */
#include "grep/colors.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static char setting[256] = "GREP_COLORS=";
    snprintf(strchr(setting, '=') + 1, 200, "%.*s", (int)size, (const char *)data);
    putenv(setting);
    grep_colors colors;
    load_colors(&colors, true);
    const sgr_color all[] = {colors.selected_match, colors.context_match, colors.selected_line,
                             colors.context_line,   colors.name,          colors.line_number,
                             colors.byte_offset,    colors.separator};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        CHECK(all[i].size == 0 || strspn(all[i].text, "0123456789;") >= all[i].size);
    return 0;
}
