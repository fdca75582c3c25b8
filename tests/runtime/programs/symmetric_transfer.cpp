/* Coroutines of C++20 that hand over to each other without ever returning in between. */
#include "program.h"

#include <coroutine>

struct Job {
    struct promise_type;
    using Handle = std::coroutine_handle<promise_type>;
    struct End : std::suspend_always {
        std::coroutine_handle<> await_suspend(Handle own) noexcept
        {
            return own.promise().next;
        }
    };
    struct promise_type {
        std::coroutine_handle<> next = std::noop_coroutine();
        Job get_return_object()
        {
            return {Handle::from_promise(*this)};
        }
        std::suspend_always initial_suspend()
        {
            return {};
        }
        End final_suspend() noexcept
        {
            return {};
        }
        void return_void()
        {
        }
        void unhandled_exception()
        {
        }
    };
    Handle handle;
    bool await_ready()
    {
        return false;
    }
    std::coroutine_handle<> await_suspend(std::coroutine_handle<> waiting)
    {
        handle.promise().next = waiting;
        return handle;
    }
    void await_resume()
    {
    }
    ~Job()
    {
        handle.destroy();
    }
};

long total;

extern "C" __attribute__((noinline)) void leaf()
{
    total++;
}

Job step()
{
    leaf();
    co_return;
}

Job loop()
{
    for (int i = 0; i < 200000; i++)
        co_await step();
}

int main()
{
    loop().handle.resume();
    return verdict(total == 200000);
}
