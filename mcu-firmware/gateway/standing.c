#include "standing.h"

#include <string.h>

#include "bytes.h"
#include "journal.h"

enum { NODE_AT = 4, SERIAL_AT = 8, EPOCH_AT = 12, REVOKED_COUNT_AT = 14, REVOKED_AT = 16 };
enum { NONCE = 12, TAG = 16, PAIRINGS_AT = 34, PAIRING = 7 };

static const journal STANDINGS = {STANDING_AT, FLASH_SECTOR, 1, sizeof(standing)};

static uint16_t load16(const uint8_t *in) { return (uint16_t)(in[0] | in[1] << 8); }

static size_t place_of(uint32_t id, const uint32_t *ids, size_t count) {
    size_t at = 0;
    while (at < count && ids[at] != id) at++;
    return at;
}

static bool is_revoked(const standing *s, uint32_t id) {
    return place_of(id, s->revoked, s->revoked_count) < s->revoked_count;
}

static void drop_pairings(standing *s, bool uncounted) {
    uint16_t kept = 0;
    for (size_t i = 0; i < s->pairing_count; i++) {
        if (is_revoked(s, s->paired[i]) || (uncounted && !s->counts[i])) continue;
        s->paired[kept] = s->paired[i];
        s->counts[kept++] = s->counts[i];
    }
    s->pairing_count = kept;
}

static update_outcome merge(standing *s, const uint8_t *part, const uint8_t *plain, size_t size) {
    uint32_t serial = load32(part + SERIAL_AT);
    for (size_t i = 0; i < load16(part + REVOKED_COUNT_AT); i++) {
        uint32_t id = load32(part + REVOKED_AT + 4 * i);
        if (is_revoked(s, id)) continue;
        if (s->revoked_count == MOST_REVOKED) return UPDATE_NEEDS_FILE;
        s->revoked[s->revoked_count++] = id;
    }
    drop_pairings(s, serial > s->serial);
    for (size_t left = load16(plain + 32), at = PAIRINGS_AT; left--; at += PAIRING + plain[at + PAIRING - 1]) {
        if (at + PAIRING > size) return UPDATE_DAMAGED;
        uint32_t id = load32(plain + at);
        uint16_t count = load16(plain + at + 4);
        if (is_revoked(s, id) || (!count && serial < s->serial)) continue;
        size_t place = place_of(id, s->paired, s->pairing_count);
        if (place == MOST_PAIRINGS) return UPDATE_NEEDS_FILE;
        if (place == s->pairing_count) s->counts[s->pairing_count++] = 0;
        s->paired[place] = id;
        if (count > s->counts[place]) s->counts[place] = count;
    }
    if (serial > s->serial) s->serial = serial;
    bool first = mavsec_equal(s->psk, (const uint8_t[32]){0}, 32);
    if (first || load16(part + EPOCH_AT) > s->epoch) {
        s->epoch = load16(part + EPOCH_AT);
        memcpy(s->psk, plain, 32);
    }
    return TAKEN_NEWS;
}

static update_outcome merge_all(standing *s, const provision *p, const uint8_t *part, size_t size) {
    uint8_t plain[LONGEST_UPDATE];
    update_outcome outcome = TAKEN_NEWS;
    while (size && outcome == TAKEN_NEWS) {
        if (size < REVOKED_AT || memcmp(part, "MSP\1", 4)) return UPDATE_NEEDS_FILE;
        size_t header = REVOKED_AT + 4u * load16(part + REVOKED_COUNT_AT) + 4;
        size_t box = header <= size ? load32(part + header - 4) : 0;
        if (box < NONCE + PAIRINGS_AT + TAG || box > size - header || box > sizeof plain) return UPDATE_DAMAGED;
        if (!mavsec_aead_open(plain, p->part_key, part + header, part, header, part + header + NONCE, box - NONCE))
            return UPDATE_DAMAGED;
        if (load32(part + NODE_AT) == load32(p->certificate)) outcome = merge(s, part, plain, box - NONCE - TAG);
        mavsec_wipe(plain, box);
        part += header + box;
        size -= header + box;
    }
    return outcome;
}

static bool is_intact(const provision *p) {
    mavsec_sha256 hash;
    uint8_t digest[32];
    size_t covered = offsetof(provision, certificate);
    mavsec_sha256_init(&hash);
    mavsec_sha256_update(&hash, (const uint8_t *)p + covered, FLASH_SECTOR - covered);
    mavsec_sha256_final(digest, &hash);
    return !memcmp(p->magic, "MSB\1", 4) && mavsec_equal(digest, p->digest, 32) &&
           p->settings_size == sizeof p->settings;
}

const provision *standing_load(standing *s) {
    const provision *p = (const void *)hardware_flash(PROVISION_AT);
    if (!load32(p->magic)) journal_clear(&STANDINGS);
    if (!is_intact(p)) return NULL;
    if (!journal_load(s, &STANDINGS) || memcmp(s->certificate, p->certificate, sizeof s->certificate)) {
        journal_clear(&STANDINGS);
        memset(s, 0, sizeof *s);
        memcpy(s->certificate, p->certificate, sizeof s->certificate);
    }
    update_outcome outcome = standing_update(s, p, p->part, p->part_size);
    if (outcome == UPDATE_NOT_SAVED)
        outcome = merge_all(s, p, p->part, p->part_size); /* worn flash is no reason to stop */
    return outcome <= TAKEN_NEWS ? p : NULL;
}

update_outcome standing_update(standing *s, const provision *p, const uint8_t *parts, size_t size) {
    standing next = *s;
    update_outcome outcome = merge_all(&next, p, parts, size);
    if (outcome == TAKEN_NEWS && !memcmp(&next, s, sizeof next)) outcome = TAKEN_NOTHING_NEW;
    if (outcome == TAKEN_NEWS && !journal_save(&STANDINGS, &next)) outcome = UPDATE_NOT_SAVED;
    if (outcome == TAKEN_NEWS) *s = next;
    mavsec_wipe(&next, sizeof next);
    return outcome;
}

mavsec_identity standing_identity(uint32_t peers[MOST_PAIRINGS], const standing *s, const provision *p) {
    mavsec_identity identity = {.peers = peers, .revoked = s->revoked, .revoked_count = s->revoked_count};
    memcpy(identity.certificate, p->certificate, sizeof identity.certificate);
    memcpy(identity.fleet_key, p->fleet_key, sizeof identity.fleet_key);
    memcpy(identity.psk, s->psk, sizeof identity.psk);
    for (size_t i = 0; i < s->pairing_count && !is_revoked(s, load32(p->certificate)); i++)
        if (s->counts[i] % 2 || !s->counts[i]) peers[identity.peer_count++] = s->paired[i];
    return identity;
}
