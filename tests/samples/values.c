/* The program behind the sample of arguments and memory. tests/unit/samples_test.c knows both. */
#include <stdbool.h>
#include <stdlib.h>

enum method {
    GET,
    POST
};

struct request {
    const char *path;
};

static void *volatile kept;

/* Only the last block is kept. */
__attribute__((noipa)) static int serve(const struct request *request, enum method method,
                                        size_t size, double load, bool is_last)
{
    free(kept);
    kept = malloc(size);
    return (request != NULL) + (int)method + (is_last && load < 0);
}

int main(void)
{
    void *volatile table = malloc(1000);
    serve(NULL, GET, 50, 0, false);
    serve(&(struct request){"/a"}, GET, 100, 0.25, false);
    serve(&(struct request){"/a"}, GET, 150, 0.5, false);
    serve(&(struct request){"/b"}, POST, 300, -1.5, true);
    free(table);
    return 0;
}
