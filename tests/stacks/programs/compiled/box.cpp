#include <thread>

extern "C" {
#include "engine.h"
}

static volatile int made;

namespace app {
namespace {

template <typename Count> struct Box {
    Count starts = 0;
    void start(const char *name);
};

template <typename Count> void Box<Count>::start(const char *name)
{
    engine_create(name, IN_READ); // @method:app::Box::start @lambda
    made = ++starts;
}

} // namespace
} // namespace app

int main()
{
    app::Box<int> box;
    box.start("method"); // @method:main
    std::thread([&box] {
        box.start("lambda"); // @lambda:main::{lambda}
        made = 0;
    }).join();
}
