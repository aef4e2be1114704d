/* The key's life: blank, requested, enrolled, and blank again. No command gives out the stored secret. */
#include "bytes.h"
#include "coprocessor.h"

bool is_link_certificate(const uint8_t certificate[44]) {
    enum { USE_OFFSET = 5, USE_LINK = 1 };
    return certificate[USE_OFFSET] == USE_LINK;
}

const uint8_t *own_public_key(coprocessor *c) {
    if (!c->public_key_known) mavsec_public_key(c->public_key, c->store.current.secret);
    c->public_key_known = true;
    return c->public_key;
}

static status change_key(coprocessor *c, record *next) {
    c->public_key_known = false;
    mavsec_wipe(&c->handshake, sizeof c->handshake);
    return store_replace(&c->store, next);
}

/* firmware version, stage, entropy, BPV picks, untouched RAM, fleet key, certificate, board's name */
status command_info(reply *out, coprocessor *c, const uint8_t *body, size_t size) {
    (void)body, (void)size;
    status result = randomness_seed(c);
    *reply_extend(out, 1) = FIRMWARE_VERSION;
    *reply_extend(out, 1) = c->store.current.stage;
    *reply_extend(out, 1) = (uint8_t)c->entropy;
    *reply_extend(out, 1) = USE_BPV ? BPV_PICKS : 0;
    store32(reply_extend(out, 4), board_ram_untouched());
    bytes_copy(reply_extend(out, 32), c->store.current.fleet_key, 32);
    bytes_copy(reply_extend(out, 44), c->store.current.certificate, 44);
    for (const char *letter = board_name; *letter; letter++) *reply_extend(out, 1) = (uint8_t)*letter;
    return result;
}

/* The host's entropy -> [u]G. An open request is kept, so asking again gives the same point. */
status command_request(reply *out, coprocessor *c, const uint8_t *body, size_t size) {
    (void)size;
    status result = randomness_seed(c);
    if (result == STATUS_OK && c->store.current.stage == STAGE_BLANK) {
        record next = {.stage = STAGE_REQUESTED};
        result = randomness_draw(next.seed, c, body);
        if (result == STATUS_OK) result = randomness_draw(next.secret, c, body);
        if (result == STATUS_OK) result = change_key(c, &next);
        mavsec_wipe(&next, sizeof next);
    }
    if (result == STATUS_OK) bytes_copy(reply_extend(out, 32), own_public_key(c), 32);
    return result;
}

/* fleet key, certificate, r -> nothing. The answer that enrolled the chip may be given again. */
status command_accept(reply *out, coprocessor *c, const uint8_t *body, size_t size) {
    (void)out, (void)size;
    const uint8_t *fleet_key = body, *certificate = body + 32, *answer = body + 76;
    const record *now = &c->store.current;
    if (now->stage == STAGE_ENROLLED) {
        bool same = mavsec_equal(fleet_key, now->fleet_key, 32) && mavsec_equal(certificate, now->certificate, 44);
        return same ? randomness_seed(c) : STATUS_ORDER;
    }
    mavsec_keypair key;
    if (!is_link_certificate(certificate) || !mavsec_accept(&key, fleet_key, certificate, now->secret, answer))
        return STATUS_REFUSED;
    record next = *now;
    next.stage = STAGE_ENROLLED;
    bytes_copy(next.secret, key.secret, 32);
    bytes_copy(next.fleet_key, fleet_key, 32);
    bytes_copy(next.certificate, certificate, 44);
    mavsec_wipe(&key, sizeof key);
    return change_key(c, &next);
}

/* "erase" -> nothing. The seed stays, since it only ever moves forward. This works with a broken generator too. */
status command_erase(reply *out, coprocessor *c, const uint8_t *body, size_t size) {
    (void)out;
    if (!mavsec_equal(body, (const uint8_t *)"erase", size)) return STATUS_REFUSED;
    record next = {.stage = STAGE_BLANK};
    if (store_is_readable(&c->store)) bytes_copy(next.seed, c->store.current.seed, 32);
#if USE_BPV
    mavsec_wipe(c->table, sizeof c->table);
    c->table_made = false;
#endif
    return change_key(c, &next);
}
