/* Many messages report the same quantity, in their own units. A sender's latest word on each guides the next. */
#include "linear.h"
#include "steps.h"

#define HALF_TURN 863554413089 /* pi, at FLOAT_POINT */

typedef struct {
    ratio to_base, from_base;
    bool compass; /* it goes from 0 to a whole turn, and not half a turn each way */
} unit;

/* In the order of UNITS in tools/codec_messages.py. */
static const unit UNITS[] = {
    {{1 << 29, 29}, {1 << 29, 29}, false},       {{687194767, 36}, {100 << 23, 23}, false},
    {{1099511628, 40}, {1000 << 20, 20}, false}, {{1199381129, 36}, {961263669, 24}, false},
    {{1199381129, 36}, {961263669, 24}, true},   {{767603923, 42}, {750987241, 17}, true},
    {{1 << 29, 41}, {1 << 29, 17}, false},       {{-(1 << 29), 29}, {-(1 << 29), 29}, false},
};

static ratio at_point(ratio k, field f, int sign) {
    k.shift += f.kind == FLOAT ? 0 : sign * (FLOAT_POINT - INTEGER_POINT);
    return k;
}

guide mvc_quantity_guide(const sender *from, field f) {
    int64_t value = from->quantities[f.quantity - 1];
    const unit *in = &UNITS[f.unit];
    if (in->compass && value < 0) value += 2 * HALF_TURN;
    return (guide){.given = value != 0, .value = scaled(value, at_point(in->from_base, f, 1))};
}

void mvc_quantity_learn(sender *from, field f, uint64_t bits) {
    int64_t value;
    const unit *in = &UNITS[f.unit];
    if (!to_linear(&value, bits, f) || !value) return;
    value = scaled(value, at_point(in->to_base, f, -1));
    from->quantities[f.quantity - 1] = in->compass && value > HALF_TURN ? value - 2 * HALF_TURN : value;
}
