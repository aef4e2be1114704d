// Says how a trial ended, wherever the page said that it had begun.
import { all, make, one } from "./dom.js";
import { tell } from "./feedback.js";

const NAMES = { settings: "The new settings", wifi: "The new Wi-Fi settings" };
const running = new Map(); // the file's revision while each lasts
let before = null; // its revision when none last did
let troubles = []; // what the gateway could not open with the settings on trial

// `box` holds the notice that it began.
export function watch(what, box, revision, warnings = []) {
  if (what === "settings") troubles = warnings;
  running.set(what, revision);
  if (box.firstChild) box.firstChild.dataset.onTrial = what;
}

function outcome(what, { revision, wifiKept, holds }) {
  const troubled = what === "settings" && troubles.length && holds.includes("trouble");
  if (troubled && revision === running.get(what)) return ["warning", `${NAMES[what]} are kept, but the gateway could not use all of them`, troubles];
  if (what === "wifi" ? wifiKept : revision === running.get(what)) return ["ok", `${NAMES[what]} are kept`];
  if (what === "wifi" || revision === before) return ["warning", `${NAMES[what]} were undone, and the old ones are back`];
  return ["warning", `${NAMES[what]} were undone, or replaced by a later change`];
}

function announce([state, message]) {
  const dismiss = make("button", { type: "button" }, "Dismiss");
  dismiss.addEventListener("click", () => one("#outcome").replaceChildren());
  if (!one("#undone")) tell(one("#outcome"), state, message, [], dismiss);
}

export function reviewTrials() {
  if (one("[aria-busy=true]")) return; // this news may be older than the answer that is coming
  const banners = one("#banners");
  for (const what of Object.keys(NAMES)) {
    if (one(`[data-trial=${what}]`, banners)) {
      if (one("#outcome button")) one("#outcome").replaceChildren();
      running.set(what, banners.dataset.revision);
    } else if (running.has(what)) {
      const ended = outcome(what, banners.dataset);
      all(`[data-on-trial=${what}]`).forEach((notice) => tell(notice.parentElement, ...ended));
      announce(ended);
      running.delete(what);
    }
  }
  if (!running.has("settings")) before = banners.dataset.revision;
}
