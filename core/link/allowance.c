#include "allowance.h"

#define HOUR 3600.0f
#define SMALL_UNIT 60u /* on the line: a heartbeat or a command, with an ack */
#define RESERVED_UNITS 6
#define LARGEST_FIXED 156u
#define FIXED_SLACK 0.015f

float air_time(const mavsec_radio *radio, size_t size) {
    return (float)(size + rounded_up(size, radio->packet_size) * radio->air_overhead) / radio->air_rate;
}

/* Duty cycle */

duty duty_of(const mavsec_settings *settings, mavsec_duty *bucket) {
    if (settings->duty_cycle <= 0 || settings->duty_cycle >= 1) return (duty){0};
    const mavsec_radio *radio = &settings->radio;
    float largest = air_time(radio, MAX_UNIT + 3 + HELLO_LINE_SIZE + radio->packet_size);
    duty d = {.bucket = bucket, .reserve = RESERVED_UNITS * air_time(radio, SMALL_UNIT)};
    d.byte = air_time(radio, radio->packet_size) / radio->packet_size;
    d.depth = d.reserve + 2 * largest;
    d.refill = settings->duty_cycle - (d.depth + largest) / HOUR; /* one write may overdraw it */
    return d;
}

static float credit(const duty *d, usec now) {
    return d->bucket->started ? lower(d->depth, d->bucket->credit + secs(now - d->bucket->at) * d->refill) : 0;
}

void duty_spend(const duty *d, float seconds, usec now) {
    if (d->bucket) *d->bucket = (mavsec_duty){credit(d, now) - seconds, now, true};
}

size_t duty_bytes(const duty *d, bool essential, usec now) {
    return d->bucket ? (size_t)(higher(credit(d, now) - (essential ? 0 : d->reserve), 0) / d->byte) : SIZE_MAX;
}

usec duty_time_of(const duty *d, size_t bytes, bool essential, usec now) {
    if (duty_bytes(d, essential, now) >= bytes) return LONG_AGO;
    return now + us(((float)(bytes + 1) * d->byte + (essential ? 0 : d->reserve) - credit(d, now)) / d->refill) + 1;
}

/* Fixed rate */

static size_t grain(const mavsec_radio *radio) { return radio->duplex ? 1 : radio->packet_size; }

static float period_of(const mavsec_settings *settings) {
    return higher(0.25f, settings->radio.duplex ? 2 * settings->radio.latency : 16 * timing_of(settings).hop);
}

fixed_rate fixed_rate_of(const mavsec_settings *settings) {
    fixed_rate f = {.period = period_of(settings), .due = LONG_AGO, .began = LONG_AGO};
    size_t step = grain(&settings->radio), steps = (size_t)(settings->fixed_rate * f.period) / step;
    f.units = (uint16_t)rounded_up(steps, more(1, LARGEST_FIXED / step));
    f.size = (uint16_t)(f.units ? steps / f.units * step : 0);
    return f;
}

void fixed_rate_began(fixed_rate *f, bool leads, usec now) {
    f->began = now - f->due < us(f->period / 2) ? f->due : now;
    f->due = f->began + us(f->period + (leads ? 0 : FIXED_SLACK));
}

void fixed_rate_follow(fixed_rate *f, usec peer_finished) {
    if (peer_finished - f->began > us(f->period / 2)) f->due = peer_finished;
}

mavsec_verdict mavsec_link_check(mavsec_rates *allowed, const mavsec_settings *settings) {
    const mavsec_radio *radio = &settings->radio;
    float period = period_of(settings), idle = 2 * (timing_of(settings).hop + FIXED_SLACK) / period;
    allowed->least = (uint32_t)((float)(rounded_up(SMALL_UNIT, grain(radio)) * grain(radio)) / period) + 1;
    allowed->total = (uint32_t)(radio->first_rate * (radio->duplex ? 2 : 1 - idle));
    allowed->most =
        radio->duplex ? allowed->total / 2 : allowed->total - (uint32_t)fewer(allowed->least, allowed->total);
    allowed->most = (uint32_t)fewer(allowed->most, UINT16_MAX);

    duty d = duty_of(settings, &(mavsec_duty){0});
    if (d.bucket && d.refill < settings->duty_cycle / 2) return MAVSEC_DUTY_TOO_LOW;
    if (!settings->fixed_rate) return MAVSEC_FINE;
    if (settings->fixed_rate < allowed->least || settings->fixed_rate > allowed->most) return MAVSEC_RATE_OUT_OF_RANGE;
    if (d.bucket) allowed->most = (uint32_t)(BACK_OFF * d.refill / d.byte);
    return settings->fixed_rate > allowed->most ? MAVSEC_RATE_OVER_DUTY : MAVSEC_FINE;
}
