#include "mavsec_mavlink.h"

#define NONE MAVLINK_NO_TARGET
#define MESSAGE(id, extra, shortest, longest, system, component, ...) {id, extra, shortest, longest, system, component},

const mavlink_definition *mavlink_built_in(size_t *count) {
    static const mavlink_definition BUILT_IN[] = {
#include "messages.inc"
    };
    *count = sizeof BUILT_IN / sizeof *BUILT_IN;
    return BUILT_IN;
}

const mavlink_definition *mavlink_find(uint32_t id, const mavlink_definition *definitions, size_t count) {
    for (; count > 1; count -= count / 2)
        if (definitions[count / 2].id <= id) definitions += count / 2;
    return count && definitions->id == id ? definitions : NULL;
}
