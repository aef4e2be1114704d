/* From a whole frame to its command, and back. */
#include "coprocessor.h"

#include "bytes.h"
#include "calculator.h"

static status command_calculate(reply *out, coprocessor *c, const uint8_t *body, size_t size) {
    (void)c;
    return calculate(out, body, size);
}

/* nothing, or "lock" and a level -> read protection, brown-out detection. No request lowers the level. */
static status command_protect(reply *out, coprocessor *c, const uint8_t *body, size_t size) {
    (void)c;
    if (size) {
        if (size != 5) return STATUS_LENGTH;
        read_protection level = (read_protection)body[4];
        if (!mavsec_equal(body, (const uint8_t *)"lock", 4) || level > PROTECTION_FULL) return STATUS_REFUSED;
        if (level > board_protection() && !board_protect(level)) return STATUS_REFUSED;
    }
    *reply_extend(out, 1) = (uint8_t)board_protection();
    *reply_extend(out, 1) = board_detects_brown_out();
    return STATUS_OK;
}

#define IN(stage) (1 << (stage))
#define UNREADABLE 3
#define READABLE (IN(STAGE_BLANK) | IN(STAGE_REQUESTED) | IN(STAGE_ENROLLED))

static const struct {
    command *run;
    uint16_t least, most;
    uint8_t stages;
} commands[] = {
    [COMMAND_INFO] = {command_info, 0, 0, READABLE},
    [COMMAND_REQUEST] = {command_request, 32, 32, IN(STAGE_BLANK) | IN(STAGE_REQUESTED)},
    [COMMAND_ACCEPT] = {command_accept, 108, 108, IN(STAGE_REQUESTED) | IN(STAGE_ENROLLED)},
    [COMMAND_ERASE] = {command_erase, 5, 5, READABLE | IN(UNREADABLE)},
    [COMMAND_INITIATE] = {command_initiate, 108, MAX_REQUEST_BODY, IN(STAGE_ENROLLED)},
    [COMMAND_FINISH] = {command_finish, 48, 48, IN(STAGE_ENROLLED)},
    [COMMAND_RESPOND] = {command_respond, 156, MAX_REQUEST_BODY, IN(STAGE_ENROLLED)},
    [COMMAND_CALCULATE] = {command_calculate, 1, MAX_REQUEST_BODY, READABLE | IN(UNREADABLE)},
    [COMMAND_PROTECT] = {command_protect, 0, 5, READABLE | IN(UNREADABLE)},
};

static status run(coprocessor *c, const uint8_t *message, size_t body_size) {
    uint8_t code = message[1], now = c->store.current.stage;
    if (!store_is_readable(&c->store) || now > STAGE_ENROLLED) now = UNREADABLE;
    if (message[0] != PROTOCOL_VERSION) return STATUS_VERSION;
    if (code >= sizeof commands / sizeof *commands || !commands[code].run) return STATUS_COMMAND;
    if (body_size < commands[code].least || body_size > commands[code].most) return STATUS_LENGTH;
    if (!(commands[code].stages & IN(now))) return now == UNREADABLE ? STATUS_FORMAT : STATUS_ORDER;
    return commands[code].run(&c->reply, c, message + HEADER_SIZE, body_size);
}

static void answer(coprocessor *c) {
    const uint8_t *message = c->request.bytes, *id = message + 2, *check = message + c->request.size - CHECK_SIZE;
    /* A line that echoes must not set the chip talking to itself. */
    if (message[1] & REPLY) return;
    if (!c->answered || !mavsec_equal(id, c->answered_id, 4) || !mavsec_equal(check, c->answered_check, 4)) {
        board_feed_watchdog();
        mavsec_wipe(&c->reply, sizeof c->reply);
        c->result = run(c, message, c->request.size - (size_t)(HEADER_SIZE + CHECK_SIZE));
        if (c->result != STATUS_OK) mavsec_wipe(&c->reply, sizeof c->reply);
        c->answered = true;
        bytes_copy(c->answered_id, id, 4);
        bytes_copy(c->answered_check, check, 4);
    }
    frame_send(c->result, id, c->reply.body, c->reply.size);
}

void coprocessor_start(coprocessor *c) {
    mavsec_wipe(c, sizeof *c);
    store_load(&c->store);
}

void coprocessor_receive(coprocessor *c, uint8_t byte) {
    static const uint8_t no_id[4] = {0};
    frame_state state = frame_add(&c->request, byte);
    if (state == FRAME_PARTIAL) return;
    if (state == FRAME_WHOLE) answer(c);
    if (state == FRAME_DAMAGED) frame_send(STATUS_DAMAGED, no_id, NULL, 0);
    mavsec_wipe(&c->request, sizeof c->request);
}
