/* A frame on its own, as a beacon carries it: only the bytes that differ from a frame that the peer is known to keep.
 *
 * Now and then the stream names one of its frames, which both ends then keep. It serves from when its record is
 * acknowledged, so a beacon needs nothing that may be lost. Only later frames of the same state use it. An ack may be
 * forged, and then the peer must lack the name, not take an older frame for it. So each offer has a new name, and a
 * reference expires, by the stamps that are under the tag, before its name returns.
 *
 *     keep     02 | name | the frame's place in the record's block
 *     frame    name | number | stamp | for each 8 bytes: a bit for each that differs, and those
 *
 * Names are 88 to FF, and 80 stands for zeros. Numbers and stamps are varints. The first frame's number is given less
 * the reference's, and a later frame gives both as steps from the one before, with the sign in the lowest bit. Frames
 * are compared with their checksum XORed with what it would be for an extra byte of 0, which leaves a constant. */
#ifndef LINK_REFERENCE_H
#define LINK_REFERENCE_H

#include "base.h"

#define NO_REFERENCE 0x80u
#define KEEP_ITEM_SIZE 3u
#define MAX_FRAME_ITEM (11u + MAX_FRAME + MAX_FRAME / 8)

/* A frame's number and its stamp. */
typedef struct {
    uint32_t number, stamp;
} labels;

typedef struct {
    labels label;
    uint8_t name, frame[55]; /* a signed position fits */
} reference;

typedef struct {
    reference kept[REFERENCES];
} references_in;

typedef struct {
    references_in all;
    uint32_t streams[REFERENCES];
    uint32_t count;   /* that the peer has acknowledged. The next place is never used. */
    uint32_t pending; /* the stream's position beyond which it has the next one too, or 0 */
} references_out;

/* Returns the name under which this frame of a record that ends beyond `position` is to be kept, or 0. */
uint8_t reference_offer(references_out *r, const uint8_t *frame, uint64_t stream, labels label, uint32_t position);
void reference_acked(references_out *r, uint32_t position);
void reference_keep(references_in *r, uint8_t name, const uint8_t *frame, labels label);

/* `last` is of the frame before in the beacon, or NULL. The frame is changed. */
uint8_t *reference_encode(uint8_t *out, const references_out *r, uint8_t *frame, uint64_t stream, labels label,
                          const labels *last);

/* Returns the frame's size, or 0 if there is no such reference or no frame. */
size_t reference_decode(uint8_t frame[MAX_FRAME], labels *label, const labels *last, const references_in *r,
                        uint8_t name, reader *in);

#endif
