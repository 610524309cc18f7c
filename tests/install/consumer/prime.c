/* Calls both libriddle-crypto and libriddle. */
#include <stdio.h>

#include <riddle/crypto.h>

int main(void) {
    riddle_primality result;
    riddle_status status = riddle_prime_test("65537", &result);
    if (status != RIDDLE_OK) {
        fprintf(stderr, "%s\n", riddle_status_text(status));
        return 1;
    }
    puts(result == RIDDLE_PRIME ? "prime" : "not prime");
    return 0;
}
