/* An entry is the kind, the making, the path, NUL, the source, NUL: paths may hold any other byte.
 */
#include "engine/compile/journal.h"

#include "engine/base/files.h"
#include "engine/base/string_pool.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static void add_entry(Text *text, const Product *product)
{
    text_addf(text, "%c%c", product->kind, product->making);
    text_add_bytes(text, product->path, strlen(product->path) + 1);
    text_add_bytes(text, product->source, strlen(product->source) + 1);
}

void journal_add(const char *state_folder, const Product *product)
{
    char *path = path_join(state_folder, STATE_JOURNAL);
    Text entry = {0};
    add_entry(&entry, product);
    int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (fd >= 0) {
        /* A disk too full for this fails the compile that follows. */
        (void)!write(fd, entry.data, entry.length);
        close(fd);
    }
    text_free(&entry);
    free(path);
}

void journal_read(const char *state_folder, ProductList *products)
{
    char *path = path_join(state_folder, STATE_JOURNAL);
    Text text = {0};
    StringPool paths = {0};
    file_read(path, SIZE_MAX / 2, &text, NULL);
    const char *at = text_string(&text), *end = at + text.length;
    while (at < end && strlen(at) > 2 && at + strlen(at) < end) {
        const char *source = at + strlen(at) + 1;
        Product product = {at[0], at[1], string_copy(at + 2), string_copy(source)};
        size_t index = string_pool_id(&paths, product.path, strlen(product.path));
        ARRAY_EXTEND(products, index + 1);
        free(products->items[index].path);
        free(products->items[index].source);
        products->items[index] = product;
        at = source + strlen(source) + 1;
    }
    string_pool_free(&paths);
    text_free(&text);
    free(path);
}

bool journal_replace(const char *state_folder, const ProductList *products, Error *error)
{
    char *path = path_join(state_folder, STATE_JOURNAL);
    Text text = {0};
    ARRAY_EACH(product, products)
        add_entry(&text, product);
    bool ok = file_write(path, text_string(&text), text.length, error);
    text_free(&text);
    free(path);
    return ok;
}

uint64_t journal_size(const char *state_folder)
{
    char *path = path_join(state_folder, STATE_JOURNAL);
    struct stat status;
    uint64_t size = stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
    free(path);
    return size;
}

void product_list_free(ProductList *products)
{
    ARRAY_EACH(product, products) {
        free(product->path);
        free(product->source);
    }
    ARRAY_FREE(products);
}
