/* Draws a picture, and passes it through stb's PNG and JPEG codecs and its resizer. The argument is
 * the number of threads that each do so. */
#ifndef __clang_analyzer__ /* the linter is not for stb's own code */
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_PERLIN_IMPLEMENTATION
#endif
#include <stb/stb_image.h>
#include <stb/stb_image_resize.h>
#include <stb/stb_image_write.h>
#include <stb/stb_perlin.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SIDE = 768,
    CHANNELS = 3,
    BYTES = SIDE * SIDE * CHANNELS,
    MOST_THREADS = 16
};

typedef struct {
    unsigned char bytes[2 * BYTES];
    int size;
} Encoded;

static void append(void *context, void *bytes, int size)
{
    Encoded *encoded = context;
    memcpy(encoded->bytes + encoded->size, bytes, (size_t)size);
    encoded->size += size;
}

static void decode(Encoded *encoded, unsigned char *pixels)
{
    int width, height, channels;
    unsigned char *decoded =
        stbi_load_from_memory(encoded->bytes, encoded->size, &width, &height, &channels, CHANNELS);
    memcpy(pixels, decoded, BYTES);
    stbi_image_free(decoded);
    encoded->size = 0;
}

static void *process(void *unused)
{
    unsigned char *pixels = malloc(BYTES), *small = malloc(BYTES);
    Encoded *encoded = calloc(1, sizeof *encoded);
    for (int i = 0; i < BYTES; i++) {
        int column = i / CHANNELS % SIDE, row = i / CHANNELS / SIDE;
        float noise = stb_perlin_fbm_noise3((float)column / 90, (float)row / 90,
                                            (float)(i % CHANNELS), 2, 0.5F, 2);
        pixels[i] = (unsigned char)(128 + 80 * noise);
    }
    stbi_write_png_to_func(append, encoded, SIDE, SIDE, CHANNELS, pixels, 0);
    decode(encoded, pixels);
    for (int quality = 50; quality < 100; quality += 15) {
        stbi_write_jpg_to_func(append, encoded, SIDE, SIDE, CHANNELS, pixels, quality);
        decode(encoded, pixels);
        stbir_resize_uint8_srgb(pixels, SIDE, SIDE, 0, small, SIDE / 3, SIDE / 3, 0, CHANNELS,
                                STBIR_ALPHA_CHANNEL_NONE, 0);
    }
    free(encoded);
    free(small);
    free(pixels);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[MOST_THREADS];
    int count = argc > 1 ? atoi(argv[1]) % MOST_THREADS : 1;
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, process, NULL);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}
