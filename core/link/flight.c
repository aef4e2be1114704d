#include "flight.h"

#define IDLE_TALLY 16
#define LONGEST_RUN 8

void flight_start(flight *f, usec now) {
    f->next = 1;
    f->acked_at = now;
    f->answered_at = LONG_AGO;
    f->first_acked_at = f->waiting_since = f->oldest_at = NEVER;
    f->tallies[0] = (tally){FIRST_TALLY, FIRST_TALLY};
}

void flight_sent(flight *f, sent_unit sent, size_t size, size_t weight) {
    sent.weight = (uint16_t)weight;
    sent.written = f->written += (uint32_t)weight;
    f->usual_size += ((float)size - f->usual_size) / 16;
    if (sent.elicits) {
        f->eliciting = f->next;
        f->oldest_at = earlier(f->oldest_at, sent.at);
        f->waiting_since = earlier(f->waiting_since, sent.at);
    }
    f->log[f->next++ % LOGGED] = sent;
}

uint32_t flight_named(const flight *f, const ack *a) {
    uint32_t back = (f->next - 1 - a->highest) & HIGHEST_MASK;
    return back < LOGGED && back < f->next - f->acked ? f->next - 1 - back : 0;
}

ack flight_implied(const flight *f, uint32_t number, size_t symbol) {
    uint32_t end = flight_unit(f, number)->end;
    return (ack){.read = (uint16_t)(end * symbol),
                 .rank = (uint16_t)end,
                 .count = (uint8_t)(f->count + number - f->acked),
                 .came = UINT8_MAX,
                 .brief = true};
}

static void fade(tally *t, float weight) { *t = (tally){t->came * weight, t->sent * weight}; }

/* What came is shared out between the forms by what is known of them. One that is not in use keeps its share, but soon
 * gives way to news, and packed units do no better than those that go alone. */
static void add_to_tallies(flight *f, uint32_t number, float came, float kept) {
    /* A run of losses that chance would seldom make was a fade, which has passed, so it counts for no more. */
    float likely = lower(tries(1 - flight_arrival(f, flight_unit(f, number)->alone), MISS) + 1, LONGEST_RUN);
    float run = ((float)(number - f->acked) - came) / higher(came / 2, 1) + 1;
    float sent[2] = {0}, expected = 0, weight = lower(1, likely / run);
    for (uint32_t each = f->acked + 1; each <= number; each++) sent[flight_unit(f, each)->alone]++;
    for (size_t i = 0; i < 2; i++) expected += sent[i] * share_of(f->tallies[i]);
    for (size_t i = 0; i < 2; i++) {
        tally *t = &f->tallies[i], news = {lower(came * sent[i] * share_of(*t) / expected, sent[i]), sent[i]};
        fade(t, sent[i] > 0 ? kept : lower(1, IDLE_TALLY / (t->sent + 1)));
        *t = (tally){t->came + weight * news.came, t->sent + weight * news.sent};
    }
    if (sent[0] <= 0) f->tallies[0].came = lower(f->tallies[0].came, f->tallies[0].sent * share_of(f->tallies[1]));
}

/* A sample counts for more when acks are rare. */
static void measure(flight *f, float sample, float since) {
    float gain = between(since / LOSS_MEMORY, 0.125f, 0.5f);
    if (f->round_trip > 0) {
        f->deviation += (higher(sample - f->round_trip, f->round_trip - sample) - f->deviation) * lower(2 * gain, 0.5f);
        f->round_trip += (sample - f->round_trip) * gain;
    } else {
        f->round_trip = f->least_round_trip = sample;
        f->deviation = sample / 2;
    }
    f->least_round_trip = lower(f->least_round_trip + 2 * CLOCK_DRIFT, sample);
}

uint32_t flight_acked(flight *f, uint32_t number, const ack *a, usec now) {
    const sent_unit *named = flight_unit(f, number);
    uint32_t sent = number - f->acked, came = (uint32_t)fewer((uint8_t)(a->count - f->count), sent);
    float since = secs(now - f->acked_at), waited = secs(now - earlier(f->waiting_since, now));
    if (waited < SILENCE &&
        sent < LOGGED) /* an outage says nothing about the loss after it, nor does the time before */
        add_to_tallies(f, number, (float)came, LOSS_MEMORY / (LOSS_MEMORY + 0.7f * lower(since, LOSS_MEMORY / 4)));
    else
        for (tally *t = f->tallies; t < f->tallies + 2; t++) fade(t, FIRST_TALLY / higher(t->sent, FIRST_TALLY));
    if (named->elicits) measure(f, between(secs(now - named->at), 0.001f, 2 * SILENCE), since);
    f->acked = number;
    f->count = a->count;
    f->acked_epoch = named->epoch;
    f->acked_at = now;
    f->answered_at = named->at;
    f->first_acked_at = earlier(f->first_acked_at, now);
    f->waiting_since = f->eliciting > number ? now : NEVER;
    while (++number < f->eliciting && !flight_unit(f, number)->elicits) continue;
    f->oldest_at = number <= f->eliciting ? flight_unit(f, number)->at : NEVER;
    return sent < LOGGED ? sent - came : 0;
}

void flight_settle(flight *f, uint32_t epoch, uint32_t rank, usec before) {
    f->settled = f->acked;
    while (f->settled + 1 < f->next && flight_unit(f, f->settled + 1)->at < before) f->settled++;
    const sent_unit *last = flight_unit(f, f->settled);
    f->owed = last->epoch == epoch && last->end > rank ? last->end - rank : 0;
}

float flight_lack(const flight *f, uint32_t epoch, float arrival, float burst, float deviations) {
    float worst = 0, fresh = 0, sent = 0, there = 0, spread = deviations * root(burst * arrival * (1 - arrival));
    for (uint32_t number = f->next - 1; number > f->settled && f->next - number <= LOGGED; number--) {
        const sent_unit *each = flight_unit(f, number);
        if (each->epoch != epoch) break;
        if (!each->symbols || each->mends) continue;
        sent += each->symbols;
        there = higher(arrival * sent - spread * root(sent), 0);
        if (each->source) worst = higher(worst, (fresh += each->symbols) - there);
    }
    return higher(worst, higher(flight_owed(f, arrival), 0) + fresh - there);
}

float flight_owed(const flight *f, float arrival) {
    float owed = (float)f->owed;
    for (uint32_t number = f->next - 1; owed > 0 && number > f->settled && f->next - number <= LOGGED; number--)
        if (flight_unit(f, number)->mends) owed -= arrival * flight_unit(f, number)->symbols;
    return owed;
}
