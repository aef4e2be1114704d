/* Serves requests on the UART, one at a time, at 3,000,000 baud, 8N1. Fields are little-endian words:
 *
 *   request   version, command, slot, sequence | body
 *   reply     version, status,  0,    sequence | body, only with GCM_OK
 *
 *   IDENTIFY                                                      ->  "GCM" and the core's version
 *   LOAD_KEY  key                                                 ->
 *   SEAL      text and aad lengths | nonce |       aad | text     ->  tag | ciphertext
 *   OPEN      text and aad lengths | nonce | tag | aad | text     ->  plaintext
 *   WIPE                                                          ->
 *
 * The associated data is padded to a whole word. Nothing of a request or its reply stays in RAM afterwards; the
 * UART's two FIFOs keep their last 16 bytes, which no request can read. A status is an error of rtl/gcm.vh, or 8 for
 * another version of this protocol.
 */
#include <stdbool.h>

#include "frame.h"
#include "gcm.h"

#define VERSION 1u
#define HEADER_BYTES 4u
#define FIXED_WORDS (1u + GCM_NONCE_WORDS)

enum { IDENTIFY = 1, LOAD_KEY, SEAL, OPEN, WIPE };

/* The header, the longest body with its padding, and the CRC. */
static uint32_t request[1u + FIXED_WORDS + GCM_TAG_WORDS + GCM_WORDS(GCM_MAX_BYTES) + 1u + 1u];
static uint32_t reply[1u + GCM_TAG_WORDS + GCM_WORDS(GCM_MAX_BYTES)];

static gcm_status crypt(uint32_t *out, size_t *out_size, bool opening, uint32_t slot, const uint32_t *body, size_t size)
{
    const uint32_t aad_word = FIXED_WORDS + (opening ? GCM_TAG_WORDS : 0u);
    if (size < 4u * aad_word) {
        return GCM_FRAMING;
    }
    const uint32_t text_bytes = body[0] & 0xffffu, aad_bytes = body[0] >> 16;
    const uint32_t text_word = aad_word + GCM_WORDS(aad_bytes);
    if (aad_bytes + text_bytes > GCM_MAX_BYTES) {
        return GCM_TOO_LONG;
    }
    if (size != 4u * text_word + text_bytes) {
        return GCM_FRAMING;
    }
    const gcm_record record = {slot, body + 1, body + aad_word, aad_bytes, body + text_word, text_bytes};
    *out_size = text_bytes + (opening ? 0u : 4u * GCM_TAG_WORDS);
    return opening ? gcm_open(out, body + FIXED_WORDS, &record) : gcm_seal(out + GCM_TAG_WORDS, out, &record);
}

static gcm_status serve(uint32_t *out, size_t *out_size, uint32_t header, const uint32_t *body, size_t size)
{
    const uint32_t command = header >> 8 & 0xffu, slot = header >> 16 & 0xffu;
    if ((header & 0xffu) != VERSION) {
        return GCM_VERSION;
    }
    switch (command) {
    case IDENTIFY:
        out[0] = gcm_identity();
        *out_size = 4;
        return GCM_OK;
    case LOAD_KEY:
        return size == 4u * GCM_KEY_WORDS ? gcm_load_key(slot, body) : GCM_FRAMING;
    case SEAL:
    case OPEN:
        return crypt(out, out_size, command == OPEN, slot, body, size);
    case WIPE:
        gcm_wipe();
        return GCM_OK;
    default:
        return GCM_COMMAND;
    }
}

static void erase(volatile uint32_t *words, size_t bytes)
{
    for (size_t i = 0; i < GCM_WORDS(bytes); i++) {
        words[i] = 0;
    }
}

int main(void)
{
    frame_init();
    gcm_wait();
    for (;;) {
        size_t size, reply_size = 0;
        const frame_status framed = frame_read((uint8_t *)request, sizeof request, &size);
        gcm_status status = framed == FRAME_TOO_LONG ? GCM_TOO_LONG : GCM_FRAMING;
        if (framed == FRAME_OK && size >= HEADER_BYTES) {
            status = serve(reply + 1, &reply_size, request[0], request + 1, size - HEADER_BYTES);
        }
        reply[0] = VERSION | (uint32_t)status << 8 | (request[0] & 0xff000000u);
        /* Before the reply: once that has left, the next request may come faster than the UART's FIFO can hold it. */
        erase(request, size + FRAME_CRC_BYTES);
        frame_write((uint8_t *)reply, HEADER_BYTES + (status == GCM_OK ? reply_size : 0u));
    }
}
