#include "tui/widgets/draw.h"

#include "engine/base/utf8.h"

#include <ctype.h>
#include <math.h>

Figure format_share(double share)
{
    Figure figure;
    if (share > 0 && share < 0.0005)
        snprintf(figure.text, sizeof figure.text, "<0.1%%");
    else
        snprintf(figure.text, sizeof figure.text, "%.*f%%", share < 0.9995, share * 100);
    return figure;
}

bool name_is_legible_in(const char *name, int columns)
{
    enum {
        LEAST_OF_A_CUT_NAME = 8
    };
    return columns >= MIN(text_width(name), LEAST_OF_A_CUT_NAME);
}

void draw_bar(Canvas row, Style style, double share)
{
    static const char *const ends[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    int eighths = share > 0 ? (int)lround(fmin(share, 1) * row.width * 8) : 0;
    canvas_fill(canvas_part(row, 0, 0, eighths / 8, 1), style, "█");
    canvas_text(row, eighths / 8, 0, style, ends[eighths % 8]);
}

void draw_columns(Canvas canvas, Style style, const double *values, int count)
{
    static const char *const tops[] = {"", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    double largest = 0;
    for (int x = 0; x < count; x++)
        largest = fmax(largest, values[x]);
    for (int x = 0; x < count; x++) {
        int eighths = values[x] > 0 ? (int)ceil(values[x] / largest * canvas.height * 8) : 0;
        for (int y = canvas.height - 1; y >= 0 && eighths > 0; y--, eighths -= 8)
            canvas_text(canvas, x, y, style, tops[MIN(eighths, 8)]);
    }
}

int draw_rule(Canvas row, const char *title)
{
    canvas_fill(canvas_row(row, 0), ROLE_BORDER, "─");
    if (!title || !*title)
        return 1;
    canvas_text(row, 1, 0, ROLE_TITLE, " ");
    int x = canvas_text_squeezed(row, 2, 0, row.width - 4, ROLE_TITLE, title);
    return canvas_text(row, x, 0, ROLE_TITLE, " ");
}

Canvas draw_box(Canvas canvas, const char *title)
{
    int right = canvas.width - 1, bottom = canvas.height - 1;
    canvas_fill(canvas, ROLE_TEXT, " ");
    canvas_fill(canvas_part(canvas, 0, 0, 1, canvas.height), ROLE_BORDER, "│");
    canvas_fill(canvas_part(canvas, right, 0, 1, canvas.height), ROLE_BORDER, "│");
    draw_rule(canvas_inset(canvas_row(canvas, 0), 1), title);
    draw_rule(canvas_row(canvas, bottom), NULL);
    canvas_text(canvas, 0, 0, ROLE_BORDER, "╭");
    canvas_text(canvas, right, 0, ROLE_BORDER, "╮");
    canvas_text(canvas, 0, bottom, ROLE_BORDER, "╰");
    canvas_text(canvas, right, bottom, ROLE_BORDER, "╯");
    return canvas_part(canvas, 1, 1, right - 1, bottom - 1);
}

int wrap_line(const char *text, int width, const char **rest)
{
    const char *at = text, *last_space = NULL;
    for (int used = 0; *at && *at != '\n';) {
        uint32_t character;
        char glyph[5] = {0};
        size_t size = utf8_decode(at, strnlen(at, 4), &character);
        memcpy(glyph, at, size);
        used += text_width(glyph);
        if (*at == ' ' && at > text)
            last_space = at;
        if (used > width && at > text) {
            *rest = last_space ? last_space + strspn(last_space, " ") : at;
            return (int)((last_space ? last_space : at) - text);
        }
        at += size;
    }
    *rest = at + (*at == '\n');
    return (int)(at - text);
}

int draw_paragraph(Canvas canvas, int y, Style style, const char *text)
{
    int rows = 0;
    for (const char *rest; *text; text = rest)
        canvas_textf(canvas, 0, y + rows++, style, "%.*s", wrap_line(text, canvas.width, &rest),
                     text);
    return rows;
}

/* The engine's messages start in lower case and have no full stop. */
static char *as_sentence(const char *text)
{
    size_t length = strlen(text), first_word = strspn(text, "abcdefghijklmnopqrstuvwxyz'");
    char *sentence =
        string_format("%s%s", text, length && !strchr(".?", text[length - 1]) ? "." : "");
    bool starts_with_key = first_word == 1 && text[0] != 'a'; /* whose case matters */
    if (text[first_word] == ' ' && !starts_with_key && !string_starts_with(text, "callsight"))
        sentence[0] = (char)toupper((unsigned char)sentence[0]);
    return sentence;
}

void draw_explanation(Canvas canvas, const char *cause, const char *next_step)
{
    char *first = as_sentence(cause), *second = as_sentence(next_step ? next_step : "");
    int width = MIN(MIN(canvas.width - 4, 68), MAX(text_width(first), text_width(second)));
    Canvas column = canvas_part(canvas, (canvas.width - width) / 2, 0, width, canvas.height);
    Canvas measure = canvas_part(column, 0, 0, width, 0);
    int rows = draw_paragraph(measure, 0, ROLE_TEXT, first) + 1;
    int y = MAX(0, (canvas.height - rows - draw_paragraph(measure, 0, ROLE_TEXT, second)) * 2 / 5);
    draw_paragraph(column, y, ROLE_STRONG, first);
    draw_paragraph(column, y + rows, ROLE_TEXT, second);
    free(first);
    free(second);
}
