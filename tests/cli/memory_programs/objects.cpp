/* Every form of new, and a container. With -DOWN_NEW the program has its own. */
#include <cstdint>
#include <cstdlib>
#include <new>
#include <vector>

#define SEEN extern "C" __attribute__((noinline))

#ifdef OWN_NEW
__attribute__((noinline)) void *operator new(std::size_t size)
{
    if (void *block = std::malloc(size + 16))
        return static_cast<char *>(block) + 16;
    throw std::bad_alloc();
}

__attribute__((noinline)) void operator delete(void *block) noexcept
{
    std::free(block ? static_cast<char *>(block) - 16 : nullptr);
}

__attribute__((noinline)) void operator delete(void *block, std::size_t) noexcept
{
    operator delete(block);
}
#endif

struct Small {
    char bytes[40];
};

struct alignas(128) Wide {
    char bytes[256];
};

static Small *volatile small;
static Wide *volatile wide;
static volatile std::size_t too_much = SIZE_MAX / 4;

/* Four blocks of 736 bytes in all, of which the last stays. */
SEEN void make_objects()
{
    small = new Small;
    delete small;
    small = new Small[10];
    delete[] small;
    wide = new Wide;
    delete wide;
    small = new (std::nothrow) Small;
}

SEEN bool ask_too_much()
{
    try {
        small = static_cast<Small *>(operator new(too_much));
    } catch (const std::bad_alloc &) {
        return true;
    }
    return false;
}

SEEN void fill_vector()
{
    std::vector<Small> all(1000);
    small = all.data();
}

int main()
{
    if (!ask_too_much())
        return 1;
    make_objects();
    fill_vector();
}
