#include "layout.h"

#include <string.h>

#define MESSAGE(id, extra, shortest, longest, system, component, ...) {id, extra, shortest, longest, __VA_ARGS__},

static const layout LAYOUTS[] = {
#include "../mavlink/messages.inc"
};

/* `fields` is a run of letters, each with an optional count, or = and letters for its quantity and unit. A size of 0
 * makes the count the size of one field. */
static const field LETTERS['y' + 1] = {
    ['B'] = {.size = 1, .kind = UNSIGNED},     ['b'] = {.size = 1, .kind = SIGNED},
    ['H'] = {.size = 2, .kind = UNSIGNED},     ['h'] = {.size = 2, .kind = SIGNED},
    ['I'] = {.size = 4, .kind = UNSIGNED},     ['i'] = {.size = 4, .kind = SIGNED},
    ['Q'] = {.size = 8, .kind = UNSIGNED},     ['q'] = {.size = 8, .kind = SIGNED},
    ['f'] = {.size = 4, .kind = FLOAT},        ['n'] = {.size = 4, .kind = FLOAT, .ends_quaternion = true},
    ['m'] = {.size = 4, .kind = MILLISECONDS}, ['u'] = {.size = 4, .kind = MICROSECONDS},
    ['U'] = {.size = 8, .kind = MICROSECONDS}, ['s'] = {.size = 0, .kind = TEXT},
    ['y'] = {.size = 0, .kind = BYTES},        ['p'] = {.size = 4, .kind = SETTING},
};

const layout *mvc_layout(uint32_t id) {
    static const layout unknown = {.fields = ""};
    const layout *found = LAYOUTS;
    for (size_t count = sizeof LAYOUTS / sizeof *LAYOUTS; count > 1; count -= count / 2)
        if (found[count / 2].id <= id) found += count / 2;
    return found->id == id ? found : &unknown;
}

int mvc_layout_fields(field fields[MAX_PAYLOAD], const layout *message) {
    int count = 0, offset = 0;
    for (const char *at = message->fields; *at;) {
        field next = LETTERS[(uint8_t)*at];
        int repeats = 0;
        for (at++; *at >= '0' && *at <= '9'; at++) repeats = 10 * repeats + *at - '0';
        repeats = greater(repeats, 1);
        if (*at == '=') {
            next.quantity = (uint8_t)(at[1] - 'A' + 1);
            next.unit = (uint8_t)(at[2] - 'A');
            at += 3;
        }
        if (!next.size) {
            next.size = (uint8_t)repeats;
            repeats = 1;
        }
        for (; repeats--; offset += next.size) {
            next.offset = (uint8_t)offset;
            fields[count++] = next;
        }
    }
    if (count && fields[0].kind == SETTING) { /* it follows the name and the type */
        field setting = fields[0];
        memmove(fields, fields + 1, (size_t)(count - 1) * sizeof *fields);
        fields[count - 1] = setting;
    }
    return count;
}

static bool starts_with(const uint8_t *bytes, int size, const char *word) {
    for (; *word; word++, bytes++, size--)
        if (!size || (*bytes >= 'a' && *bytes <= 'z' ? *bytes - 'a' + 'A' : *bytes) != *word) return false;
    return true;
}

static bool names_a_secret(const uint8_t *payload, int length) {
    static const char *const WORDS[] = {SECRET_WORDS};
    for (size_t i = 0; i < sizeof WORDS / sizeof *WORDS; i++)
        for (int at = 0; at < length; at++)
            if (starts_with(payload + at, length - at, WORDS[i])) return true;
    return false;
}

handling mvc_handling(const uint8_t *whole) {
    const layout *message = mvc_layout(mavlink_id(whole));
    const uint8_t *payload = mavlink_payload(whole);
    int length = mavlink_length(whole);
    if (message->handling == PARAMETER) return names_a_secret(payload, length) ? SECRET : ORDINARY;
    if (message->handling != RELAYED) return (handling)message->handling;
    int present = lesser(length - message->instance_offset, message->instance_size);
    return present <= 0 || all_zero(payload + message->instance_offset, present) ? ORDINARY : OUTSIDER;
}
