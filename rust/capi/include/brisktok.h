// brisktok's C interface. cbindgen makes this file from rust/capi/src, so don't edit it.
//
// Ownership: what a call gives you, through `out` or as its error, is yours, and you release it
// with brisktok_free. The pointers inside it last until then. No call keeps a pointer of yours.
//
// Errors: a call returns NULL, or else an error, and then `*out` is NULL. A null pointer is an
// error, but for options, which then have their defaults, for a pair, and for an empty array.
//
// Text is UTF-8 with a length. Threads may share every handle, until one frees it.

#ifndef BRISKTOK_H
#define BRISKTOK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Nothing is cut, whatever `max_length` is.
#define BRISKTOK_TRUNCATE_OFF 1

// Tokens go from whichever text of a pair is longer.
#define BRISKTOK_TRUNCATE_LONGEST_FIRST 2

#define BRISKTOK_TRUNCATE_ONLY_FIRST 3

#define BRISKTOK_TRUNCATE_ONLY_SECOND 4

#define BRISKTOK_PAD_OFF 1

// Rows are padded to the longest of the batch.
#define BRISKTOK_PAD_LONGEST 2

// Rows are padded to `max_length`. They are cut only if `truncation` is set too.
#define BRISKTOK_PAD_MAX_LENGTH 3

#define BRISKTOK_SIDE_LEFT 1

#define BRISKTOK_SIDE_RIGHT 2

// Special tokens written in the text become their ids.
#define BRISKTOK_SPECIAL_MATCH 1

// They are ordinary text, as they should be in text that you don't trust.
#define BRISKTOK_SPECIAL_AS_TEXT 2

#define BRISKTOK_WITH_TYPE_IDS 1

#define BRISKTOK_WITH_ATTENTION_MASK 2

#define BRISKTOK_WITH_SPECIAL_TOKENS_MASK 4

#define BRISKTOK_WITH_OFFSETS 8

// Follows each input's row with a row for each window that truncation cut off.
#define BRISKTOK_WITH_OVERFLOW 16

// What sort of thing went wrong.
//
typedef enum BrisktokErrorKind {
  // A file can't be read.
  BRISKTOK_ERROR_KIND_IO = 1,
  // A tokenizer's file is damaged, or contradicts its partner.
  BRISKTOK_ERROR_KIND_MALFORMED,
  // The file or request is valid, but can't be honoured exactly.
  BRISKTOK_ERROR_KIND_UNSUPPORTED,
  // A pointer, an option or a text is wrong.
  BRISKTOK_ERROR_KIND_INVALID_INPUT,
  // The input is past a stated limit.
  BRISKTOK_ERROR_KIND_LIMIT_EXCEEDED,
  // A fault in brisktok. Please report it.
  BRISKTOK_ERROR_KIND_INTERNAL,
} BrisktokErrorKind;

// Turns ids into text as they come, never giving half a character. It may outlive its tokenizer.
// Threads that share it take turns.
typedef struct BrisktokStream BrisktokStream;

// A tokenizer. It never changes, so any number of threads may use it at once.
typedef struct BrisktokTokenizer BrisktokTokenizer;

// Bytes with their length. Yours need no NUL, and may hold some. Ours have one after `len`.
typedef struct BrisktokStr {
  const char *data;
  size_t len;
} BrisktokStr;

// A failure.
typedef struct BrisktokError {
  enum BrisktokErrorKind kind;
  // The place, the cause and the remedy.
  struct BrisktokStr message;
} BrisktokError;

// Options for one conversation. Zero is every field's default.
typedef struct BrisktokChatOptions {
  // The name of one of the model's templates, or a template's source.
  struct BrisktokStr chat_template;
  // A JSON object of further variables, such as `{"enable_thinking": false}`.
  struct BrisktokStr variables;
  // The most ids to keep. They are cut on the tokenizer's truncation side.
  size_t max_length;
  // Ends with the start of the assistant's turn.
  bool add_generation_prompt;
  // Ends inside the last message's content.
  bool continue_final_message;
  // Works out which ids the model would have generated.
  bool assistant_mask;
  // Lets control tokens written in messages become their ids, so that a message can forge a turn.
  bool trust_control_tokens;
} BrisktokChatOptions;

// A conversation's ids.
typedef struct BrisktokChat {
  const uint32_t *ids;
  // For each id, whether the model would have generated it. NULL unless it was asked for.
  const bool *assistant;
  size_t len;
} BrisktokChat;

// How a text is cut. Zero is every field's default.
typedef struct BrisktokChunkOptions {
  // The most tokens in a chunk. By default it is the length that the model reads.
  size_t max_tokens;
  // The most tokens that a chunk shares with the one before.
  size_t overlap;
  // Prefers headings, and keeps code blocks, tables and list items whole if they fit.
  bool markdown;
  // Leaves the template's special tokens out of the count.
  bool omit_special_tokens;
} BrisktokChunkOptions;

// The bytes from `start` up to `end` of a text. They are whole characters.
typedef struct BrisktokSpan {
  size_t start;
  size_t end;
} BrisktokSpan;

// A text's chunks. Each array has `len` items.
typedef struct BrisktokChunks {
  const struct BrisktokSpan *spans;
  // Each chunk's tokens, when it is encoded alone.
  const size_t *counts;
  size_t len;
} BrisktokChunks;

// Options for one call. Zero is every field's default: special tokens are added, and nothing is
// cut, whatever the tokenizer's file says.
typedef struct BrisktokEncodeOptions {
  // The most tokens in a row, special ones included. It turns truncation on, unless `padding` is
  // BRISKTOK_PAD_MAX_LENGTH. An option that needs it falls back on the model's.
  size_t max_length;
  // The tokens that each overflow window shares with the one before.
  size_t stride;
  // Rounds the padded length up.
  size_t pad_to_multiple_of;
  // A BRISKTOK_TRUNCATE_ value.
  uint32_t truncation;
  // A BRISKTOK_SIDE_ value. By default it is the model's, or else the right.
  uint32_t truncation_side;
  // A BRISKTOK_PAD_ value.
  uint32_t padding;
  // A BRISKTOK_SIDE_ value. By default it is the model's, or else the right.
  uint32_t padding_side;
  // A BRISKTOK_SPECIAL_ value. By default they match, unless the format says otherwise.
  uint32_t special_tokens_in_text;
  // What to pad with, if `has_pad_id`.
  uint32_t pad_id;
  bool has_pad_id;
  // Leaves out the tokens that the model's template puts around the text.
  bool omit_special_tokens;
} BrisktokEncodeOptions;

// One input's ids.
typedef struct BrisktokIds {
  const uint32_t *ids;
  size_t len;
} BrisktokIds;

// A batch's rows end to end. Row `i` is `ids[starts[i]]` up to `ids[starts[i + 1]]`.
typedef struct BrisktokBatch {
  const uint32_t *ids;
  // `rows + 1` places.
  const size_t *starts;
  size_t rows;
} BrisktokBatch;

// All that is known of one input's tokens. Each array has `len` items.
typedef struct BrisktokEncoding {
  size_t len;
  const uint32_t *ids;
  const uint32_t *type_ids;
  // Zero for padding, and one for the rest.
  const uint32_t *attention_mask;
  // One for padding and the template's tokens.
  const uint32_t *special_tokens_mask;
  // Each token as the vocabulary spells it.
  const struct BrisktokStr *tokens;
  // Each token's bytes in its own text. They are empty for padding and the template's tokens.
  const struct BrisktokSpan *offsets;
  // Which word of its text each token is from, or -1.
  const int64_t *word_ids;
  // Which text of a pair each token is from, or -1.
  const int64_t *sequence_ids;
  // The `overflow_count` windows that truncation cut off. They are freed with this encoding.
  const struct BrisktokEncoding *overflow;
  size_t overflow_count;
} BrisktokEncoding;

// Arrays of `rows` by `width`, row after row. One that wasn't asked for is NULL.
typedef struct BrisktokPadded {
  size_t rows;
  size_t width;
  const int64_t *ids;
  const int64_t *type_ids;
  const int64_t *attention_mask;
  const int64_t *special_tokens_mask;
  // Two numbers for each token: its first byte, and its end.
  const int64_t *offsets;
  // For each row, the input that it came from. Given with BRISKTOK_WITH_OVERFLOW.
  const int64_t *overflow_to_sample_mapping;
} BrisktokPadded;

// What a file of ranks, such as tiktoken's, leaves out. Zero each field that you don't set.
typedef struct BrisktokLoadOptions {
  // The regex that cuts text into words, in tiktoken's syntax.
  struct BrisktokStr pattern;
  // `special_count` tokens.
  const struct BrisktokStr *special_tokens;
  // The id of each of them.
  const uint32_t *special_ids;
  size_t special_count;
  // Whether text is put in NFC before `pattern` cuts it.
  bool nfc;
} BrisktokLoadOptions;

// A list of strings.
typedef struct BrisktokStrings {
  const struct BrisktokStr *items;
  size_t len;
} BrisktokStrings;

// What a tokenizer's files say of the model. A single id is -1 if the model has no such token.
typedef struct BrisktokMetadata {
  // The number of tokens, added ones included.
  size_t vocab_size;
  // The most tokens that the model takes, or zero if that is unknown.
  uint64_t max_length;
  int64_t bos_id;
  int64_t eos_id;
  int64_t unk_id;
  int64_t cls_id;
  int64_t sep_id;
  int64_t mask_id;
  // What rows are padded with: the model's padding token, or else its end token.
  int64_t pad_id;
  // In ascending order.
  const uint32_t *special_ids;
  size_t special_count;
  // The ids that end generation.
  const uint32_t *stop_ids;
  size_t stop_count;
  // What the files left open, and how it was read. Show these to your user.
  struct BrisktokStrings assumptions;
} BrisktokMetadata;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.1.0". It is a constant: don't free it.
const char *brisktok_version(void);

// Sets the most threads that one call may use. Zero restores the default, which is every core.
void brisktok_set_num_threads(size_t count);

// Ends the helper threads, and waits until they are gone. Call it after your last call has
// returned and before you unload the library. Later calls start new helpers.
void brisktok_stop_threads(void);

// The ids of a conversation, through the model's chat template. It is JSON: a list of messages, or
// an object with "messages" and perhaps "tools" and "documents".
struct BrisktokError *brisktok_encode_chat(const struct BrisktokTokenizer *tokenizer,
                                           struct BrisktokStr conversation,
                                           const struct BrisktokChatOptions *options,
                                           struct BrisktokChat **out);

// The text of a conversation, to look at. Encoding it would let messages forge control tokens.
struct BrisktokError *brisktok_render_chat(const struct BrisktokTokenizer *tokenizer,
                                           struct BrisktokStr conversation,
                                           const struct BrisktokChatOptions *options,
                                           struct BrisktokStr **out);

// Cuts a text at its strongest boundaries into chunks that fit, and leaves out only whitespace.
struct BrisktokError *brisktok_chunk(const struct BrisktokTokenizer *tokenizer,
                                     struct BrisktokStr text,
                                     const struct BrisktokChunkOptions *options,
                                     struct BrisktokChunks **out);

// The text of `ids`. Unknown ids are left out, and bytes that make no character become U+FFFD.
struct BrisktokError *brisktok_decode(const struct BrisktokTokenizer *tokenizer,
                                      const uint32_t *ids,
                                      size_t len,
                                      bool skip_special_tokens,
                                      struct BrisktokStr **out);

// As brisktok_decode, but bytes that make no character stay as they are.
struct BrisktokError *brisktok_decode_bytes(const struct BrisktokTokenizer *tokenizer,
                                            const uint32_t *ids,
                                            size_t len,
                                            bool skip_special_tokens,
                                            struct BrisktokStr **out);

// The ids of a text, or of a pair if `pair` isn't NULL.
struct BrisktokError *brisktok_encode(const struct BrisktokTokenizer *tokenizer,
                                      struct BrisktokStr text,
                                      const struct BrisktokStr *pair,
                                      const struct BrisktokEncodeOptions *options,
                                      struct BrisktokIds **out);

// The ids of many texts, encoded on every core into one array. It never pads.
struct BrisktokError *brisktok_encode_batch(const struct BrisktokTokenizer *tokenizer,
                                            const struct BrisktokStr *texts,
                                            size_t count,
                                            const struct BrisktokEncodeOptions *options,
                                            struct BrisktokBatch **out);

// Writes the number of ids in each of `count` texts to your array `counts`.
struct BrisktokError *brisktok_count(const struct BrisktokTokenizer *tokenizer,
                                     const struct BrisktokStr *texts,
                                     size_t count,
                                     const struct BrisktokEncodeOptions *options,
                                     size_t *counts);

// As brisktok_encode, with tokens, offsets, words, masks and overflow windows.
struct BrisktokError *brisktok_encode_full(const struct BrisktokTokenizer *tokenizer,
                                           struct BrisktokStr text,
                                           const struct BrisktokStr *pair,
                                           const struct BrisktokEncodeOptions *options,
                                           struct BrisktokEncoding **out);

// Releases anything that a call gave you: a handle, a result or an error. NULL is ignored.
void brisktok_free(void *object);

// Encodes texts on every core, each with its item of `pairs` if that isn't NULL. Rows are padded to
// the longest, unless the options say otherwise. `columns` combines BRISKTOK_WITH_ values.
struct BrisktokError *brisktok_encode_padded(const struct BrisktokTokenizer *tokenizer,
                                             const struct BrisktokStr *texts,
                                             const struct BrisktokStr *pairs,
                                             size_t count,
                                             const struct BrisktokEncodeOptions *options,
                                             uint32_t columns,
                                             struct BrisktokPadded **out);

// A stream that goes on from `prompt`, whose own text it never gives, and that ends before the
// first of the strings in `stop`.
struct BrisktokError *brisktok_stream_new(const struct BrisktokTokenizer *tokenizer,
                                          const uint32_t *prompt,
                                          size_t prompt_len,
                                          const struct BrisktokStr *stop,
                                          size_t stop_count,
                                          bool skip_special_tokens,
                                          struct BrisktokStream **out);

// Takes the next ids, and gives the text that they complete, which may be empty.
struct BrisktokError *brisktok_stream_step(const struct BrisktokStream *stream,
                                           const uint32_t *ids,
                                           size_t len,
                                           struct BrisktokStr **out);

// Gives what is still withheld once the ids have ended.
struct BrisktokError *brisktok_stream_flush(const struct BrisktokStream *stream,
                                            struct BrisktokStr **out);

// Whether a stop string has come. The stream then gives nothing more.
struct BrisktokError *brisktok_stream_stopped(const struct BrisktokStream *stream, bool *out);

// Loads a model's folder, or one file in any format. It downloads nothing.
struct BrisktokError *brisktok_load(struct BrisktokStr path,
                                    const struct BrisktokLoadOptions *options,
                                    struct BrisktokTokenizer **out);

// Loads the content of a file in any format that needs no other file beside it.
struct BrisktokError *brisktok_load_bytes(const void *data,
                                          size_t len,
                                          struct BrisktokTokenizer **out);

// The special and stop ids, and the sizes.
struct BrisktokError *brisktok_metadata(const struct BrisktokTokenizer *tokenizer,
                                        struct BrisktokMetadata **out);

// The id of a token, spelled as in the vocabulary, or -1.
struct BrisktokError *brisktok_token_to_id(const struct BrisktokTokenizer *tokenizer,
                                           struct BrisktokStr token,
                                           int64_t *out);

// An id's token, as the vocabulary spells it. An unknown id is an error.
struct BrisktokError *brisktok_id_to_token(const struct BrisktokTokenizer *tokenizer,
                                           uint32_t id,
                                           struct BrisktokStr **out);

// The bytes that a token adds in the middle of a text, which need not be whole characters. An
// unknown id is an error.
struct BrisktokError *brisktok_token_bytes(const struct BrisktokTokenizer *tokenizer,
                                           uint32_t id,
                                           struct BrisktokStr **out);

// Every token's bytes, by id. They are empty for an unused id, and for a skipped special token.
struct BrisktokError *brisktok_vocab_bytes(const struct BrisktokTokenizer *tokenizer,
                                           bool skip_special_tokens,
                                           struct BrisktokStrings **out);

#ifdef __cplusplus
} // extern "C"
#endif // __cplusplus

#endif /* BRISKTOK_H */
