// Prints the ids of each line of a file, with a tokenizer in any format: encode TOKENIZER FILE

#define _POSIX_C_SOURCE 200809L
#include <brisktok.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(BrisktokError *error) {
    if (error) {
        fprintf(stderr, "error: %s\n", error->message.data);
        brisktok_free(error);
        exit(EXIT_FAILURE);
    }
}

static void print_ids(const BrisktokTokenizer *tokenizer, BrisktokStr text) {
    if (text.len && text.data[text.len - 1] == '\n') {
        text.len--;
        if (text.len && text.data[text.len - 1] == '\r') text.len--;
    }
    BrisktokIds *row;
    check(brisktok_encode(tokenizer, text, NULL, NULL, &row));
    for (size_t i = 0; i < row->len; i++) printf("%s%" PRIu32, i ? " " : "", row->ids[i]);
    putchar('\n');
    brisktok_free(row);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: encode TOKENIZER FILE\n", stderr);
        return EXIT_FAILURE;
    }
    BrisktokTokenizer *tokenizer;
    check(brisktok_load((BrisktokStr){argv[1], strlen(argv[1])}, NULL, &tokenizer));

    FILE *file = fopen(argv[2], "rb");
    char *line = NULL;
    size_t capacity = 0;
    ssize_t len;
    for (bool first = true; file && (len = getline(&line, &capacity, file)) > 0; first = false) {
        ssize_t bom = first && strncmp(line, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
        if (len > bom) print_ids(tokenizer, (BrisktokStr){line + bom, (size_t)(len - bom)});
    }
    if (!file || ferror(file)) {
        perror(argv[2]);
        return EXIT_FAILURE;
    }
    free(line);
    fclose(file);
    brisktok_free(tokenizer);
    return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
