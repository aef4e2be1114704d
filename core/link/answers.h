/* No answer may pass for a later request's.
 *
 * COMMAND_ACK names only the command's number, which arm and disarm share, and MISSION_ACK names nothing. So the end
 * that delivered the request says which frame an answer is to. The end that sent the request drops the answer if it is
 * late, and another request of the kind has been made meanwhile. */
#ifndef LINK_ANSWERS_H
#define LINK_ANSWERS_H

#include "catalogue.h"

#define REQUEST_MASK 0x3FFFu /* of its number, by which an answer names it */

typedef struct {
    usec at;
    uint32_t number, topic, digest;
    bool answered;
} request;

typedef struct {
    request recent[16];
    uint32_t count;
} requests;

typedef struct {
    requests asked, heard;
    uint32_t last_found;
} answers;

/* Notes a frame that enters the link, or that it delivers, if it is a request. */
void answers_note(requests *into, const uint8_t *frame, const meaning *is, uint32_t number, usec now);

/* The number of the peer's request that this frame answers, or 0. `again` says that another path has just asked. */
uint32_t answers_request(answers *a, const uint8_t *frame, const meaning *is, bool again, usec now);

/* Whether an answer to our request with these low bits would be taken for that of another. */
bool answers_misleads(const answers *a, uint16_t number, float patience, usec now);

#endif
