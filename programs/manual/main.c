/* `write-manual DIRECTORY` generates the man pages, the completions and commands.md from the
 * option tables of all three programs. The build runs it; it is not installed. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/output.h"
#include "common/program.h"
#include "riddle-crypto/commands.h"
#include "riddle-net/commands.h"
#include "riddle/commands.h"
#include "writers.h"

static const struct {
    const char *name;
    const command *const *commands;
} helpers[] = {{"riddle-crypto", crypto_commands}, {"riddle-net", net_commands}};

static const struct {
    const char *path;
    void (*write)(buffer *out, const command *const *commands);
} combined_files[] = {
    {"man1/riddle.1", write_overview_page}, {"riddle.bash", write_bash_completion},
    {"_riddle", write_zsh_completion},      {"riddle.fish", write_fish_completion},
    {"commands.md", write_markdown},
};

static const command *find_helper_command(const command_entry *external) {
    for (size_t i = 0; i < COUNT_OF(helpers); i++) {
        const command *found = find_command(helpers[i].commands, external->name);
        if (found && strcmp(helpers[i].name, external->helper) == 0)
            return found;
    }
    fail("riddle delegates '%s' to %s, which has no such command", external->name,
         external->helper);
}

/* Appends the commands in the order of `riddle --help`, and then nullptr. */
static void collect_commands(buffer *commands) {
    for (const command_entry *entry = command_table; entry < command_table + command_count; entry++)
        BUFFER_PUSH(commands, const command *) =
            entry->builtin ? entry->builtin : find_helper_command(entry);
    BUFFER_PUSH(commands, const command *) = nullptr;
}

/* Writes `text` to `path`, and frees `text`. */
static void save_file(const char *path, buffer *text) {
    write_whole_file(path, (riddle_bytes){buffer_data(text), text->size});
    buffer_free(text);
}

static void save_page(const char *prefix, const char *name, buffer *text) {
    char *path = nullptr;
    int size = asprintf(&path, "man1/%s%s.1", prefix, name);
    save_file(check_allocation(size < 0 ? nullptr : path), text);
    free(path);
}

int main(int argc, char **argv) {
    if (argc != 2)
        fail("usage: write-manual DIRECTORY");
    if (mkdir(argv[1], 0777) || chdir(argv[1]) || mkdir("man1", 0777))
        fail("cannot create %s: %s", argv[1], strerror(errno));

    buffer command_array = {}, text = {};
    collect_commands(&command_array);
    const command *const *commands = BUFFER_ITEMS(&command_array, const command *);
    for (size_t i = 0; commands[i]; i++) {
        write_command_page(&text, commands[i]);
        save_page("riddle-", commands[i]->name, &text);
    }
    for (size_t i = 0; i < COUNT_OF(helpers); i++) {
        buffer_append_text(&text, ".so man1/riddle.1\n");
        save_page("", helpers[i].name, &text);
    }
    for (size_t i = 0; i < COUNT_OF(combined_files); i++) {
        combined_files[i].write(&text, commands);
        save_file(combined_files[i].path, &text);
    }
    buffer_free(&command_array);
    return EXIT_SUCCESS;
}
