// Secret files that wait to be saved. None is lost with the tab: a new fleet takes effect only once its master key is
// saved, and the gateway keeps every other key, sealed for the master key, until it has been shown a saved copy.
import { call, encoded } from "./api.js";
import { ask, make, one } from "./dom.js";
import { downloadLink, markField, nameOf, tell } from "./feedback.js";
import { attempt, refresh } from "./forms.js";
import { recall, remember } from "./memory.js";

const LARGEST_KEY = 2 * 1024 * 1024;
const [panel, form] = [one("#vault"), one("#vault form")];
let held = recall("unsaved") ?? [];
let stored = true;

export const unsaved = (origin) => held.filter((file) => !file.saved && (!origin || file.origin === origin));
// Those that would not outlive this page.
export const atRisk = () => (stored ? [] : unsaved());
export const listed = (files) => new Intl.ListFormat("en").format(files.map(nameOf));

const isMaster = ({ name }) => name === "fleet.key";
const isProposed = (file) => isMaster(file) && file.origin === "pair";

export function lossOf(files) {
  const unused = files.some(isProposed) ? " The new keys then never take effect." : "";
  const again = !unused && !files.every(isMaster) ? " The master key can issue such a file again, under Keys." : "";
  return `${listed(files)} ${files.length > 1 ? "are" : "is"} not saved yet.${unused}${again}`;
}

export const mayDiscard = async (files) => !files.length || ask(lossOf(files), "Discard");

export function discard(isDropped = () => true) {
  held = held.filter((file) => !isDropped(file));
  draw();
}

export function hold(files, origin) {
  held = [...held.filter((old) => !files.some((file) => nameOf(file) === nameOf(old))), ...files.map((file) => ({ ...file, origin }))];
  draw();
  one("h2", panel).focus();
}

function row(file) {
  const state = file.saved ? { className: "pill ok", textContent: "Saved" } : { className: "pill warning unsaved", textContent: "Not saved yet" };
  const drop = make("button", { type: "button", ariaLabel: `Discard ${nameOf(file)}`, hidden: file.saved }, "Discard");
  drop.addEventListener("click", async () => (await mayDiscard([file])) && discard((each) => each === file));
  return make("div", { className: "download" }, downloadLink(file), make("span", state), drop, make("small", {}, file.about));
}

function draw() {
  stored = remember("unsaved", unsaved());
  panel.hidden = !held.length;
  form.hidden = !unsaved().length;
  panel.className = form.hidden ? "notice ok" : "notice warning";
  one("h2", panel).textContent = form.hidden ? "These keys are saved" : "Save these keys";
  one(".files", panel).replaceChildren(...held.map(row));
}

async function prove(file, box) {
  const copy = { name: nameOf(file), content: file.content };
  if (isProposed(file)) {
    const { message, notes } = await call("POST", "/api/node/proven", { master: copy });
    tell(box, "ok", message, notes);
    await refresh();
  } else if (!isMaster(file)) await call("POST", "/api/fleet/saved", { file: copy });
  file.saved = true;
}

// A press on a download proves nothing: the browser may ask where to save it, and be cancelled.
form.addEventListener("change", async ({ target: input }) => {
  const [copies, strangers] = [[...input.files], []];
  await attempt(form, async (box) => {
    for (const copy of copies) {
      const content = copy.size <= LARGEST_KEY && (await encoded(copy).catch(() => null));
      const file = held.find((each) => each.content === content);
      if (file) await prove(file, box);
      else strangers.push(copy);
    }
  });
  input.value = "";
  draw();
  if (strangers.length) markField(input, `what you chose (${listed(strangers)}) is no copy of a key above; download that again`);
  (form.hidden ? one("h2", panel) : input).focus();
  document.dispatchEvent(new CustomEvent("changed"));
});

draw();
