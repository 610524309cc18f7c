#include "common/program.h"

#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/output.h"
#include "io/mapping.h"

/* A stack that cannot grow ends the process with SIGSEGV, so it is grown while a failure can still
 * be reported. */
[[gnu::noinline]] static void reserve_stack(void) {
    enum { RESERVED_SIZE = 512 << 10, PROBE_SIZE = RESERVED_SIZE + (16 << 10) };
    void *probe = mmap(nullptr, PROBE_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (probe == MAP_FAILED)
        fail_unless_ok(RIDDLE_ERROR_MEMORY);
    munmap(probe, PROBE_SIZE);
    *(volatile char *)alloca(RESERVED_SIZE) = 0;
}

void prepare_process(void) {
    /* If a standard descriptor is closed, the next open would reuse it, and that file would be
     * read as input or receive messages. An O_PATH descriptor fails every read and write
     * instead. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH) != fd)
            _exit(EXIT_ERROR);
    /* A write beyond `ulimit -f` then fails with EFBIG and a message, instead of a silent kill. */
    signal(SIGXFSZ, SIG_IGN);
    if (riddle_is_memory_limited()) {
        mallopt(M_ARENA_MAX, 1); /* each arena would reserve 64 MiB of the address space */
        reserve_stack();
    }
}

const command *find_command(const command *const *commands, const char *name) {
    while (*commands && strcmp((*commands)->name, name) != 0)
        commands++;
    return *commands;
}

int run_as_helper(const command *const *commands, int argc, char **argv) {
    prepare_process();
    const command *selected = argc > 1 ? find_command(commands, argv[1]) : nullptr;
    if (!selected)
        fail("this program serves some of riddle's commands; try 'riddle --help'");
    int status = selected->run(argc - 1, argv + 1);
    output_close();
    return status;
}

void exec_helper(const char *helper, char **argv) {
    char executable[PATH_MAX], *path = nullptr;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel gives it
    if (!realpath((const char *)getauxval(AT_EXECFN), executable) ||
        asprintf(&path, "%s/%s", dirname(executable), helper) < 0)
        fail("cannot find %s: %s", helper, strerror(errno));
    execv(path, argv);
    fail("cannot run %s: %s", path, strerror(errno));
}
