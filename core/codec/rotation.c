#include "rotation.h"

#define STEPS 28
#define PI 843314857
#define CORDIC_SHRINK 163008219 /* undoes the growth of a vector over all steps */

static int64_t times(int64_t a, int64_t b) { return (a * b) >> TURN_POINT; }

static int64_t root(int64_t square) {
    int64_t x = power(top_bit(square) / 2 + 1);
    for (int i = 0; i < 6; i++) x = (x + square / x + 1) / 2;
    return x;
}

/* CORDIC. Turns (x, y) by the angle z, or if `level`, turns it onto the x axis and adds its angle to z. */
static void cordic(int64_t *along, int64_t *across, int64_t *angle, bool level) {
    static const int32_t ARCTANGENTS[] = {210828714, 124459457, 65760959, 33381290, 16755422,
                                          8385879,   4193963,   2097109,  1048571,  524287};
    int32_t x = (int32_t)*along, y = (int32_t)*across, z = (int32_t)*angle;
    if (level ? x < 0 : magnitude(z) > PI / 2) {
        z += (level ? y >= 0 : z < 0) ? PI : -PI;
        x = -x;
        y = -y;
    }
    for (int i = 0; i < STEPS; i++) {
        int32_t sign = (level ? y < 0 : z >= 0) ? 1 : -1, rise = sign * (x >> i);
        x -= sign * (y >> i);
        y += rise;
        z -= sign * (i < 10 ? ARCTANGENTS[i] : 1 << (TURN_POINT - i));
    }
    *along = x;
    *across = y;
    *angle = z;
}

static quaternion product(quaternion a, quaternion b) {
    const int64_t *p = a.part, *q = b.part;
    return (quaternion){{
        (p[0] * q[0] - p[1] * q[1] - p[2] * q[2] - p[3] * q[3]) >> TURN_POINT,
        (p[0] * q[1] + p[1] * q[0] + p[2] * q[3] - p[3] * q[2]) >> TURN_POINT,
        (p[0] * q[2] - p[1] * q[3] + p[2] * q[0] + p[3] * q[1]) >> TURN_POINT,
        (p[0] * q[3] + p[1] * q[2] - p[2] * q[1] + p[3] * q[0]) >> TURN_POINT,
    }};
}

quaternion mvc_from_angles(const int64_t angles[3]) {
    quaternion q = {{TURN_ONE}};
    for (int axis = 2; axis >= 0; axis--) {
        quaternion about = {{CORDIC_SHRINK}};
        int64_t half = angles[axis] / 2;
        cordic(&about.part[0], &about.part[1 + axis], &half, false);
        q = product(q, about);
    }
    return q;
}

void mvc_to_angles(int64_t angles[3], quaternion q) {
    int64_t w = q.part[0], x = q.part[1], y = q.part[2], z = q.part[3];
    int64_t along[3] = {TURN_ONE - 2 * (times(x, x) + times(y, y)), 0, TURN_ONE - 2 * (times(y, y) + times(z, z))};
    int64_t across[3] = {2 * (times(w, x) + times(y, z)), 2 * (times(w, y) - times(z, x)),
                         2 * (times(w, z) + times(x, y))};
    for (int axis = 0; axis < 3; axis++) {
        if (axis == 1)
            along[1] = times(along[0], CORDIC_SHRINK); /* the length of roll's vector is the cosine of pitch */
        angles[axis] = 0;
        cordic(&along[axis], &across[axis], &angles[axis], true);
    }
}

quaternion mvc_turned(quaternion q, const int64_t turn[3]) {
    q = product(q, (quaternion){{TURN_ONE, turn[0] / 2, turn[1] / 2, turn[2] / 2}});
    int64_t square = 1;
    for (int i = 0; i < 4; i++) square += q.part[i] * q.part[i];
    int64_t length = root(square);
    for (int i = 0; i < 4; i++) q.part[i] = q.part[i] * TURN_ONE / length;
    return q;
}

void mvc_turn_between(int64_t turn[3], quaternion from, quaternion to) {
    from.part[0] = -from.part[0];
    quaternion step = product(from, to);
    for (int axis = 0; axis < 3; axis++) turn[axis] = (step.part[0] < 0 ? -2 : 2) * step.part[1 + axis];
}

int64_t mvc_fourth_part(const int64_t part[3]) {
    int64_t square = TURN_ONE * TURN_ONE - part[0] * part[0] - part[1] * part[1] - part[2] * part[2];
    return square > 0 ? root(square) : 0;
}
