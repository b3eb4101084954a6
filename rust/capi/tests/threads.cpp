// From C++: threads share a tokenizer, and no helper is left once they have been stopped.

#include <filesystem>
#include <fstream>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "check.h"

template <class T> using Owned = std::unique_ptr<T, decltype(&brisktok_free)>;

// A joined thread can be listed a moment longer, but by then its flags say that it is exiting.
static bool is_alone() {
    const unsigned long exiting = 4;
    int running = 0;
    for (auto &task : std::filesystem::directory_iterator("/proc/self/task")) {
        std::ifstream stat(task.path() / "stat");
        std::string flags;
        for (int field = 0; field < 9; field++) stat >> flags;
        running += stat && !(std::stoul(flags) & exiting);
    }
    return running == 1;
}

static void encode_many(const BrisktokTokenizer *tokenizer) {
    std::string text;
    while (text.size() < 6000) text += "hello world ";
    std::vector<BrisktokStr> texts(20, {text.data(), text.size()});
    BrisktokBatch *made;
    OK(brisktok_encode_batch(tokenizer, texts.data(), texts.size(), nullptr, &made));
    Owned<BrisktokBatch> batch(made, brisktok_free);
    CHECK(batch->starts[batch->rows] == 20 * 1002);
    for (size_t i = 0; i < 20 * 1002; i++) {
        size_t place = i % 1002;
        CHECK(batch->ids[i] == (place == 0 ? 2 : place == 1001 ? 3 : 5 - place % 2));
    }
}

int main() {
    BrisktokTokenizer *loaded;
    OK(brisktok_load(str("tiny-bert"), nullptr, &loaded));
    Owned<BrisktokTokenizer> tokenizer(loaded, brisktok_free);
    brisktok_set_num_threads(3);

    std::vector<std::thread> threads;
    for (int i = 0; i < 3; i++) threads.emplace_back(encode_many, tokenizer.get());
    for (auto &thread : threads) thread.join();
    for (int round = 0; round < 2; round++) {
        encode_many(tokenizer.get());
        brisktok_stop_threads();
        CHECK(is_alone());
    }
}
