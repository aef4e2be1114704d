/* A lossless codec for MAVLink frames. docs/internals/codec.md gives the format.
 *
 * One codec encodes or decodes, never both. A decoder must get every block of its encoder since both were started, once
 * and in order. */
#ifndef MAVSEC_CODEC_H
#define MAVSEC_CODEC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MVC_VERSION 2
#define MVC_MAX_FRAMES 255 /* in one block, which bounds a decoder's work */
#define MVC_MAX_OVERHEAD 4 /* by which a block can exceed its frames, if their labels are zero */
#define MVC_MAX_LABEL 11   /* the most bytes that any other label adds to that */

#define MVC_NOT_A_FRAME -1
#define MVC_BLOCK_FULL -2

/* Picks the tables' sizes, so both ends need the same. */
typedef enum { MVC_DOWNLINK, MVC_UPLINK } mvc_direction;

typedef struct mvc_codec mvc_codec;

/* Two steps that go with each frame, and cost next to nothing while they are zero. `number` is how many frames the link
 * skipped before this one, or went back if negative. `stamp` is a change of time, in ticks of 16 ms. */
typedef struct {
    int32_t number, stamp;
} mvc_label;

size_t mvc_memory(mvc_direction direction);

/* Makes a fresh codec in that much 8-aligned memory, which must then stay where it is. */
mvc_codec *mvc_start(void *memory, mvc_direction direction);

/* Opens a block, to be written to `block`. Without `compress`, frames are stored as they are and no model learns. */
void mvc_encode(mvc_codec *codec, uint8_t *block, size_t room, bool compress);

/* Adds a frame. Returns its cost in 1/256 bit, or MVC_NOT_A_FRAME or MVC_BLOCK_FULL, which change nothing. */
int32_t mvc_put(mvc_codec *codec, const uint8_t *frame, size_t size, mvc_label label);

/* The block's size if it were finished now, with its check; 0 while it has no frame. */
size_t mvc_size(const mvc_codec *codec);

/* Returns that size; 0 if the block had no frame, or did not fit, after which the codec must be started again. */
size_t mvc_finish(mvc_codec *codec);

/* Opens a block, compressed or not, which must last until mvc_intact. */
void mvc_decode(mvc_codec *codec, const uint8_t *block, size_t size);

/* Returns the next frame's size, or 0 at the block's end. Any input gives whole frames, MVC_MAX_FRAMES at most. */
size_t mvc_get(uint8_t frame[280], mvc_label *label, mvc_codec *codec);

/* After the last mvc_get: whether the block ended where it should, and a 16-bit check of its frames and labels holds.
 * If not, its frames may be wrong, and both ends must be started again. */
bool mvc_intact(const mvc_codec *codec);

#endif
