/* Codes which stream a frame belongs to, by offering the likely ones in turn: those that followed the same streams
 * before, then those that are due. */
#include "steps.h"

#define ORDERS 3
#define MAX_OFFERS 48
#define LONG_AGO 65535u

static const uint64_t TRAIL_MASKS[ORDERS] = {0xFFFFFFFFFFFF, 0xFFFF, 0xFF};

static uint32_t age_of(const model *m, const stream *s) {
    return m->tick - s->tick < LONG_AGO ? m->tick - s->tick : LONG_AGO;
}

/* The smaller, the likelier that the stream's turn has come. */
static int remoteness(const model *m, const stream *s) {
    int age = 16 * (int)age_of(m, s), usual = (int)s->usual_gap;
    if (s->frames < 2) return 16 * 16 + age / 8;
    return (age < usual ? usual - age : (age - usual) / 4) + usual / 8;
}

static int most_due(const model *m, const bool *offered) {
    int best = -1, least = INT32_MAX;
    for (int i = 0; i < m->stream_count; i++) {
        int distance = offered[i] ? INT32_MAX : remoteness(m, &m->streams[i]);
        if (distance < least) {
            least = distance;
            best = i;
        }
    }
    return best;
}

static bool offer(model *m, int number, int turn, uint8_t *const follower[ORDERS], bool taken) {
    const stream *s = &m->streams[number], *previous = previous_stream(m, 0);
    uint32_t votes = 0, age = age_of(m, s), rank = (uint32_t)top_bit32(2 * (uint32_t)turn);
    for (int i = 0; i < ORDERS; i++) votes = votes << 1 | (*follower[i] == number + 1);
    uint32_t ripeness = s->frames < 2 ? 99 : (uint32_t)within((lg32(16 * age) - lg32(s->usual_gap) + 16) >> 5, -12, 12);
    uint32_t lateness = (uint32_t)within((int)age - (int)s->gap, -4, 4);
    /* Whether the stream that came before this one last time has come again since. */
    const stream *leader = &m->streams[s->leader];
    uint32_t led = (age_of(m, leader) < age) + 2u * (leader == previous);
    uint32_t by_clock = 0;
    const sender *from = &m->senders[s->sender];
    if (s->period > 0)
        by_clock = 1 + (uint32_t)within((int32_t)((uint32_t)from->clock - s->clock) / (s->period / 8 + 1), 0, 12);

    question q;
    pose(&q, ASK_STREAM, lesser((int)rank, 3) * 2 + (votes != 0));
    given(&q, hash3(votes, rank, m->order_history & 3));
    given(&q, hash(s->key, previous->key));
    given(&q, hash(s->key, ripeness));
    given(&q, hash3(ripeness, led, votes != 0));
    given(&q, hash3(lateness, votes, led));
    given(&q, hash(s->key, by_clock));
    return mvc_ask(&m->mix, &q, taken);
}

static stream *choose(model *m, const frame *f, uint8_t *const follower[ORDERS]) {
    stream *wanted = *follower[0] ? &m->streams[*follower[0] - 1] : NULL;
    if (!wanted || !mvc_belongs(f, wanted)) wanted = encoding(m) ? mvc_find_stream(m, f) : NULL;
    bool offered[MAX_STREAMS] = {false};
    streak *followed = &previous_stream(m, 0)->followed;
    int turn = 0;
    for (int step = 0; turn < lesser(m->stream_count, MAX_OFFERS); step++) {
        int number = step < ORDERS ? *follower[step] - 1 : most_due(m, offered);
        if (step == ORDERS &&
            mvc_ask_flag(&m->mix, ASK_NEW, NEW_STREAM, m->new_history & 15, (uint32_t)top_bit32(m->tick), !wanted))
            return mvc_code_new_stream(m, f);
        if (number < 0 || offered[number]) continue;
        offered[number] = true;
        bool taken = wanted == &m->streams[number];
        if (!turn && settled(*followed))
            taken = ask_settled(&m->mix, followed, taken);
        else
            taken = offer(m, number, turn, follower, taken);
        if (!turn++ && !settled(*followed)) note_answer(followed, taken);
        if (taken) {
            m->order_history = (uint8_t)(m->order_history << 1 | (turn == 1));
            return &m->streams[number];
        }
    }
    if (!m->stream_count || mvc_range_bits(m->mix.coder, 1, !wanted)) return mvc_code_new_stream(m, f);
    return &m->streams[mvc_range_bits(m->mix.coder, 8, wanted ? (uint64_t)(wanted - m->streams) : 0) %
                       (uint64_t)m->stream_count];
}

stream *mvc_code_stream(model *m, const frame *f) {
    uint8_t *follower[ORDERS];
    for (int i = 0; i < ORDERS; i++) {
        uint64_t trail = m->trail & TRAIL_MASKS[i];
        follower[i] = &m->successor[share_of(hash((uint32_t)trail, (uint32_t)(trail >> 32) * ORDERS + (uint32_t)i),
                                             m->size->successors)];
    }
    stream *s = choose(m, f, follower);
    uint8_t number = (uint8_t)(s - m->streams);
    for (int i = 0; i < ORDERS; i++) *follower[i] = (uint8_t)(number + 1);

    sender *from = mvc_find_sender(m, s);
    s->sender = (uint8_t)(from - m->senders);
    s->gap = (uint16_t)age_of(m, s);
    s->usual_gap = s->frames < 2 ? 16u * s->gap : (3 * s->usual_gap + 16u * s->gap) / 4;
    int32_t period = (int32_t)((uint32_t)from->clock - s->clock);
    s->period = s->frames < 2 ? period : s->period / 4 * 3 + period / 4;
    s->clock = (uint32_t)from->clock;
    s->leader = (uint8_t)m->trail;
    s->tick = from->tick = m->tick;
    m->new_history = (uint8_t)(m->new_history << 1 | !s->frames);
    m->trail = m->trail << 8 | number;
    return s;
}
