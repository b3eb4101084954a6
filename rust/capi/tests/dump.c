// Prints all that each input encodes to, for tests/native to compare with the reference.
//
// dump TOKENIZER MAX_LENGTH STRIDE. Each input is a line with the lengths of a text and its pair,
// or -1 for none, and then their bytes. Each output is a line of JSON, with strings in hex.

#include "check.h"

#define COLUMN(name, ...)                                   \
    printf("\"" name "\": [");                              \
    for (size_t i = 0; i < it->len; i++) {                  \
        if (i) putchar(',');                                \
        __VA_ARGS__;                                        \
    }                                                       \
    printf("], ")
#define NUMBERS(field) COLUMN(#field, printf("%lld", (long long)it->field[i]))

static void print_hex(BrisktokStr text) {
    putchar('"');
    for (size_t i = 0; i < text.len; i++) printf("%02x", (unsigned char)text.data[i]);
    putchar('"');
}

static void print_encoding(const BrisktokTokenizer *tokenizer, const BrisktokEncoding *it) {
    putchar('{');
    NUMBERS(ids);
    NUMBERS(type_ids);
    NUMBERS(attention_mask);
    NUMBERS(special_tokens_mask);
    NUMBERS(word_ids);
    NUMBERS(sequence_ids);
    COLUMN("tokens", print_hex(it->tokens[i]));
    COLUMN("offsets", printf("[%zu,%zu]", it->offsets[i].start, it->offsets[i].end));
    BrisktokStr *text;
    OK(brisktok_decode(tokenizer, it->ids, it->len, true, &text));
    printf("\"decoded\": ");
    print_hex(*text);
    brisktok_free(text);
    printf(", \"overflow\": [");
    for (size_t i = 0; i < it->overflow_count; i++) {
        if (i) putchar(',');
        print_encoding(tokenizer, it->overflow + i);
    }
    printf("]}");
}

int main(int argc, char **argv) {
    CHECK(argc == 4);
    BrisktokTokenizer *tokenizer;
    OK(brisktok_load(str(argv[1]), NULL, &tokenizer));
    BrisktokEncodeOptions cut = {.max_length = atoi(argv[2]), .stride = atoi(argv[3])};
    long first, second;
    while (scanf("%ld %ld", &first, &second) == 2 && getchar() == '\n') {
        size_t len = first + (second < 0 ? 0 : second);
        char *data = malloc(len + 1);
        CHECK(fread(data, 1, len, stdin) == len);
        BrisktokStr text = {data, first}, other = {data + first, len - first};
        const BrisktokStr *pair = second < 0 ? NULL : &other;
        for (int cuts = 0; cuts < 2; cuts++) {
            BrisktokEncoding *full;
            BrisktokIds *row;
            OK(brisktok_encode_full(tokenizer, text, pair, cuts ? &cut : NULL, &full));
            OK(brisktok_encode(tokenizer, text, pair, cuts ? &cut : NULL, &row));
            CHECK(row->len == full->len);
            for (size_t i = 0; i < row->len; i++) CHECK(row->ids[i] == full->ids[i]);
            print_encoding(tokenizer, full);
            putchar('\n');
            brisktok_free(full);
            brisktok_free(row);
        }
        free(data);
    }
    brisktok_free(tokenizer);
}
