/* What kinematics says of a field: attitude follows the body rates, whichever message gave them last, position
 * follows velocity, and a quaternion has length 1. */
#include "linear.h"
#include "rotation.h"
#include "steps.h"

#define ATTITUDE 30
#define ATTITUDE_QUATERNION 31
#define LOCAL_POSITION_NED 32
#define FIRST_FLOAT 4 /* in these three, after the time in milliseconds */
#define LONGEST_INTERVAL 4000

static int64_t float_at(const uint8_t *payload, int offset) {
    int64_t value;
    to_linear(&value, load(payload + offset, 4), (field){.size = 4, .kind = FLOAT});
    return value;
}

static void read_turns(int64_t *out, int count, const uint8_t *floats, int bound) {
    for (int i = 0; i < count; i++)
        out[i] = clamp(float_at(floats, 4 * i) >> (FLOAT_POINT - TURN_POINT), bound * TURN_ONE);
}

static int64_t from_turn(int64_t x) { return shifted(x, FLOAT_POINT - TURN_POINT); }

/* Milliseconds since `before`, or 0 if that is unknown or too long to matter. */
static int64_t interval_since(uint64_t before, const uint8_t *payload) {
    return clamp((int64_t)load(payload, 4) - (int64_t)before, LONGEST_INTERVAL) % LONGEST_INTERVAL;
}

static guide position_guide(const uint8_t *old, int index, const uint8_t *payload) {
    int at = FIRST_FLOAT + 4 * (index % 3);
    int64_t interval = interval_since(load(old, 4), payload), speed = float_at(old, at + 12);
    int64_t expected = clamp(float_at(old, at) + speed / 1000 * interval, LIMIT);
    if (index < 3) return (guide){.given = true, .value = expected};
    int64_t miss = clamp(float_at(payload, at) - expected, LIMIT / 1000);
    return (guide){.given = true, .value = speed, .trend = interval ? miss * 1000 / interval : 0};
}

static quaternion read_rotation(const uint8_t *payload, bool angles) {
    quaternion q;
    read_turns(q.part, angles ? 3 : 4, payload + FIRST_FLOAT, angles ? 8 : 1);
    return angles ? mvc_from_angles(q.part) : q;
}

/* Carries the sender's attitude forward to this frame's time, in the form that the message has. */
static void expect_attitude(coding *now, const uint8_t *payload, bool angles) {
    const attitude *known = &now->sender->attitude;
    int64_t interval = interval_since(known->time, payload), turn[3];
    for (int axis = 0; axis < 3; axis++) turn[axis] = clamp(known->rate[axis] * interval / 1000, 2 * TURN_ONE);
    quaternion q = now->expected_rotation = mvc_turned(known->rotation, turn);
    if (angles) {
        mvc_to_angles(now->expected, q);
        return;
    }
    quaternion last = read_rotation(now->old, false);
    int64_t agreement = 0;
    for (int i = 0; i < 4; i++) agreement += q.part[i] * last.part[i];
    for (int i = 0; i < 4; i++) now->expected[i] = agreement < 0 ? -q.part[i] : q.part[i];
}

static guide attitude_guide(coding *now, int index, const uint8_t *payload, bool angles) {
    attitude *known = &now->sender->attitude;
    int parts = angles ? 3 : 4;
    int64_t interval = interval_since(known->time, payload);
    bool same = known->time == load(payload, 4);
    if (index < parts) {
        if (!now->expecting) expect_attitude(now, payload, angles);
        now->expecting = true;
        return (guide){.given = true, .same_moment = same, .value = from_turn(now->expected[index])};
    }
    if (now->expecting) mvc_turn_between(now->expected, now->expected_rotation, read_rotation(payload, angles));
    now->expecting = false;
    int64_t miss = interval ? now->expected[index - parts] * 1000 / interval : 0;
    return (guide){
        .given = true, .same_moment = same, .value = from_turn(known->rate[index - parts]), .trend = from_turn(miss)};
}

guide mvc_guide(coding *now, field f, const uint8_t *payload) {
    uint32_t id = now->stream->id;
    int index = (f.offset - FIRST_FLOAT) / 4;
    if (f.kind == MILLISECONDS || f.kind == MICROSECONDS)
        return (guide){.given = true, .value = now->sender->clock * WHOLE / (f.kind == MILLISECONDS ? 1000 : 1)};
    if (f.ends_quaternion) {
        int64_t parts[3];
        read_turns(parts, 3, payload + f.offset - 12, 1);
        int64_t size = from_turn(mvc_fourth_part(parts));
        return (guide){.given = true, .value = float_at(now->old, f.offset) < 0 ? -size : size};
    }
    if (f.kind != FLOAT) id = 0;
    if (id == LOCAL_POSITION_NED && index < 6 && now->stream->frames) return position_guide(now->old, index, payload);
    if (now->sender->attitude.time && ((id == ATTITUDE && index < 6) || (id == ATTITUDE_QUATERNION && index < 7)))
        return attitude_guide(now, index, payload, id == ATTITUDE);
    return f.quantity ? mvc_quantity_guide(now->sender, f) : (guide){0};
}

void mvc_motion_learn(coding *now, const uint8_t *payload) {
    uint32_t id = now->stream->id;
    if (id != ATTITUDE && id != ATTITUDE_QUATERNION) return;
    attitude *known = &now->sender->attitude;
    known->time = (uint32_t)load(payload, 4);
    known->rotation = read_rotation(payload, id == ATTITUDE);
    read_turns(known->rate, 3, payload + FIRST_FLOAT + (id == ATTITUDE ? 12 : 16), 64);
}
