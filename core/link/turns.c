#include "turns.h"

#define SLOTS 8
#define SMALLEST_TURN 24 /* bytes: an ack */

timing timing_of(const mavsec_settings *settings) {
    const mavsec_radio *radio = &settings->radio;
    float size = radio->packet_size, line = size / radio->line_rate,
          air = (size + radio->air_overhead) / radio->air_rate;
    timing time = {.packet = size / radio->most_rate, .flush = settings->padding ? 0 : radio->packet_timeout};
    time.trail = air + line + radio->latency + time.flush;
    time.hop = air + 2 * line + radio->latency;
    if (radio->duplex) return time;
    time.soonest = time.hop / 2 * (settings->padding ? 1 : lower(SMALLEST_TURN / size, 1));
    time.hold = between(time.hop / 2, 2 * SLACK, 10 * SLACK); /* for the autopilot's answer to ride along */
    time.handover = 2 * (time.hop + time.flush) + SMALLEST_TURN / radio->most_rate;
    time.turn = higher(between(TURN_OVER_GAP * (time.handover + 2 * SLACK), LONGEST_TURN / 5, LONGEST_TURN),
                       higher(GAP_BYTES, size) / radio->most_rate);
    return time;
}

void turns_start(turns *t, const mavsec_settings *settings, bool leads) {
    *t = (turns){.time = timing_of(settings), .rate = settings->radio.most_rate, .leads = leads};
    t->heard_at = t->busy_since = t->held_since = t->tail_until = t->sent_until = t->invited_until = LONG_AGO;
    t->jitter = t->response = t->delays[0] = t->delays[1] = FIRST_JITTER;
}

/* So long a pause is not lost packets within a turn. They go in bursts where more units are lost than they explain. */
static float silence_under(const turns *t, losses lost) {
    return (0.5f + tries(lost.packets, MISS / 10)) * t->time.packet + higher(t->jitter, t->time.flush) + SLACK +
           lost.units * lower(t->time.turn, RECORD_TIME);
}

static float silence(const turns *t) { return silence_under(t, t->inbound); }

static float gap(const turns *t) { return lower(higher(GAP_BYTES / t->rate, 2 * FIRST_JITTER), t->time.turn); }

/* After an unfinished turn. Without the dice, a stranger with a steady beat might hit every try. */
static usec free_at(const turns *t, bool by_chance) {
    float yields = t->leads || t->busy_since > t->sent_until ? 0 : t->time.hop + SLACK;
    return t->heard_at + us(silence(t) + yields + (by_chance ? t->dice * gap(t) : 0));
}

bool turns_heard(turns *t, bool within, usec now) {
    if (t->peer_finished && now <= t->tail_until + us(lower(t->time.packet / 2 + t->jitter, t->time.hop))) return false;
    bool sooner = t->state == AWAITING;
    if (t->state == AWAITING && now > t->sent_until) {
        /* The median, since the long ones are mostly the peer's own timeouts. */
        float a = t->delays[0], b = t->delays[1];
        float c = between(secs(now - t->sent_until) - t->time.trail - t->time.hop, 0, 2 * LONGEST_WAY_BACK);
        t->response = between(c, lower(a, b), higher(a, b));
        t->delays[0] = b;
        t->delays[1] = c;
    }
    t->pause = within ? higher(t->pause, secs(now - t->heard_at)) : 0;
    bool anew = t->peer_finished || (t->heard_at < t->sent_until && t->sent_until < now);
    if (anew || now > free_at(t, true)) t->held_since = now;
    if (anew || now - t->heard_at > us(silence(t))) t->busy_since = now;
    t->heard_at = now;
    t->peer_finished = false;
    if (now > t->sent_until) t->state = LISTENING;
    return sooner;
}

void turns_received(turns *t, bool last, bool elicits, size_t to_come, usec now) {
    t->jitter = higher(t->jitter * 0.97f, lower(t->pause - t->time.packet, LONGEST_BACKOFF));
    t->misses = 0;
    if (!last) return;
    t->peer_finished = true;
    t->tail_until = to_come ? now + us((float)to_come * t->time.packet) : LONG_AGO;
    t->heard_at = later(t->heard_at, t->tail_until);
    if (elicits) t->invited_until = t->heard_at + us(t->time.hold + t->jitter + SLACK);
    if (t->heard_at <= t->sent_until) return;
    t->state = t->busy_since < t->sent_until + us(t->time.soonest) ? CROSSED : elicits ? INVITED : OFFERED;
}

void turns_addressed(turns *t, usec now) {
    t->invited_until = now + us(gap(t) + silence(t) + SLACK);
    t->misses = 0;
}

void turns_sent(turns *t, usec until, bool elicits, float dice) {
    t->state = elicits ? AWAITING : YIELDED;
    t->misses = (uint8_t)(t->misses + (elicits && t->misses < UINT8_MAX));
    t->sent_until = until;
    t->invited_until = LONG_AGO;
    t->dice = dice;
}

unsigned turns_failures(const turns *t) {
    float beyond = t->misses - tries(t->inbound.packets, MISS);
    return beyond > 0 ? (unsigned)beyond : 0;
}

/* How long the peer has to begin its answer. If it missed the end of our turn, it waits as long as its losses need. */
static float timeout(const turns *t) {
    return higher(silence_under(t, t->outbound), t->time.hold + SLACK) + t->time.hop + 2 * t->response +
           (t->leads ? 0 : t->time.hop + SLACK);
}

/* Tries come later and later, at random times, since two ends whose heartbeats fall together would collide for ever. */
static float patience(const turns *t, contact c) {
    if (c == UNHEARD) return timeout(t) + LONGEST_BACKOFF * (1 + t->dice);
    if (c == SILENT) return timeout(t) + gap(t) + 2 * t->time.hop * t->dice;
    float failures = (float)turns_failures(t), backoff = lower(timeout(t) * failures / 2, LONGEST_BACKOFF);
    return timeout(t) + (backoff + (t->misses > 1 ? 2 * t->time.hop : 0)) * ((failures > 0 ? 0.5f : 0) + t->dice);
}

static usec slot(const turns *t, usec wanted, usec anchor, bool first) {
    float window = t->time.hop / 4 + 2 * SLACK;
    float length = t->time.hop + SLACK + lower(t->response, t->time.hop + FIRST_JITTER) + window;
    /* On a slow radio, waiting for a slot would cost a command more than a collision. */
    int slots = (int)between(ANSWER_PATIENCE / length, 1, SLOTS);
    for (int number = !first; number < slots; number += 2) {
        usec opens = anchor + number * us(length);
        if (wanted <= opens + us(window)) return later(wanted, opens);
    }
    return later(wanted, anchor + slots * us(length));
}

usec turns_next(const turns *t, usec wanted, contact c, bool when_called) {
    if (when_called) {
        usec at = later(wanted, t->heard_at + (t->peer_finished ? 0 : us(silence(t))));
        return at <= t->invited_until ? at : NEVER;
    }
    usec theirs = t->sent_until + us(t->time.trail); /* when the peer has all of our turn */
    if (!t->peer_finished) {
        /* Noise or a stranger holds us back for three turns at the most. The peer hears it too, hence the dice. */
        float longest = higher(t->time.turn + t->time.handover, c == SILENT ? 0 : LONGEST_TURN);
        wanted = later(wanted, earlier(free_at(t, c != TWO_WAY), t->held_since + us((2 + t->dice) * longest)));
    }
    switch (t->state) {
    case AWAITING:
        return later(wanted, theirs + us(patience(t, c)));
    case YIELDED:
        return slot(t, wanted, theirs, false);
    case OFFERED:
        return slot(t, wanted, t->heard_at, true);
    case CROSSED:
        return slot(t, wanted, later(theirs, t->heard_at), t->leads);
    default:
        return later(wanted, t->heard_at);
    }
}

size_t turns_size(const turns *t, contact c) {
    if (c == UNHEARD) return (size_t)(gap(t) * t->rate);
    float theirs = between(secs(t->heard_at - t->busy_since), 0, t->time.turn);
    float usual = t->leads ? t->time.turn : higher(higher(t->time.turn * GROUND_TURN, t->time.turn - theirs), gap(t));
    float idle = c == SILENT ? patience(t, c) : t->response;
    return (size_t)(t->rate *
                    higher(usual, idle > 3 * FIRST_JITTER ? lower(TURN_OVER_GAP * idle * 0.6f, 2 * LONGEST_TURN) : 0));
}

bool turns_interrupted(const turns *t, usec began, usec now) {
    return !t->leads && began < t->busy_since && now - t->heard_at < us(silence(t));
}

usec turns_over_at(const turns *t) {
    usec theirs = t->sent_until + us(t->time.trail);
    /* A vehicle that has restarted has not learned its delays. */
    if (t->state == AWAITING) return theirs + us(timeout(t) + (turns_failures(t) ? FIRST_JITTER : 0));
    if (t->peer_finished) return later(t->heard_at, t->sent_until);
    return earlier(t->heard_at + us(silence(t)), theirs + us(3 * (t->time.turn + t->time.handover)));
}
