// The wizard. Keys are stored when they are made or uploaded, and all else in one save after the endpoints.
import { Declined, Refusal, call, invalid } from "./api.js";
import { all, one } from "./dom.js";
import { isChanged, isRetyped, isTick } from "./edits.js";
import { resultOf, tell } from "./feedback.js";
import { attempt, extend, refresh, showPlan } from "./forms.js";
import { recall, remember } from "./memory.js";
import { discard, listed, mayDiscard, unsaved } from "./vault.js";

const STEPS = ["radio", "role", "pair", "endpoints", "test"];
const [RADIO, ROLE, PAIR, ENDPOINTS, TEST] = STEPS.keys();
const steps = all(".step");
const [radio, role, paired, endpoints] = ["#radio", "#role", "#paired", "#endpoints"].map((id) => one(id));
let current = RADIO;
let found = recall("found");

// The draft: what was typed, but for passphrases, outlives a reload.
const drafted = () => all("[data-draft] :is(input, select)").filter(({ type }) => !["password", "file", "hidden"].includes(type));
const keyOf = (input) => [input.form.id, input.name, isTick(input) ? input.value : ""].join(" ");
const stateOf = (input) => (isTick(input) ? "checked" : "value");

function saveDraft() {
  remember("draft", Object.fromEntries(drafted().filter(isChanged).map((input) => [keyOf(input), input[stateOf(input)]])));
  remember("found", found);
}

function loadDraft() {
  const draft = recall("draft") ?? {};
  for (const input of drafted()) if (keyOf(input) in draft) input[stateOf(input)] = draft[keyOf(input)];
}

function keysProblem() {
  const [has, wants] = [one("#identity").dataset.role, one(":checked", role)?.value];
  if (unsaved("pair").length) return `first save ${listed(unsaved("pair"))}, and choose the saved files above`;
  if (!has) return "make keys or upload a bundle first";
  if (has !== wants) return `these keys are for the ${has} end; make or upload keys for the ${wants} end`;
  return null;
}

const isUnsaved = () => [...radio.elements, ...endpoints.elements].some((input) => input.name && !input.matches(":disabled") && isChanged(input));

// History and the address bar can ask for any step, and none is shown before those that it needs.
function show(wanted, focus = true) {
  const { device, model } = radio.elements;
  const end = one(":checked", role)?.value ?? "";
  all("[type=hidden][name=role]").forEach((input) => (input.value = end));
  all("[data-for]").forEach((part) => (part.hidden = part.disabled = part.dataset.for !== end));
  const open = [!(device.value.trim() && model.value), !end, keysProblem(), isUnsaved()].findIndex(Boolean);
  current = open < 0 ? wanted : Math.min(wanted, open);
  if (current !== wanted) history.replaceState(null, "", `?step=${STEPS[current]}`);
  steps.forEach((step, index) => (step.hidden = index !== current));
  all(".steps li").forEach((item, index) => (item.ariaCurrent = index === current ? "step" : null));
  if (focus) one("h2", steps[current]).focus();
  if (wanted === TEST && current === ENDPOINTS) tell(resultOf(endpoints), "warning of-values", "Your changes are not saved yet. Press Save and test");
}

const addressed = () => Math.max(STEPS.indexOf(new URLSearchParams(location.search).get("step")), RADIO);

function go(step) {
  if (step !== current) history.pushState({ from: current }, "", `?step=${STEPS[step]}`);
  show(step);
}

function goBack() {
  if (history.state?.from === current - 1) return history.back();
  history.replaceState(null, "", `?step=${STEPS[current - 1]}`);
  show(current - 1);
}

async function search(box) {
  const { device, model, baud } = radio.elements;
  const sightings = await call("POST", "/api/radios/scan", { devices: device.value.trim() ? [device.value.trim()] : [] });
  const lines = sightings.map((each) => `${each.device}: ${each.radio ? `${each.radio.model} at ${each.radio.baud} baud` : each.note}`);
  const first = sightings.find((each) => each.radio);
  if (!first) return tell(box, "warning", sightings.length ? "No radio answered. Choose its port and model" : "This machine has no serial port. Plug the radio in", lines);
  [device.value, model.value, baud.value] = [first.device, first.radio.model, first.radio.baud];
  found = first.radio;
  saveDraft();
  tell(box, "ok", "Found a radio", lines);
}

// No model is assumed: without one, the radio is asked.
async function leaveRadio(box) {
  const { model, region } = radio.elements;
  if (!model.value) await search(box);
  const [low, high] = found?.band_khz ?? [];
  const [band] = Object.entries(JSON.parse(region.dataset.limited)).find(([, edges]) => edges[0] <= low && high <= edges[1]) ?? [];
  if (band && !region.value) throw invalid("region", `this radio sends in a European band: choose ${band}, or unlimited where no such limit holds`);
  if (model.value) go(ROLE);
  else model.focus();
}

// What was found on one port says nothing of another.
function forgetSearch() {
  const { device, model, baud } = radio.elements;
  if (!found || found.device === device.value.trim()) return;
  if (model.value === found.model) model.value = "";
  if (baud.valueAsNumber === found.baud) baud.value = "";
  found = null;
  resultOf(radio).replaceChildren();
}

// A field that was left alone keeps what is stored now.
function chosenRadio(old) {
  const { device, model, baud, region } = radio.elements;
  const typed = { device: device.value.trim(), model: model.value, region: region.value || null, baud: baud.value ? baud.valueAsNumber : null };
  const chosen = { ...old, ...Object.fromEntries(Object.entries(typed).filter(([key]) => !old || isChanged(radio.elements[key]))) };
  if (isChanged(model)) {
    for (const key of ["packet_size", "packet_timeout_ms", "air_rate", "rate"]) delete chosen[key];
  }
  // What the search found spares the gateway a probe, and holds even if the settings forbid one.
  return found?.device === chosen.device && found.model === chosen.model ? { ...chosen, ...found.profile_settings, baud: chosen.baud } : chosen;
}

// Each with the input that it came from. A stored one goes only if its own tick was taken away.
function chosenEndpoints(old = []) {
  const { autopilot, autopilot_baud, station, other } = endpoints.elements;
  const tick = (table) => all("[name=keep]").find((input) => input.value === table.url);
  const kept = old.filter((table) => tick(table)?.checked !== false);
  const typed = (input, url) => (input.value.trim() && !input.matches(":disabled") ? [[input, url(input.value.trim())]] : []);
  const added = [
    ...all("[name=preset]:checked:enabled").map((input) => [input, input.value]),
    ...typed(autopilot, (port) => `serial:${port}:${autopilot_baud.value}`),
    ...typed(station, (host) => `udpout:${/:\d+$/.test(host) ? host : `${host}:14550`}`),
    ...typed(other, (url) => url),
  ].filter(([, url]) => !kept.some((table) => table.url === url));
  return [...kept.map((table) => [tick(table), table]), ...added.map(([input, url]) => [input, { url }])];
}

function save() {
  let chosen = [];
  const find = (field, message) => {
    const [table, index, key] = field.split(".");
    const { autopilot, autopilot_baud, logs } = endpoints.elements;
    if (table === "radio" && index === "0") {
      go(RADIO);
      return radio.elements[key] ?? radio.elements.model;
    }
    const input = table === "endpoint" ? chosen[index]?.[0] : table === "tlog" ? logs : null;
    return input === autopilot && /\bbaud\b/i.test(message) ? autopilot_baud : input;
  };
  const work = async () => {
    const { settings, revision, trial } = await call("GET", "/api/config");
    if (!settings) throw invalid("", "the settings file has mistakes; first mend it under `settings`");
    if (trial !== null) throw new Refusal({ message: "the last change is still on trial; keep it or undo it first" });
    const [first, ...others] = settings.radio ?? [];
    const tlog = { ...settings.tlog, folder: endpoints.elements.logs.checked ? (settings.tlog?.folder ?? endpoints.elements.logs.value) : null };
    chosen = chosenEndpoints(settings.endpoint);
    const { shared } = endpoints.elements;
    const sharing = isChanged(shared) && !shared.matches(":disabled") ? { shared: shared.checked } : {};
    if ("shared" in sharing) tlog.per_vehicle = sharing.shared;
    const wanted = { ...settings, tlog, radio: [{ ...chosenRadio(first), ...sharing }, ...others], endpoint: chosen.map(([, table]) => table) };
    const plan = await call("PUT", "/api/config", { revision, settings: wanted });
    found = null;
    if ((await refresh()) && !isRetyped(endpoints)) [radio, endpoints].forEach((form) => form.reset());
    saveDraft();
    go(TEST);
    showPlan(plan, resultOf(current === TEST ? steps[TEST] : endpoints));
    document.dispatchEvent(new CustomEvent("changed"));
  };
  return attempt(endpoints, work, find);
}

function checkKeys() {
  const message = keysProblem();
  if (message) throw new Refusal({ message });
  go(ENDPOINTS);
}

// New keys leave the files of the last pairing without a use.
extend("#pair, #bundle", {
  async before() {
    if (!(await mayDiscard(unsaved("pair")))) throw new Declined();
  },
  after: () => discard(({ origin }) => origin === "pair"),
});

one("#search").addEventListener("click", () => attempt(radio, search, () => radio.elements.device));
radio.addEventListener("submit", () => attempt(radio, leaveRadio, (field) => radio.elements[field] ?? radio.elements.device));
radio.elements.device.addEventListener("input", forgetSearch);
role.addEventListener("submit", () => go(PAIR));
paired.addEventListener("submit", () => attempt(paired, checkKeys));
endpoints.addEventListener("submit", save);
all("[data-back]").forEach((button) => button.addEventListener("click", goBack));
one("#finish").addEventListener("click", () => remember("draft", null));
document.addEventListener("input", saveDraft);
addEventListener("popstate", () => show(addressed()));
loadDraft();
show(addressed(), false);
