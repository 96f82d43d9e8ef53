// Boolean operations and offsets of polygons with Clipper2, as in map and CAD tools.
#include "common.h"
#include <clipper2/clipper.h>

using namespace Clipper2Lib;

// Octagons with uneven corners, scattered so that many overlap.
static Paths64 make_polygons(int count) {
    static const int directions[8][2] = {{3, 0}, {2, 2}, {0, 3}, {-2, 2}, {-3, 0}, {-2, -2}, {0, -3}, {2, -2}};
    Paths64 polygons(count);
    for (Path64 &polygon : polygons) {
        int64_t x = next_random() % 100000, y = next_random() % 100000;
        for (auto [dx, dy] : directions) {
            int64_t radius = 200 + next_random() % 800;
            polygon.emplace_back(x + dx * radius, y + dy * radius);
        }
    }
    return polygons;
}

static void mix_paths(const Paths64 &paths) {
    mix(paths.size());
    for (const Path64 &path : paths)
        for (const Point64 &point : path) mix(point.x * 31 + point.y);
}

int main(int argc, char **argv) {
    for (int rounds = 3 * start(argc, argv); rounds--;) {
        Paths64 subject = make_polygons(700), clip = make_polygons(700);
        for (ClipType type : {ClipType::Intersection, ClipType::Union, ClipType::Difference, ClipType::Xor})
            mix_paths(BooleanOp(type, FillRule::NonZero, subject, clip));
        mix_paths(InflatePaths(subject, 300, JoinType::Miter, EndType::Polygon));
    }
    return finish();
}
