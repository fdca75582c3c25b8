#include "engine/import/source.h"

#include "engine/import/import.h"

#include <sys/stat.h>
#include <zlib.h>

enum {
    BLOCK_SIZE = 128 << 10,
    OPENING_SIZE = 1 << 20,
    WITH_GZIP_HEADER = 16 /* added to zlib's window bits */
};

typedef struct Unpacker {
    z_stream zlib;
    bool is_inside_member;
    unsigned char packed[BLOCK_SIZE];
} Unpacker;

static size_t read_block(Source *source, void *block, size_t size)
{
    if (!progress_report(source->progress, source->bytes_read, source->size, &source->failure))
        return 0;
    size_t got = fread(block, 1, size, source->stream);
    if (ferror(source->stream)) {
        error_from_errno(&source->failure, "cannot read the input");
        return 0;
    }
    source->bytes_read += got;
    return got;
}

/* A gzip file may be several, one after another. */
static size_t unpack_block(Source *source, char *block, size_t size)
{
    Unpacker *unpacker = source->unpacker;
    z_stream *zlib = &unpacker->zlib;
    zlib->next_out = (unsigned char *)block;
    zlib->avail_out = (unsigned)size;
    while (zlib->avail_out && !source->is_damaged) {
        if (!zlib->avail_in) {
            zlib->next_in = unpacker->packed;
            zlib->avail_in = (unsigned)read_block(source, unpacker->packed, BLOCK_SIZE);
        }
        if (!zlib->avail_in && !unpacker->is_inside_member)
            break;
        int status = inflate(zlib, Z_NO_FLUSH);
        unpacker->is_inside_member = status != Z_STREAM_END;
        if (status == Z_STREAM_END)
            inflateReset(zlib);
        else if (status != Z_OK)
            source->is_damaged = true;
    }
    return size - zlib->avail_out;
}

static void mend_line_ends(char *at, const char *end)
{
    for (; at < end; at++)
        if (*at == '\r')
            *at = '\n';
}

bool source_read_more(Source *source)
{
    size_t kept = span_length(source->unread);
    size_t room = MIN((size_t)BLOCK_SIZE, IMPORT_MAX_LINE - kept);
    if (source->has_ended || !room)
        return false;
    if (source->unread.at != source->window)
        memmove(source->window, source->unread.at, kept);
    char *block = source->window + kept;
    size_t got =
        source->is_gzipped ? unpack_block(source, block, room) : read_block(source, block, room);
    source->unread = (Span){source->window, block + got};
    if (source->ends_lines_with_cr)
        mend_line_ends(block, block + got);
    source->has_ended = got == 0;
    return got > 0;
}

static void start_unpacking(Source *source)
{
    Unpacker *unpacker = source->unpacker = NEW(Unpacker);
    if (inflateInit2(&unpacker->zlib, MAX_WBITS + WITH_GZIP_HEADER) != Z_OK)
        memory_exhausted();
    memcpy(unpacker->packed, source->unread.at, span_length(source->unread));
    unpacker->zlib.next_in = unpacker->packed;
    unpacker->zlib.avail_in = (unsigned)span_length(source->unread);
    source->unread.end = source->unread.at;
    source->is_gzipped = true;
}

void source_open(Source *source, FILE *stream, const Progress *progress)
{
    char *window = memory_resize(NULL, IMPORT_MAX_LINE, 1);
    *source = (Source){
        .unread = {window, window}, .stream = stream, .progress = progress, .window = window};
    struct stat status;
    if (fileno(stream) >= 0 && fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode))
        source->size = (uint64_t)status.st_size;
    source_read_more(source);
    if (span_starts_with(source->unread, "\x1f\x8b"))
        start_unpacking(source);
    while (span_length(source->unread) < OPENING_SIZE || !span_find(source->unread, "\n"))
        if (!source_read_more(source))
            break;
    source->ends_lines_with_cr = span_find(source->unread, "\r") &&
                                 !span_find(source->unread, "\n") &&
                                 !memchr(window, 0, span_length(source->unread));
    if (source->ends_lines_with_cr)
        mend_line_ends(window, source->unread.end);
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (span_starts_with(source->unread, byte_order_mark))
        source->unread.at += strlen(byte_order_mark);
}

void source_close(Source *source)
{
    if (source->unpacker)
        inflateEnd(&source->unpacker->zlib);
    free(source->unpacker);
    free(source->window);
}

bool source_next_line(Source *source, Span *line)
{
    Span *unread = &source->unread;
    bool is_too_long = false;
    const char *newline;
    while (!(newline = memchr(unread->at, '\n', span_length(*unread)))) {
        if (span_length(*unread) == IMPORT_MAX_LINE) {
            is_too_long = true;
            unread->at = unread->end;
        }
        if (!source_read_more(source))
            break;
    }
    if (span_is_empty(*unread) && !is_too_long)
        return false;
    static const char nul[1];
    *line =
        is_too_long ? (Span){nul, nul + 1} : (Span){unread->at, newline ? newline : unread->end};
    unread->at = newline ? newline + 1 : unread->end;
    source->line_number++;
    return true;
}
