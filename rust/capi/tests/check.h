// What the tests in C and C++ share.

#include <brisktok.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) ok(call, __LINE__)

static inline void check(bool holds, const char *what, int line) {
    if (!holds) {
        fprintf(stderr, "line %d: %s\n", line, what);
        exit(EXIT_FAILURE);
    }
}

static inline void ok(BrisktokError *error, int line) {
    if (error) check(false, error->message.data, line);
}

static inline BrisktokStr str(const char *text) {
    BrisktokStr made = {text, strlen(text)};
    return made;
}
