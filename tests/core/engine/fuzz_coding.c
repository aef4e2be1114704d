/* The link's codes by themselves, against what they promise, on inputs drawn by chance. */
#include "fuzzing.h"
#include "mavsec_mavlink.h"
#include "reference.h"
#include "shards.h"
#include "siphash.h"
#include "window.h"

static void fill(uint8_t *bytes, size_t size) {
    uint32_t kinds = 1 + below(256);
    while (size--) *bytes++ = (uint8_t)-below(kinds);
}

static size_t deframed(deframer *d, const uint8_t *line, size_t size, piece_kind expected) {
    for (reader in = {line, size, false}; in.left;)
        if (deframe(&size, d, &in) == expected) return size;
    return 0;
}

static void check_framing(void) {
    uint8_t piece[MAX_UNIT], line[MAX_UNIT + 2] = {0};
    size_t size = SHORT_CHECK + below(MAX_UNIT - SHORT_CHECK + 1);
    fill(piece, size);
    require(frame_piece(line, PIECE_UNIT, piece, size) == line + size + 1 && !memchr(line, 0, size + 1),
            "framing costs a byte");
    deframer d = {0};
    require(deframed(&d, line, size + 2, PIECE_UNIT) == size && !memcmp(d.bytes, piece, size), "framing is undone");
    absorb(line, size);
}

static void check_shards(void) {
    uint8_t unit[MAX_UNIT], packet[MAX_SHARD];
    size_t length = 12 + below(MAX_SHARD - 11), size = 1 + below(MAX_UNIT), came = 0, got = 0;
    size_t needed = shards_needed(size, length);
    collector c = {0};
    deframer d = {0};
    fill(unit, size);
    for (unsigned number = MAX_SHARDS; number-- && came < needed;) {
        if (below(number + 1) >= needed - came) continue;
        require(!got, "no fewer shards give a unit");
        shard_write(packet, length, unit, size, 1, number);
        absorb(packet, length);
        got = shard_read(&c, d.bytes, deframed(&d, packet, length, PIECE_SHARD));
        came++;
    }
    require(got == size && !memcmp(c.parts, unit, size), "any shards give the unit, once there are enough");
}

/* Several windows' worth of a stream, through loss of up to 60%. */
static void check_window(void) {
    static uint8_t stream[3 * RING * NARROW_SYMBOL];
    uint8_t *memory[] = {malloc(window_out_memory(NARROW_SYMBOL)), malloc(window_in_memory(NARROW_SYMBOL))},
            body[MAX_UNIT];
    window_out out;
    window_in in;
    window_out_start(&out, memory[0], NARROW_SYMBOL);
    window_in_start(&in, memory[1], NARROW_SYMBOL);
    fill(stream, sizeof stream);
    uint32_t loss = below(60), came = 0;
    for (uint32_t unit = 1; in.read < sizeof stream; unit++) {
        size_t symbols = 1 + below(8), lacking = out.sent - window_rank(&in), size;
        window_write(&out, stream + out.written, fewer(window_room(&out), sizeof stream - out.written));
        bool arrives = below(100) >= loss,
             repairs = lacking && (!window_unsent(&out) || in.missing > MAX_HOLES / 2 || !below(3));
        if (repairs) {
            window_repair(body, &out, out.sent, unit, symbols = fewer(symbols, lacking));
            size = symbols * NARROW_SYMBOL;
            if (arrives) window_add_repair(&in, window_base(&out), out.sent, unit, body, size);
        } else if (lacking < MAX_HOLES / 4) {
            uint32_t first = out.sent;
            size = window_source(body, &out, symbols);
            if (arrives) window_add_source(&in, first, body, size);
        } else {
            continue;
        }
        came += arrives ? (uint32_t)size : 0;
        absorb(body, size);
        for (; (size = window_peek(body, &in, 0, sizeof body)); in.read += (uint32_t)size)
            require(!memcmp(body, stream + in.read, size), "the stream is read as it was written");
        if (below(2)) out.acked = in.read;
    }
    require(came < sizeof stream + sizeof stream / 50, "nearly every symbol that arrives is news");
    free(memory[0]);
    free(memory[1]);
}

/* Offers are lost, at times for many laps of their names, and acks lie. */
static void check_references(void) {
    references_out out = {0};
    references_in in = {0};
    uint32_t loss = 0, shortened = 0;
    for (labels label = {1, below(UINT32_MAX)}, read; label.number < 2000; label.number++, label.stamp += below(80)) {
        uint8_t frame[MAX_FRAME] = {0xFE, 12}, copy[MAX_FRAME], item[MAX_FRAME_ITEM];
        for (size_t i = 2; i < 20; i++) frame[i] = (uint8_t)below(2);
        uint32_t stream = 1 + below(4);
        if (label.number % 400 == 0) loss = below(2) ? 100 : below(100);
        uint8_t name = reference_offer(&out, frame, stream, label, label.number);
        bool comes = below(100) >= loss;
        if (name && comes) reference_keep(&in, name, frame, label);
        if (below(comes ? 10 : 2)) reference_acked(&out, UINT32_MAX);
        out.pending = 0;
        uint8_t *end = reference_encode(item, &out, memcpy(copy, frame, sizeof frame), stream, label, NULL);
        reader rest = {item + 1, (size_t)(end - item) - 1, false};
        size_t size = reference_decode(copy, &read, NULL, &in, item[0], &rest);
        require(size || label.number >= 400, "a frame is read while its reference is kept");
        require(!size || (size == 20 && !memcmp(copy, frame, size) && read.number == label.number),
                "a frame is never read against another reference than its own");
        shortened += size && item[0] != NO_REFERENCE;
    }
    require(shortened > 200, "references are used");
}

/* From the reference implementation's vectors: the key and the message both count up from 0. */
static void check_siphash(void) {
    static const uint8_t OF_15_BYTES[16] = {0x54, 0x93, 0xe9, 0x99, 0x33, 0xb0, 0xa8, 0x11,
                                            0x7e, 0x08, 0xec, 0x0f, 0x97, 0xcf, 0xc3, 0xd9};
    uint8_t counting[16], out[16];
    for (uint8_t i = 0; i < 16; i++) counting[i] = i;
    siphash(out, counting, 0x0706050403020100, counting + 8, 7);
    require(!memcmp(out, OF_15_BYTES, 16), "the check is SipHash-2-4");
}

int main(int argc, char **argv) {
    check_siphash();
    for (long round = begin(argc, argv); round--;) {
        for (int i = 0; i < 20; i++) check_framing();
        check_shards();
        check_window();
        check_references();
    }
    printf("%08x\n", (unsigned)digest);
    return 0;
}
