/* riddle info: describes a compiled list. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "commands.h"
#include "common/input.h"
#include "common/output.h"
#include "common/program.h"
#include "lists/describe.h"
#include "lists/set.h"
#include "text/span.h"

enum { OPTION_JSON = OPTION_LONG_ONLY, OPTION_PASSPHRASE_FILE };

/* A key is in PEM, which certificates or text may precede, or in DER, as a long SEQUENCE. */
static bool is_key_file(const char *path) {
    static uint8_t bytes[128 << 10];
    struct stat status;
    if (is_stdin_path(path) || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t size = riddle_read_all(fd, bytes, sizeof bytes);
    close(fd);
    span start = {bytes, bytes + (size > 0 ? size : 0)};
    return !riddle_list_is_compiled(span_to_bytes(start)) &&
           (contains_text(start, "-----BEGIN ") || starts_with(start, "\x30\x82"));
}

static void handle_option(void *json, parsed_option option) {
    if (option.id == OPTION_JSON)
        *(bool *)json = true;
}

static int run_info(int argc, char **argv) {
    bool json = false;
    int first = parse_options(&info_command, argc, argv, handle_option, &json);
    if (argc - first != 1)
        fail_usage(&info_command, "give one file");
    if (is_key_file(argv[first])) {
        argv[0] = "info";
        exec_helper("riddle-crypto", argv - 1);
    }
    riddle_list *list = open_compiled(argv[first]);
    fail_unless_list_ok(get_display_name(argv[first]), riddle_list_verify(list));
    buffer text = {};
    if (json) {
        json_begin_object(&text);
        describe_list_in_json(&text, list);
        append_expiry_json(&text, list);
        json_end_object(&text);
    } else {
        describe_list(&text, list);
    }
    output_buffer(&text);
    buffer_free(&text);
    riddle_list_free(list);
    return EXIT_SUCCESS;
}

static const option_spec specs[] = {
    {0, nullptr, nullptr, "Options"},
    {OPTION_JSON, "json", nullptr, "print one JSON object"},
    {OPTION_PASSPHRASE_FILE, "passphrase-file", "FILE",
     "read a private key's passphrase from FILE"},
    UNUSED_THREADS_OPTION,
};

const command info_command = {
    .name = "info",
    .summary = "Checks a compiled list and says what it holds; or describes a key.",
    .usage = "[--json] {FILE.riddle | KEY}",
    .epilog = "Example:\n  riddle info bad.riddle\n",
    .options = specs,
    .option_count = COUNT_OF(specs),
    .run = run_info,
};
