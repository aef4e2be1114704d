// The air end. Each question costs air time, so only the first is asked without a press.
import { Refusal, call } from "./api.js";
import { all, one } from "./dom.js";
import { edit, followSave, isEdited, isTyping, replaceEditors } from "./editors.js";
import { resultOf, showRefusal, tell } from "./feedback.js";
import { attempt, confirm, extend } from "./forms.js";

const [api, { peer }] = [one("#air")?.dataset.api, document.body.dataset];
const CHANGING = "[data-changes], #editors form";
const changed = () => document.dispatchEvent(new CustomEvent("changed"));

const source = async () => `/air?peer=${peer}&settings=${(await call("GET", `${api}/config`)).revision}`;
const load = async (dropEdits) => replaceEditors(await source(), dropEdits);

// The gateways see a change through by themselves, so a page that loses contact only has to ask again.
async function outcome() {
  changed();
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    const work = await call("GET", "/api/air/work").catch(() => ({ state: "running" }));
    if (work?.state === "done") return work;
    if (work?.state !== "running") throw new Refusal({ message: work?.error ?? "the outcome is not known; load the settings to see it" });
  }
}

function report(box, message, { warnings }) {
  if (warnings.length) tell(box, "warning", `${message}, but not all could be opened`, warnings);
  else tell(box, "ok", message);
}

// What cannot be fetched again is taken away, since it is no longer what is stored.
const follow = (dropEdits) => load(dropEdits).catch(() => (dropEdits || !isEdited()) && one("#editors").replaceChildren());

async function saved(begun, form) {
  const work = await outcome();
  await source().then(followSave, () => isTyping() || one("#editors").replaceChildren());
  report(resultOf(document.getElementById(form.id) ?? one("#load")), "Saved on the air end", work);
}

async function bothChanged(box, message) {
  const work = await outcome();
  if (one("#editors form")) await follow(false);
  report(box, message, work);
}

function obstacle(form) {
  if (!one("#linked")) return { code: "no_link", message: "the link is down" };
  return one("#armed") && form.matches(CHANGING) ? { code: "armed", message: "a vehicle is armed, so its gateway can only be read" } : null;
}

// What cannot work looks so, and says why when it is pressed.
const overTheLink = () => all(`#load, ${CHANGING}, [data-api*=" ${api}/"]`);
function showObstacles() {
  for (const form of overTheLink()) all("button:not([type=button])", form).forEach((button) => (button.ariaDisabled = obstacle(form) ? "true" : null));
}

function refuseInVain(event) {
  const refusal = overTheLink().includes(event.target) && obstacle(event.target);
  if (!refusal) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  showRefusal(resultOf(event.target), new Refusal(refusal), () => null);
}

if (api) {
  history.replaceState(null, "", `?peer=${peer}${location.hash}`);
  edit({ api: `${api}/config`, saved, discard: () => follow(true) });
  extend("#shared", {
    before: (values) => call("POST", `${api}/both/check`, values),
    after: (begun, box) => bothChanged(box, "Both ends are changed"),
  });
  extend("#path", { after: (begun, box) => bothChanged(box, "The path is added at both ends") });
  extend("#read-radio", { after: () => document.addEventListener("live", () => one("#linked") && location.reload()) });
  one("#load")?.addEventListener("submit", ({ target }) =>
    attempt(target, async () => {
      if (isEdited()) await confirm("What you typed in its settings is not saved, and would be lost.", "Load them again");
      await load(true);
      showObstacles();
    }),
  );
  addEventListener("submit", refuseInVain, true);
  document.addEventListener("live", showObstacles);
  showObstacles();
  one("#ask").requestSubmit();
} else {
  document.addEventListener("live", () => one("#linked") && location.reload());
}
