/* A lossless codec for MAVLink frames. docs/internals/codec-format.md gives the format.
 *
 * One object encodes or decodes, never both. A decoder must see every block of its encoder, once and in order. */
#ifndef MAVSEC_CODEC_H
#define MAVSEC_CODEC_H

#include <stddef.h>
#include <stdint.h>

#define MVC_VERSION 1
#define MVC_MAX_FRAMES 255
#define MVC_MAX_PLAIN 71400 /* MVC_MAX_FRAMES of the longest frame */
#define MVC_MAX_OVERHEAD 4  /* by which a block can exceed its frames */

#define MVC_NOT_A_FRAME -1
#define MVC_BLOCK_FULL -2
#define MVC_BAD_BLOCK -3

typedef struct mvc_codec mvc_codec;

/* Returns NULL if memory is short. `compress` matters to an encoder only. */
mvc_codec *mvc_new(int compress);
void mvc_free(mvc_codec *codec);

/* Adds a frame to the open block. Returns its cost in 1/256 bit, or an error, which changes nothing. */
int32_t mvc_add(mvc_codec *codec, const uint8_t *frame, size_t size);

/* The size of the open block, as mvc_finish would return it. */
size_t mvc_size(const mvc_codec *codec);

/* Closes the block and returns its size; with no frames it is empty. `*block` lasts until the next call. */
size_t mvc_finish(const uint8_t **block, mvc_codec *codec);

/* Returns the number of frames, which lie end to end in `*frames` with their sizes in `*sizes` until the next call.
 * After MVC_BAD_BLOCK the codec is out of step, and refuses every block. */
int mvc_decode(const uint8_t **frames, const uint16_t **sizes, mvc_codec *codec, const uint8_t *block, size_t size);

#endif
