/* A whole gateway, with one radio and one port. Start here.
 *
 *     autopilot's UART, or USB -- port.c -- the link of core/ -- gateway.c -- the radio's UART
 *                                               |       |
 *                                          worker.c   manage.c -- standing.c -- flash
 */
#ifndef GATEWAY_GATEWAY_H
#define GATEWAY_GATEWAY_H

#include "baud.h"
#include "mavsec_mavlink.h"
#include "mavsec_radio.h"
#include "standing.h"
#include "worker.h"

#define SECOND 1000000
#define LINK_MEMORY 429000u /* for the link and its bond; mavsec/board/provision.py knows it too */
#define PORT_CHUNK 256u
#define MOST_REQUESTS 8

/* Bytes, into and out of the board. */
typedef struct {
    uint32_t in[LINES], out[LINES];
} traffic;

typedef struct {
    mavlink_parser parser;
    uint8_t bytes[MAVLINK_MAX_KEPT + PORT_CHUNK];
    mavsec_time held_since, moved_at;
    uint32_t written, sent;
    baud_search search;
    bool speaks_v1;
    uint8_t sequence;
} port;

/* What the autopilot's heartbeats say, at either end. One that falls silent while armed stays armed. */
typedef struct {
    mavsec_time heard_at;
    bool armed, component_1_speaks;
} vehicle;

typedef struct {
    uint8_t kind, id[2];
} request;

typedef struct {
    uint8_t update[LONGEST_UPDATE], update_id[2];
    size_t update_size;
    request requests[MOST_REQUESTS]; /* heard within the link's call, and answered after it */
    size_t waiting;
    mavsec_time restart_at;
} management;

typedef struct {
    const provision *provision; /* NULL without keys */
    bool on_ground;
    standing standing;
    uint32_t peers[MOST_PAIRINGS];
    tally tally;
    entropy entropy;
    worker worker;

    void *memory;
    size_t memory_size;
    mavsec_link *link; /* NULL until the noise source has passed its test */
    mavsec_bonds bonds;
    mavsec_duty duty;
    mavsec_time due, refused_at;
    bool linked, steers;

    sik_filter filter;
    sik_report signal;
    mavsec_time signal_at;
    port port;
    vehicle vehicle;
    management management;

    mavsec_time looked_at, second_at, busy;
    traffic this_second, last_second;
    uint8_t load; /* percent of the last second */
} gateway;

/* gateway.c. `g` is all zeros, and `memory` is 8-aligned, for the link. */
void gateway_start(gateway *g, void *memory, size_t size);

/* Does what is due. Returns when to call again, if no byte comes first. `waited` says that none had come before now. */
mavsec_time gateway_step(gateway *g, bool waited);
void gateway_identify(gateway *g);

/* port.c */
void port_open(gateway *g);
void port_read(gateway *g, mavsec_time arrived);
void port_deliver(gateway *g, const uint8_t *frame, size_t size);
void port_report(gateway *g, const mavsec_status *status);

/* manage.c */
void manage_hear(gateway *g, const uint8_t *message, size_t size);
void manage_answer(gateway *g);

#endif
