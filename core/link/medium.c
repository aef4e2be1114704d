#include "medium.h"

#define FRAME_START 0xFE
#define LONGEST_FRAME 225 /* by its length byte, that a SiK takes for one */
#define UNFINISHED_TURNS 4

/* To a SiK this is a heartbeat, which it answers with a report of its signal and its buffer. */
static const uint8_t PROMPT[17] = {FRAME_START, 9};
/* And this an empty frame. */
static const uint8_t BREAK[8] = {FRAME_START};

void medium_start(medium *m, const mavsec_settings *settings, const mavsec_host *host, meter *counts, bool leads) {
    m->settings = settings;
    m->host = host;
    m->meter = counts;
    turns_start(&m->turns, settings, leads);
    m->duty = duty_of(settings, host->duty);
    m->fixed = fixed_rate_of(settings);
    m->hushed_until = m->line_free = m->paced = m->prompted_at = m->answered_at = LONG_AGO;
}

/* Pacing */

static usec line_time(const medium *m, size_t size) { return us((float)size / m->settings->radio.line_rate); }
static usec ready_at(const medium *m) { return later(m->line_free, m->paced) - us(LEAD) - m->sealing_time; }

usec medium_flush(medium *m, usec now) {
    const mavsec_radio *radio = &m->settings->radio;
    while (m->out_at < m->out_size && ready_at(m) <= now) {
        size_t size = m->out_size - m->out_at;
        if (m->cost * radio->line_rate > 1.01f) /* the air is slower than the line */
            size = fewer(size, more(radio->buffer / 2u / radio->packet_size, 1) * radio->packet_size);
        m->host->write(m->host->context, m->out + m->out_at, size, m->address);
        m->out_at += size;
        m->line_free = later(m->line_free, now) + line_time(m, size);
        m->paced = later(m->paced, now) + us((float)size * m->cost);
    }
    return m->out_at < m->out_size ? ready_at(m) : NEVER;
}

static uint8_t *begin_writing(medium *m, uint32_t address, usec now) {
    if (now > m->line_free + us(m->settings->radio.packet_timeout)) m->fill = 0;
    m->address = address;
    return m->out;
}

static uint8_t *pad(const medium *m, uint8_t *end) {
    size_t packet = m->settings->radio.packet_size,
           size = (packet - (m->fill + (size_t)(end - m->out)) % packet) % packet;
    memset(end, 0, size);
    return end + size;
}

static usec finish_writing(medium *m, uint8_t *end, bool last, float cost, usec now) {
    const mavsec_radio *radio = &m->settings->radio;
    if (last && m->settings->padding && radio->packet_size <= MAX_UNIT) end = pad(m, end);
    m->out_at = 0;
    m->out_size = (size_t)(end - m->out);
    m->fill = (m->fill + m->out_size) % radio->packet_size;
    m->cost = cost;
    float on_air = air_time(radio, m->out_size);
    duty_spend(&m->duty, on_air, now);
    count(m->meter, MAVSEC_SENT_LINE_BYTES, m->out_size);
    count(m->meter, MAVSEC_AIR_MICROSECONDS, (uint64_t)us(on_air));
    usec until = later(m->line_free, now) + line_time(m, m->out_size);
    if (takes_turns(m)) until = later(until, later(m->paced, now) + us((float)m->out_size * cost));
    medium_flush(m, now);
    return until;
}

float medium_rate(const medium *m, float rate) {
    if (m->fixed.units) rate = (float)(m->fixed.units * m->fixed.size) / m->fixed.period;
    return m->duty.bucket ? lower(rate, m->duty.refill / m->duty.byte) : rate;
}

/* Forms */

/* For the packets that a unit has to itself. */
static size_t overhead(const medium *m, form f) {
    return (f.parting == BROKEN ? 2u : f.parting == POSED) * m->settings->radio.air_overhead;
}

size_t medium_weight(const medium *m, size_t size, form f) {
    static const uint8_t ADDED[] = {[BROKEN] = sizeof BREAK, [POSED] = 1, [WHOLE] = 3};
    return f.shards ? f.shards * m->settings->radio.packet_size : size + 3 + ADDED[f.parting] + overhead(m, f);
}

usec medium_send_unit(medium *m, const uint8_t *unit, size_t size, form f, bool last, uint32_t address, usec now) {
    const mavsec_radio *radio = &m->settings->radio;
    uint8_t *at = begin_writing(m, address, now);
    if (f.shards) {
        at = pad(m, at);
        m->unfinished = (uint8_t)(m->unfinished + (++m->groups % 2 && !takes_turns(m)));
        for (size_t number = f.shards; number--; at += radio->packet_size)
            shard_write(at, radio->packet_size, unit, size, m->groups, (unsigned)number);
        return finish_writing(m, at, last, f.cost, now);
    }
    size_t length = size + 5 - sizeof BREAK;
    m->posing = f.parting == WHOLE ? length <= LONGEST_FRAME : f.parting == POSED && !m->posing;
    if (m->posing) at = put(put(at, FRAME_START, 1), (uint32_t)length, 1);
    if (m->posing || (f.lossy && f.parting == PACKED) || m->at_fixed_rate || radio->network || now > m->line_free)
        *at++ = 0;
    at = put(frame_piece(at, PIECE_UNIT, unit, size), 0, f.parting == WHOLE ? 2 : 1);
    float interval = higher(1, sizeof PROMPT * f.cost / (ACK_SHARE / 8));
    if (radio->reads_mavlink && now >= m->prompted_at + us(interval) && duty_bytes(&m->duty, false, now)) {
        at = put_bytes(at, PROMPT, sizeof PROMPT);
        m->prompted_at = now;
    } else if (f.parting == BROKEN) {
        at = put_bytes(at, BREAK, sizeof BREAK);
    }
    return finish_writing(m, at, last, f.cost * (1 + (float)overhead(m, f) / (float)(at - m->out)), now);
}

usec medium_send_line(medium *m, const uint8_t *line, size_t size, uint32_t address, usec now) {
    uint8_t *end = put_bytes(begin_writing(m, address, now), line, size);
    /* A peer that pads does not know yet that we do not, and would not wait for our radio's timeout. */
    if (takes_turns(m) && m->settings->radio.packet_size <= MAX_FRAGMENT) end = pad(m, end);
    return finish_writing(m, end, true, 1 / m->settings->radio.first_rate, now);
}

/* Access */

usec medium_grant(medium *m, usec wanted, contact c, bool has_session, bool urgent, usec now) {
    if (!m->duty.bucket || !m->duty.bucket->started) duty_spend(&m->duty, 0, now);
    if (m->in_turn) return ready_at(m);
    m->at_fixed_rate = m->fixed.units && has_session;
    size_t size = m->at_fixed_rate ? (size_t)m->fixed.units * m->fixed.size : SIZE_MAX;
    if (m->at_fixed_rate) wanted = later(m->fixed.due, duty_time_of(&m->duty, m->fixed.size, true, now));
    usec at = wanted < NEVER ? later(later(wanted, ready_at(m)), now) : NEVER;
    /* Padding and shards may be out of step with the radio's packets, which only its timeout mends. */
    if (m->unfinished >= UNFINISHED_TURNS && at < NEVER && !m->at_fixed_rate)
        at = later(at, m->line_free + us(m->settings->radio.packet_timeout + FIRST_JITTER));
    if (takes_turns(m) && !m->at_fixed_rate) {
        if (is_seated(m))
            at = m->host->request(m->host->context, at, urgent);
        else if (at < NEVER)
            at = turns_next(&m->turns, at, c, now < m->hushed_until);
        size = turns_size(&m->turns, is_seated(m) ? (c == TWO_WAY ? c : UNHEARD) : is_shared(m, now) ? TWO_WAY : c);
    }
    if (at > now) return at;
    if (m->at_fixed_rate) fixed_rate_began(&m->fixed, m->turns.leads, now);
    if (m->unfinished >= UNFINISHED_TURNS) m->unfinished = 0;
    m->in_turn = takes_turns(m) || m->at_fixed_rate;
    m->turn_began = now;
    m->turn_left = size;
    m->turn_elicits = false;
    return now;
}

budget medium_budget(const medium *m, usec now) {
    if (m->at_fixed_rate) return (budget){m->turn_left, m->fixed.size, false};
    if (takes_turns(m) && turns_interrupted(&m->turns, m->turn_began, now)) return (budget){0};
    return (budget){fewer(m->turn_left, duty_bytes(&m->duty, true, now)), 0, m->in_turn && !m->duty.bucket};
}

void medium_end_turn(medium *m, bool elicits, float dice) {
    m->in_turn = false;
    m->tries += elicits;
    usec rest = us((float)(m->out_size - m->out_at) * m->cost);
    if (takes_turns(m)) turns_sent(&m->turns, later(m->line_free, m->paced) + rest, elicits, dice);
}

void medium_answered(medium *m, bool complete) {
    if (m->settings->padding && (!complete || m->tries > 1)) m->unfinished++;
    m->tries = 0;
}
