// A host loads the library, uses its helper threads, stops them and unloads it, several times.

#define _POSIX_C_SOURCE 200809L
#include <dlfcn.h>
#include <pthread.h>
#include <time.h>

#include "check.h"

#define CALL(name) ((__typeof__(&name))dlsym(library, #name))

// On a thread of its own, since glibc keeps a library loaded for a live thread that has used it.
static void *use(void *library) {
    static char text[200000];
    for (size_t i = 0; i < sizeof text; i++) text[i] = "one "[i % 4];
    BrisktokTokenizer *tokenizer;
    BrisktokIds *row;
    CALL(brisktok_set_num_threads)(3);
    OK(CALL(brisktok_load)(str("tiny-bert"), NULL, &tokenizer));
    OK(CALL(brisktok_encode)(tokenizer, (BrisktokStr){text, sizeof text}, NULL, NULL, &row));
    CHECK(row->len == 50002);
    CALL(brisktok_free)(row);
    CALL(brisktok_free)(tokenizer);
    CALL(brisktok_stop_threads)();
    return NULL;
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    for (int round = 0; round < 3; round++) {
        void *library = dlopen(argv[1], RTLD_NOW);
        pthread_t thread;
        CHECK(library && pthread_create(&thread, NULL, use, library) == 0);
        CHECK(pthread_join(thread, NULL) == 0 && dlclose(library) == 0);
        CHECK(dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD) == NULL);
        // A helper that was left would wake up in code that is gone.
        nanosleep(&(struct timespec){0, 150000000}, NULL);
    }
}
