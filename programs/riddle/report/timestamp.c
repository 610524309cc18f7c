/* strptime and timegm would take ten times as long as the search of a line, and strptime accepts
 * text that is no timestamp, such as a missing digit. */
#include "report/timestamp.h"

enum {
    MAX_SEARCH_SIZE = 1024,
    SECONDS_PER_HOUR = 3600,
    SECONDS_PER_DAY = 86400,
    UNKNOWN_YEAR = -1
};

/* Years outside this range are more likely versions or identifiers. */
enum { MIN_YEAR = 1970, MAX_YEAR = 2199 };

typedef struct {
    long year, month, day, second_of_day;
    int32_t utc_offset;
    bool has_zone, is_ambiguous;
} civil_time;

static bool starts_with_digit(span text) {
    return !is_empty(text) && is_digit(*text.start);
}

ALWAYS_INLINE bool consume_one_of(span *text, const char *bytes) {
    bool found = !is_empty(*text) && is_one_of(*text->start, bytes);
    text->start += found;
    return found;
}

/* Consumes exactly `count` digits, or returns -1. */
ALWAYS_INLINE long consume_digits(span *text, size_t count) {
    const uint8_t *start = text->start;
    long value = consume_number(text, count);
    return (size_t)(text->start - start) == count ? value : -1;
}

/* Consumes a word that no letter follows. */
static bool consume_word(span *text, const char *word) {
    span rest = *text;
    if (!consume_prefix(&rest, word) || (!is_empty(rest) && is_letter(*rest.start)))
        return false;
    *text = rest;
    return true;
}

/* Consumes an English month name or its first three letters. Returns 1 to 12, or -1. */
static long consume_month_name(span *text) {
    static const char names[12][10] = {"january",   "february", "march",    "april",
                                       "may",       "june",     "july",     "august",
                                       "september", "october",  "november", "december"};
    if (span_size(*text) < 4)
        return -1;
    /* Loading four bytes and masking one is much faster than copying three. */
    uint32_t prefix, name_prefix;
    memcpy(&prefix, text->start, 4);
    for (long month = 0; month < 12; month++) {
        memcpy(&name_prefix, names[month], 4);
        if (((prefix | 0x202020) ^ name_prefix) & 0xffffff)
            continue;
        if (!is_letter(text->start[3]))
            text->start += 3;
        else if (!consume_word(text, names[month]))
            break;
        return month + 1;
    }
    return -1;
}

/* `allows_one_digit` is for the hours of GMT+1 and GMT+5:30. */
static bool consume_offset(span *text, int32_t *seconds, bool allows_one_digit) {
    span rest = *text;
    bool is_negative = starts_with(rest, "-");
    long hours = !consume_one_of(&rest, "+-") ? -1
                 : allows_one_digit           ? consume_number(&rest, 2)
                                              : consume_digits(&rest, 2);
    long minutes =
        consume_prefix(&rest, ":") || starts_with_digit(rest) ? consume_digits(&rest, 2) : 0;
    if (hours < 0 || hours > 14 || minutes < 0 || minutes > 59 || starts_with_digit(rest))
        return false;
    *seconds = (int32_t)((is_negative ? -60 : 60) * (60 * hours + minutes));
    *text = rest;
    return true;
}

bool consume_utc_offset(span *text, int32_t *seconds) {
    return consume_offset(text, seconds, false);
}

/* Abbreviations with several meanings, such as CST and IST, count as no zone. */
static void consume_zone(span *text, civil_time *time) {
    static const struct {
        char name[5];
        int8_t hours;
    } zones[] = {{"UTC", 0},  {"GMT", 0},  {"CET", 1},  {"CEST", 2}, {"EET", 2},
                 {"EEST", 3}, {"JST", 9},  {"EST", -5}, {"EDT", -4}, {"MST", -7},
                 {"MDT", -6}, {"PST", -8}, {"PDT", -7}};
    span rest = *text;
    time->has_zone = consume_word(&rest, "Z");
    if (!time->has_zone) {
        consume_prefix(&rest, " ");
        bool is_upper_case = !is_empty(rest) && (unsigned)*rest.start - 'A' < 26;
        for (size_t i = 0; is_upper_case && i < COUNT_OF(zones) && !time->has_zone; i++)
            if ((time->has_zone =
                     *rest.start == (uint8_t)*zones[i].name && consume_word(&rest, zones[i].name)))
                time->utc_offset = zones[i].hours * SECONDS_PER_HOUR;
        time->has_zone |= consume_offset(&rest, &time->utc_offset, time->has_zone);
    }
    if (time->has_zone)
        *text = rest;
}

static void skip_fraction(span *text) {
    span rest = *text;
    if (!consume_one_of(&rest, ".,") || !starts_with_digit(rest))
        return;
    while (starts_with_digit(rest))
        rest.start++;
    *text = rest;
}

static bool set_time_of_day(civil_time *time, long hour, long minute, long second) {
    time->second_of_day = (hour * 60 + minute) * 60 + second;
    return hour >= 0 && hour < 24 && minute >= 0 && minute < 60 && second >= 0 && second <= 60;
}

/* Returns `hour` on the 24-hour clock. Unicode's formats put U+202F before AM and PM. */
static long consume_meridiem(span *text, long hour) {
    span rest = *text;
    if (!consume_prefix(&rest, " ") && !consume_prefix(&rest, "\u202f"))
        consume_prefix(&rest, "\u00a0");
    bool is_afternoon = consume_word(&rest, "PM") || consume_word(&rest, "p.m.");
    if (!is_afternoon && !consume_word(&rest, "AM") && !consume_word(&rest, "a.m."))
        return hour;
    *text = rest;
    return hour % 12 + (is_afternoon ? 12 : 0);
}

/* 9:14, 09:14:05.123 or 9:14:05 PM, and any zone. */
static bool consume_time_of_day(span *text, civil_time *time) {
    long hour = consume_number(text, 2);
    long minute = consume_prefix(text, ":") ? consume_digits(text, 2) : -1;
    long second = 0;
    if (consume_prefix(text, ":")) {
        second = consume_digits(text, 2);
        skip_fraction(text);
    }
    if (starts_with_digit(*text))
        return false;
    if (hour >= 1 && hour <= 12)
        hour = consume_meridiem(text, hour);
    consume_zone(text, time);
    return set_time_of_day(time, hour, minute, second);
}

/* What stands between a date and its time, also if they are separate fields. */
static bool consume_time_separator(span *text) {
    return consume_prefix(text, ", ") || consume_prefix(text, " time=") ||
           consume_prefix(text, "\",\"") || consume_one_of(text, "Tt \t,:_-");
}

/* 2026-11-03T09:14:05, with - / or . in the date; or 20261103T091405. */
static bool parse_year_first(span text, civil_time *time) {
    time->year = consume_digits(&text, 4);
    if (starts_with_digit(text)) {
        time->month = consume_digits(&text, 2);
        time->day = consume_digits(&text, 2);
        long clock = consume_one_of(&text, "T") ? consume_digits(&text, 6) : -1;
        skip_fraction(&text);
        consume_zone(&text, time);
        return clock >= 0 && set_time_of_day(time, clock / 10000, clock / 100 % 100, clock % 100);
    }
    time->month = consume_one_of(&text, "-/.") ? consume_number(&text, 2) : -1;
    time->day = consume_one_of(&text, "-/.") ? consume_number(&text, 2) : -1;
    return consume_time_separator(&text) && consume_time_of_day(&text, time);
}

/* 03/Nov/2026:09:14:05, 3 Nov 2026 09:14:05, or 23/11/2026 and 11/23/2026 with a time. */
static bool parse_year_last(span text, civil_time *time) {
    time->day = consume_number(&text, 2);
    if (!consume_one_of(&text, "-/. "))
        return false;
    if (starts_with_digit(text)) {
        long first = time->day, second = consume_number(&text, 2);
        time->is_ambiguous = first <= 12 && second <= 12 && first != second;
        time->month = first <= 12 ? first : second;
        time->day = first <= 12 ? second : first;
    } else {
        time->month = consume_month_name(&text);
    }
    time->year = consume_one_of(&text, "-/. ") ? consume_digits(&text, 4) : -1;
    return time->year >= 0 && consume_time_separator(&text) && consume_time_of_day(&text, time);
}

static long consume_year(span *text) {
    span rest = *text;
    long year = consume_prefix(&rest, " ") ? consume_digits(&rest, 4) : -1;
    if (year < MIN_YEAR || year > MAX_YEAR ||
        (!is_empty(rest) && !is_one_of(*rest.start, " \t\r\n],:\"")))
        return UNKNOWN_YEAR;
    *text = rest;
    return year;
}

/* Nov  3 09:14:05, with an optional year after the day or after the time. */
static bool parse_month_first(span text, civil_time *time) {
    time->month = consume_month_name(&text);
    if (time->month < 0 || !consume_prefix(&text, " "))
        return false;
    consume_prefix(&text, " ");
    time->day = consume_number(&text, 2);
    consume_prefix(&text, ",");
    time->year = consume_year(&text);
    if (!consume_time_separator(&text) || !consume_time_of_day(&text, time))
        return false;
    if (time->year != UNKNOWN_YEAR)
        return true;
    /* In syslog the host follows the time, and may be an address such as 2001:db8::1. */
    long year = consume_year(&text);
    if (!consume_prefix(&text, ":") || is_empty(text) || starts_with(text, " "))
        time->year = year;
    return true;
}

/* Returns NO_TIMESTAMP for a date that does not exist. */
static int64_t convert_to_seconds(const civil_time *time, long year) {
    static const uint16_t days_before[] = {0,   31,  59,  90,  120, 151, 181,
                                           212, 243, 273, 304, 334, 365};
    if (year < MIN_YEAR || year > MAX_YEAR || time->month < 1 || time->month > 12 || time->day < 1)
        return NO_TIMESTAMP;
    bool is_leap_year = year % 4 == 0 && year != 2100;
    long day_of_year =
        days_before[time->month - 1] + (is_leap_year && time->month > 2) + time->day - 1;
    if (day_of_year >= days_before[time->month] + (is_leap_year && time->month >= 2))
        return NO_TIMESTAMP;
    long days = 365 * (year - 1970) + (year - 1969) / 4 - (year > 2100) + day_of_year;
    return days * SECONDS_PER_DAY + time->second_of_day - time->utc_offset;
}

static log_timestamp resolve_time(civil_time time, timestamp_defaults defaults) {
    log_timestamp result = {NO_TIMESTAMP, time.has_zone ? 0 : TIMESTAMP_LACKS_ZONE};
    time.utc_offset = time.has_zone ? time.utc_offset : defaults.utc_offset;
    if (time.year != UNKNOWN_YEAR) {
        result.seconds = convert_to_seconds(&time, time.year);
        return time.is_ambiguous && result.seconds != NO_TIMESTAMP
                   ? (log_timestamp){NO_TIMESTAMP, TIMESTAMP_IS_AMBIGUOUS}
                   : result;
    }
    /* The first year is one too late at most. February 29 may lie eight years back. */
    int64_t latest = defaults.reference_time + SECONDS_PER_DAY;
    for (long year = 1970 + latest / (365 * SECONDS_PER_DAY), last = year - 9; year >= last;
         year--) {
        int64_t seconds = convert_to_seconds(&time, year);
        if (seconds != NO_TIMESTAMP && seconds <= latest)
            return (log_timestamp){seconds, result.flags | TIMESTAMP_LACKS_YEAR};
    }
    return result;
}

/* Whether `prefix`, the text before a number, ends in the name of a time field. */
static bool ends_with_time_key(span prefix) {
    while (!is_empty(prefix) && is_one_of(prefix.end[-1], " \":=("))
        prefix.end--;
    if (consume_suffix(&prefix, "ts") || consume_suffix(&prefix, "rt"))
        return is_empty(prefix) || !is_letter(prefix.end[-1]);
    return consume_suffix(&prefix, "time") || consume_suffix(&prefix, "timestamp") ||
           consume_suffix(&prefix, "audit");
}

/* Parses epoch seconds, milliseconds, microseconds or nanoseconds from 2001 to 2033. */
static int64_t parse_epoch(span text, size_t digit_count) {
    return digit_count >= 10 && digit_count <= 19 && digit_count % 3 == 1 && *text.start == '1'
               ? consume_number(&text, 10)
               : NO_TIMESTAMP;
}

log_timestamp find_timestamp(span line, timestamp_defaults defaults) {
    /* A whole number at the start of a line may be an ID, so any other timestamp wins over it. */
    int64_t leading_number = NO_TIMESTAMP;
    const uint8_t *limit = line.start + min_size(span_size(line), MAX_SEARCH_SIZE);
    for (span word = line; word.start < limit;) {
        if (!is_digit(*word.start) && !is_letter(*word.start)) {
            word.start++;
            continue;
        }
        span rest = word;
        while (starts_with_digit(rest))
            rest.start++;
        size_t digit_count = (size_t)(rest.start - word.start);
        civil_time time = {};
        bool is_parsed = digit_count == 0   ? parse_month_first(word, &time)
                         : digit_count <= 2 ? parse_year_last(word, &time)
                                            : (digit_count == 4 || digit_count == 8) &&
                                                  parse_year_first(word, &time);
        if (is_parsed) {
            log_timestamp found = resolve_time(time, defaults);
            if (found.seconds != NO_TIMESTAMP || found.flags & TIMESTAMP_IS_AMBIGUOUS)
                return found;
        }
        int64_t epoch = parse_epoch(word, digit_count);
        if (epoch != NO_TIMESTAMP && (is_empty(rest) || !is_letter(*rest.start))) {
            bool is_leading = word.start - line.start <= 1;
            if (is_leading ? starts_with(rest, ".")
                           : ends_with_time_key((span){line.start, word.start}))
                return (log_timestamp){epoch, 0};
            leading_number = is_leading ? epoch : leading_number;
        }
        while (rest.start < limit && (is_digit(*rest.start) || is_letter(*rest.start)))
            rest.start++;
        word = rest;
    }
    return (log_timestamp){leading_number, 0};
}
