/* The summaries of the commands that helpers run, which `riddle --help` shows too. */
#ifndef RIDDLE_COMMON_SUMMARIES_H
#define RIDDLE_COMMON_SUMMARIES_H

#define FILES_SUMMARY "Prints the files whose digest is on a list."
#define SUM_SUMMARY "Prints or checks digests, as sha256sum does."
#define KEYGEN_SUMMARY "Makes an RSA key."
#define SIGN_SUMMARY "Signs a file."
#define VERIFY_SUMMARY "Checks a file's signature."
#define SEAL_SUMMARY "Encrypts a file for one recipient or more."
#define UNSEAL_SUMMARY "Opens a sealed file."
#define PRIME_SUMMARY "Tests numbers for being prime, or makes a prime."
#define CERT_SUMMARY "Makes a CA, and TLS certificates for a server and its clients."
#define SERVE_SUMMARY "Serves a directory of compiled lists over HTTPS: look-ups and downloads."
#define PCAP_SUMMARY "Finds a list's entries in network traffic."
#define PULL_SUMMARY "Fetches a signed list, checks it, and installs it."

#endif
