/* Lossy WebP encoding and decoding of pictures with gradients, edges and grain. */
#include "common.h"
#include <src/webp/decode.h>
#include <src/webp/encode.h>

enum { WIDTH = 1024, HEIGHT = 768, STRIDE = 3 * WIDTH };

static void paint_disc(uint8_t *pixels, int radius) {
    int center_x = next_random() % WIDTH, center_y = next_random() % HEIGHT;
    uint32_t color = next_random(), grain = (1 << next_random() % 6) - 1;
    for (int y = center_y - radius; y < center_y + radius; y++)
        for (int x = center_x - radius; x < center_x + radius; x++) {
            int distance = (x - center_x) * (x - center_x) + (y - center_y) * (y - center_y);
            if (x < 0 || x >= WIDTH || y < 0 || y >= HEIGHT || distance > radius * radius) continue;
            int shade = 96 * distance / (radius * radius) + (next_random() & grain);
            for (int c = 0; c < 3; c++) pixels[y * STRIDE + 3 * x + c] = (color >> 8 * c & 127) + shade;
        }
}

int main(int argc, char **argv) {
    int rounds = start(argc, argv);
    uint8_t *pixels = calloc(HEIGHT, STRIDE), *decoded = malloc(HEIGHT * STRIDE);
    while (rounds--) {
        for (int i = 0; i < 150; i++) paint_disc(pixels, 8 + next_random() % 80);
        uint8_t *packed;
        size_t size = WebPEncodeRGB(pixels, WIDTH, HEIGHT, STRIDE, 75, &packed);
        for (int i = 0; i < 6; i++)
            require(WebPDecodeRGBInto(packed, size, decoded, HEIGHT * STRIDE, STRIDE) != NULL);
        mix(size);
        mix_bytes(decoded, HEIGHT * STRIDE);
        WebPFree(packed);
    }
    return finish();
}
