// The API's messages, for someone who has no terminal. The tables, and the same rules, are in views/wording.py.
import { make, one } from "./dom.js";

const { places, phrases } = JSON.parse(one("meta[name=wording]").content);

function command(text) {
  const [start] = Object.keys(places).filter((each) => `${text} `.startsWith(`${each} `)).sort((a, b) => b.length - a.length);
  return start ? make("a", { href: places[start][1] }, places[start][0]) : make("code", { className: "long" }, text);
}

// As text and links, with a capital and a full stop.
export function sentence(message) {
  let text = phrases.reduce((sofar, [old, fresh]) => sofar.replaceAll(old, fresh), message);
  if (/^\p{L}+( |$)/u.test(text)) text = text[0].toUpperCase() + text.slice(1);
  if (!/[.?]$/.test(text)) text += ".";
  const parts = text.split("`");
  return parts.length % 2 ? parts.map((part, index) => (index % 2 ? command(part) : part)) : [text];
}
