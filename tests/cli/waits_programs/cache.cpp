/* Waits through the C++ library: a mutex on the heap, a condition, a join, a future
 * and something that is done once. */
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

struct Cache {
    std::mutex mutex;
    int size = 0;

    APART void reload()
    {
        std::lock_guard<std::mutex> guard(mutex);
        std::this_thread::sleep_for(std::chrono::milliseconds(60));
        {
            std::lock_guard<std::mutex> opening(gate);
            is_open = true;
        }
        opened.notify_one();
        std::this_thread::sleep_for(std::chrono::milliseconds(200));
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
        std::this_thread::sleep_for(std::chrono::milliseconds(60));
        begun->set_value();
        std::this_thread::sleep_for(std::chrono::milliseconds(200));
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
        std::this_thread::sleep_for(std::chrono::milliseconds(60));
    });
    await_opening();
    int size = cache->count();
    loader.join();
    await_future();
    return size != 1;
}
