// The ways in which C++ passes things.
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

volatile long sink;

enum class Mode : unsigned char {
    Fast = 1,
    Safe = 200
};

struct Named {
    std::string name;
};

struct Store : Named {
    long limit = 9;
    APART Store(int first)
    {
        sink = first;
    }
    APART std::string find(const std::string &key, std::string_view prefix, Mode mode) const
    {
        sink = limit + (long)key.size() + (long)prefix.size() + prefix[0] + (long)mode;
        return key + "!";
    }
};

struct Counted {
    int count;
    ~Counted()
    {
        sink = count;
    }
};

struct Empty {
};

// NOLINTNEXTLINE(performance-unnecessary-value-param)
APART double by_value(std::string text, Counted counted, Empty, const int &number, long double wide,
                      unsigned __int128 huge)
{
    sink =
        (long)text.size() + counted.count + number + (long)wide + (long)(huge >> 64) + (long)huge;
    return sink > 0 ? 0.1 : 0.2;
}

struct Order {
    int id;
    std::vector<int> items;
    std::string note;
};

APART void by_reference(const Order &order, std::unique_ptr<Named> sole,
                        const std::shared_ptr<Store> &shared)
{
    sink = order.id + (long)sole->name.size() + shared->limit;
}

APART int fails(int code)
{
    if (code)
        throw std::runtime_error("no");
    return 1;
}

int main(int count, char **)
{
    Store store(count + 4);
    store.name = "a name that is too long to be kept inside";
    sink =
        (long)store.find(std::string("k\0y", 3), std::string_view("prefix", 3), Mode::Safe).size();
    sink = (long)by_value("short", Counted{3}, Empty(), 42, 1.5L, (unsigned __int128)1 << 64);
    by_reference({7, {1, 2}, "rush"}, std::make_unique<Named>(Named{"one"}),
                 std::make_shared<Store>(count));
    try {
        sink = fails(count);
    } catch (const std::exception &) {
    }
}
