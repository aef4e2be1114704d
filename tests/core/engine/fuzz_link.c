/* Each round is a flight with settings and weather drawn by chance, beside an outsider or with a faulty peer that holds
 * the keys. Against an outsider, nothing is delivered but what was sent, and that once. After either, the link works.
 */
#include "mavsec_mavlink.h"
#include "rig.h"

#define MAX_SENT 20000
#define TICK 20000
#define FLIGHT 20000000
#define RECOVERY 120000000

static const mavsec_radio RADIOS[] = {
    {5760, 8000, 4600, 5760, 0, 0.06f, 250, 18, 2047, .duplex = true, .reads_mavlink = true},
    {11520, 31250, 8000, 8000, 0.016f, 0, 12, 16, 120, .duplex = false},
    {5760, 7200, 5760, 5760, 0.002f, 0, 32, 0, 1024, .duplex = true},
    {100000, 125000, 100000, 100000, 0, 0, 1200, 28, 65535, .duplex = true, .network = true},
};

static struct {
    uint32_t sums[MAX_SENT], count, delivered[2], messages[2];
    bool seen[MAX_SENT], exact;
} sent;

static uint64_t totals[MAVSEC_COUNTERS];

static size_t side_of(const end *e) { return (size_t)(e->gateway - rig.sides); }

/* Its sequence number and its sender say which frame it is. */
static void deliver(void *context, const uint8_t *frame, size_t size) {
    require(size && mavlink_size(frame, size) == size, "only whole frames are delivered");
    absorb(frame, size);
    sent.delivered[side_of(context)]++;
    if (!sent.exact) return;
    uint32_t sum = fnv1a(0, frame, size), which = frame[frame[0] == 0xFD ? 4 : 2];
    while (which < sent.count && (sent.sums[which] != sum || sent.seen[which])) which += 256;
    require(which < sent.count, "each frame that is delivered was sent, and comes once");
    sent.seen[which] = true;
}

static void take_message(void *context, const uint8_t *message, size_t size) {
    sent.messages[side_of(context)]++;
    for (size_t i = 0; sent.exact && i < size; i++) require(message[i] == (uint8_t)(size + i), "a message comes whole");
}

static size_t make_frame(uint8_t *frame, uint32_t id) {
    size_t count, size = 1 + below(below(8) ? 40 : 255);
    const mavlink_definition *all = mavlink_built_in(&count), *known = mavlink_find(id, all, count);
    bool old = id < 256 && !below(5), is_signed = !old && !below(10);
    uint8_t *at = put(put(frame, old ? 0xFE : 0xFD, 1), (uint32_t)size, 1);
    at = put(put(old ? at : put(at, is_signed, 2), sent.count, 1), 0x0101 + below(2), 2);
    at = put(at, id, old ? 1 : 3);
    for (size_t i = 0; i < size; i++) *at++ = (uint8_t)(below(4) ? i : below(256));
    at = put(at, mavlink_checksum(frame + 1, (size_t)(at - frame) - 1, known ? known->extra : 0), 2);
    if (is_signed)
        at = put(put(put(put(put(at, 0, 1), (uint32_t)(rig.now / 10), 4), 0, 2), below(UINT32_MAX), 4), 0, 2);
    return (size_t)(at - frame);
}

static void send_frame(gateway *g, uint32_t id) {
    uint8_t frame[MAX_FRAME];
    if (sent.count == MAX_SENT) return;
    size_t size = make_frame(frame, id);
    sent.sums[sent.count++] = fnv1a(0, frame, size);
    for (end *e = g->ends; e < g->ends + rig.paths; e++)
        if (mavsec_link_send(e->link, frame, size, rig.now, rig.now) == MAVSEC_POLL) e->due = rig.now;
}

static void send_traffic(gateway *g) {
    static const uint16_t USUAL[] = {0,  20, 22, 23, 30,  33,  40,  44,  47,  51,
                                     69, 73, 76, 77, 110, 117, 120, 122, 233, 253};
    for (uint32_t frames = below(100) ? below(2) : below(300); frames--;)
        send_frame(g, below(4) ? USUAL[below(COUNT(USUAL))] : below(400));
    if (below(100)) return;
    uint8_t message[MAVSEC_MAX_MESSAGE];
    size_t size = 1 + below(sizeof message);
    for (size_t i = 0; i < size; i++) message[i] = (uint8_t)(size + i);
    mavsec_link_manage(g->ends->link, message, size);
    g->ends->due = rig.now;
}

/* What comes to an end, from others than its peer's link */

static void hear_piece(end *e, piece_kind kind, const uint8_t *bytes, size_t size) {
    uint8_t line[MAX_UNIT + 3] = {0};
    hear(e, line, (size_t)(frame_piece(line + 1, kind, bytes, size) - line) + 1);
}

static void hear_message(end *e, const uint8_t *message, size_t size) {
    uint8_t line[HELLO_LINE_SIZE];
    if (size) hear(e, line, (size_t)(write_fragments(line, message, size) - line));
}

static void intrude(end *e) {
    uint8_t bytes[2 * MAX_UNIT];
    const piece *recorded = &e->coming[below(MAX_PIECES)];
    fill(bytes, sizeof bytes);
    switch (below(6)) {
    case 0:
        hear(e, bytes, below(sizeof bytes));
        break;
    case 1:
        hear(e, recorded->bytes, recorded->size);
        break;
    case 2:
        hear_piece(e, PIECE_UNIT, bytes, 1 + below(MAX_UNIT));
        break;
    case 3:
        bytes[0] &= 0x1F; /* so that some make a group */
        for (size_t size = 3 + below(MAX_SHARD - 4), count = below(40); count--; bytes[1] = (uint8_t)below(256))
            hear_piece(e, PIECE_SHARD, bytes, size);
        break;
    case 4:
        bytes[0] &= 3;
        hear_message(e, bytes,
                     below(2)              ? below(MAX_HANDSHAKE_MESSAGE + 1)
                     : bytes[0] == CONFIRM ? CONFIRM_SIZE
                                           : WRAPPED_SIZE);
        break;
    default:
        mavsec_link_radio_report(e->link, below(256), rig.now);
    }
}

static uint32_t near(uint32_t value) {
    uint32_t reach = below(50) ? below(2) ? 3 : 600 : UINT32_MAX / 2;
    return value + below(2 * reach) - reach;
}

static void forge_unit(end *e) {
    const session *theirs = &e->peer->link->session, *ours = &e->link->session;
    uint8_t body[MAX_UNIT], bytes[MAX_UNIT];
    fill(body, sizeof body);
    unit u = {(unit_kind)(body[0] % 3), body[0] & 4, body[0] & 8, body[0] & 16, body[0] & 32, .body = body + 8};
    u.number = theirs->flight.next + below(below(10) ? 3 : UINT32_MAX);
    u.epoch = below(8) ? theirs->writer.epoch : near(theirs->writer.epoch);
    u.place = (uint16_t)near(theirs->writer.window.sent);
    u.span = (uint8_t)near(4);
    u.ack = (ack){.count = body[1],
                  .came = body[2],
                  .shard_loss = body[3] / 255.0f,
                  .sharded = body[4] & 1,
                  .crowded = body[4] & 2,
                  .brief = body[4] % 16 > 11,
                  .spoilt = !body[5],
                  .when = (uint16_t)load(body + 6, 2)};
    u.ack.highest = (uint16_t)near(ours->flight.next - 1);
    u.ack.read = (uint16_t)near(ours->writer.window.acked);
    u.ack.rank = (uint16_t)near(ours->writer.window.sent);
    u.size = below(190);
    if (below(2)) u.size -= u.size % theirs->symbol;
    u.beacon = body + 8 + u.size;
    u.beacon_size = below(3) ? 0 : below(200 - (uint32_t)u.size);
    /* Written as if with no veil and veiled here, a unit ends in any marker. */
    unit_key key = theirs->sending;
    bool by_hand = key.veiled && below(2);
    key.veiled &= !by_hand;
    size_t size = unit_write(bytes, &u, &key, 0), inner = size - key.check_size;
    uint8_t nonce[12] = {0};
    memcpy(nonce, bytes + inner, fewer(key.check_size, 6));
    if (by_hand) mavsec_chacha20(bytes, key.veil, nonce, 0, bytes, inner);
    hear_piece(e, PIECE_UNIT, bytes, size);
}

static void forge_hello(end *e) {
    const handshake *theirs = &e->peer->link->handshake;
    uint8_t message[MAX_HANDSHAKE_MESSAGE];
    hello h = {(uint8_t)below(32), .offer = theirs->offer};
    if (below(2)) memcpy(h.echo, e->link->handshake.offer.challenge, ECHO_SIZE);
    mutate((uint8_t *)&h.offer + (below(2) ? 0 : offsetof(offer, run)), 12);
    if (!below(4)) h.offer.size = (uint8_t)below(offsetof(offer, size) + 1);
    hear_message(e, message, hello_seal(message, &h, theirs->pass.hello_key, theirs->salt));
}

/* A flight */

static mavsec_settings draw_settings(size_t path) {
    mavsec_rates allowed;
    mavsec_settings s = {.radio = RADIOS[below(COUNT(RADIOS))], .cipher = 1};
    s.rekey_seconds = (float)(1 + below(30));
    s.rekey_records = 20 + below(500);
    s.queue_frames = (uint16_t)(64 + below(1000));
    s.queue_cells = (uint16_t)(128 + below(3000));
    s.padding = !s.radio.duplex && below(4);
    s.compression = below(8);
    s.standby = path && below(2);
    if (!below(8)) s.duty_cycle = 0.1f;
    mavsec_link_check(&allowed, &s);
    if (!s.duty_cycle && !below(6))
        s.fixed_rate = (uint16_t)fewer(allowed.least + below(allowed.total / 2 - allowed.least), 20000);
    require(mavsec_link_check(&allowed, &s) == MAVSEC_FINE, "the settings are allowed");
    return s;
}

static void set_up(void) {
    memset(&rig, 0, sizeof rig);
    memset(&sent, 0, sizeof sent);
    rig.now = below(UINT32_MAX);
    rig.paths = 1 + !below(3);
    rig.delay = below(4) ? 1000 : below(300000);
    rig.late_jobs = !below(3);
    for (size_t path = 0; path < rig.paths; path++) {
        mavsec_settings settings = draw_settings(path);
        for (size_t side = 0; side < 2; side++)
            rig.sides[side].ends[path] = (end){&rig.sides[side], &rig.sides[!side].ends[path], .settings = settings};
    }
    for (size_t side = 0; side < 2; side++) {
        gateway *g = &rig.sides[side];
        g->peer = 1u + !side;
        g->identity = (mavsec_identity){.psk = {1}, .peers = &g->peer, .peer_count = 1};
        put(put(put(g->identity.certificate, 1 + (uint32_t)side, 4), side ? ROLE_GROUND : ROLE_AIR, 1), USE_LINK, 1);
        start_gateway(g);
    }
}

static void add_to_totals(gateway *g) {
    for (end *e = g->ends; e < g->ends + rig.paths; e++) {
        mavsec_status status;
        mavsec_link_status(&status, e->link, rig.now);
        require(status.quality >= 0 && status.quality <= 1 && status.txbuf <= 100 && status.rate >= 0,
                "the status makes sense");
        for (size_t i = 0; i < MAVSEC_COUNTERS; i++) totals[i] += status.totals[i];
    }
}

static void restart(gateway *g) {
    add_to_totals(g);
    stop_gateway(g);
    start_gateway(g);
}

static void tick(void) {
    for (usec until = rig.now + TICK; rig.now < until;) step(until);
}

static void fly(gateway *faulty) {
    for (usec until = rig.now + FLIGHT; rig.now < until; tick()) {
        gateway *g = &rig.sides[below(2)];
        end *e = &g->ends[below((uint32_t)rig.paths)];
        send_traffic(g);
        if (!below(150)) rig.loss = below(4) ? below(2) * below(500) : 1000;
        if (!below(150)) rig.damage = below(2) * below(100);
        if (!below(20)) intrude(e);
        if (!below(1500)) restart(g);
        if (!below(3000)) mavsec_link_close(e->link);
        if (!below(300)) mavsec_link_allow(e->link, false, below(2));
        if (e->peer->link->up && !below(500)) forge_unit(e); /* an outsider may guess the short check */
        if (!faulty || g == faulty) continue;
        if (!below(100)) faulty->faulty = !faulty->faulty;
        if (!below(100)) forge_hello(e);
        if (e->peer->link->up && !below(30)) forge_unit(e);
    }
}

static void recover(void) {
    rig.loss = rig.damage = 0;
    sent.delivered[0] = sent.delivered[1] = 0;
    for (usec until = rig.now + RECOVERY; sent.delivered[0] < 10 || sent.delivered[1] < 10; tick()) {
        require(rig.now < until, "the link carries frames both ways once the faults end");
        if (!below(10)) send_frame(&rig.sides[below(2)], 0);
    }
}

int main(int argc, char **argv) {
    long rounds = begin(argc, argv);
    for (long round = 0; round < rounds; round++) {
        set_up();
        gateway *faulty = round % 2 ? &rig.sides[below(2)] : NULL;
        sent.exact = !faulty;
        fly(faulty);
        if (faulty) {
            faulty->faulty = false;
            restart(faulty);
        }
        recover();
        for (gateway *g = rig.sides; g < rig.sides + 2; g++) {
            add_to_totals(g);
            stop_gateway(g);
        }
    }
    static const mavsec_counter REACHED[] = {
        MAVSEC_RECEIVED_FRAMES,   MAVSEC_REKEYS,           MAVSEC_SENT_REPAIRS, MAVSEC_REFUSED_NONSENSE,
        MAVSEC_REFUSED_MALFORMED, MAVSEC_REFUSED_REPLAYED, MAVSEC_DROPPED_STALE};
    for (size_t i = 0; i < COUNT(REACHED); i++) require(totals[REACHED[i]] > 0, "the rounds reach each kind of event");
    printf("%08x after %lu frames and %lu rekeys\n", (unsigned)digest, (unsigned long)totals[MAVSEC_RECEIVED_FRAMES],
           (unsigned long)totals[MAVSEC_REKEYS]);
    return 0;
}
