/* Locks that carry Tracy's marks: one of the C library's, and one that the program made itself. */
#include "asleep.h"

#include <atomic>
#include <mutex>
#include <thread>
#include <tracy/Tracy.hpp>
#include <unistd.h>

#define APART __attribute__((noinline))

static std::atomic<bool> is_spinning{false};

struct SpinLock {
    std::atomic<bool> is_taken{false};

    APART void lock()
    {
        while (is_taken.exchange(true)) {
            is_spinning = true;
            std::this_thread::yield();
        }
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

static void await_spinner()
{
    while (!is_spinning)
        std::this_thread::yield();
}

template <class Lock> APART static void hold(Store *store, Lock *lock, void (*await_waiter)())
{
    std::lock_guard<Lock> guard(*lock);
    store->stage++;
    await_waiter();
    usleep(20000);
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
    std::thread first([&] { hold(&store, &store.spinner, await_spinner); });
    want(&store, &store.spinner, 1);
    std::thread second([&] { hold(&store, &store.journal, await_others_asleep); });
    want(&store, &store.journal, 2);
    first.join();
    second.join();
}
