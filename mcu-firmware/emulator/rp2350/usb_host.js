// A strict USB host: it enumerates the device as Linux does, and checks addresses, data toggles and stalls.
// rp2350js's controller finishes every transfer at once, so this one reads the endpoints' memory itself.
"use strict";

const assert = require("assert");

const [FULL, DATA1, STALL, AVAILABLE] = [0x8000, 0x2000, 0x800, 0x400];

exports.UsbHost = class {
  constructor(chip) {
    Object.assign(this, { usb: chip.usbCtrl, memory: chip.usbDPRAMView, bytes: chip.usbDPRAM, chip });
    Object.assign(this, { wire: [], sent: [], held: [], reading: true, toggles: [], written: {}, names: null });
    const write = this.usb.writeUint32.bind(this.usb);
    this.usb.writeUint32 = (offset, value) => write(offset, (this.written[offset] = value));
    this.usb.DPRAMUpdated = () => {};
    this.script = this.run();
  }

  // Does what the device allows now. True if anything was done.
  poll() {
    return !!(this.written[0x4c] & 0x10000) && this.script.next().value;
  }

  feed(bytes) {
    if (this.names) for (const byte of bytes) this.wire.push(byte);
  }

  // One packet, or null if the device is not ready. Pipes are numbered 2 * endpoint, plus 1 for OUT.
  transact(pipe, data) {
    const at = 0x80 + 4 * pipe, control = this.memory.getUint32(at, true);
    if (control & STALL && this.written[0x68] & (1 << pipe)) return "stall";
    if (!(control & AVAILABLE)) return null;
    const endpoint = pipe < 2 ? 0xa0000100 : this.memory.getUint32(4 * pipe, true), place = endpoint & 0xffc0;
    assert(endpoint >>> 31 && endpoint & 0x20000000, "the endpoint is off");
    assert.equal(control & DATA1, this.toggles[pipe], `the data toggle of pipe ${pipe}`);
    assert.equal(!(control & FULL), !!data);
    assert((data?.length ?? 0) <= (control & 0x3ff) && (control & 0x3ff) <= 64);
    if (data) this.bytes.set(data, place);
    this.memory.setUint32(at, data ? FULL | data.length : control & 0x3ff, true);
    this.toggles[pipe] ^= DATA1;
    this.usb.indicateBufferReady(pipe >> 1, pipe & 1);
    return data ?? [...this.bytes.subarray(place, place + (control & 0x3ff))];
  }

  *packet(pipe, data) {
    let result;
    while (!(result = this.transact(pipe, data))) yield false;
    yield true;
    return result;
  }

  *control(type, request, value, index, size, data) {
    this.memory.setUint32(0x80, 0, true);
    this.written[0x68] = 0;
    this.toggles[0] = this.toggles[1] = DATA1;
    this.usb.sendSetupPacket([type, request, value & 255, value >> 8, index & 255, index >> 8, size & 255, size >> 8]);
    yield true;
    while (this.usb.sieStatus & 0x20000) yield false;
    if (data) yield* this.packet(1, data);
    const answer = [];
    for (let part; !part || (part.length === 64 && answer.length < size); answer.push(...part))
      if ((part = yield* this.packet(0)) === "stall") return null;
    assert(answer.length <= (type & 0x80 ? size : 0));
    if (type & 0x80) yield* this.packet(1, []);
    return answer;
  }

  *reset() {
    this.usb.sieStatus |= 0x80000;
    this.usb.sieStatusUpdated();
    yield true;
    while (this.usb.sieStatus & 0x80000) yield false;
  }

  *enumerate() {
    const describe = (kind, number, size) => this.control(0x80, 6, (kind << 8) | number, 0, size);
    assert.equal(this.written[0x74], 9, "the controller is not joined to its pins");
    yield* this.reset();
    assert.equal((yield* describe(1, 0, 64))[7], 64);
    yield* this.reset();
    yield* this.control(0, 5, 7, 0, 0);
    const device = yield* describe(1, 0, 18);
    assert.equal(this.written[0], 7, "the address");
    assert.equal(yield* describe(6, 0, 10), null, "a full-speed device has no qualifier");
    const size = (yield* describe(2, 0, 9))[2], configuration = yield* describe(2, 0, 255);
    assert.equal(configuration.length, size);
    const strings = [];
    for (const number of device.slice(14, 17))
      strings.push(Buffer.from((yield* describe(3, number, 255)).slice(2)).toString("utf16le"));
    yield* this.control(0, 9, 1, 0, 0);
    const coding = [0, 0xc2, 1, 0, 0, 0, 8];
    yield* this.control(0x21, 0x20, 0, 0, 7, coding);
    assert.deepEqual(yield* this.control(0xa1, 0x21, 0, 0, 7), coding);
    yield* this.control(0x21, 0x22, 3, 0, 0);
    return { device, configuration, strings };
  }

  // As on a real host, what has come is given to the program only at the end of a transfer.
  *run() {
    const names = yield* this.enumerate();
    const { extractEndpointNumbers } = require(require.resolve("rp2350js").replace("index.js", "usb/cdc.js"));
    const endpoints = extractEndpointNumbers(names.configuration), [from, to] = [2 * endpoints.in, 2 * endpoints.out + 1];
    this.toggles[from] = this.toggles[to] = 0;
    this.names = names;
    for (;;) {
      const wrote = this.wire.length && this.transact(to, this.wire.slice(0, 64));
      if (wrote) this.wire.splice(0, 64);
      const read = this.reading && this.transact(from);
      if (read) this.held.push(...read);
      if (read && (read.length < 64 || this.held.length >= 128)) this.sent.push(...this.held.splice(0));
      yield !!(wrote || read);
    }
  }
};
