/* The USB controller as a serial port: endpoint 0 for control, and endpoint 2 for the port's bytes each way.
 * All of it runs in the interrupt. gateway/usb_serial.c decides what to answer. */
#include "chip.h"
#include "usb_serial.h"

#define DPRAM USB_DPRAM_SETUP_PACKET_LOW
#define LENGTH USB_DPRAM_EP0_IN_BUFFER_CONTROL_LENGTH_0
#define AVAILABLE USB_DPRAM_EP0_IN_BUFFER_CONTROL_AVAILABLE_0
#define FULL USB_DPRAM_EP0_IN_BUFFER_CONTROL_FULL_0
#define DATA1 USB_DPRAM_EP0_IN_BUFFER_CONTROL_PID_0
#define STALL USB_DPRAM_EP0_IN_BUFFER_CONTROL_STALL

/* In the controller's order, which is also that of BUFF_STATUS's bits. */
typedef enum { CONTROL_IN, CONTROL_OUT, NOTICE_IN, DATA_IN = 2 * USB_DATA_ENDPOINT, DATA_OUT, PIPES } pipe;

static struct {
    usb_answer answer; /* with what is still to send */
    bool configured, last_was_full, busy[PIPES];
    uint32_t toggle[PIPES];
} usb;

static uint32_t control_of(pipe p) { return USB_DPRAM_EP0_IN_BUFFER_CONTROL + 4 * p; }
static uint32_t place_of(pipe p) { return p <= CONTROL_OUT ? 0x100 : 0x100 + USB_PACKET * p; }
static volatile uint8_t *buffer_of(pipe p) { return (volatile uint8_t *)(DPRAM + place_of(p)); }

/* The controller has a slower clock, and must see the rest of the word before it sees the buffer as its own. */
static void hand_over(pipe p, uint32_t size) {
    uint32_t control = size | usb.toggle[p] | (p % 2 ? 0 : FULL);
    REG(control_of(p)) = control;
    for (unsigned i = 0; i < 6; i++) (void)REG(control_of(p));
    REG(control_of(p)) = control | AVAILABLE;
    usb.toggle[p] ^= DATA1;
    usb.busy[p] = true;
}

static void clear(pipe p) {
    REG(control_of(p)) = usb.toggle[p] = 0;
    REG(USB_BUFF_STATUS) = 1u << p;
    usb.busy[p] = false;
}

static void configure(bool on) {
    enum { BULK = 2, INTERRUPT = 3 };
    static const pipe USED[] = {NOTICE_IN, DATA_IN, DATA_OUT};
    for (size_t i = 0; i < sizeof USED / sizeof *USED; i++) {
        pipe p = USED[i];
        uint32_t kind = FIELD(USB_DPRAM_EP1_IN_CONTROL_ENDPOINT_TYPE, p == NOTICE_IN ? INTERRUPT : BULK);
        uint32_t enabled = USB_DPRAM_EP1_IN_CONTROL_ENABLE | USB_DPRAM_EP1_IN_CONTROL_INTERRUPT_PER_BUFF;
        REG(USB_DPRAM_EP1_IN_CONTROL + 4 * (p - NOTICE_IN)) = on ? enabled | kind | place_of(p) : 0;
        clear(p);
    }
    usb.configured = on;
}

/* Control transfers */

static void send_answer(void) {
    uint32_t size = usb.answer.size < USB_PACKET ? usb.answer.size : USB_PACKET;
    for (uint32_t i = 0; i < size; i++) buffer_of(CONTROL_IN)[i] = *usb.answer.bytes++;
    usb.answer.size = (uint16_t)(usb.answer.size - size);
    hand_over(CONTROL_IN, size);
}

static void take_setup(void) {
    uint32_t words[] = {REG(USB_DPRAM_SETUP_PACKET_LOW), REG(USB_DPRAM_SETUP_PACKET_HIGH)};
    clear(CONTROL_IN);
    clear(CONTROL_OUT);
    usb.toggle[CONTROL_IN] = usb.toggle[CONTROL_OUT] = DATA1;
    usb.answer = usb_serial_answer((const uint8_t *)words, usb.configured);
    if (usb.answer.action == USB_REFUSE) {
        REG(USB_EP_STALL_ARM) = USB_EP_STALL_ARM_EP0_IN | USB_EP_STALL_ARM_EP0_OUT;
        REG(control_of(CONTROL_IN)) = STALL;
        REG(control_of(CONTROL_OUT)) = STALL;
        return;
    }
    if (usb.answer.action == USB_CONFIGURE) configure(usb.answer.value);
    if (usb.answer.action == USB_RESTART_ENDPOINT) clear(usb.answer.value & 0x80 ? DATA_IN : DATA_OUT);
    /* A host may end the data early, so the status stage is ready from the start. */
    if (usb.answer.action == USB_RECEIVE || usb.answer.action == USB_SEND) hand_over(CONTROL_OUT, USB_PACKET);
    if (usb.answer.action != USB_RECEIVE) send_answer();
}

static void continue_control(uint32_t done) {
    if (done & USB_BUFF_STATUS_EP0_IN) {
        if (usb.answer.action == USB_ADDRESS) REG(USB_ADDR_ENDP) = usb.answer.value;
        if (usb.answer.size) send_answer();
    }
    if (done & USB_BUFF_STATUS_EP0_OUT && usb.answer.action == USB_RECEIVE) {
        for (size_t i = 0; i < sizeof usb_line_coding; i++) usb_line_coding[i] = buffer_of(CONTROL_OUT)[i];
        send_answer();
    }
}

/* The port's bytes. A host that writes too fast is made to wait. A transfer ends with a packet that is not full. */

static void move_bytes(uint32_t done) {
    ring *in = &received[PORT], *out = &unsent[PORT];
    if (done & USB_BUFF_STATUS_EP2_OUT) {
        uint32_t size = REG(control_of(DATA_OUT)) & LENGTH;
        for (uint32_t i = 0; i < size && i < USB_PACKET; i++) ring_put(in, buffer_of(DATA_OUT)[i]);
    }
    if (!usb.busy[DATA_OUT] && ring_count(in) + USB_PACKET <= in->size) hand_over(DATA_OUT, USB_PACKET);
    if (!usb.busy[DATA_IN] && (ring_count(out) || usb.last_was_full)) {
        uint32_t size = 0;
        while (size < USB_PACKET && ring_count(out)) buffer_of(DATA_IN)[size++] = ring_take(out);
        usb.last_was_full = size == USB_PACKET;
        hand_over(DATA_IN, size);
    }
}

void usb_interrupt(void) {
    uint32_t status = REG(USB_SIE_STATUS) & (USB_SIE_STATUS_BUS_RESET | USB_SIE_STATUS_SETUP_REC);
    uint32_t done = REG(USB_BUFF_STATUS);
    REG(USB_SIE_STATUS) = status;
    REG(USB_BUFF_STATUS) = done;
    for (pipe p = 0; p < PIPES; p++) usb.busy[p] &= !(done >> p & 1);
    continue_control(done);
    if (usb.configured) move_bytes(done);
    if (status & USB_SIE_STATUS_BUS_RESET) {
        REG(USB_ADDR_ENDP) = 0;
        usb.answer = (usb_answer){0};
        configure(false);
    }
    if (status & USB_SIE_STATUS_SETUP_REC) take_setup();
    if (usb.configured) move_bytes(0);
}

void usb_nudge(void) { REG(PPB_NVIC_ISPR0) = 1u << USBCTRL_IRQ; }

/* These boards do not wire VBUS to the controller. Writing MAIN_CTRL also ends the isolation of its pins. */
void usb_start(void) {
    reset_blocks(RESETS_RESET_USBCTRL);
    for (uint32_t at = 0; at < 0x100; at += 4) REG(DPRAM + at) = 0;
    REG(USB_USB_MUXING) = USB_USB_MUXING_TO_PHY | USB_USB_MUXING_SOFTCON;
    REG(USB_USB_PWR) = USB_USB_PWR_VBUS_DETECT | USB_USB_PWR_VBUS_DETECT_OVERRIDE_EN;
    REG(USB_MAIN_CTRL) = USB_MAIN_CTRL_CONTROLLER_EN;
    REG(USB_INTE) = USB_INTE_BUFF_STATUS | USB_INTE_BUS_RESET | USB_INTE_SETUP_REQ;
    enable_interrupt(USBCTRL_IRQ);
    REG(USB_SIE_CTRL) = USB_SIE_CTRL_EP0_INT_1BUF | USB_SIE_CTRL_PULLUP_EN;
}
