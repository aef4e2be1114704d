/* Codes the answer to a yes-or-no question, with a chance mixed from what earlier answers were in several contexts
 * and from hints, which are estimates made elsewhere. Estimates are log odds of a yes. */
#ifndef MVC_MIXER_H
#define MVC_MIXER_H

#include "range.h"

#define MAX_CONTEXTS 7
#define MAX_HINTS 4
#define CONFIDENCES 5
#define WEIGHT_BITS 13 /* of the fraction */

/* Each topic has a set of weights for each of its variants: the name, variants, hints and contexts. */
#define EACH_TOPIC(TOPIC)                                                                 \
    TOPIC(ASK_LABEL, 2, 0, 4)                                                             \
    TOPIC(ASK_LABEL_STEP, 2, 0, 4)                                                        \
    TOPIC(ASK_REPEAT, 2, 0, 3)                                                            \
    TOPIC(ASK_REPEAT_OF, 2, 0, 2)                                                         \
    TOPIC(ASK_STREAM, 8, 0, 6)                                                            \
    TOPIC(ASK_NEW, 3, 0, 2)                                                               \
    TOPIC(ASK_IDENTITY, 4, 0, 2)                                                          \
    TOPIC(ASK_SEQUENCE, 5, 0, 4)                                                          \
    TOPIC(ASK_SEQUENCE_STEP, 1, 0, 5)                                                     \
    TOPIC(ASK_USUAL, 4, 0, 2)                                                             \
    TOPIC(ASK_SHAPE, 2, 0, 2)                                                             \
    TOPIC(ASK_WAKE, 1, 0, 2)                                                              \
    TOPIC(ASK_DIFFERS, 3, 0, 2)                                                           \
    TOPIC(ASK_CHANGED, 9, 1, 3)                                                           \
    TOPIC(ASK_NUMERIC, 1, 0, 2)                                                           \
    TOPIC(ASK_ON_GRID, 1, 0, 2)                                                           \
    TOPIC(ASK_EXACT, 6, 0, 2)                                                             \
    TOPIC(ASK_DETAIL, 2, 0, 3)                                                            \
    TOPIC(ASK_CELL, 14, 4, 1)                                                             \
    TOPIC(ASK_BAND, 40, 4, 0)                                                             \
    TOPIC(ASK_NOVEL, 7, 0, 3)                                                             \
    TOPIC(ASK_SETTING, 5, 0, 5) /* this topic and the later ones use the text counters */ \
    TOPIC(ASK_GUESS, 8, 0, 5)                                                             \
    TOPIC(ASK_TEXT, 4, 0, 7)                                                              \
    TOPIC(ASK_TEXT_END, 2, 0, 2)

/* A set has a bias, a weight for each hint, and one for each context and confidence. */
#define SET_SIZE(hints, contexts) (1 + (hints) + (contexts)*CONFIDENCES)
#define TOPIC_NAME(name, ...) name,
#define TOPIC_SPAN(name, variants, hints, contexts) \
    name##_FIRST, name##_LAST = name##_FIRST + (variants)*SET_SIZE(hints, contexts) - 1,

typedef enum { EACH_TOPIC(TOPIC_NAME) TOPICS } topic;
enum { EACH_TOPIC(TOPIC_SPAN) WEIGHTS };

typedef struct {
    uint16_t chance;
    uint8_t count, tag;
} counter;

typedef struct {
    counter *counters; /* in pairs, all zeros at first */
    uint32_t pairs;
} counter_table;

typedef struct {
    range_coder *coder;
    counter_table numbers, text;
    int error; /* the last answer less its chance */
    int16_t weights[WEIGHTS];
} mixer;

typedef struct {
    topic topic;
    int variant;
    int contexts, hints;
    uint32_t context[MAX_CONTEXTS];
    int hint[MAX_HINTS];
} question;

static inline void pose(question *q, topic about, int variant) {
    q->topic = about;
    q->variant = variant;
    q->contexts = q->hints = 0;
}

static inline void given(question *q, uint32_t context) { q->context[q->contexts++] = context; }
static inline void hint(question *q, int odds) { q->hint[q->hints++] = within(odds, -12 * OCTAVE, 12 * OCTAVE); }

bool mvc_ask(mixer *mix, const question *q, bool answer);

/* Codes `bits` bits from the top down, each under the question's contexts and the bits above it. */
uint32_t mvc_ask_symbol(mixer *mix, const question *q, int bits, uint32_t symbol);

/* A question with one narrow context and one shared one. */
bool mvc_ask_flag(mixer *mix, topic about, int variant, uint32_t own, uint32_t shared, bool answer);

/* How many times in a row a question has had its usual answer. After a long streak, nothing needs mixing. */
typedef uint16_t streak;

#define LONG_STREAK 48
#define LONGEST_STREAK 8192

static inline bool settled(streak run) { return run >= LONG_STREAK; }

static inline bool note_answer(streak *run, bool usual) {
    *run = (streak)(usual ? *run + (*run < LONGEST_STREAK) : 0);
    return usual;
}

/* Codes whether a settled question has its usual answer again. */
static inline bool ask_settled(mixer *mix, streak *run, bool usual) {
    return note_answer(run, mvc_range_bit(mix->coder, CERTAIN - (CERTAIN / 8 >> top_bit32(*run)), usual));
}

/* A flag whose usual answer is yes. */
static inline bool ask_usual(mixer *mix, streak *run, topic about, int variant, uint32_t own, uint32_t shared,
                             bool usual) {
    if (settled(*run)) return ask_settled(mix, run, usual);
    return note_answer(run, mvc_ask_flag(mix, about, variant, own, shared, usual));
}

#endif
