/* Waits through the C++ library: a mutex on the heap, a condition, a join, a future
 * and something that is done once. */
#include "asleep.h"

#include <chrono>
#include <condition_variable>
#include <future>
#include <memory>
#include <mutex>
#include <thread>

#define APART __attribute__((noinline))

static std::mutex gate;
static std::condition_variable opened;
static bool is_open;

static void keep_waiting()
{
    await_others_asleep();
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

struct Cache {
    std::mutex mutex;
    int size = 0;

    APART void reload()
    {
        std::lock_guard<std::mutex> guard(mutex);
        keep_waiting();
        {
            std::lock_guard<std::mutex> opening(gate);
            is_open = true;
        }
        opened.notify_one();
        keep_waiting();
        size++;
    }

    APART int count()
    {
        std::lock_guard<std::mutex> guard(mutex);
        return size;
    }
};

APART static void await_opening()
{
    std::unique_lock<std::mutex> lock(gate);
    opened.wait(lock, [] { return is_open; });
}

APART static void open_once(std::promise<void> *begun)
{
    static std::once_flag once;
    std::call_once(once, [=] {
        keep_waiting();
        begun->set_value();
        keep_waiting();
    });
}

APART static void await_future()
{
    std::promise<void> begun;
    std::future<void> future = begun.get_future();
    std::thread first(open_once, &begun);
    future.wait();
    open_once(nullptr);
    first.join();
}

int main()
{
    auto cache = std::make_unique<Cache>();
    std::thread loader([&] {
        cache->reload();
        keep_waiting();
    });
    await_opening();
    int size = cache->count();
    loader.join();
    await_future();
    return size != 1;
}
