/* A start byte only begins a candidate. When a candidate fails, the search goes on from its second byte, so that it
 * costs no frame that lay inside the length it claimed.
 *
 * A known message is checked by its checksum. An unknown one passes when its boundaries are sure: its checksum is
 * possible and the next frame, or the end of the input, comes right after it. Its checksum's extra byte is then
 * remembered, and later frames of that message pass at once. */
#include <string.h>

#include "header.h"
#include "mavsec_mavlink.h"

_Static_assert(MAVLINK_MAX_KEPT == MAVLINK_SIGNATURE + 2 * MAVLINK_MAX_FRAME, "limits disagree");

typedef enum { NO, YES, NOT_YET /* more input will show */ } verdict;

/* What is known of the end of the bytes. */
typedef enum {
    OPEN,      /* more may follow at once */
    ENDED,     /* nothing follows for now */
    DELIMITED, /* the same, and they are one datagram */
    OVERDUE,   /* nothing has followed for too long to wait for a candidate's rest */
} ending;

typedef struct {
    mavlink_parser *parser;
    const mavlink_definition *definitions;
    size_t count;
    const uint8_t *bytes;
    uint32_t *edges;
    size_t frames;
} scan;

/* A whole frame, as far as its length goes. */
typedef struct {
    size_t size; /* 0 if there is none */
    int extra;   /* that its checksum implies, or -1 */
    bool known, intact;
} candidate;

/* The size of a frame with these first bytes, or 0 if none can start so. Only one incompatibility flag is known. */
static size_t possible_size(const uint8_t *bytes) {
    bool possible = bytes[0] == MAVLINK_V1 || (bytes[0] == MAVLINK_V2 && bytes[2] <= MAVLINK_FLAG_SIGNED);
    return possible ? mavlink_claimed_size(bytes) : 0;
}

static size_t checked_size(const uint8_t *frame) {
    return mavlink_header(frame) + mavlink_length(frame) + MAVLINK_CHECKSUM;
}

static int extra_of(const uint8_t *frame) { return mavlink_find_extra(frame + 1, checked_size(frame) - 1); }

bool mavlink_whole(const uint8_t *bytes, size_t size, const mavlink_definition *definitions, size_t count) {
    if (size < MAVLINK_MIN_FRAME || possible_size(bytes) != size) return false;
    const mavlink_definition *definition = mavlink_find(mavlink_id(bytes), definitions, count);
    return !definition || extra_of(bytes) == definition->extra;
}

/* The place of a message among the learned ones, or their count. */
static size_t place_of(const mavlink_parser *parser, uint32_t id) {
    size_t place = 0;
    while (place < parser->learned_count && parser->learned[place] >> 8 != id) place++;
    return place;
}

static void learn(mavlink_parser *parser, uint32_t id, int extra) {
    size_t place = place_of(parser, id);
    if (place == MAVLINK_MAX_LEARNED)
        memmove(parser->learned, parser->learned + 1, --place * sizeof *parser->learned);
    else if (place == parser->learned_count)
        parser->learned_count++;
    parser->learned[place] = id << 8 | (uint32_t)extra;
}

static candidate candidate_at(const scan *s, size_t at, size_t limit) {
    const uint8_t *frame = s->bytes + at;
    candidate found = {.size = limit - at >= MAVLINK_SIZED_BY ? possible_size(frame) : 0};
    if (!found.size || found.size > limit - at) return (candidate){0};
    const mavlink_definition *definition = mavlink_find(mavlink_id(frame), s->definitions, s->count);
    found.extra = extra_of(frame);
    found.known = definition;
    if (definition) {
        found.intact = found.extra == definition->extra;
    } else if (found.extra >= 0) {
        size_t place = place_of(s->parser, mavlink_id(frame));
        found.intact = place < s->parser->learned_count && (uint8_t)s->parser->learned[place] == found.extra;
    }
    return found;
}

/* Whether an intact frame starts from `at` to `end`, and is over by `limit`. */
static bool frame_within(const scan *s, size_t at, size_t end, size_t limit) {
    for (; at < end; at++)
        if (mavlink_starts(s->bytes[at]) && candidate_at(s, at, limit).intact) return true;
    return false;
}

/* Whether what comes at `end` makes that the end of a frame. */
static verdict judge_boundary(const scan *s, size_t end, size_t limit, ending how, bool checked) {
    if (end == limit) return how == OPEN ? NOT_YET : YES;
    candidate next = candidate_at(s, end, limit);
    if (next.size) return next.intact || (!next.known && (next.extra >= 0 || end + next.size == limit)) ? YES : NO;
    if (limit - end >= MAVLINK_SIZED_BY && !possible_size(s->bytes + end)) return NO;
    return how == OPEN ? NOT_YET : checked && mavlink_starts(s->bytes[end]) ? YES : NO;
}

/* A checksum lets one MAVLink 1 candidate in 65,536 out of noise, and nearly all have an impossible length. */
static bool impossible_v1(const scan *s, size_t at, size_t limit) {
    const uint8_t *frame = s->bytes + at;
    if (frame[0] != MAVLINK_V1 || limit - at < MAVLINK_HEADER_V1) return false;
    const mavlink_definition *definition = mavlink_find(mavlink_id(frame), s->definitions, s->count);
    return definition && (frame[1] < definition->shortest || frame[1] > definition->longest);
}

/* Whether a frame starts at `at`. It is `expected` there if the last one ended there. */
static verdict judge(const scan *s, size_t at, size_t limit, ending how, bool expected) {
    const uint8_t *frame = s->bytes + at;
    if (!mavlink_starts(*frame)) return NO;
    if (limit - at < MAVLINK_SIZED_BY) return NOT_YET;
    if (!possible_size(frame) || (!expected && impossible_v1(s, at, limit))) return NO;
    candidate found = candidate_at(s, at, limit);
    if (!found.size) return NOT_YET;
    size_t end = at + found.size;
    if (!found.intact) {
        if (found.known) return NO;
        if (found.extra < 0 && !(how == DELIMITED && expected && !frame_within(s, at + 1, end, end))) return NO;
        verdict boundary = judge_boundary(s, end, limit, how, found.extra >= 0);
        if (boundary != YES) return boundary;
        if (found.extra >= 0) learn(s->parser, mavlink_id(frame), found.extra);
    }
    return mavlink_signed(frame) && frame_within(s, end - MAVLINK_SIGNATURE, end, limit) ? NO : YES;
}

/* Searches from `start`, where the kept bytes begin, to `limit`. */
static void search(scan *s, size_t start, size_t limit, ending how) {
    mavlink_parser *parser = s->parser;
    size_t signature = parser->kept - parser->held; /* the last frame's, which lies before `taken` */
    size_t unchecked = signature;                   /* the same, until it has been searched */
    size_t taken = start + signature;               /* the end of the last frame */
    size_t hold = limit; /* the first candidate since then that more input could still complete */
    for (size_t at = taken; at < limit;) {
        verdict said = judge(s, at, limit, how, at == taken);
        if (said == YES) {
            const uint8_t *frame = s->bytes + at;
            parser->skipped += at > taken ? at - taken : 0;
            taken = at + mavlink_claimed_size(frame);
            s->edges[2 * s->frames] = (uint32_t)at;
            s->edges[2 * s->frames++ + 1] = (uint32_t)taken;
            signature = unchecked = mavlink_signed(frame) ? MAVLINK_SIGNATURE : 0;
            at = taken;
            hold = limit;
            continue;
        }
        if (said == NOT_YET && at < hold) hold = at;
        if (said == NOT_YET && how != OVERDUE) break;
        /* No checksum covers a signature, so a cut one may have taken in the next frame's start. */
        at = unchecked ? taken - unchecked : at + 1;
        unchecked = 0;
    }
    if (hold < taken) hold = taken;
    parser->skipped += hold - taken;
    parser->held = limit - hold;
    parser->kept = parser->held + (hold == taken && !(how == DELIMITED && hold == limit) ? signature : 0);
}

/* Whether a datagram begins anew, and does not continue the held frame. It may do that although it starts like another
 * frame, since a payload can hold frames. */
static bool begins_anew(const scan *s, size_t size) {
    const mavlink_parser *parser = s->parser;
    if (!candidate_at(s, parser->kept, size).intact) return false;
    size_t at = parser->kept - parser->held;
    return !(candidate_at(s, at, size).intact && parser->held < checked_size(s->bytes + at));
}

size_t mavlink_scan(uint32_t *edges, mavlink_parser *parser, mavlink_input input, const uint8_t *bytes, size_t size,
                    const mavlink_definition *definitions, size_t count) {
    scan s = {parser, definitions, count, bytes, edges, 0};
    size_t kept = parser->kept;
    parser->skipped = 0;
    if (input != MAVLINK_DATAGRAM) {
        search(&s, 0, size, input == MAVLINK_STREAM ? OPEN : OVERDUE);
    } else if (!kept || begins_anew(&s, size)) {
        search(&s, 0, kept, OVERDUE);
        parser->skipped += parser->held;
        parser->kept = parser->held = 0;
        search(&s, kept, size, DELIMITED);
    } else {
        search(&s, 0, size, ENDED);
    }
    return s.frames;
}
