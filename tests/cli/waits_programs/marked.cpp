/* Locks that carry Tracy's marks: one of the C library's, and one that the program made itself. */
#include <atomic>
#include <mutex>
#include <thread>
#include <tracy/Tracy.hpp>
#include <unistd.h>

#define APART __attribute__((noinline))

struct SpinLock {
    std::atomic<bool> is_taken{false};

    APART void lock()
    {
        while (is_taken.exchange(true))
            std::this_thread::yield();
    }

    APART void unlock()
    {
        is_taken = false;
    }
};

struct Store {
    TracyLockableN(SpinLock, spinner, "the spinner");
    TracyLockable(std::mutex, journal);
    std::atomic<int> stage{0};
};

template <class Lock> APART static void hold(Store *store, Lock *lock, int microseconds)
{
    std::lock_guard<Lock> guard(*lock);
    store->stage++;
    usleep(microseconds);
}

template <class Lock> APART static void want(Store *store, Lock *lock, int stage)
{
    while (store->stage < stage)
        std::this_thread::yield();
    std::lock_guard<Lock> guard(*lock);
}

int main()
{
    Store store;
    std::thread first([&] { hold(&store, &store.spinner, 300000); });
    want(&store, &store.spinner, 1);
    std::thread second([&] { hold(&store, &store.journal, 100000); });
    want(&store, &store.journal, 2);
    first.join();
    second.join();
}
