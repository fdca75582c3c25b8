#include "engine/export/page.h"

#include "engine/base/embedded.h"

#define PAGE_FOLDER "engine/export/page/"

/* They share one scope, and the last one starts the page. */
static const char *const scripts[] = {PAGE_FOLDER "common.js",  PAGE_FOLDER "flame_tree.js",
                                      PAGE_FOLDER "flame.js",   PAGE_FOLDER "table.js",
                                      PAGE_FOLDER "details.js", PAGE_FOLDER "main.js"};

/* JSON has '<' only inside strings. Without it, no name can close the script element. */
static void write_inert_report(const ExportRequest *request, FILE *out)
{
    char *text = NULL;
    size_t size = 0;
    JsonWriter json = {.out = open_memstream(&text, &size)};
    if (!json.out)
        memory_exhausted();
    page_write_report(request, &json, NULL);
    if (fclose(json.out) != 0)
        memory_exhausted();
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '<')
            fputs("\\u003c", out);
        else
            fputc(text[i], out);
    }
    free(text);
}

void page_write(const ExportRequest *request, FILE *out)
{
    const char *rest = embedded_find(PAGE_FOLDER "index.html")->data;
    for (const char *slot; (slot = strstr(rest, "{{")); rest = strstr(slot, "}}") + 2) {
        fwrite(rest, 1, (size_t)(slot - rest), out);
        if (string_starts_with(slot, "{{style}}"))
            fputs(embedded_find(PAGE_FOLDER "style.css")->data, out);
        else if (string_starts_with(slot, "{{scripts}}"))
            for (size_t i = 0; i < COUNT_OF(scripts); i++)
                fputs(embedded_find(scripts[i])->data, out);
        else if (request)
            write_inert_report(request, out);
    }
    fputs(rest, out);
}
