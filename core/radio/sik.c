/* A report is RADIO_STATUS (109), or RADIO (166) in old firmware, from system "3" and component "D", in MAVLink 1 or 2.
 * With five or more bytes fixed, ciphertext matches too seldom to need the checksum: the cost is one unit repaired. */
#include <stdbool.h>
#include <string.h>

#include "mavsec_radio.h"

#define ANY (-1)
#define TAIL 11 /* the payload and the checksum */

static const struct {
    uint8_t size;
    int16_t bytes[10];
} HEADERS[] = {{6, {0xFE, 9, ANY, '3', 'D', 109}},
               {6, {0xFE, 9, ANY, '3', 'D', 166}},
               {10, {0xFD, 9, 0, 0, ANY, '3', 'D', 109, 0, 0}}};

/* The size of a report that starts with the held bytes, or 0. */
static size_t possible_size(const sik_filter *filter) {
    for (size_t form = 0; form < sizeof HEADERS / sizeof *HEADERS; form++) {
        bool fits = true;
        for (size_t i = 0; fits && i < filter->held_count && i < HEADERS[form].size; i++)
            fits = HEADERS[form].bytes[i] == ANY || HEADERS[form].bytes[i] == filter->held[i];
        if (fits) return HEADERS[form].size + (size_t)TAIL;
    }
    return 0;
}

static sik_report report_in(const uint8_t *p) {
    uint16_t errors = (uint16_t)(p[0] | p[1] << 8), repaired = (uint16_t)(p[2] | p[3] << 8);
    return (sik_report){errors, repaired, p[4], p[5], p[6] < 100 ? p[6] : 100, p[7], p[8]};
}

size_t sik_strip(uint8_t *out, sik_report *reports, sik_filter *filter, const uint8_t *bytes, size_t size) {
    size_t passed = 0;
    filter->reports = 0;
    for (size_t i = 0; i < size; i++) {
        if (!filter->held_count && bytes[i] != 0xFD && bytes[i] != 0xFE) {
            out[passed++] = bytes[i];
            continue;
        }
        filter->held[filter->held_count++] = bytes[i];
        size_t whole;
        while (!(whole = possible_size(filter))) {
            out[passed++] = filter->held[0];
            memmove(filter->held, filter->held + 1, --filter->held_count);
        }
        if (filter->held_count == whole) {
            reports[filter->reports++] = report_in(filter->held + whole - TAIL);
            filter->held_count = 0;
        }
    }
    return passed;
}
