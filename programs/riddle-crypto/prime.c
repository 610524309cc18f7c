/* riddle prime: tests numbers, or generates a prime. */
#include <stdlib.h>

#include "commands.h"
#include "common/output.h"
#include "record/excerpt.h"
#include "trust/keys.h"

enum { OPTION_FERMAT = OPTION_LONG_ONLY, OPTION_GENERATE };

typedef struct {
    bool uses_fermat;
    const char *bits;
} prime_options;

static void handle_option(void *context, parsed_option option) {
    prime_options *options = context;
    options->uses_fermat |= option.id == OPTION_FERMAT;
    options->bits = option.id == OPTION_GENERATE ? option.argument : options->bits;
}

static int test_number(const char *number, bool uses_fermat) {
    riddle_primality result;
    unsigned witness = 0;
    riddle_status status = uses_fermat ? riddle_prime_test_by_fermat(number, &result, &witness)
                                       : riddle_prime_test(number, &result);
    if (status == RIDDLE_ERROR_ARGUMENT) {
        print_message(
            "invalid number '%s': expected decimal digits, or hex after 0x, for up to %d bits",
            riddle_make_excerpt(span_from_string(number)).text, RIDDLE_MAX_PRIME_BITS);
        return EXIT_ERROR;
    }
    fail_unless_ok(detect_out_of_memory(status));
    if (witness)
        output_format("%s is composite (Fermat witness %u)\n", number, witness);
    else
        output_format("%s is %s\n", number,
                      result == RIDDLE_NEITHER     ? "neither prime nor composite"
                      : result == RIDDLE_COMPOSITE ? "composite"
                      : uses_fermat                ? "probably prime"
                                                   : "prime");
    output_flush();
    return result == RIDDLE_PRIME ? EXIT_FOUND : EXIT_NOT_FOUND;
}

static int run_prime(int argc, char **argv) {
    prime_options options = {};
    int first = parse_options(&prime_command, argc, argv, handle_option, &options),
        exit_status = EXIT_FOUND;
    if ((first < argc) == (options.bits != nullptr) || (options.bits && options.uses_fermat))
        fail_usage(&prime_command, "expected numbers to test, or --generate BITS alone");
    if (options.bits) {
        uint64_t bits = parse_count("number of bits", options.bits);
        if (bits < 2 || bits > RIDDLE_MAX_PRIME_BITS)
            fail("invalid number of bits '%s': expected 2 to %d", options.bits,
                 RIDDLE_MAX_PRIME_BITS);
        riddle_decimal prime;
        fail_unless_ok(detect_out_of_memory(riddle_prime_generate((unsigned)bits, &prime)));
        output_format("%s\n", prime.text);
    }
    for (int i = first; i < argc; i++) {
        int status = test_number(argv[i], options.uses_fermat);
        exit_status = status > exit_status ? status : exit_status;
    }
    return exit_status;
}

static const option_spec option_specs[] = {
    {0, nullptr, nullptr, "Options"},
    {OPTION_FERMAT, "fermat", nullptr, "use Fermat's test alone, which some composites pass"},
    {OPTION_GENERATE, "generate", "BITS", "print a random prime of BITS bits"},
    UNUSED_THREADS_OPTION,
};

const command prime_command = {
    .name = "prime",
    .summary = PRIME_SUMMARY,
    .usage = "{[--fermat] NUMBER... | --generate BITS}",
    .epilog = "Exit status: 0 if all are prime, 1 if not, 2 on an error.\n\n"
              "Examples:\n  riddle prime 561 0x10001\n  riddle prime --generate 256\n",
    .options = option_specs,
    .option_count = COUNT_OF(option_specs),
    .operands = VALUE_TEXT,
    .run = run_prime,
};
