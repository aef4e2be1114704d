/* All that the gateway asks of its board. boards/rp2350 is the real one, and emulator/host_gateway.c runs on a PC. */
#ifndef GATEWAY_HARDWARE_H
#define GATEWAY_HARDWARE_H

#include "mavsec_link.h"

typedef enum { POWERED_ON, BROWNED_OUT, WATCHDOG_BIT } start_cause;

start_cause hardware_start_cause(void);
mavsec_time hardware_now(void);

/* Unless this is called every three seconds, the board starts again. */
void hardware_feed_watchdog(void);
_Noreturn void hardware_restart(void);

/* The lines. Each is buffered both ways, so none waits for the gateway. The port is the side with plain MAVLink. */

typedef enum { RADIO, PORT, LINES } line;

#define RADIO_BUFFER 2048u
#define PORT_BUFFER 8192u /* 89 ms at 921,600 baud */
#define PORT_OUT_BUFFER 4096u
#define OVER_USB 0 /* as the port's baud */

/* May be called again, for another baud. */
void hardware_open(line which, uint32_t baud);
size_t hardware_read(uint8_t *out, size_t room, line which);

/* The bytes must fit in the buffer, beside those that are unsent. */
void hardware_write(line which, const uint8_t *bytes, size_t size);
size_t hardware_unsent(line which);
void hardware_discard_unsent(line which);

/* How often received bytes have been lost for want of room. */
uint32_t hardware_overruns(void);

/* The light */

typedef enum { LIGHT_HIGH, LIGHT_LOW, LIGHT_WS2812 } light_kind;

void hardware_light(light_kind kind, bool on);

/* Flash, by offset. Writing can only clear bits, and erasing sets all of a sector's. */

#define FLASH_SECTOR 4096u

const uint8_t *hardware_flash(uint32_t offset);
void hardware_erase(uint32_t offset);
void hardware_program(uint32_t offset, const void *bytes, size_t size);

/* Randomness */

#define NOISE_BLOCK 24

/* Raw samples of the noise source, a bit each. False if it gives none. */
bool hardware_noise(uint8_t out[NOISE_BLOCK]);
void hardware_serial_number(uint8_t out[8]);

#endif
