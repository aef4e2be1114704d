// Instructions that rp2350js 2.0.1 lacks or miscomputes, written anew from the Armv8-M manual and put in at run time:
// long multiplications, the carry of ADC and SBC, and floating point. A test holds the result against the host's.
"use strict";

const NOT_OURS = -1;
const floats = new Float32Array(32);
const words = new Uint32Array(floats.buffer);
let floatFlags = 0;

function multiplyLong(r, first, second) {
  const kind = ((first >> 4) & 7) * 16 + ((second >> 4) & 15);
  const signed = kind === 0x00 || kind === 0x40;
  if (!signed && kind !== 0x20 && kind !== 0x60 && kind !== 0x66) return NOT_OURS;
  const lo = second >> 12, hi = (second >> 8) & 15, a = r[first & 15] >>> 0, b = r[second & 15] >>> 0;
  const middle = (a >>> 16) * (b & 0xffff) + (a & 0xffff) * (b >>> 16);
  let low = (a & 0xffff) * (b & 0xffff) + middle * 0x10000; // under 2 ** 50, so exact
  let high = (a >>> 16) * (b >>> 16);
  if (signed) high -= (a >>> 31) * b + (b >>> 31) * a;
  if (kind >= 0x40) low += r[lo] >>> 0;
  if (kind === 0x66) low += r[hi] >>> 0;
  else if (kind >= 0x40) high += r[hi] >>> 0;
  r[lo] = low >>> 0;
  r[hi] = (high + Math.floor(low / 2 ** 32)) >>> 0;
  return 1;
}

function immediate(first, second) {
  const code = ((first & 0x400) << 1) | ((second & 0x7000) >> 4) | (second & 255), byte = code & 255;
  if (code < 0x400) return byte * [1, 0x10001, 0x1000100, 0x1010101][code >> 8];
  return ((byte | 128) >>> (code >> 7)) | ((byte | 128) << (32 - (code >> 7)));
}

function shifted(regs, second) {
  const value = regs.r[second & 15], by = ((second >> 10) & 28) | ((second >> 6) & 3), kind = (second >> 4) & 3;
  if (kind === 0) return value << by;
  if (kind === 1) return by ? value >>> by : 0;
  if (kind === 2) return value >> (by || 31);
  return by ? (value >>> by) | (value << (32 - by)) : (value >>> 1) | (regs.C << 31);
}

function addWithCarry(regs, first, second, operand) {
  const a = regs.r[first & 15] >>> 0, b = (first & 0x20 ? ~operand : operand) >>> 0, sum = a + b + regs.C;
  regs.r[(second >> 8) & 15] = sum >>> 0;
  if (first & 0x10) {
    regs.N = (sum | 0) < 0;
    regs.Z = (sum | 0) === 0;
    regs.V = (~(a ^ b) & (a ^ sum)) < 0;
    regs.C = sum >= 2 ** 32;
  }
  return 1;
}

function transferFloats(core, first, second) {
  const r = core.regs.r, n = first & 15, loads = first & 0x10, wide = second & 0x100;
  const number = (high, extra) => (wide ? 2 * high : 2 * high + extra);
  if ((first & 0x1e0) === 0x40) {
    const m = number(second & 15, (second >> 5) & 1);
    for (const [at, register] of [[m, second >> 12], [m + 1, n]])
      if (loads) r[register] = words[at];
      else words[at] = r[register];
    return 1;
  }
  const d = number(second >> 12, (first >> 6) & 1), size = 4 * (second & 255), single = (first & 0x120) === 0x100;
  const base = n === 15 ? core.regs.pc & ~3 : r[n], moved = first & 0x80 ? base + size : base - size;
  const from = first & 0x100 ? moved : base;
  for (let i = 0; i < (single ? (wide ? 2 : 1) : size / 4); i++)
    if (loads) words[d + i] = core.chip.readUint32(from + 4 * i);
    else core.chip.writeUint32(from + 4 * i, words[d + i]);
  if (first & 0x20) r[n] = moved >>> 0;
  return 1;
}

function toInteger(value, signed) {
  const [least, most] = signed ? [-(2 ** 31), 2 ** 31 - 1] : [0, 2 ** 32 - 1];
  return Math.min(Math.max(Math.trunc(value) || 0, least), most);
}

function oneOperand(first, second, d, m) {
  const kind = first & 15, top = second & 0x80, scale = 2 ** (32 - m);
  if (!(second & 0x40)) {
    const sign = (first & 8) << 28, exponent = first & 4 ? 0x3e000000 : 0x40000000;
    words[d] = sign | exponent | ((first & 3) << 23) | ((second & 15) << 19);
  } else if (kind === 0) words[d] = top ? words[m] & 0x7fffffff : words[m];
  else if (kind === 1 && !top) words[d] = words[m] ^ 0x80000000;
  else if (kind === 1) floats[d] = Math.sqrt(floats[m]);
  else if (kind === 4 || kind === 5) {
    const a = floats[d], b = kind === 5 ? 0 : floats[m];
    floatFlags = a < b ? 8 : a === b ? 6 : a > b ? 2 : 3;
  } else if (kind === 8) floats[d] = top ? words[m] | 0 : words[m];
  else if ((kind === 10 || kind === 11) && top) floats[d] = (kind === 10 ? words[d] | 0 : words[d]) / scale;
  else if ((kind === 12 || kind === 13) && top) words[d] = toInteger(floats[m], kind === 13);
  else if ((kind === 14 || kind === 15) && top) words[d] = toInteger(floats[d] * scale, kind === 14);
  else return false;
  return true;
}

function computeFloat(regs, first, second) {
  const d = ((second >> 11) & 30) | ((first >> 6) & 1), n = ((first & 15) << 1) | ((second >> 7) & 1);
  const m = ((second & 15) << 1) | ((second >> 5) & 1), a = floats[n], b = floats[m], other = second & 0x40;
  const kind = (first >> 4) & 0xb, t = second >> 12;
  if (second & 0x100) return false;
  if (first >> 8 === 0xfe) {
    const chosen = [regs.Z, regs.V, regs.N === regs.V, !regs.Z && regs.N === regs.V][kind & 3];
    if (kind < 8) words[d] = words[chosen ? n : m];
    else if (kind === 8) floats[d] = isNaN(a) ? b : isNaN(b) ? a : other ? Math.min(a, b) : Math.max(a, b);
    else return false;
  } else if (second & 0x10) {
    if (first === 0xeef1 && t === 15) regs.xpsr = ((regs.xpsr & 0xfffffff) | (floatFlags << 28)) >>> 0;
    else if (first & 0xe0) return false;
    else if (first & 0x10) regs.r[t] = words[n];
    else words[n] = regs.r[t];
  } else if (kind < 2) floats[d] = (kind ? -floats[d] : floats[d]) + Math.fround(other ? -a * b : a * b);
  else if (kind === 2) floats[d] = other ? -a * b : a * b;
  else if (kind === 3) floats[d] = other ? a - b : a + b;
  else if (kind === 8) floats[d] = a / b;
  else return kind === 11 && oneOperand(first, second, d, m);
  return true;
}

function float(core, first, second) {
  if (((core.ppb().cpacr >> 20) & 15) !== 15) throw new Error("the floating-point unit is off");
  if (core.regs.ipsr) throw new Error("an interrupt uses floating point, whose stacking is not emulated");
  if ((first & 0xfe00) === 0xec00) return transferFloats(core, first, second);
  if (computeFloat(core.regs, first, second)) return 1;
  throw new Error(`unknown floating-point instruction ${first.toString(16)} ${second.toString(16)}`);
}

function corrected(core, first, second) {
  if ((first & 0xff80) === 0xfb80) return multiplyLong(core.regs.r, first, second);
  if ((first & 0xffc0) === 0xeb40) return addWithCarry(core.regs, first, second, shifted(core.regs, second));
  if ((first & 0xfbc0) === 0xf140 && second < 0x8000)
    return addWithCarry(core.regs, first, second, immediate(first, second));
  if ((first & 0xec00) === 0xec00 && (second & 0xe00) === 0xa00) return float(core, first, second);
  return NOT_OURS;
}

exports.correct = (thumb32) => {
  const original = thumb32.executeThumb32;
  thumb32.executeThumb32 = (core, address, first, second) => {
    const cycles = corrected(core, first, second);
    return cycles === NOT_OURS ? original(core, address, first, second) : cycles;
  };
};
