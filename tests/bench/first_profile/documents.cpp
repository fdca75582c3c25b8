// Builds, prints, parses and compares documents with nlohmann/json. The argument is the number of
// threads that each do so.
#include <nlohmann/json.hpp>

#include <cstdio>
#include <thread>
#include <vector>

using nlohmann::json;

static json make_orders(int count)
{
    json orders = json::array();
    for (int i = 0; i < count; i++)
        orders.push_back({{"id", i},
                          {"customer", "customer number " + std::to_string(i * 7919 % 1000)},
                          {"price", i * 0.37},
                          {"tags", {"new", "paid", i % 3 == 0}}});
    return orders;
}

static void process()
{
    json orders = make_orders(4000);
    size_t same = 0;
    for (int round = 0; round < 12; round++) {
        json parsed = json::parse(orders.dump(round % 3));
        same += json::from_cbor(json::to_cbor(parsed)) == orders;
    }
    std::printf("%zu\n", same);
}

int main(int argc, char **argv)
{
    std::vector<std::thread> threads(argc > 1 ? std::atoi(argv[1]) : 1);
    for (std::thread &thread : threads)
        thread = std::thread(process);
    for (std::thread &thread : threads)
        thread.join();
}
