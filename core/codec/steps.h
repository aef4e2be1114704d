/* The steps that code a frame. Each takes its part of the frame to encode, and returns or fills in what was coded;
 * a decoder starts from a frame of zeros. */
#ifndef MVC_STEPS_H
#define MVC_STEPS_H

#include "model.h"

/* The frame in hand. */
typedef struct {
    model *model;
    stream *stream;
    sender *sender;
    uint32_t changes; /* a bit for each field so far, the latest lowest */
    int stir;         /* by how much, as a logarithm, the fields so far missed their predictions more than usual */
    int searches;
    bool expecting; /* whether `expected` holds the attitude expected, or else the turn by which that was missed */
    int64_t expected[4];
    quaternion expected_rotation;
    uint32_t name, name_end; /* hashes of its last text, and of that text's last word */
    uint32_t setting_type;   /* the last number coded, which before a parameter's value is its type */
} coding;

int32_t mvc_code_skipped(model *m, int32_t number);
int32_t mvc_code_stamp(model *m, bool repeat, int32_t stamp);

/* Returns the size of the frame if it is a copy of a recent one, else 0. */
size_t mvc_code_repeat(model *m, uint8_t bytes[MAX_FRAME], size_t size);
void mvc_remember_frame(model *m, stream *s, const uint8_t *bytes, size_t size);

/* The stream that an encoder's frame belongs to, or NULL; and a new stream for the frame, named in the data. */
stream *mvc_find_stream(model *m, const frame *f);
stream *mvc_code_new_stream(model *m, const frame *f);
sender *mvc_find_sender(model *m, const stream *s);

stream *mvc_code_stream(model *m, const frame *f);
uint8_t mvc_code_sequence(coding *now, uint8_t sequence);
void mvc_code_payload(coding *now, uint8_t payload[PAYLOAD_ROOM]);

/* Codes a number, given the one before. `*slot` holds its channel, from its first change on. */
uint64_t mvc_code_number(coding *now, uint16_t *slot, uint32_t owner, field f, guide advice, uint64_t before,
                         uint64_t bits);

/* `payload` need only hold the fields before this one. */
guide mvc_guide(coding *now, field f, const uint8_t *payload);
void mvc_motion_learn(coding *now, const uint8_t *payload);

/* Codes a number byte by byte, where arithmetic on it is no help. */
uint64_t mvc_code_word(coding *now, field f, uint64_t before, uint64_t bits);
void mvc_code_text(coding *now, field f, uint8_t *bytes);

/* Lists the fields of the bytes past the defined ones, as far as they can be guessed, and returns their number. */
int mvc_guess_fields(field *fields, const stream *s);
void mvc_guess_learn(stream *s, const uint8_t *payload);

static inline bool encoding(const model *m) { return !m->mix.coder->decoding; }

#endif
