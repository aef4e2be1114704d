// Keeps every part marked data-live up to date, and says so when it cannot.
import { fetchDocument } from "./api.js";
import { all, morph, one } from "./dom.js";
import { dropOutdated, reveal } from "./feedback.js";
import { refresh } from "./forms.js";
import "./leaving.js";
import { askOnce, loggedIn } from "./login.js";
import "./taps.js";
import { reviewTrials } from "./trials.js";

const PERIOD = 1000;
const source = `/live?${new URLSearchParams(document.body.dataset)}`;
let asked = 0;
let shown = one("#banners").dataset.stored;

async function update() {
  const turn = ++asked;
  const fresh = await fetchDocument(source).catch(() => undefined);
  if (turn !== asked) return;
  document.body.classList.toggle("offline", !fresh);
  one("#offline").hidden = fresh !== undefined;
  if (fresh === null && !one("[aria-busy=true]")) askOnce(); // a form that is at work may be changing the login
  if (!fresh) return;
  for (const part of all("[data-live]")) morph(part, fresh.getElementById(part.id) ?? part);
  const { revision, csrf, stored, holds } = one("#banners").dataset;
  loggedIn(csrf);
  reviewTrials();
  dropOutdated(holds.split(" "));
  document.dispatchEvent(new CustomEvent("live", { detail: revision }));
  if (stored !== shown && (await refresh())) shown = stored;
}

async function keepUpdating() {
  try {
    if (!document.hidden) await update();
  } finally {
    setTimeout(keepUpdating, PERIOD);
  }
}

// A cure links to a form, which may be folded away.
function showTarget() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target?.matches("details, section")) return;
  reveal(target.firstElementChild);
  one("details.whole", target)?.setAttribute("open", "");
  target.scrollIntoView();
}

// A phone that wakes must not show the figures from before it slept.
document.addEventListener("visibilitychange", () => {
  if (document.hidden) document.body.classList.add("offline");
  else update();
});
document.addEventListener("changed", update);
addEventListener("hashchange", showTarget);
showTarget();
reviewTrials();
setTimeout(keepUpdating, PERIOD);
