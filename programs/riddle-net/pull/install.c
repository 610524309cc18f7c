#include "pull/install.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#include "common/output.h"
#include "common/quantity.h"
#include "common/times.h"
#include "lists/set.h"
#include "record/excerpt.h"

/* An extended attribute is replaced together with its file. Losing it only costs a download. */
static const char etag_attribute[] = "user.riddle.etag";

bool read_installed_etag(const char *path, char etag[MAX_ETAG_SIZE + 1]) {
    ssize_t size = getxattr(path, etag_attribute, etag, MAX_ETAG_SIZE);
    etag[size > 0 ? size : 0] = '\0';
    return *etag && !strpbrk(etag, "\r\n");
}

riddle_list *open_installed_list(const char *path) {
    struct stat file_status;
    bool exists = stat(path, &file_status) == 0;
    if (exists && !S_ISREG(file_status.st_mode))
        fail("%s: not a regular file; choose another -o", path);
    if (exists ? file_status.st_size == 0 : errno == ENOENT)
        return nullptr;
    riddle_list *list;
    riddle_status status = riddle_list_open(&list, path);
    if (status == RIDDLE_ERROR_FORMAT || status == RIDDLE_ERROR_DAMAGED)
        fail("%s: not a valid compiled list, so the installed serial is unknown; remove the file, "
             "or choose another -o",
             path);
    fail_unless_list_ok(path, status);
    return list;
}

static text_excerpt make_name_excerpt(const char *name) {
    return riddle_make_excerpt(span_from_string(name));
}

/* Whether `name` is the one that `riddle build` gives by default to the list at `path`, or to the
 * list of which `path` is the sealed copy. */
static bool is_default_name(const char *name, const char *path) {
    const char *slash = strrchr(path, '/'), *file_name = slash ? slash + 1 : path;
    if (strncmp(file_name, name, strlen(name)) != 0)
        return false;
    const char *suffix = file_name + strlen(name);
    return !*suffix || strcmp(suffix, ".riddle") == 0 || strcmp(suffix, ".sealed") == 0 ||
           strcmp(suffix, ".riddle.sealed") == 0;
}

/* The name is covered by the signature, and keeps a server from substituting another list of the
 * same signer. The expected name must therefore come from this machine: from --name or the
 * installed list, or else from the file names on the command line. */
static bool validate_name(const install_options *options, const char *name,
                          const char *installed_name) {
    const char *url = options->url->display_text;
    if (options->expected_name && strcmp(name, options->expected_name) != 0) {
        print_message("%s: this is another list: its name is '%s', but --name is '%s'", url,
                      make_name_excerpt(name).text, make_name_excerpt(options->expected_name).text);
        return false;
    }
    if (*installed_name && strcmp(name, installed_name) != 0) {
        print_message("%s: this is another list: its name is '%s', but %s has '%s'; if the "
                      "publisher renamed the list, remove that file and pull with --name",
                      url, make_name_excerpt(name).text, options->path,
                      make_name_excerpt(installed_name).text);
        return false;
    }
    if (options->expected_name || *installed_name)
        return true;
    if (!*name) { /* as release 0.4.0 built lists by default */
        print_message("%s: warning: the list has no name, so another unnamed list of this signer "
                      "could replace it; its publisher should rebuild it",
                      url);
        return true;
    }
    if (is_default_name(name, options->url->path) || is_default_name(name, options->path))
        return true;
    print_message("%s: this may be another list: its name '%s' matches neither the URL nor %s; "
                  "if that name is expected, pass it with --name",
                  url, make_name_excerpt(name).text, options->path);
    return false;
}

/* `installed` may be nullptr. */
static bool validate_edition(const install_options *options, const riddle_list *list,
                             const riddle_list *installed) {
    riddle_list_edition edition = riddle_list_describe(list).edition;
    riddle_list_edition installed_edition =
        installed ? riddle_list_describe(installed).edition : (riddle_list_edition){.name = ""};
    if (!validate_name(options, edition.name, installed_edition.name))
        return false;
    if (edition.serial < installed_edition.serial) {
        print_message("%s: the list is older than %s (serial %" PRIu64 ", installed %" PRIu64 ")",
                      options->url->display_text, options->path, edition.serial,
                      installed_edition.serial);
        return false;
    }
    if (edition.expires && edition.expires <= time(nullptr)) {
        print_message("%s: the list expired at %s", options->url->display_text,
                      format_timestamp(edition.expires).text);
        return false;
    }
    return true;
}

static void print_outcome(const install_options *options, const char *outcome,
                          const riddle_list *list) {
    if (options->is_quiet)
        return;
    riddle_list_info info = riddle_list_describe(list);
    output_format("%s: %s, serial %" PRIu64 ", %s entries", options->path, outcome,
                  info.edition.serial, format_count(info.count).text);
    if (*info.edition.name)
        output_format(", name '%s'\n", make_name_excerpt(info.edition.name).text);
    else
        output_text(", no name\n");
}

int revalidate_installed_list(const install_options *options) {
    riddle_list *list = open_installed_list(options->path);
    if (!list)
        fail("%s: the file was removed during the download", options->path);
    bool is_valid = validate_edition(options, list, list);
    if (is_valid)
        print_outcome(options, "unchanged", list);
    riddle_list_free(list);
    return is_valid ? EXIT_SUCCESS : EXIT_NOT_FOUND;
}

static bool has_same_contents(const riddle_list *first, const riddle_list *second) {
    riddle_bytes first_file = riddle_list_get_file(first),
                 second_file = riddle_list_get_file(second);
    return first_file.size == second_file.size &&
           memcmp(first_file.data, second_file.data, first_file.size) == 0;
}

static int replace_list(const install_options *options, riddle_atomic_file *file,
                        const riddle_list *list, riddle_list *installed, const char *etag) {
    if (!validate_edition(options, list, installed))
        return EXIT_NOT_FOUND;
    /* Only a corrupt file is replaced at the same serial. Otherwise a server could switch back and
     * forth between two editions. */
    uint64_t serial = riddle_list_describe(list).edition.serial;
    if (installed && riddle_list_describe(installed).edition.serial == serial &&
        riddle_list_verify(installed) == RIDDLE_OK) {
        if (!has_same_contents(list, installed)) {
            print_message("%s: the list differs from %s but has the same serial, %" PRIu64
                          "; build it with a higher --serial",
                          options->url->display_text, options->path, serial);
            return EXIT_NOT_FOUND;
        }
        setxattr(options->path, etag_attribute, etag, strlen(etag), 0);
        print_outcome(options, "unchanged", list);
        return EXIT_SUCCESS;
    }
    fsetxattr(file->fd, etag_attribute, etag, strlen(etag), 0);
    if (!riddle_atomic_file_commit(file, true)) {
        print_message("%s: %s", options->path, strerror(errno));
        return EXIT_ERROR;
    }
    warn_if_much_smaller(options->path, installed ? riddle_list_describe(installed).count : 0,
                         riddle_list_describe(list).count);
    print_outcome(options, "installed", list);
    return EXIT_SUCCESS;
}

int install_list(const install_options *options, riddle_atomic_file *file, const riddle_list *list,
                 const char *etag) {
    /* Of two concurrent pulls, the slower must not reinstall an older list. */
    char path[PATH_MAX];
    int lock_fd = open(dirname(memcpy(path, file->path, sizeof path)), O_RDONLY | O_CLOEXEC);
    if (flock(lock_fd, LOCK_EX) != 0)
        print_message("%s: warning: cannot lock the directory (%s); do not run pulls concurrently",
                      options->path, strerror(errno));
    riddle_list *installed = open_installed_list(options->path);
    int exit_status = replace_list(options, file, list, installed, etag);
    riddle_list_free(installed);
    close(lock_fd);
    return exit_status;
}
