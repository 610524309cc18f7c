#include "common/times.h"

#include <stdio.h>
#include <time.h>

#include "text/span.h"

short_text format_timestamp(int64_t timestamp) {
    short_text result = {"(out of range)"};
    struct tm parts;
    if (gmtime_r(&(time_t){timestamp}, &parts))
        strftime(result.text, sizeof result.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return result;
}

int64_t parse_timestamp(const char *text, int64_t now) {
    static const char *const formats[] = {"%Y-%m-%d", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S",
                                          "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M"};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        struct tm parts = {};
        const char *end = strptime(text, formats[i], &parts);
        int day = parts.tm_mday;
        time_t timestamp = timegm(&parts);
        if (end && (!*end || strcmp(end, "Z") == 0))
            return timestamp > 0 && parts.tm_mday == day ? timestamp : 0;
    }
    span rest = span_from_string(text);
    bool is_absolute = consume_prefix(&rest, "@");
    long number = consume_number(&rest, 11);
    if (number <= 0 || is_absolute)
        return number > 0 && is_empty(rest) ? number : 0;
    static const char units[] = "smhdw";
    static const int64_t seconds[] = {1, 60, 3600, 86400, 604800};
    const char *unit = span_size(rest) == 1 ? strchr(units, *rest.start) : nullptr;
    return unit ? now + number * seconds[unit - units] : 0;
}
