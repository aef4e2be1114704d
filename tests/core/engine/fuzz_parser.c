/* Fuzzes the parser with frames, damaged frames and noise, in pieces of any size and in buffers of the exact size. */
#include "../mavlink/header.h"
#include "fuzzing.h"
#include "mavsec_mavlink.h"

#define PARTS 400

static const mavlink_definition *definitions;
static size_t count;
static unsigned long frames_found, frames_clean;

static size_t make_frame(uint8_t *frame) {
    const mavlink_definition *known = &definitions[below((uint32_t)count)];
    uint32_t id = below(4) ? known->id : 100000 + below(600);
    uint8_t length = below(3) ? known->longest : (uint8_t)below(256);
    for (int i = 0; i < MAVLINK_MAX_FRAME; i++) frame[i] = (uint8_t)below(MAVLINK_V2);
    frame[0] = id > 255 || below(2) ? MAVLINK_V2 : MAVLINK_V1;
    frame[1] = length;
    frame[2] = !below(4);
    for (int i = 0; i < (mavlink_v2(frame) ? 3 : 1); i++)
        frame[(mavlink_v2(frame) ? 7 : 5) + i] = (uint8_t)(id >> 8 * i);
    size_t end = mavlink_header(frame) + length;
    uint16_t sum = mavlink_checksum(frame + 1, end - 1, id == known->id ? known->extra : (uint8_t)id);
    frame[end] = (uint8_t)sum;
    frame[end + 1] = (uint8_t)(sum >> 8);
    return mavlink_claimed_size(frame);
}

static size_t damaged(uint8_t *frame, size_t size) {
    static const uint8_t LURES[] = {MAVLINK_V1, MAVLINK_V2, 0, 1};
    uint32_t style = below(4);
    if (style == 0) return below((uint32_t)size);
    if (style == 1) return size - 1 - below(MAVLINK_MIN_FRAME);
    for (uint32_t left = style == 2 ? 1 : 200; left; left--) {
        size_t at = below((uint32_t)size);
        frame[at] = below(2) ? LURES[below(sizeof LURES)] : (uint8_t)below(256);
    }
    return size;
}

/* Scans the bytes from the parser's kept ones to `end`, and returns the number of frames. */
static size_t scan_to(mavlink_parser *parser, mavlink_input input, const uint8_t *start, const uint8_t *end) {
    size_t size = parser->kept + (size_t)(end - start);
    uint8_t *bytes = memcpy(malloc(size + !size), end - size, size);
    uint32_t *edges = malloc(size / MAVLINK_MIN_FRAME * 2 * sizeof *edges);
    size_t frames = mavlink_scan(edges, parser, input, bytes, size, definitions, count);
    require(parser->held <= parser->kept && parser->kept <= size && parser->kept <= MAVLINK_MAX_KEPT, "little is kept");
    for (size_t i = 0; i < 2 * frames; i += 2) {
        require(edges[i + 1] <= size && (!i || edges[i] + MAVLINK_SIGNATURE >= edges[i - 1]), "frames are in order");
        require(mavlink_whole(bytes + edges[i], edges[i + 1] - edges[i], definitions, count), "a frame is whole");
        absorb(bytes + edges[i], edges[i + 1] - edges[i]);
    }
    digest += mavlink_whole(bytes, size, definitions, count) + (uint32_t)mavlink_find_extra(bytes, size);
    free(edges);
    free(bytes);
    return frames;
}

static void one_sender(void) {
    static uint8_t sent[PARTS * MAVLINK_MAX_FRAME];
    uint32_t harm = below(4) ? 1u << below(5) : 0, longest = 2u << below(11), mixed = below(2);
    size_t size = 0, frames = 0;
    for (int i = 0; i < PARTS; i++) {
        size_t length = make_frame(sent + size);
        size += harm && !below(harm) ? damaged(sent + size, length) : length;
    }
    mavlink_parser parser = {0};
    for (size_t at = 0, end; at < size; at = end) {
        mavlink_input input = mixed ? (mavlink_input)below(3) : MAVLINK_STREAM;
        end = at + (input == MAVLINK_SILENCE ? 0 : below(longest));
        if (end > size) end = size;
        frames += scan_to(&parser, input, sent + at, sent + end);
    }
    frames += scan_to(&parser, MAVLINK_SILENCE, sent + size, sent + size);
    frames_found += frames;
    if (harm || mixed) return;
    require(frames == PARTS, "a clean stream loses no frame");
    frames_clean += frames;
}

int main(int argc, char **argv) {
    definitions = mavlink_built_in(&count);
    for (long round = 4 * begin(argc, argv); round > 0; round--) one_sender();
    printf("%lu frames exact, %lu in all, digest %08lx\n", frames_clean, frames_found, (unsigned long)digest);
    return 0;
}
