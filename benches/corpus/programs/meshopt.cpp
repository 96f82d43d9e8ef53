// Decodes a compressed terrain mesh with meshoptimizer, as a glTF viewer does.
#include "common.h"
#include <meshoptimizer.h>
#include <vector>

constexpr unsigned SIDE = 256, VERTICES = SIDE * SIDE, INDICES = 6 * (SIDE - 1) * (SIDE - 1);
using Bytes = std::vector<uint8_t>;

// A compressed vertex attribute, and the filter that restores its values.
struct Attribute {
    size_t stride;
    void (*filter)(void *, size_t, size_t);
    Bytes packed;

    Attribute(const Bytes &values, size_t stride, decltype(filter) filter)
        : stride(stride), filter(filter), packed(meshopt_encodeVertexBufferBound(VERTICES, stride)) {
        packed.resize(meshopt_encodeVertexBuffer(packed.data(), packed.size(), values.data(), VERTICES, stride));
    }

    void decode(Bytes &out) const {
        require(meshopt_decodeVertexBuffer(out.data(), VERTICES, stride, packed.data(), packed.size()) == 0);
        if (filter) filter(out.data(), VERTICES, stride);
        mix_bytes(out.data(), VERTICES * stride);
    }
};

static std::vector<Attribute> make_attributes() {
    std::vector<float> positions, normals;
    Bytes colors, position_bytes(12 * VERTICES), normal_bytes(4 * VERTICES);
    float height = 0, slope = 0;
    for (unsigned i = 0; i < VERTICES; i++) {
        slope = 0.9f * slope + (int(next_random() % 201) - 100) / 500.0f;
        height += slope;
        positions.insert(positions.end(), {float(i % SIDE), height, float(i / SIDE)});
        normals.insert(normals.end(), {-slope, 1, 0.25f, 0});
        colors.insert(colors.end(), {uint8_t(int(height)), uint8_t(120 + next_random() % 16), 40, 255});
    }
    meshopt_encodeFilterExp(position_bytes.data(), VERTICES, 12, 15, positions.data(), meshopt_EncodeExpSharedVector);
    meshopt_encodeFilterOct(normal_bytes.data(), VERTICES, 4, 8, normals.data());
    return {{position_bytes, 12, meshopt_decodeFilterExp}, {normal_bytes, 4, meshopt_decodeFilterOct}, {colors, 4, nullptr}};
}

static Bytes pack_triangles() {
    std::vector<unsigned> indices;
    for (unsigned i = 0; i < VERTICES - SIDE; i++)
        if (i % SIDE != SIDE - 1) indices.insert(indices.end(), {i, i + SIDE, i + 1, i + 1, i + SIDE, i + SIDE + 1});
    Bytes packed(meshopt_encodeIndexBufferBound(INDICES, VERTICES));
    packed.resize(meshopt_encodeIndexBuffer(packed.data(), packed.size(), indices.data(), INDICES));
    return packed;
}

int main(int argc, char **argv) {
    int rounds = start(argc, argv);
    Bytes triangles = pack_triangles(), out(12 * VERTICES);
    while (rounds--) {
        std::vector<Attribute> attributes = make_attributes();
        for (int i = 0; i < 180; i++) {
            for (const Attribute &attribute : attributes) attribute.decode(out);
            require(meshopt_decodeIndexBuffer(out.data(), INDICES, 2, triangles.data(), triangles.size()) == 0);
            mix_bytes(out.data(), 2 * INDICES);
        }
    }
    return finish();
}
