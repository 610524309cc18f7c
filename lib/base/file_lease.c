#include "base/file_lease.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/file.h"
#include "base/memory.h"

/* Directed at the lease's thread alone. Its default action is to be ignored, unlike SIGIO's. */
enum { BREAK_SIGNAL = SIGURG };

bool riddle_file_is_unchanged(int fd, const struct stat *opened_status) {
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_size == opened_status->st_size &&
           status.st_mtim.tv_sec == opened_status->st_mtim.tv_sec &&
           status.st_mtim.tv_nsec == opened_status->st_mtim.tv_nsec;
}

static bool acquire_and_map(const file_lease *lease) {
    struct f_owner_ex owner = {F_OWNER_TID, gettid()};
    if (fcntl(lease->fd, F_SETOWN_EX, &owner) != 0 ||
        fcntl(lease->fd, F_SETSIG, BREAK_SIGNAL) != 0 || fcntl(lease->fd, F_SETLEASE, F_RDLCK) != 0)
        return false;
    return riddle_file_is_unchanged(lease->fd, &lease->opened_status) &&
           mmap(lease->mapping, (size_t)lease->opened_status.st_size, PROT_READ,
                MAP_PRIVATE | MAP_FIXED, lease->fd, 0) != MAP_FAILED;
}

/* mremap replaces the pages atomically, so other threads may read the mapping meanwhile. It does so
 * a segment at a time, so that the process never has the file's pages and the whole copy. */
static bool replace_mapping_with_copy(const file_lease *lease) {
    size_t size = (size_t)lease->opened_status.st_size, copy_size = round_up(size, HUGE_PAGE);
    uint8_t *copy =
        mmap(nullptr, copy_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED)
        return false;
    madvise(copy, copy_size, MADV_HUGEPAGE);
    size_t offset = 0;
    while (offset < size && !lease->is_stopping) {
        size_t segment_size = min_size(size - offset, HUGE_PAGE);
        if (riddle_read_all_at(lease->fd, copy + offset, segment_size, offset) !=
                (ssize_t)segment_size ||
            mremap(copy + offset, segment_size, segment_size, MREMAP_MAYMOVE | MREMAP_FIXED,
                   lease->mapping + offset) == MAP_FAILED)
            break;
        offset += round_up(segment_size, (size_t)getpagesize());
    }
    /* The addresses before `offset` may already belong to another mapping. */
    if (offset < copy_size)
        munmap(copy + offset, copy_size - offset);
    return offset >= size || lease->is_stopping;
}

/* Returns false if `timeout_ms`, unless it is 0, passes before the lease is broken or released. */
static bool wait_for_break(const file_lease *lease, unsigned timeout_ms) {
    struct timespec timeout = {timeout_ms / 1000, timeout_ms % 1000 * 1000000L};
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, BREAK_SIGNAL);
    while (!lease->is_stopping && fcntl(lease->fd, F_GETLEASE) == F_RDLCK)
        if (sigtimedwait(&signals, nullptr, timeout_ms ? &timeout : nullptr) < 0 && errno == EAGAIN)
            return false;
    return true;
}

/* Returns false if the mapping could not be replaced before the lease has to be released. */
static bool wait_and_copy(const file_lease *lease) {
    if (!wait_for_break(lease, lease->timeout_ms)) {
        if (replace_mapping_with_copy(lease))
            return true;
        wait_for_break(lease, 0);
    }
    return lease->is_stopping || replace_mapping_with_copy(lease);
}

static void *hold_lease(void *argument) {
    file_lease *lease = argument;
    bool is_granted = lease->is_granted = acquire_and_map(lease);
    sem_post(&lease->started);
    lease->is_lost = is_granted && !wait_and_copy(lease);
    /* The kernel revokes a lease 45 s after a writer has come, which a stopped process can exceed.
     * Unlocking then fails. A new modification time alone proves nothing, since touch(1) sets it
     * despite the lease. */
    bool was_revoked = fcntl(lease->fd, F_SETLEASE, F_UNLCK) != 0;
    if (is_granted && was_revoked && !riddle_file_is_unchanged(lease->fd, &lease->opened_status))
        lease->is_lost = true;
    return nullptr;
}

/* The thread blocks every signal, so that it handles none of the application's and BREAK_SIGNAL
 * stays pending. It inherits the mask, since sanitizers ignore pthread_attr_setsigmask_np. */
static bool start_thread(file_lease *lease) {
    enum { STACK_SIZE = 256 << 10 };
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    sigset_t all_signals, caller_signals;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &caller_signals);
    bool is_started = pthread_create(&lease->thread, &attributes, hold_lease, lease) == 0;
    pthread_sigmask(SIG_SETMASK, &caller_signals, nullptr);
    pthread_attr_destroy(&attributes);
    return is_started;
}

bool riddle_file_lease_map(file_lease *lease, int fd, const struct stat *opened_status,
                           void *mapping, unsigned timeout_ms) {
    *lease = (file_lease){
        .fd = fd, .mapping = mapping, .opened_status = *opened_status, .timeout_ms = timeout_ms};
    if (sem_init(&lease->started, 0, 0) != 0 || !start_thread(lease))
        return false;
    lease->process_id = getpid();
    while (sem_wait(&lease->started) != 0) {
    }
    if (!lease->is_granted)
        riddle_file_lease_release(lease);
    return lease->is_granted;
}

void riddle_file_lease_release(file_lease *lease) {
    /* A forked child has no thread, and the lease is still its parent's. */
    if (!lease->process_id || lease->process_id != getpid())
        return;
    lease->is_stopping = true;
    pthread_kill(lease->thread, BREAK_SIGNAL);
    pthread_join(lease->thread, nullptr);
    sem_destroy(&lease->started);
    lease->process_id = 0;
}
