// A form with data-api="METHOD /path" is sent as JSON, and its answer is shown in its section.
import { Declined, call, fetchDocument, invalid, upload } from "./api.js";
import { all, ask, one } from "./dom.js";
import { follow, isChanged, isRetyped, markSent } from "./edits.js";
import { clearErrors, holdsWhile, offer, resultOf, showRefusal, tell } from "./feedback.js";
import { watch } from "./trials.js";
import { hold } from "./vault.js";

const hooks = [];
const served = new Map(all("[data-refresh]").map((part) => [part.id, part.outerHTML]));

// For forms that match: `before(values, form)` may change what is sent, and `after(answer, box, values, form)` shows the answer.
export const extend = (selector, hook) => hooks.push({ selector, ...hook });

export async function confirm(question, yes) {
  if (!(await ask(question, yes))) throw new Declined();
}

export function assign(target, path, value) {
  const [key, ...rest] = path.split(".");
  if (rest.length) assign((target[key] ??= {}), rest.join("."), value);
  else target[key] = value;
}

export const split = (text) => text.split(/[,;]/).map((each) => each.trim()).filter(Boolean);

async function valueOf(input) {
  if ("repeats" in input.dataset) {
    const first = input.form.elements[input.dataset.repeats];
    if (input.value !== first.value) throw invalid(input.name, "the two differ; type both again");
    return undefined;
  }
  if (input.type === "checkbox") return input.checked;
  if (input.value === "" || ("ifChanged" in input.dataset && !isChanged(input))) return undefined;
  if (input.type === "file") return upload(input);
  if ("list" in input.dataset) return split(input.value);
  return input.type === "number" ? input.valueAsNumber : input.value;
}

// A problem may name a part of a field's value, such as one item of a list.
function nearestInput(form, field) {
  return [...form.elements].find(({ name }) => name && `${field}.`.startsWith(`${name}.`));
}

// Runs one piece of a form's work at a time, and shows why it failed.
export async function attempt(form, work, find = (field) => nearestInput(form, field)) {
  if (form.ariaBusy === "true") return;
  const box = resultOf(form);
  form.ariaBusy = "true";
  form.classList.remove("retyped");
  clearErrors(form);
  box.replaceChildren();
  const patience = setTimeout(() => box.hasChildNodes() || one("dialog[open]") || tell(box, "", "Working"), 700);
  try {
    await work(box);
  } catch (error) {
    if (!(error instanceof Declined)) showRefusal(box, error, find, form.dataset.refused);
  } finally {
    if (box.textContent === "Working.") box.replaceChildren();
    clearTimeout(patience);
    form.ariaBusy = null;
  }
}

// Fetches the page again, for its parts that show something stored. False if that fails.
export async function refresh() {
  if (!one("[data-refresh], form[data-stored]")) return true;
  const fresh = await fetchDocument(location.pathname + location.search).catch(() => null);
  if (!fresh) return false;
  for (const form of all("form[data-stored]")) follow(form, fresh.getElementById(form.id) ?? form);
  for (const part of all("[data-refresh]")) {
    const replacement = fresh.getElementById(part.id);
    if (!replacement || replacement.outerHTML === served.get(part.id)) continue;
    served.set(part.id, replacement.outerHTML);
    part.replaceWith(replacement);
  }
  return true;
}

export function showPlan(plan, box, saved = true) {
  const notes = [...plan.changes, ...plan.notes];
  if (plan.listen) notes.push(`the page moves to ${plan.listen}: open it there, log in, and keep the change`);
  const risk = plan.trial ? ", on trial: it rolls back unless you keep it" : "";
  const lead = saved ? `Saved${risk}` : `Valid. It would be saved${risk}`;
  if (plan.warnings.length) tell(box, "warning", `${lead}, but the gateway cannot use all of it`, [...plan.warnings, ...notes]);
  else tell(box, plan.trial ? "warning" : "ok", lead, notes);
  if (!saved) box.firstChild.classList.add("of-values");
  else if (plan.trial) watch("settings", box, plan.revision, plan.warnings);
  else if (plan.warnings.length) holdsWhile(box, "trouble");
}

async function submit(form, box) {
  const section = form.closest("section");
  const { api, confirm: question } = form.dataset;
  const mine = hooks.filter(({ selector }) => form.matches(selector));
  const values = {};
  for (const input of [...form.elements].filter((each) => each.name)) {
    const value = await valueOf(input);
    if (value !== undefined) assign(values, input.name, value);
  }
  for (const { before } of mine) await before?.(values, form);
  if (question) await confirm(question, one("button", form).textContent);
  const answer = await call(...api.split(" "), values);
  const files = answer.files ?? [];
  try {
    if (answer.message && section) tell(box, "ok", answer.message, answer.notes);
    if (files.length) offer(section, files.filter(({ secret }) => !secret));
    all("[type=password]:not([data-keep]), [type=file]", form).forEach((input) => (input.value = ""));
    if (!isRetyped(form)) markSent(form);
    for (const { after } of mine) await after?.(answer, box, values, form);
  } finally {
    if (files.some(({ secret }) => secret)) hold(files.filter(({ secret }) => secret), form.id);
  }
  if ((await refresh()) && "stored" in form.dataset && !isRetyped(form)) form.reset();
  document.dispatchEvent(new CustomEvent("changed"));
}

extend("[data-api$='/api/config/confirm']", { before: (values) => (values.require_link = true) });

// A verdict holds only for the values that it was given.
document.addEventListener("input", ({ target }) => target.form && all(".of-values", target.form).forEach((verdict) => verdict.remove()));

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "dialog") event.preventDefault();
  if (form.dataset.api) attempt(form, (box) => submit(form, box));
});

// A master key's passphrase. An empty one is never taken for a choice.
extend("form:has([data-locks])", {
  async before(values) {
    if (!values.passphrase) await confirm("The master key will have no passphrase, so whoever gets the file can issue keys for your fleet.", "Go on without one");
  },
});
