/* What a USB serial port (CDC ACM) answers to a host's control requests. */
#ifndef GATEWAY_USB_SERIAL_H
#define GATEWAY_USB_SERIAL_H

#include "hardware.h"

#define USB_PACKET 64u
#define USB_DATA_ENDPOINT 2

typedef enum {
    USB_REFUSE,
    USB_ACCEPT,
    USB_SEND,            /* `bytes`. No whole answer fills its last packet, so none needs an empty one after it. */
    USB_RECEIVE,         /* usb_line_coding */
    USB_ADDRESS,         /* take `value`, once the request is over */
    USB_CONFIGURE,       /* `value` says whether the data endpoints are on */
    USB_RESTART_ENDPOINT /* `value` is a data endpoint's address */
} usb_action;

typedef struct {
    usb_action action;
    uint8_t value;
    uint16_t size;
    const uint8_t *bytes;
} usb_answer;

/* The baud and so on, which mean nothing here. Windows checks that it reads back what it has set. */
extern uint8_t usb_line_coding[7];

usb_answer usb_serial_answer(const uint8_t setup[8], bool configured);

#endif
