#include "riddle/base.h"

const char *riddle_status_text(riddle_status status) {
    switch (status) {
    case RIDDLE_OK:
        return "success";
    case RIDDLE_ERROR_MEMORY:
        return "out of memory";
    case RIDDLE_ERROR_RANDOM:
        return "the system gave no random bytes";
    case RIDDLE_ERROR_LOCALE:
        return "the C.UTF-8 locale is not installed";
    case RIDDLE_ERROR_ENTRY_TOO_LONG:
        return "an entry is 16 MiB or longer";
    case RIDDLE_ERROR_LIST_TOO_LARGE:
        return "the list has over 2 billion entries or 1 TiB";
    case RIDDLE_ERROR_UNSUITABLE_SEED:
        return "the entries collide under this seed; use another";
    case RIDDLE_ERROR_ARGUMENT:
        return "an argument is out of range";
    case RIDDLE_ERROR_FULL:
        return "the filter is too full to keep its false-positive rate";
    case RIDDLE_ERROR_UNLIKE:
        return "the filters differ in seed, rate or size";
    case RIDDLE_ERROR_SYSTEM:
        return "a file could not be read or written";
    case RIDDLE_ERROR_FORMAT:
        return "the file is not in the expected format";
    case RIDDLE_ERROR_VERSION:
        return "the file's format needs a later version of Riddle";
    case RIDDLE_ERROR_DAMAGED:
        return "the file is corrupt or truncated";
    case RIDDLE_ERROR_KIND:
        return "the entry is not of the list's kind";
    case RIDDLE_ERROR_FILTER:
        return "the operation needs the entries, which a Bloom filter does not keep";
    case RIDDLE_ERROR_CRYPTO:
        return "OpenSSL failed";
    case RIDDLE_ERROR_KEY:
        return "not an RSA key of 2048 to 16384 bits, for any padding";
    case RIDDLE_ERROR_PASSPHRASE:
        return "the passphrase is missing or wrong";
    case RIDDLE_ERROR_SIGNATURE:
        return "the signature is not valid";
    case RIDDLE_ERROR_WRONG_KEY:
        return "the file is not sealed for this key";
    case RIDDLE_ERROR_FILE_CHANGED:
        return "the compiled list was overwritten while in use; run the search again";
    case RIDDLE_ERROR_PUBLIC_SUFFIXES:
        return "domain exceptions need the Public Suffix List; install libpsl (libpsl.so.5)";
    }
    return "unknown status";
}

const char *riddle_version(void) {
    return RIDDLE_VERSION;
}
