/* Fuzzes the codec. Each round checks that awkward frames come back exactly, then feeds the trained decoder damaged
 * and random blocks. It goes on after nonsense, as it would for a peer that forges checks. */
#include "block.c"
#include "fuzzing.h"
#include "linear.h"

#define ROOM (MVC_MAX_FRAMES * (MAX_FRAME + MVC_MAX_LABEL) + MVC_MAX_OVERHEAD)
#define KINDS 12
#define BLOCKS 60
#define NONSENSE_BLOCKS 40

static uint64_t moment;
static unsigned long frames_coded, frames_from_nonsense;

static uint64_t changed(uint64_t bits, field f, uint32_t wildness) {
    /* Zeros, NaN, infinity, 1, a denormal, and the edges of the fixed-point range. */
    static const uint64_t EDGES[] = {
        0,          0x80000000, 0x7FC00000, 0x7F800000, 0x3F800000,       0xBF800000,       1,
        0x49FFFFFF, 0xC9FFFFFF, 0x4A000000, UINT64_MAX, 0x1FFFFFFFFFFFFF, 0x20000000000000, 0xFFE0000000000001,
        0x2C800000};
    switch (below(wildness)) {
    case 0:
        return EDGES[below(sizeof EDGES / sizeof *EDGES)];
    case 1:
        bits = (uint64_t)below(UINT32_MAX) << 32;
        bits |= below(UINT32_MAX);
        return bits >> below(64);
    case 2:
        return bits ^ (uint64_t)1 << (8 * f.size - 1);
    default:
        break;
    }
    if (f.kind == FLOAT && f.offset % 3 == 0) return to_float(((int64_t)below(400) - 200) * power(FLOAT_POINT) / 100);
    if (f.kind == MILLISECONDS || f.kind == MICROSECONDS) return moment += below(2) ? 100 + below(3) : 0;
    return bits + ((uint64_t)below(33) - 16) * (f.offset % 5 ? 1 : 1000);
}

static void start_kind(frame *f) {
    static const uint32_t IDS[] = {0,  2,   22,  23,  74,  233, 30,  31,    32,   33,
                                   83, 110, 246, 251, 253, 256, 331, 12901, 70000};
    *f = (frame){.v2 = below(4) != 0};
    f->id = below(3) ? IDS[below(sizeof IDS / sizeof *IDS)] : below(400);
    f->id &= f->v2 ? 0xFFFFFF : 0xFF;
    f->system = (uint8_t)below(below(4) ? 4 : 256);
    f->incompatible = f->v2 && !below(6) ? (uint8_t)below(4) : 0;
    f->length = (uint8_t)below(below(4) ? 48 : 256);
}

static size_t next_frame(uint8_t bytes[MAX_FRAME], frame *f, uint32_t wildness, uint32_t turnover) {
    field fields[MAX_PAYLOAD];
    if (!below(turnover)) start_kind(f);
    if (!below(wildness)) f->length = (uint8_t)below(f->length + 8u);
    int count = mvc_layout_fields(fields, mvc_layout(f->id));
    for (int at = count ? MAX_PAYLOAD : 0; at < f->length; at += 4)
        fields[count++] = (field){.offset = (uint8_t)at, .size = 4, .kind = at % 8 ? FLOAT : SIGNED};
    for (int i = 0; i < count; i++) {
        field part = fields[i];
        if (part.kind == TEXT || part.kind == BYTES) {
            part.offset = (uint8_t)(part.offset + below(part.size));
            part.size = 1;
        }
        uint8_t *at = f->payload + part.offset;
        if (below(4)) store(at, part.size, changed(load(at, part.size), part, wildness));
    }
    for (int at = 0; f->system % 4 == 3 && at < f->length; at++) f->payload[at] = (uint8_t)below(256);
    f->sequence = (uint8_t)(f->sequence + (below(8) ? 1 : below(256)));
    f->timestamp += below(100);
    f->signature = below(UINT32_MAX);
    f->checksum = mavlink_sum_byte(mvc_frame_unseeded(f), mvc_layout(f->id)->seed);
    if (!below(wildness)) f->checksum = (uint16_t)below(65536);
    return mvc_frame_write(bytes, f);
}

static int32_t next_step(uint32_t rarity) {
    if (below(rarity)) return 0;
    if (below(4)) return (int32_t)below(30) - 8;
    int32_t step = below(8) ? (int32_t)below(UINT32_MAX) : INT32_MIN;
    return step >> (below(2) ? below(32) : 0);
}

static size_t round_trips(uint8_t block[ROOM], mvc_codec *encoder, mvc_codec *decoder) {
    static uint8_t sent[MVC_MAX_FRAMES][MAX_FRAME];
    mvc_label labels[MVC_MAX_FRAMES], label;
    uint8_t got[MAX_FRAME];
    frame kinds[KINDS];
    uint32_t wildness = 4u << below(8);
    uint32_t turnover = 1u << below(12);
    uint32_t rarity = 1u << below(12);
    uint32_t copies = 2u << below(9);
    size_t size = 0;
    for (int i = 0; i < KINDS; i++) start_kind(&kinds[i]);
    for (int i = 0; i < BLOCKS; i++) {
        int count = 1 + (int)below(below(20) ? 20 : MVC_MAX_FRAMES);
        size_t most = MVC_MAX_OVERHEAD, length = 0;
        mvc_encode(encoder, block, ROOM, below(10) != 0);
        for (int j = 0; j < count; j++) {
            if (j && !below(copies))
                memcpy(sent[j], sent[j - 1], length);
            else
                length = next_frame(sent[j], &kinds[below(KINDS)], wildness, turnover);
            labels[j].number = next_step(rarity);
            labels[j].stamp = next_step(rarity);
            require(mvc_put(encoder, sent[j], length, labels[j]) >= 0, "a frame is taken");
            most += length + (labels[j].number || labels[j].stamp ? MVC_MAX_LABEL : 0);
        }
        size_t announced = mvc_size(encoder);
        size = mvc_finish(encoder);
        require(size == announced && size <= most, "a block has the size promised");
        mvc_decode(decoder, block, size);
        for (int j = 0; j < count; j++) {
            length = mvc_get(got, &label, decoder);
            require(length == mavlink_claimed_size(sent[j]) && !memcmp(got, sent[j], length), "a frame is exact");
            require(label.number == labels[j].number && label.stamp == labels[j].stamp, "a label is exact");
        }
        require(!mvc_get(got, &label, decoder) && mvc_intact(decoder), "a block ends intact");
        absorb(block, size);
        frames_coded += (unsigned long)count;
    }
    return size;
}

static void cramped(mvc_codec *encoder) {
    size_t room = below(200);
    uint8_t *block = malloc(room), bytes[MAX_FRAME];
    frame kind;
    mvc_encode(encoder, block, room, below(4) != 0);
    do {
        start_kind(&kind);
        size_t length = next_frame(bytes, &kind, 4, 4);
        mvc_put(encoder, bytes, length, (mvc_label){next_step(4), 0});
    } while (below(4));
    size_t size = mvc_size(encoder);
    require(mvc_finish(encoder) == (size <= room ? size : 0), "a block that does not fit says so");
    free(block);
}

static void nonsense(mvc_codec *decoder, const uint8_t *real, size_t real_size) {
    size_t size = below(2) ? 1 + below((uint32_t)real_size) : 1 + below(600);
    uint8_t *block = malloc(size); /* of the exact size, so that a read past it shows */
    uint32_t style = below(4), filler = below(2) * 255;
    for (size_t i = 0; i < size; i++)
        block[i] = (uint8_t)(style == 0 || !below(12) ? below(256) : style == 1 ? filler : real[i % real_size]);
    uint8_t got[MAX_FRAME];
    mvc_label label;
    mvc_decode(decoder, block, size);
    for (int count = 1; (size = mvc_get(got, &label, decoder)); count++) {
        require(mavlink_size(got, size) == size, "even nonsense gives whole frames");
        require(count <= MVC_MAX_FRAMES, "even nonsense ends");
        absorb(got, size);
        frames_from_nonsense++;
    }
    digest = hash(digest, mvc_intact(decoder));
    free(block);
}

static void *allocations[64];
static int allocated;

static void *allocate(size_t size) { return allocations[allocated++] = calloc(1, size); }

#define MOVE(table, count) (table) = allocate((count) * sizeof *(table))

/* Gives each table memory of its own, so that a step from one into the next shows. */
static void scatter(model *m) {
    const capacity *size = m->size;
    MOVE(m->streams, size->streams);
    MOVE(m->senders, size->senders);
    MOVE(m->pool, size->pool);
    MOVE(m->successor, size->successors);
    MOVE(m->recent.bytes, size->recent);
    MOVE(m->mix.numbers.counters, 2u * size->number_pairs);
    MOVE(m->mix.text.counters, 2u * size->text_pairs);
    MOVE(m->channels.channel, size->channels);
    MOVE(m->channels.scratch, size->channels);
    MOVE(m->channels.journal, size->journal);
    MOVE(m->text.bytes, size->text);
    MOVE(m->text.index, size->text / TEXT_PER_INDEX);
}

/* In memory of the exact size, which is not clean. */
static mvc_codec *started(mvc_direction direction, bool scattered) {
    size_t size = mvc_memory(direction);
    mvc_codec *codec = mvc_start(memset(allocate(size), (int)below(256), size), direction);
    if (!scattered) return codec;
    scatter(codec->own);
    scatter(codec->outsiders);
    return codec;
}

int main(int argc, char **argv) {
    static uint8_t block[ROOM];
    for (long round = begin(argc, argv); round > 0; round--) {
        mvc_direction direction = round % 2 ? MVC_DOWNLINK : MVC_UPLINK;
        mvc_codec *encoder = started(direction, false);
        mvc_codec *decoder = started(direction, true);
        size_t size = round_trips(block, encoder, decoder);
        for (int i = 0; i < NONSENSE_BLOCKS; i++) {
            nonsense(decoder, block, size);
            cramped(encoder);
        }
        while (allocated) free(allocations[--allocated]);
    }
    printf("%lu frames exact, %lu made of nonsense, digest %08lx\n", frames_coded, frames_from_nonsense,
           (unsigned long)digest);
    return 0;
}
