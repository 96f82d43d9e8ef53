// Rigid body physics with Box2D: boxes and balls fall into a bin.
#include "common.h"
#include <Box2D/Box2D.h>

// C libraries round these differently, and the simulation would magnify the difference.
extern "C" float sinf(float angle) {
    const double pi = 3.141592653589793;
    double turns = rint(angle / pi), x = angle - turns * pi, square = x * x;
    double sine = x * (1 + square * (-1. / 6 + square * (1. / 120 + square * (-1. / 5040 + square * (1. / 362880)))));
    return int(turns) & 1 ? -sine : sine;
}

extern "C" float cosf(float angle) { return sinf(angle + b2_pi / 2); }

static void add_bin(b2World &world) {
    const b2Vec2 corners[] = {{-16, 80}, {-12, 0}, {12, 0}, {16, 80}};
    b2ChainShape walls;
    walls.CreateChain(corners, 4);
    b2BodyDef definition;
    world.CreateBody(&definition)->CreateFixture(&walls, 0);
}

static void add_body(b2World &world, int place) {
    b2BodyDef definition;
    definition.type = b2_dynamicBody;
    definition.position.Set(1.4f * (place % 16) - 10.5f, 1 + 1.4f * (place / 16));
    definition.angle = next_random() % 314 / 100.0f;
    b2Body *body = world.CreateBody(&definition);
    float size = 0.3f + next_random() % 30 / 100.0f;
    b2PolygonShape box;
    box.SetAsBox(size, 0.4f);
    b2CircleShape ball;
    ball.m_radius = size;
    body->CreateFixture(next_random() % 3 ? static_cast<b2Shape *>(&box) : &ball, 1);
}

int main(int argc, char **argv) {
    for (int rounds = start(argc, argv); rounds--;) {
        b2World world({0, -10});
        add_bin(world);
        for (int place = 0; place < 320; place++) add_body(world, place);
        for (int step = 0; step < 300; step++) world.Step(1 / 60.0f, 8, 3);
        for (b2Body *body = world.GetBodyList(); body; body = body->GetNext())
            mix(int64_t(1000 * body->GetPosition().x) + int64_t(1000 * body->GetPosition().y));
    }
    return finish();
}
