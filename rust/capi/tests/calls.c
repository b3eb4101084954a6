// Every call and every kind of failure. It runs in rust/brisktok/examples, under valgrind.

#include "check.h"

#define SAME(type, actual, len, ...)                           \
    do {                                                       \
        const type expected[] = {__VA_ARGS__};                 \
        CHECK((len) * sizeof(type) == sizeof expected);        \
        CHECK(memcmp(actual, expected, sizeof expected) == 0); \
    } while (0)
#define FAILS(kind, words, call) fails(call, BRISKTOK_ERROR_KIND_##kind, words, __LINE__)

static void fails(BrisktokError *error, BrisktokErrorKind kind, const char *words, int line) {
    check(error != NULL, "no error", line);
    check(error->kind == kind && strstr(error->message.data, words), error->message.data, line);
    brisktok_free(error);
}

// Frees the text.
static bool says(BrisktokStr *text, const char *expected) {
    bool same = text->len == strlen(expected) && strcmp(text->data, expected) == 0;
    brisktok_free(text);
    return same;
}

static BrisktokTokenizer *bert, *bytes;

static void loading(void) {
    BrisktokTokenizer *tokenizer;
    BrisktokIds *row;
    const char *json = "{\"model\": {\"vocab\": {\"a\": 0, \"b\": 1, \"ab\": 2}, \"merges\": [\"a b\"]}}";
    OK(brisktok_load_bytes(json, strlen(json), &tokenizer));
    OK(brisktok_encode(tokenizer, str("abb"), NULL, NULL, &row));
    brisktok_free(tokenizer);
    SAME(uint32_t, row->ids, row->len, 2, 1);
    brisktok_free(row);

    FAILS(MALFORMED, "", brisktok_load_bytes(json, 30, &tokenizer));
    CHECK(tokenizer == NULL);
    FAILS(IO, "missing.json", brisktok_load(str("missing.json"), NULL, &tokenizer));
}

static void ranks_with_a_pattern(const char *path) {
    BrisktokStr end = str("<|end|>");
    uint32_t id = 300;
    BrisktokLoadOptions options = {str("[a-z]+|."), &end, &id, 1, false};
    BrisktokTokenizer *tokenizer;
    BrisktokIds *row;
    OK(brisktok_load(str(path), &options, &tokenizer));
    OK(brisktok_encode(tokenizer, (BrisktokStr){"ab\0<|end|>", 10}, NULL, NULL, &row));
    SAME(uint32_t, row->ids, row->len, 256, 0, 300);
    brisktok_free(row);
    brisktok_free(tokenizer);
}

static void vocabulary(void) {
    BrisktokMetadata *model;
    OK(brisktok_metadata(bert, &model));
    CHECK(model->vocab_size == 13 && model->max_length == 8 && model->pad_id == 0);
    CHECK(model->unk_id == 1 && model->cls_id == 2 && model->sep_id == 3 && model->mask_id == -1);
    SAME(uint32_t, model->special_ids, model->special_count, 0, 1, 2, 3);
    brisktok_free(model);

    int64_t id;
    OK(brisktok_token_to_id(bert, str("##s"), &id));
    CHECK(id == 7);
    OK(brisktok_token_to_id(bert, str("absent"), &id));
    CHECK(id == -1);

    BrisktokStr *text;
    OK(brisktok_id_to_token(bert, 7, &text));
    CHECK(says(text, "##s"));
    OK(brisktok_token_bytes(bytes, 6, &text));
    CHECK(says(text, "\xC3"));
    FAILS(INVALID_INPUT, "99", brisktok_token_bytes(bytes, 99, &text));

    BrisktokStrings *all;
    OK(brisktok_vocab_bytes(bytes, true, &all));
    CHECK(all->len == 9 && strcmp(all->items[8].data, " a") == 0);
    brisktok_free(all);
}

static void ids_and_counts(void) {
    BrisktokIds *row;
    BrisktokEncodeOptions options = {.max_length = 4, .truncation_side = BRISKTOK_SIDE_LEFT};
    OK(brisktok_encode(bert, str("one two three"), NULL, &options, &row));
    SAME(uint32_t, row->ids, row->len, 2, 10, 11, 3);
    brisktok_free(row);

    options = (BrisktokEncodeOptions){
        .special_tokens_in_text = BRISKTOK_SPECIAL_AS_TEXT,
        .omit_special_tokens = true,
        .pad_to_multiple_of = 4,
        .padding_side = BRISKTOK_SIDE_LEFT,
        .pad_id = 12,
        .has_pad_id = true,
    };
    OK(brisktok_encode(bert, str("[SEP]"), NULL, &options, &row));
    SAME(uint32_t, row->ids, row->len, 12, 1, 1, 1);
    brisktok_free(row);

    BrisktokStr texts[] = {str("hello world!"), {NULL, 0}};
    BrisktokBatch *batch;
    OK(brisktok_encode_batch(bert, texts, 2, NULL, &batch));
    SAME(size_t, batch->starts, batch->rows + 1, 0, 5, 7);
    SAME(uint32_t, batch->ids, batch->starts[2], 2, 4, 5, 8, 3, 2, 3);
    brisktok_free(batch);
    OK(brisktok_encode_batch(bert, NULL, 0, NULL, &batch));
    SAME(size_t, batch->starts, batch->rows + 1, 0);
    brisktok_free(batch);

    size_t counts[2];
    OK(brisktok_count(bert, texts, 2, NULL, counts));
    SAME(size_t, counts, 2, 5, 2);
}

static void pairs(void) {
    BrisktokStr texts[] = {str("héllo"), str("hello")};
    BrisktokStr seconds[] = {str("one two three"), str("world")};
    BrisktokEncodeOptions options = {
        .max_length = 6, .truncation = BRISKTOK_TRUNCATE_ONLY_SECOND, .stride = 1};

    BrisktokEncoding *full;
    OK(brisktok_encode_full(bert, texts[0], seconds, &options, &full));
    SAME(uint32_t, full->special_tokens_mask, full->len, 1, 0, 1, 0, 0, 1);
    SAME(int64_t, full->sequence_ids, full->len, -1, 0, -1, 1, 1, -1);
    CHECK(full->offsets[1].end == 6 && full->overflow_count == 1);
    const BrisktokEncoding *window = full->overflow;
    SAME(uint32_t, window->ids, window->len, 2, 4, 3, 10, 11, 3);
    SAME(int64_t, window->word_ids, window->len, -1, 0, -1, 1, 2, -1);
    CHECK(strcmp(window->tokens[4].data, "three") == 0 && window->offsets[4].start == 8);
    brisktok_free(full);

    BrisktokPadded *padded;
    uint32_t columns = BRISKTOK_WITH_TYPE_IDS | BRISKTOK_WITH_ATTENTION_MASK;
    OK(brisktok_encode_padded(bert, texts, seconds, 2, &options, columns, &padded));
    size_t cells = padded->rows * padded->width;
    SAME(int64_t, padded->ids, cells, 2, 4, 3, 9, 10, 3, 2, 4, 3, 5, 3, 0);
    SAME(int64_t, padded->type_ids, cells, 0, 0, 0, 1, 1, 1, 0, 0, 0, 1, 1, 0);
    SAME(int64_t, padded->attention_mask, cells, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0);
    CHECK(padded->offsets == NULL);
    brisktok_free(padded);

    columns = BRISKTOK_WITH_OFFSETS | BRISKTOK_WITH_OVERFLOW;
    OK(brisktok_encode_padded(bert, texts, seconds, 2, &options, columns, &padded));
    SAME(int64_t, padded->overflow_to_sample_mapping, padded->rows, 0, 0, 1);
    SAME(int64_t, padded->offsets, 4, 0, 0, 0, 6);
    brisktok_free(padded);
}

static void decoding(void) {
    const uint32_t ids[] = {1, 0, 3, 6, 7, 4, 8};
    BrisktokStr *text;
    OK(brisktok_decode(bytes, ids, 4, true, &text));
    CHECK(says(text, "caf\xEF\xBF\xBD"));
    OK(brisktok_decode_bytes(bytes, ids, 4, true, &text));
    CHECK(says(text, "caf\xC3"));

    BrisktokStr stop = str(", a");
    BrisktokStream *stream;
    OK(brisktok_stream_new(bytes, ids, 2, &stop, 1, true, &stream));
    const char *pieces[] = {"f", "", "é", "", ""};
    for (int i = 0; i < 5; i++) {
        bool stopped;
        OK(brisktok_stream_step(stream, ids + 2 + i, 1, &text));
        OK(brisktok_stream_stopped(stream, &stopped));
        CHECK(says(text, pieces[i]) && stopped == (i == 4));
    }
    OK(brisktok_stream_flush(stream, &text));
    CHECK(says(text, ""));
    brisktok_free(stream);
}

static void chat(void) {
    BrisktokStr conversation = str("[{\"role\": \"user\", \"content\": \"hello [SEP]\"},"
                                   " {\"role\": \"assistant\", \"content\": \"world\"}]");
    BrisktokChatOptions options = {
        .chat_template = str("{{ first }}{% for m in messages %}[CLS]{% if m.role == 'user' %}"
                             "{{ m.content }}[SEP]{% else %}{% generation %}{{ m.content }}[SEP]"
                             "{% endgeneration %}{% endif %}{% endfor %}"),
        .variables = str("{\"first\": \"one\"}"),
        .assistant_mask = true,
    };
    BrisktokStr *text;
    OK(brisktok_render_chat(bert, conversation, &options, &text));
    CHECK(says(text, "one[CLS]hello [SEP][SEP][CLS]world[SEP]"));

    BrisktokChat *chat;
    OK(brisktok_encode_chat(bert, conversation, &options, &chat));
    SAME(uint32_t, chat->ids, chat->len, 9, 2, 4, 1, 1, 1, 3, 2, 5, 3);
    SAME(bool, chat->assistant, chat->len, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1);
    brisktok_free(chat);

    FAILS(INVALID_INPUT, "JSON", brisktok_encode_chat(bert, str("[{"), &options, &chat));
    options.variables = str("[]");
    FAILS(INVALID_INPUT, "variables", brisktok_encode_chat(bert, conversation, &options, &chat));
}

static void chunks(void) {
    BrisktokChunkOptions options = {.max_tokens = 5};
    BrisktokChunks *chunks;
    OK(brisktok_chunk(bert, str("héllo world!\n\none two"), &options, &chunks));
    SAME(BrisktokSpan, chunks->spans, chunks->len, {0, 13}, {15, 22});
    SAME(size_t, chunks->counts, chunks->len, 5, 4);
    brisktok_free(chunks);
}

static void bad_arguments(void) {
    BrisktokStr good = str("hello"), null = {NULL, 3}, texts[] = {good, str("ab\xFF")};
    BrisktokIds *row;
    BrisktokBatch *batch;
    BrisktokPadded *padded;
    BrisktokStr *text;
    BrisktokTokenizer *tokenizer;
    FAILS(INVALID_INPUT, "tokenizer is a null", brisktok_encode(NULL, good, NULL, NULL, &row));
    FAILS(INVALID_INPUT, "text is a null", brisktok_encode(bert, null, NULL, NULL, &row));
    FAILS(INVALID_INPUT, "pair is a null", brisktok_encode(bert, good, &null, NULL, &row));
    FAILS(INVALID_INPUT, "out is a null", brisktok_encode(bert, good, NULL, NULL, NULL));
    FAILS(INVALID_INPUT, "path is a null", brisktok_load(null, NULL, &tokenizer));
    FAILS(INVALID_INPUT, "texts is a null", brisktok_encode_batch(bert, NULL, 1, NULL, &batch));
    FAILS(INVALID_INPUT, "counts is a null", brisktok_count(bert, texts, 1, NULL, NULL));
    FAILS(INVALID_INPUT, "ids is a null", brisktok_decode(bert, NULL, 1, true, &text));
    FAILS(INVALID_INPUT, "stream is a null", brisktok_stream_flush(NULL, &text));
    FAILS(INVALID_INPUT, "UTF-8 at byte 2", brisktok_encode(bert, texts[1], NULL, NULL, &row));
    FAILS(INVALID_INPUT, "texts[1]", brisktok_encode_batch(bert, texts, 2, NULL, &batch));
    FAILS(INVALID_INPUT, "columns", brisktok_encode_padded(bert, texts, NULL, 1, NULL, 32, &padded));
    good.len = (size_t)-1;
    FAILS(INVALID_INPUT, "negative", brisktok_encode(bert, good, NULL, NULL, &row));

    BrisktokEncodeOptions options = {.padding = 9};
    FAILS(INVALID_INPUT, "padding is 9", brisktok_encode(bert, texts[0], NULL, &options, &row));
    options = (BrisktokEncodeOptions){.padding = BRISKTOK_PAD_MAX_LENGTH, .max_length = (size_t)-1};
    FAILS(LIMIT_EXCEEDED, "", brisktok_encode(bert, texts[0], NULL, &options, &row));
    brisktok_free(NULL);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    OK(brisktok_load(str("tiny-bert"), NULL, &bert));
    OK(brisktok_load(str("bytes.json"), NULL, &bytes));
    loading();
    ranks_with_a_pattern(argv[1]);
    vocabulary();
    ids_and_counts();
    pairs();
    decoding();
    chat();
    chunks();
    bad_arguments();
    brisktok_free(bert);
    brisktok_free(bytes);
    puts(brisktok_version());
}
