/* The steps that code a frame. Each takes its part of the frame to encode, and returns or fills in what was coded;
 * a decoder starts from a frame of zeros. */
#ifndef MVC_STEPS_H
#define MVC_STEPS_H

#include "model.h"

enum { NEW_STREAM, NEW_SENDER, NEW_LONG_ID };                  /* the variants of ASK_NEW */
enum { USUAL_SHAPE, USUAL_CHECKSUM, USUAL_SEED, USUAL_NOISE }; /* and of ASK_USUAL */

/* The frame in hand. */
typedef struct {
    model *model;
    stream *stream;
    sender *sender;
    uint8_t *old;         /* the stream's last payload, of its `room` */
    uint8_t *slots;       /* by offset, each field's channel */
    uint16_t *word_costs; /* for each undefined word: what each way to read it would cost */
    uint32_t changes;     /* a bit for each field so far, the latest lowest */
    int stir;             /* by how much, as a logarithm, the fields so far missed their predictions more than usual */
    int searches;
    int last_scale; /* of the last novel number, against what was expected of it */
    bool expecting; /* whether `expected` holds the attitude expected, or else the turn by which that was missed */
    int64_t expected[4];
    quaternion expected_rotation;
    uint32_t name, name_end; /* hashes of its last text, and of that text's last word */
    uint32_t setting_type;   /* the last number coded, which before a parameter's value is its type */
} coding;

/* Returns the size of the frame if it is a copy of a recent one, else 0. */
size_t mvc_code_repeat(model *m, uint8_t bytes[MAX_FRAME], size_t size);
void mvc_remember_frame(model *m, stream *s, const uint8_t *bytes, size_t size);

/* `now` has no stream for a repeat. */
int32_t mvc_code_skipped(coding *now, int32_t number);
int32_t mvc_code_stamp(coding *now, int32_t stamp);

/* The stream that an encoder's frame belongs to, or NULL; and a new stream for the frame, named in the data. */
stream *mvc_find_stream(model *m, const frame *f);
stream *mvc_code_new_stream(model *m, const frame *f);
sender *mvc_find_sender(model *m, const stream *s);
uint32_t mvc_instance(const layout *message, const uint8_t payload[PAYLOAD_ROOM]);
bool mvc_belongs(const frame *f, const stream *s);

/* The most recent stream of a message that holds a payload, from any sender, or NULL. */
const stream *mvc_latest_stream(const model *m, uint32_t id);

/* Gives the stream room in the pool for a payload of its shape, and points `old` and `slots` there. */
void mvc_hold_payload(coding *now);
void mvc_release_payload(model *m, stream *s);

stream *mvc_code_stream(model *m, const frame *f);
uint8_t mvc_code_sequence(coding *now, uint8_t sequence);
void mvc_code_payload(coding *now, uint8_t payload[PAYLOAD_ROOM]);

/* Codes a number, given the one before. From its first change on, `slot[0]` holds its channel. If it has more than one
 * byte, `slot[1]` holds the size of its changes, which outlasts the channel. */
uint64_t mvc_code_number(coding *now, uint8_t *slot, uint32_t owner, field f, guide advice, uint64_t before,
                         uint64_t bits);

/* Codes a number that has no past to go by, and is not `likely`, though it may be of that size. */
uint64_t mvc_code_novel(coding *now, field f, guide advice, uint64_t likely, uint64_t bits);

/* `payload` need only hold the fields before this one. */
guide mvc_guide(coding *now, field f, const uint8_t *payload);
void mvc_motion_learn(coding *now, const uint8_t *payload);

guide mvc_quantity_guide(const sender *from, field f);
void mvc_quantity_learn(sender *from, field f, uint64_t bits);

uint32_t mvc_code_setting(coding *now, uint32_t before, uint32_t bits);
void mvc_code_text(coding *now, field f, uint8_t *bytes);

/* Lists the fields of the bytes past the defined ones, as far as they can be guessed, and returns their number. */
int mvc_guess_fields(field *fields, const coding *now);
void mvc_guess_learn(const coding *now, const uint8_t *payload);

static inline bool encoding(const model *m) { return !m->mix.coder->decoding; }
static inline stream *previous_stream(const model *m, int back) { return &m->streams[m->trail >> 8 * back & 255]; }
static inline uint32_t place_of(const coding *now, field f) { return now->stream->id << 8 | f.offset; }

#endif
