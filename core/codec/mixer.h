/* Codes the answer to a yes-or-no question, with a chance mixed from what earlier answers were in several contexts
 * and from hints, which are estimates made elsewhere. Estimates are log odds of a yes. All zeros is a fresh mixer. */
#ifndef MVC_MIXER_H
#define MVC_MIXER_H

#include "range.h"

#define MAX_CONTEXTS 8
#define MAX_HINTS 8
#define CONFIDENCES 6
#define VARIANTS 32
#define COUNTER_BITS 16
#define TEXT_COUNTER_BITS 18

/* Each topic has VARIANTS sets of weights. */
typedef enum {
    ASK_LABEL,
    ASK_LABEL_STEP,
    ASK_REPEAT,
    ASK_REPEAT_OF,
    ASK_STREAM,
    ASK_NEW_STREAM,
    ASK_NEW_SENDER,
    ASK_IDENTITY,
    ASK_SEQUENCE,
    ASK_SEQUENCE_STEP,
    ASK_USUAL,
    ASK_SHAPE,
    ASK_WAKE,
    ASK_DIFFERS,
    ASK_CHANGED,
    ASK_NUMERIC,
    ASK_ON_GRID,
    ASK_EXACT,
    ASK_DETAIL,
    ASK_RESIDUAL,
    ASK_WORD,
    ASK_TEXT, /* this topic and the later ones use the text counters */
    ASK_TEXT_END,
    TOPICS
} topic;

typedef struct {
    uint16_t chance;
    uint8_t count, tag;
} counter;

/* What learning has added to the first weights, which the question gives. */
typedef struct {
    int32_t hint[MAX_HINTS], context[MAX_CONTEXTS][CONFIDENCES], uses;
} weights;

typedef struct {
    range_coder *coder;
    weights weights[TOPICS][VARIANTS];
    counter counters[1 << COUNTER_BITS], text_counters[1 << TEXT_COUNTER_BITS];
} mixer;

/* Weights are in 1/16. */
typedef struct {
    topic topic;
    int variant;
    int trust; /* the first weight of each context */
    int contexts, hints;
    uint32_t context[MAX_CONTEXTS];
    int hint[MAX_HINTS], hint_weight[MAX_HINTS];
} question;

static inline void pose(question *q, topic about, int variant, int trust) {
    q->topic = about;
    q->variant = variant;
    q->trust = trust;
    q->contexts = q->hints = 0;
}

static inline void given(question *q, uint32_t context) { q->context[q->contexts++] = context; }

static inline void hint(question *q, int odds, int weight) {
    q->hint[q->hints] = within(odds, -12 * OCTAVE, 12 * OCTAVE);
    q->hint_weight[q->hints++] = weight;
}

bool mvc_ask(mixer *mix, const question *q, bool answer);

/* Codes `bits` bits from the top down, each under the question's contexts and the bits above it. */
uint32_t mvc_ask_symbol(mixer *mix, const question *q, int bits, uint32_t symbol);

/* A question with one narrow context and one shared one, whose answer is thought to have these odds. */
bool mvc_ask_flag(mixer *mix, topic about, int variant, uint32_t own, uint32_t shared, int odds, bool answer);

#endif
