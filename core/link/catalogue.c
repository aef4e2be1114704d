#include "catalogue.h"

#define FTP_OPCODE 6
#define FTP_REPLY 128
#define LOCAL_SETPOINT 84
#define LOCAL_FRAME 52
#define LOCAL_OFFSET 7
#define BODY_OFFSET 9

/* Sent to a vehicle: the frame moves it; the frame is a change since the one before, so none can stand for another. */
enum { STEERS = 1, ADDS = 2 };

/* The spans of the payload name the instance: frames that differ there do not replace each other. */
typedef struct {
    uint16_t id;
    uint8_t kind, flags;
    struct {
        uint8_t at, size;
    } spans[3];
} row;

static const row ROWS[] = {
#include "catalogue.inc"
};

/* Runs of fields that a sender may leave unset. A control replaces another only if both set the same ones. */
typedef enum { NOT_A_NUMBER, LARGEST_SIGNED, LARGEST, LARGEST_OR_ZERO } blank;
static const struct {
    uint16_t id;
    uint8_t at, count, blank;
} OPTIONAL[] = {
    {69, 0, 4, LARGEST_SIGNED}, {70, 0, 8, LARGEST},       {70, 18, 10, LARGEST_OR_ZERO}, {82, 4, 8, NOT_A_NUMBER},
    {84, 4, 11, NOT_A_NUMBER},  {86, 12, 9, NOT_A_NUMBER}, {139, 8, 8, NOT_A_NUMBER},     {282, 4, 7, NOT_A_NUMBER},
    {284, 0, 7, NOT_A_NUMBER},  {287, 4, 4, NOT_A_NUMBER}, {288, 4, 4, NOT_A_NUMBER},
};

uint32_t field(const uint8_t *frame, size_t at, size_t size) {
    size_t length = mavlink_length(frame);
    return at < length ? load(mavlink_payload(frame) + at, fewer(size, length - at)) : 0;
}

static uint32_t with_byte(uint32_t sum, uint32_t value) { return fnv1a(sum, &(uint8_t){(uint8_t)value}, 1); }

uint32_t parameter_name(const uint8_t *frame) {
    uint32_t id = mavlink_id(frame), sum = 1;
    size_t at = id == ID_PARAM_VALUE ? 8 : id == ID_PARAM_SET ? 6 : 4;
    for (size_t i = 0; i < 16 && field(frame, at + i, 1); i++) sum = with_byte(sum, field(frame, at + i, 1));
    return sum;
}

static const row *find(uint32_t id) {
    static const row unknown = {.kind = OTHER};
    size_t low = 0, high = COUNT(ROWS);
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ROWS[middle].id == id) return &ROWS[middle];
        if (ROWS[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return &unknown;
}

static bool is_unset(const uint8_t *frame, size_t at, size_t index, blank form) {
    if (form == NOT_A_NUMBER) return (field(frame, at + 4 * index, 4) & 0x7FFFFFFF) > 0x7F800000;
    uint32_t value = field(frame, at + 2 * index, 2);
    return value == (form == LARGEST_SIGNED ? 0x7FFF : 0xFFFF) || (form == LARGEST_OR_ZERO && !value);
}

static uint32_t instance_of(const uint8_t *frame, const row *known) {
    uint32_t sum = 1;
    for (size_t i = 0; i < COUNT(known->spans); i++)
        for (size_t j = 0; j < known->spans[i].size; j++) sum = with_byte(sum, field(frame, known->spans[i].at + j, 1));
    for (size_t i = 0; known->kind == CONTROL && i < COUNT(OPTIONAL); i++)
        for (size_t j = 0; OPTIONAL[i].id == known->id && j < OPTIONAL[i].count; j++)
            sum = with_byte(sum, is_unset(frame, OPTIONAL[i].at, j, OPTIONAL[i].blank));
    return sum;
}

/* The id and the sender stand whole, so that no outsider's choice of an instance can pose as another stream. */
static uint64_t key(const meaning *m, uint32_t instance) {
    return (uint64_t)(m->id + 1) << 39 | (uint64_t)m->sender << 23 | ((instance ^ instance >> 23) & 0x7FFFFF);
}

meaning meaning_of(const uint8_t *frame, bool uplink) {
    uint32_t id = mavlink_id(frame);
    const row *known = find(id);
    meaning m = {
        .id = id,
        .sender = (uint16_t)(mavlink_system(frame) << 8 | mavlink_component(frame)),
        .kind = known->kind,
        .is_signed = mavlink_signed(frame),
        .steers = known->kind == CONTROL || (uplink && known->flags & STEERS),
        /* A correction says when it was observed, so a receiver knows its age. */
        .fresh = (uplink && known->kind != CORRECTION) || id == ID_ATTITUDE || id == ID_POSITION,
    };
    if (id == ID_FTP && field(frame, FTP_OPCODE, 1) >= FTP_REPLY) m.kind = BULK;
    if (m.kind == STATE && uplink && known->flags & ADDS) m.kind = OTHER;
    uint32_t from = id == LOCAL_SETPOINT ? field(frame, LOCAL_FRAME, 1) : 0;
    bool relative = from == LOCAL_OFFSET || from == BODY_OFFSET;
    if (m.kind == HEARTBEAT || m.kind == STATE || (m.kind == CONTROL && !relative))
        m.stream = key(&m, instance_of(frame, known));
    return m;
}

uint64_t order_of(const meaning *m, const uint8_t *frame) {
    if (is_ordered(m)) return (uint64_t)m->sender + 1;
    if (m->id == ID_PARAM_VALUE) return key(m, parameter_name(frame));
    return m->kind == OTHER || m->id == ID_STATUSTEXT ? key(m, 0) : m->stream;
}

float lifetime_of(const meaning *m) {
    if (is_harmless(m)) return HARMLESS_LIFETIME;
    return m->steers ? STEERING_LIFETIME : m->fresh || is_urgent(m) ? COMMAND_LIFETIME : TELEMETRY_LIFETIME;
}
