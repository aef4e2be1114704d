// A settings file as a form and as text. A field that the user leaves alone goes back exactly as the file has it.
import { call, fetchDocument, invalid } from "./api.js";
import { all, make, one } from "./dom.js";
import { editedForms, isChanged, isRetyped, markSent } from "./edits.js";
import { list, tell } from "./feedback.js";
import { assign, attempt, confirm, showPlan, split } from "./forms.js";

let file = null;
let sent = null; // the form that is being saved, and its entries as they then stood

// `api` is the file's route. `saved(answer, form)` follows a save, and `discard()` gives up the edits.
export const edit = (options) => (file = options);

// Whatever is no number goes as text, and the server says what is wrong with it.
const number = (text) => (/^[+-]?(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : text);

const READERS = {
  number,
  maybe: (text) => text === "true",
  list: (text) => text.split(/[\s,;]+/).filter(Boolean).map(number),
  names: split,
  rates: (text, field) =>
    Object.fromEntries(
      split(text).map((pair) => {
        const [, name, value] = pair.match(/^(.+?)\s*[=: ]\s*([^\s=:]+)$/) ?? [];
        if (!name) throw invalid(field, "write NAME = NUMBER, with a point for a fraction and commas between");
        return [name, number(value)];
      }),
    ),
};

function readEntry(entry, path, start = {}) {
  const values = structuredClone(start);
  for (const input of all("[data-kind]", entry)) {
    const { kind, written } = input.dataset;
    const text = input.value.trim();
    input.dataset.field = `${path}.${input.name}`;
    if (!isChanged(input)) {
      if (written) assign(values, input.name, JSON.parse(written));
    } else if (kind === "flag") assign(values, input.name, input.checked);
    else if (text) assign(values, input.name, (READERS[kind] ?? String)(text, input.dataset.field));
    else delete values[input.name];
  }
  return values;
}

function readForm(form) {
  const tables = JSON.parse(form.dataset.tables);
  for (const section of all("[data-table]", form)) {
    const key = section.dataset.table;
    const entries = all(".entry", section);
    if (one("template", section)) tables[key] = entries.map((entry, index) => readEntry(entry, `${key}.${index}`));
    else tables[key] = readEntry(entries[0], key, tables[key]);
  }
  return tables;
}

// A problem may name one item of a list, or a whole entry: then its message tells which field is meant.
function inputFor(field, message) {
  const inputs = all("[data-field]");
  const named = inputs.find(({ dataset }) => `${field}.`.startsWith(`${dataset.field}.`));
  const within = inputs.filter(({ dataset }) => dataset.field.startsWith(`${field}.`));
  return named ?? within.find(({ name }) => message.includes(name)) ?? within.findLast(isChanged) ?? within[0];
}

const entriesOf = (form) => Object.fromEntries(all("[data-table]:has(template)", form).map((section) => [section.dataset.table, all(".entries .entry", section)]));

// Where each entry stood in the file, so that a merge knows it again under another address.
function originsOf(form) {
  const origin = ({ dataset }) => ("origin" in dataset ? Number(dataset.origin) : null);
  return Object.fromEntries(Object.entries(entriesOf(form)).map(([table, entries]) => [table, entries.map(origin)]));
}

// The user has typed on since the save. That stays, and now counts as an edit of the file that was saved.
function rebase(old, editors) {
  const { form, entries, merged } = sent;
  const other = one(`form:not(#${form.id})`, old);
  form.classList.add("reshaped");
  if (merged || (other && isRetyped(other))) return; // the next save is a merge
  old.dataset.revision = editors.dataset.revision;
  if (other) other.replaceWith(one(`#${other.id}`, editors) ?? "");
  if (form.id === "text") form.elements.text.defaultValue = one("#text textarea", editors).defaultValue;
  for (const each of Object.values(entries)) each.forEach((entry, index) => (entry.dataset.origin = index));
}

// After a save: the editors show the file, unless that would lose typing.
export async function followSave(source) {
  const fresh = await fetchDocument(source).catch(() => null);
  const [old, editors] = [one("#editors"), fresh?.getElementById("editors")];
  if (!all("form", old).some(isRetyped)) all("form", old).forEach(markSent);
  if (!editors) return;
  if (all("form", old).some(isRetyped)) rebase(old, editors);
  else swap(old, editors);
}

export const isTyping = () => all("#editors form").some(isRetyped);
export const isEdited = () => editedForms(one("#editors")).length > 0;

// `dropEdits` is for those that were given up.
export async function replaceEditors(source, dropEdits) {
  const fresh = await fetchDocument(source).catch(() => null);
  if (!fresh?.getElementById("editors") || (isEdited() && !dropEdits)) return;
  swap(one("#editors"), fresh.getElementById("editors"));
}

function swap(old, editors) {
  const [open, focused] = [all("details", old).map((fold) => fold.open), document.activeElement.id];
  if (all("details", editors).length === open.length) all("details", editors).forEach((fold, index) => (fold.open ||= open[index]));
  for (const notice of all("[data-on-trial]", old)) one(`#${notice.closest("form").id} .result`, editors)?.append(notice);
  old.replaceWith(editors);
  if (focused) document.getElementById(focused)?.focus();
}

const save = async (form, values) => file.saved(await call("PUT", file.api, values), form);

async function offerMerge(form, box, edits) {
  const merged = await call("POST", `${file.api}/merge`, { ...edits, base: one("#text textarea").defaultValue });
  const button = (label, className, work) => make("button", { type: "button", className, onclick: work }, label);
  const apply = () => send(form, edits, (values) => save(form, values), { text: merged.text, revision: merged.revision });
  const buttons = make("div", { className: "buttons" }, button("Save mine on top", "primary", apply), button("Discard mine", "", file.discard));
  const yours = [make("p", {}, merged.yours.length ? "Saving yours on top would change:" : "Yours would change no value."), list(merged.yours)];
  tell(box, "warning of-values", "Not saved: the settings were changed elsewhere meanwhile", merged.theirs, ...yours, buttons);
  box.tabIndex = 0;
  box.focus();
}

function send(form, edits, work, values) {
  const run = async (box) => {
    const mine = edits ?? (form.id === "text" ? { text: form.elements.text.value } : { settings: readForm(form) });
    const origins = form.id === "text" ? {} : (edits?.origins ?? originsOf(form));
    all("#editors form").forEach((each) => each.classList.remove("retyped"));
    sent = { form, entries: entriesOf(form), merged: Boolean(values) };
    try {
      await work(values ?? { ...mine, revision: one("#editors").dataset.revision }, box);
    } catch (error) {
      if (error.code !== "conflict") throw error;
      await offerMerge(form, box, { ...mine, origins });
    }
  };
  // Merged entries may stand in other places than the form's.
  return attempt(form, run, form.id === "text" ? () => form.elements.text : values ? () => null : inputFor);
}

document.addEventListener("submit", ({ target: form, submitter }) => {
  if (!form.closest("#editors")) return;
  send(form, null, async (values, box) => {
    if (submitter?.value === "check") return showPlan(await call("POST", `${file.api}/check`, values), box, false);
    const both = editedForms(one("#editors")).some((each) => each !== form);
    if (both) await confirm("You have edited both the form and the text. Saving one drops the other's edits.", "Save");
    await save(form, values);
  });
});

document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-add], [data-remove]")) return;
  const section = target.closest("section");
  target.form.classList.add("reshaped");
  target.dispatchEvent(new Event("input", { bubbles: true }));
  if ("add" in target.dataset) {
    one(".entries", section).append(one("template", section).content.cloneNode(true));
    one(".entry:last-child input", section).focus();
  } else {
    remove(target.closest(".entry"), section.dataset.table);
  }
});

// A notice takes its place, and names it.
function remove(entry, table) {
  const name = [one("[name=name]", entry), one("input", entry)].map((input) => input.value.trim()).find(Boolean);
  const back = make("button", { type: "button" }, "Put it back");
  const notice = make("div", { className: "notice warning", tabIndex: -1 }, make("p", {}, `${name ? `The ${table} ${name}` : `A blank ${table}`} is removed when you save.`), back);
  back.addEventListener("click", () => {
    notice.replaceWith(entry);
    entry.dispatchEvent(new Event("input", { bubbles: true }));
    one("input", entry).focus();
  });
  entry.replaceWith(notice);
  notice.focus();
}
