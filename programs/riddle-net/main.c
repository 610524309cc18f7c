#include "commands.h"
#include "common/program.h"

int main(int argc, char **argv) {
    return run_as_helper(net_commands, argc, argv);
}
