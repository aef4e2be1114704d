// Secret files that the gateway made and did not store. The tab keeps each until the user shows a saved copy of it.
import { encoded } from "./api.js";
import { ask, make, one } from "./dom.js";
import { clearErrors, downloadLink, markField, nameOf } from "./feedback.js";
import { recall, remember } from "./memory.js";

const LARGEST_KEY = 4 * 1024 * 1024;
const [panel, form] = [one("#vault"), one("#vault form")];
let held = recall("unsaved") ?? [];
let stored = true;

export const unsaved = (origin) => held.filter((file) => !file.saved && (!origin || file.origin === origin));
// Those that would not outlive this page.
export const atRisk = () => (stored ? [] : unsaved());
export const listed = (files) => new Intl.ListFormat("en").format(files.map(nameOf));

export function lossOf(files) {
  const master = files.some(({ name }) => name === "fleet.key") ? " Without its newest master key, nobody can add a node to that fleet or revoke one." : "";
  return `${listed(files)} ${files.length > 1 ? "exist" : "exists"} only in this tab, and would be lost for good.${master}`;
}

export const mayDiscard = async (files) => !files.length || ask(lossOf(files), "Discard");

export function discard(isDropped = () => true) {
  held = held.filter((file) => !isDropped(file));
  draw();
}

export function hold(files, origin) {
  held.push(...files.map((file) => ({ ...file, origin })));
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

// A press on a download proves nothing: the browser may ask where to save it, and be cancelled.
form.addEventListener("change", async ({ target: input }) => {
  const strangers = [];
  for (const copy of input.files) {
    const content = copy.size <= LARGEST_KEY && (await encoded(copy).catch(() => null));
    const file = held.find((each) => each.content === content);
    if (file) file.saved = true;
    else strangers.push(copy);
  }
  input.value = "";
  clearErrors(form);
  draw();
  if (strangers.length) markField(input, `what you chose (${listed(strangers)}) is no copy of a key above; download that again`);
  (form.hidden ? one("h2", panel) : input).focus();
});

draw();
