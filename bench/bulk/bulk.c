// As rust/brisktok/examples/bulk.rs, from C.

#include <sys/stat.h>
#include <time.h>

#include "../../rust/capi/tests/check.h"

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static void time_batch(const BrisktokTokenizer *tokenizer, const char *path) {
    struct stat status;
    FILE *file = fopen(path, "rb");
    CHECK(file && stat(path, &status) == 0);
    size_t size = status.st_size, count = 0;
    char *content = malloc(size);
    CHECK(fread(content, 1, size, file) == size);
    for (size_t at = 0; at < size; at++) count += !content[at];
    BrisktokStr *texts = malloc(count * sizeof *texts);
    for (size_t row = 0, at = 0; row < count; at += texts[row++].len + 1) {
        texts[row] = str(content + at);
    }

    BrisktokBatch *batch;
    double start = now();
    OK(brisktok_encode_batch(tokenizer, texts, count, NULL, &batch));
    printf("%.9f %zu\n", now() - start, batch->starts[count]);
    brisktok_free(batch);
    free(texts);
    free(content);
    fclose(file);
}

int main(int argc, char **argv) {
    CHECK(argc > 2);
    BrisktokTokenizer *tokenizer;
    OK(brisktok_load(str(argv[1]), NULL, &tokenizer));
    brisktok_set_num_threads(atoi(argv[2]));
    for (int i = 3; i < argc; i++) time_batch(tokenizer, argv[i]);
    brisktok_free(tokenizer);
}
