#include "usb_serial.h"

#define WORD(value) (value) & 0xFF, (value) >> 8

enum { DEVICE = 1, CONFIGURATION, STRING, INTERFACE, ENDPOINT, FUNCTION = 0x24 };
enum { COMMUNICATIONS = 2, ABSTRACT_CONTROL = 2, DATA = 10, BULK = 2, INTERRUPT = 3, IN = 0x80 };

uint8_t usb_line_coding[7] = {WORD(57600), 0, 0, 0, 0, 8};

/* clang-format off */
/* The ids are those that the chip's maker gives to a plain serial port on an RP2350. */
static const uint8_t DEVICE_DESCRIPTOR[] = {
    18, DEVICE, WORD(0x0200), COMMUNICATIONS, 0, 0, USB_PACKET, WORD(0x2E8A), WORD(0x0009), WORD(0x0100), 1, 2, 3, 1,
};

/* Older Android drivers want interfaces 0 and 1, and the OUT endpoint first. The current is for a radio too: 500 mA. */
static const uint8_t CONFIGURATION_DESCRIPTOR[] = {
    9, CONFIGURATION, WORD(67), 2, 1, 0, 0x80, 250,
    9, INTERFACE, 0, 0, 1, COMMUNICATIONS, ABSTRACT_CONTROL, 0, 0,
    5, FUNCTION, 0, WORD(0x0110), /* the class's version */
    5, FUNCTION, 1, 0, 1,         /* no calls to manage */
    4, FUNCTION, 2, 2,            /* it takes a line coding */
    5, FUNCTION, 6, 0, 1,         /* the two interfaces belong together */
    7, ENDPOINT, IN | 1, INTERRUPT, WORD(8), 255,
    9, INTERFACE, 1, 0, 2, DATA, 0, 0, 0,
    7, ENDPOINT, USB_DATA_ENDPOINT, BULK, WORD(USB_PACKET), 0,
    7, ENDPOINT, IN | USB_DATA_ENDPOINT, BULK, WORD(USB_PACKET), 0,
};
/* clang-format on */
_Static_assert(sizeof CONFIGURATION_DESCRIPTOR == 67, "it gives its own size");

static usb_answer send(const uint8_t *bytes, size_t size) { return (usb_answer){USB_SEND, 0, (uint16_t)size, bytes}; }

/* On Android, QGroundControl connects by itself to a port whose name ends in "USB UART". */
static usb_answer string(uint8_t index) {
    static uint8_t descriptor[2 + 2 * 16];
    static const uint8_t ENGLISH[] = {4, STRING, WORD(0x0409)};
    uint8_t number[8], size = 2;
    char serial[17] = {0};
    if (index == 0 || index > 3) return index ? (usb_answer){0} : send(ENGLISH, sizeof ENGLISH);
    hardware_serial_number(number);
    for (size_t i = 0; i < 16; i++) serial[i] = "0123456789ABCDEF"[number[7 - i / 2] >> (i % 2 ? 0 : 4) & 15];
    for (const char *c = index == 1 ? "mavsec" : index == 2 ? "mavsec USB UART" : serial; *c; size += 2)
        descriptor[size] = (uint8_t)*c++;
    descriptor[0] = size;
    descriptor[1] = STRING;
    return send(descriptor, size);
}

static usb_answer choose(const uint8_t setup[8], bool configured) {
    static const uint8_t SMALL[] = {0, 0, 1};
    uint8_t value = setup[2], index = setup[4];
    switch (setup[0] << 8 | setup[1]) {
    case 0x8006: /* GET_DESCRIPTOR */
        if (setup[3] == DEVICE) return send(DEVICE_DESCRIPTOR, sizeof DEVICE_DESCRIPTOR);
        if (setup[3] == CONFIGURATION) return send(CONFIGURATION_DESCRIPTOR, sizeof CONFIGURATION_DESCRIPTOR);
        return setup[3] == STRING ? string(value) : (usb_answer){0};
    case 0x0005: /* SET_ADDRESS */
        return (usb_answer){.action = USB_ADDRESS, .value = value & 0x7F};
    case 0x0009: /* SET_CONFIGURATION */
        return (usb_answer){.action = value <= 1 ? USB_CONFIGURE : USB_REFUSE, .value = value};
    case 0x8008: /* GET_CONFIGURATION */
        return send(SMALL + 2 * configured, 1);
    case 0x8000: /* GET_STATUS, of the device, an interface or an endpoint */
    case 0x8100:
    case 0x8200:
        return send(SMALL, 2);
    case 0x810A: /* GET_INTERFACE */
        return send(SMALL, 1);
    case 0x0201: /* CLEAR_FEATURE, of an endpoint's halt */
        return (usb_answer){.action = (index & ~IN) == USB_DATA_ENDPOINT ? USB_RESTART_ENDPOINT : USB_ACCEPT,
                            .value = index};
    case 0x2120: /* SET_LINE_CODING */
        return (usb_answer){.action = setup[6] == sizeof usb_line_coding && !setup[7] ? USB_RECEIVE : USB_REFUSE};
    case 0xA121: /* GET_LINE_CODING */
        return send(usb_line_coding, sizeof usb_line_coding);
    case 0x2022: /* SET_CONTROL_LINE_STATE, which some hosts address to the device */
    case 0x2122:
    case 0x2123: /* SEND_BREAK */
        return (usb_answer){.action = USB_ACCEPT};
    default:
        return (usb_answer){0};
    }
}

usb_answer usb_serial_answer(const uint8_t setup[8], bool configured) {
    usb_answer answer = choose(setup, configured);
    uint16_t wanted = (uint16_t)(setup[6] | setup[7] << 8);
    if (answer.size > wanted) answer.size = wanted;
    return answer;
}
