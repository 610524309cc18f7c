#include <stdlib.h>

#include "commands.h"
#include "common/output.h"
#include "common/program.h"

static void print_overview(void) {
    output_text("Usage: riddle " RIDDLE_USAGE "\n" RIDDLE_SUMMARY "\n");
    for (const command_entry *entry = command_table; entry < command_table + command_count;
         entry++) {
        if (entry->heading)
            output_format("\n%s:\n", entry->heading);
        output_format("  %-9s %s\n", get_command_name(entry),
                      entry->builtin ? entry->builtin->summary : entry->summary);
    }
    output_text(
        "\nExample:\n  " RIDDLE_EXAMPLE "\n\n"
        "'riddle help COMMAND' describes a command; 'riddle --version' names the kernel.\n");
}

static void check_kernel(void) {
    const char *requested = getenv("RIDDLE_KERNEL");
    if (requested && *requested && strcmp(requested, riddle_kernel_name()) != 0)
        fail("RIDDLE_KERNEL=%s: this processor has no such kernel; its best is %s", requested,
             riddle_kernel_name());
}

static int run_command(int argc, char **argv) {
    for (const command_entry *entry = command_table; entry < command_table + command_count;
         entry++) {
        if (strcmp(argv[1], get_command_name(entry)) != 0)
            continue;
        if (entry->builtin)
            return entry->builtin->run(argc - 1, argv + 1);
        exec_helper(entry->helper, argv);
    }
    fail("'%s' is not a command; try 'riddle --help'", argv[1]);
}

static bool is_help_request(const char *word) {
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static int run(int argc, char **argv) {
    if (argc < 2)
        fail("no command given; try 'riddle --help'");
    if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0)
        print_version();
    else if (!is_help_request(argv[1]))
        return run_command(argc, argv);
    else if (argc > 2 && !is_help_request(argv[2]))
        return run_command(3, (char *[]){argv[0], argv[2], "--help", nullptr});
    else
        print_overview();
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    prepare_process();
    check_kernel();
    int status = run(argc, argv);
    output_close();
    return status;
}
