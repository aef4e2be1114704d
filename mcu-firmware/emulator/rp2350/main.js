// Runs a flash image on rp2350js, from the chip's own boot ROM on. It speaks the protocol of rfbench/board/process.py.
//
//     node main.js FLASH CAUSE NOISE CUT
"use strict";

const fs = require("fs");
const { RP2350 } = require("rp2350js");
const { correct } = require("./corrections.js");
const { Cache, Flash, Noise, Registers, Uart } = require("./devices.js");
const { UsbHost } = require("./usb_host.js");

const [RESTARTS, POWER_CUT, WATCHDOG_BIT] = [20, 21, 22];
const [STATION_READS, NOISE_STUCK, HUNG, INSTANT, COUNT_CACHE] = [1, 2, 4, 8, 16];
const [FLASH, RAM, STACK, PAINT] = [0x10000000, 0x20000000, 10240, 0xa5];
const BATCH = 100; // instructions, which take a microsecond at 1.5 cycles each and 150 MHz
const [path, cause, seed, cut] = process.argv.slice(2).map((word, at) => (at ? Number(word) : word));

correct(require(require.resolve("rp2350js").replace("index.js", "cortex-m33/execute-thumb32.js")));
const chip = new RP2350({ coreArch: "arm" });
const { clock, peripherals, watchdog } = chip, core = chip.core[0], nvic = core.ppb();
chip.logger = { debug() {}, info() {}, warn() {}, error() {} };

// The clocks are worked out from what the firmware has set, so that a wrong divisor shows as a wrong baud.
const clocks = peripherals[0x40010], set = new Registers(chip), writeClocks = clocks.writeUint32.bind(clocks);
clocks.writeUint32 = (offset, value) => (set.writeUint32(offset, value), writeClocks(offset, value));
const plls = [0x40050, 0x40058].map((at) => (peripherals[at] = new Registers(chip, { 0: 0x80000000 })));
for (const pll of plls) pll.values[4] = 0x2d;
const pllHz = ({ values: v }) => (v[4] & 0x29 ? 0 : (12e6 * v[8]) / (v[0] & 63) / (v[12] >> 16) / ((v[12] >> 12) & 7));
const peripheralHz = () => (set.values[0x3c] === 1 && set.values[0x48] === 0x800 ? pllHz(plls[0]) : 0);
const ticks = (peripherals[0x40108] = new Registers(chip));

const levels = new Set(), raise = core.setInterrupt.bind(core);
chip.setInterrupt = (number, high) => (high ? (levels.add(number), raise(number, true)) : levels.delete(number));
const uarts = [new Uart(chip, 34, 4, peripheralHz), new Uart(chip, 33, 0, peripheralHz)];
[peripherals[0x40078], peripherals[0x40070]] = uarts;
const flash = (peripherals[0x400d0] = new Flash(chip, path, cut, () => process.exit(POWER_CUT)));
const noise = Object.assign(new Noise(chip, { 0x110: 1 }), { state: seed });
const usb = new UsbHost(chip), cache = new Cache();
watchdog.timer.frequency = 1e6;
watchdog.onWatchdogTrigger = () => process.exit(watchdog.reason === 1 || watchdog.scratchData[0] ? WATCHDOG_BIT : RESTARTS);
for (let at = 0; at < chip.sram.length; at++) chip.sram[at] = Math.imul(at, 2654435761) >>> 24; // RAM starts as junk

let flags = 0, instructions = 0, booted = false, shownLight = 0;

for (const [name, view, shift] of [["readUint8", chip.flash, 0], ["readUint16", chip.flash16, 1], ["readUint32", chip.flash32, 2]]) {
  const read = chip[name].bind(chip);
  chip[name] = (address) => {
    if (address >>> 24 !== FLASH >>> 24 || address & ((1 << shift) - 1)) return read(address);
    if (flash.direct && booted) throw new Error("the flash was read while it is being written");
    if (flags & COUNT_CACHE) cache.touch(address);
    return view[(address - FLASH) >>> shift];
  };
}

// The WS2812 shows the 24 bits whose pulses the firmware's PIO program makes.
const pio = chip.pio[0], writePio = pio.writeUint32.bind(pio);
pio.machines[0].outputShiftCount = 32; // empty, as after the chip's reset
pio.writeUint32 = (offset, value) => {
  writePio(offset, value);
  if (offset !== 0x10) return;
  const pulses = [];
  for (let cycle = 0, width = 0; cycle < 6000; cycle++) {
    pio.step();
    if (chip.gpio[16].outputEnable && chip.gpio[16].outputValue) width++;
    else if (width) pulses.push(width), (width = 0);
  }
  const ones = pulses.filter((width) => width > 95 && width < 140), zeros = pulses.filter((width) => width > 35 && width < 70);
  if (pulses.length !== 24 || ones.length + zeros.length !== 24) throw new Error(`a WS2812 cannot read ${pulses}`);
  shownLight = ones.length ? 4 : 0;
};

function handOver() {
  booted = true;
  peripherals[0x400f0] = noise;
  peripherals[0x40030] = new Registers(chip); // the flash's pins, whose ones would tell the ROM to give up
  watchdog.reason = cause === 2 ? 1 : 0;
  peripherals[0x40100] = new Registers(chip, { 0x2c: cause === 1 ? 0x20000 : 0x10000 });
}

function attend() {
  if (!core.regs.ipsr) for (const number of levels) raise(number, true);
  if (!((nvic.nvicPending[0] & nvic.nvicEnabled[0]) | (nvic.nvicPending[1] & nvic.nvicEnabled[1]))) return;
  core.waiting = false;
  core.interruptsUpdated = true;
}

function runBatch() {
  let count = 0;
  for (; count < BATCH && !core.waiting; count++) {
    if (!booted && core.regs.pc >= FLASH && core.regs.pc < RAM) handOver();
    core.executeInstruction();
  }
  instructions += count;
  return count;
}

// `budget` bounds the instructions, for a run in real time: the chip is then only as fast as this emulator.
function run(until, budget) {
  const last = budget ? instructions + budget : Infinity;
  while (instructions < last && !(flags & HUNG) && (flags & INSTANT || clock.nanos < until)) {
    if (clock.nanos < flash.busyUntil) {
      clock.tick(Math.min(flash.busyUntil, until) - clock.nanos);
      continue;
    }
    if (!core.regs.ipsr) usb.poll();
    attend();
    const stalled = cache.cycles, count = runBatch(), next = clock.nextAlarm ? clock.nextAlarm.nanos : Infinity;
    if (count) {
      if (!(flags & INSTANT)) clock.tick((count * 1000) / BATCH + (cache.cycles - stalled) / 0.15);
    } else if (!usb.poll()) {
      if (next >= until) break;
      clock.tick(next - clock.nanos);
    }
  }
  if (clock.nanos < until && !(flags & INSTANT)) clock.tick(until - clock.nanos);
  else if (flags & INSTANT) clock.nanosCounter = until;
}

function readAll(size) {
  const buffer = Buffer.alloc(size);
  for (let at = 0, got; at < size; at += got) if (!(got = fs.readSync(0, buffer, at, size - at))) process.exit(0);
  return buffer;
}

function report() {
  const onUsb = usb.written[0x4c], sent = [uarts[0].sent, (onUsb ? usb : uarts[1]).sent].map((x) => Buffer.from(x.splice(0)));
  if (uarts[0].baud && !(ticks.values[0x18] && ticks.values[0x1c] === 12 && ticks.values[0x30] && ticks.values[0x34] === 12))
    throw new Error("the timer and the watchdog do not tick in microseconds");
  if (onUsb && (set.values[0x60] !== 0x800 || pllHz(plls[1]) !== 48e6)) throw new Error("USB has no clock of 48 MHz");
  const header = Buffer.alloc(48), led = chip.gpio[25];
  const light = (led.outputEnable && !(led.padValue & 0x100) ? (led.outputValue ? 1 : 2) : 0) | shownLight;
  const stack = booted ? STACK - chip.sram.subarray(0, STACK).findIndex((byte) => byte !== PAINT) : 0;
  header.writeBigUInt64LE(BigInt(instructions), 0);
  header.writeBigUInt64LE(BigInt(cache.cycles), 8);
  const values = [...uarts.map((x) => Math.round(x.baud)), light, uarts[0].overruns + uarts[1].overruns, stack];
  [...values, sent[0].length, sent[1].length].forEach((value, at) => header.writeUInt32LE(value, 16 + 4 * at));
  if (usb.names && !usb.noted) usb.noted = (fs.writeFileSync(`${path}.usb.json`, JSON.stringify(usb.names)), true);
  const all = Buffer.concat([header, ...sent]);
  for (let at = 0; at < all.length; ) at += fs.writeSync(1, all, at);
}

for (;;) {
  const order = readAll(24), budget = order.readUInt32LE(8);
  flags = order.readUInt32LE(12);
  flash.timed = uarts[0].timed = uarts[1].timed = !budget && !(flags & INSTANT);
  noise.stuck = flags & NOISE_STUCK;
  usb.reading = flags & STATION_READS;
  uarts[0].feed(readAll(order.readUInt32LE(16)));
  (usb.written[0x4c] ? usb : uarts[1]).feed(readAll(order.readUInt32LE(20)));
  run(1000 * Number(order.readBigInt64LE(0)), budget);
  report();
}
