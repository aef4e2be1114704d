// What rp2350js leaves out: a UART's timing, a flash chip that can be written, clocks and pads that must be set up.
"use strict";

const fs = require("fs");
const { BasePeripheral } = require("rp2350js");

// Reads give what was written, with `ones` added.
class Registers extends BasePeripheral {
  constructor(chip, ones = {}) {
    super(chip, "registers");
    Object.assign(this, { ones, values: {} });
  }
  readUint32(offset) {
    return ((this.values[offset] ?? 0) | (this.ones[offset] ?? 0)) >>> 0;
  }
  writeUint32(offset, value) {
    this.values[offset] = value >>> 0;
  }
}

// A PL011. It interrupts when a FIFO passes half, or after 32 bit times of silence. With `timed` off, bytes take no time.
class Uart extends Registers {
  constructor(chip, interrupt, pin, clockHz) {
    super(chip);
    Object.assign(this, { chip, interrupt, pin, clockHz, timed: true, overruns: 0, at: 0 });
    Object.assign(this, { wire: [], received: [], sending: [], sent: [], lost: 0, timedOut: false, drained: false });
    this.arrival = chip.clock.createAlarm(() => this.arrive());
    this.departure = chip.clock.createAlarm(() => this.depart());
    this.silence = chip.clock.createAlarm(() => this.update((this.timedOut = true)));
  }
  get baud() {
    const divisor = this.values[0x24] + this.values[0x28] / 64;
    return (this.values[0x30] & 0x301) === 0x301 ? this.clockHz() / 16 / divisor : 0;
  }
  wired(pin) {
    const { padValue, functionSelect } = this.chip.gpio[pin];
    return this.baud && functionSelect === 2 && (padValue & 0x1c0) === 0x40; // not isolated, and both ways enabled
  }
  feed(bytes) {
    if (!this.wired(this.pin + 1) || !bytes.length) return;
    const idle = !this.wire.length;
    for (const byte of bytes) (this.timed ? this.wire : this.received).push(byte);
    if (!this.timed) this.update((this.timedOut = true));
    else if (idle) this.arrival.schedule(1e10 / this.baud);
  }
  arrive() {
    const byte = this.wire.shift();
    if (this.received.length < 32) this.received.push(byte | this.lost), (this.lost = 0);
    else this.overruns++, (this.lost = 0x800);
    if (this.wire.length) this.arrival.schedule(1e10 / this.baud);
    this.silence.schedule(32e9 / this.baud);
    this.update();
  }
  depart() {
    this.sent.push(this.sending.shift());
    if (this.sending.length === 16) this.drained = true;
    if (this.sending.length) this.departure.schedule(1e10 / this.baud);
    this.update();
  }
  update() {
    if (!this.received.length) this.timedOut = false;
    const raw = (this.received.length >= 16 ? 0x10 : 0) | (this.drained ? 0x20 : 0) | (this.timedOut ? 0x40 : 0);
    this.chip.setInterrupt(this.interrupt, !!(raw & this.values[0x38]));
  }
  readUint32(offset) {
    if (offset === 0x18) return (this.received.length ? 0 : 0x10) | (this.sending.length >= 32 ? 0x20 : 0);
    if (offset) return super.readUint32(offset);
    const data = this.received.shift();
    this.update();
    return data;
  }
  writeUint32(offset, value) {
    if (offset) super.writeUint32(offset, value);
    else if (this.wired(this.pin) && !this.timed) this.sent.push(value & 255);
    else if (this.wired(this.pin) && this.sending.push(value & 255) === 1) this.departure.schedule(1e10 / this.baud);
    if (this.sending.length > 16) this.drained = false;
    this.update();
  }
}

// The flash interface's direct mode, with a serial flash behind it. Times are a W25Q32's typical ones.
class Flash extends Registers {
  constructor(chip, path, cut, powerFails) {
    super(chip);
    Object.assign(this, { chip, cut, powerFails, file: fs.openSync(path, "r+"), timed: true });
    Object.assign(this, { command: [], replies: 0, enabled: false, direct: false, busyUntil: 0 });
    chip.flash.set(fs.readFileSync(path));
  }
  readUint32(offset) {
    if (offset === 0) return (super.readUint32(0) & ~0x3fc02) | 0x800 | (this.replies ? 0 : 0x10000);
    if (offset === 8) this.replies = Math.max(this.replies - 1, 0);
    return super.readUint32(offset);
  }
  writeUint32(offset, value) {
    super.writeUint32(offset, value);
    if (offset === 4) {
      this.command.push(value & 255);
      if (value & 0x40000) this.command.push((value >> 8) & 255);
      if (!(value & 0x100000)) this.replies++;
    } else if (offset === 0) {
      this.direct = !!(value & 1);
      if (!(value & 4)) this.obey(this.command.splice(0));
    }
  }
  obey([code, high, middle, low, ...data]) {
    const at = (high << 16) | (middle << 8) | low, flash = this.chip.flash;
    if (code === 6) this.enabled = true;
    if (!this.enabled || (code !== 2 && code !== 0x20)) return;
    const bytes = code === 2 ? data.map((byte, i) => byte & flash[at + i]) : Array(4096).fill(255);
    const done = this.cut && this.cut <= bytes.length ? this.cut - 1 : bytes.length;
    flash.set(bytes.slice(0, done), at);
    fs.writeSync(this.file, flash, at, done, at);
    if (done < bytes.length) this.powerFails();
    if (this.cut) this.cut -= done;
    if (this.timed) this.busyUntil = this.chip.clock.nanos + (code === 2 ? 400e3 : 45e6);
    this.enabled = false;
  }
}

// The flash's cache: 16 KiB in two ways, with lines of 8 bytes. The boot ROM sets four lanes at a third of the clock.
class Cache {
  constructor() {
    Object.assign(this, { lines: new Int32Array(2048).fill(-1), fetched: -1, cycles: 0 });
  }
  touch(address) {
    const line = address >>> 3, set = (line & 1023) * 2, lines = this.lines;
    if (lines[set] === line) return;
    if (lines[set + 1] !== line) {
      this.cycles += 3 * (line === this.fetched + 1 ? 16 : 36);
      this.fetched = line;
    }
    lines[set + 1] = lines[set];
    lines[set] = line;
  }
}

// The same words as emulator/host_gateway.c gives, once the boot ROM has had its own.
class Noise extends Registers {
  readUint32(offset) {
    if (offset < 0x114 || offset > 0x128) return super.readUint32(offset);
    if (!this.stuck && this.values[0x12c]) this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return this.state;
  }
}

Object.assign(exports, { Cache, Flash, Noise, Registers, Uart });
