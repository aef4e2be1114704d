// Results, errors beside their fields, and files to download.
import { all, make, one } from "./dom.js";
import { sentence } from "./wording.js";

// The refusals that come from a state, which the server reports for as long as it lasts.
const PASSING = ["armed", "busy", "link_down", "no_link", "not_running", "on_trial", "trouble"];
const LAG = 2500; // of that report
let errorCount = 0;

function place(kind, root) {
  return one(`:scope > .${kind}`, root) ?? root.appendChild(make("div", { className: kind }));
}

// In the form if it has a place for that, else at the end of its section, else at the top of the page.
export function resultOf(form) {
  const section = form.closest("section");
  const box = one(".result", form) ?? (section ? place("result", section) : one("#outcome"));
  box.setAttribute("role", "status");
  return box;
}

export const list = (lines) => make("ul", {}, ...lines.map((line) => make("li", {}, ...sentence(line))));

export function tell(box, state, message, notes = [], ...more) {
  const text = make("p", {}, make("strong", {}, ...sentence(message)));
  box.replaceChildren(make("div", { className: `notice ${state}` }, text, notes.length ? list(notes) : "", ...more));
  box.scrollIntoView({ block: "nearest" });
}

// The box's notice goes once the state that `code` names is over.
export function holdsWhile(box, code) {
  if (PASSING.includes(code)) Object.assign(box.firstChild.dataset, { while: code, since: performance.now() });
}

export function dropOutdated(holds) {
  for (const notice of all("[data-while]")) {
    if (!holds.includes(notice.dataset.while) && performance.now() - notice.dataset.since > LAG) notice.remove();
  }
}

export function clearErrors(root) {
  all(".error", root).forEach((error) => error.remove());
  for (const input of all("[aria-invalid]", root)) {
    input.removeAttribute("aria-invalid");
    input.removeAttribute("aria-describedby");
  }
}

export function reveal(element) {
  for (let fold = element; (fold = fold.parentElement.closest("details")); ) fold.open = true;
}

export function markField(input, message) {
  const note = make("p", { className: "error", id: `error-${++errorCount}` }, ...sentence(message));
  (all(".error", input.closest(".field")).at(-1) ?? input.closest("label")).after(note);
  input.setAttribute("aria-invalid", "true");
  input.setAttribute("aria-describedby", `${input.getAttribute("aria-describedby") ?? ""} ${note.id}`.trim());
  reveal(input);
}

function selectLine(area, line) {
  const lines = area.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
  area.setSelectionRange(start, start + (lines[line - 1] ?? "").length);
  area.scrollTop = (area.scrollHeight * (line - 3)) / lines.length;
}

// `find(field, message)` gives the input for a problem, if there is one.
export function showRefusal(box, error, find, headline = "Refused, and nothing was changed") {
  const problems = (error.problems ?? []).map((problem) => ({ ...problem, input: find(problem.field, problem.message) }));
  const placed = problems.filter(({ input }) => input?.closest(".field"));
  const inFull = ({ field, line, message }) => [line && `Line ${line}`, field, message].filter(Boolean).join(": ");
  for (const problem of placed) markField(problem.input, problem.input.matches("textarea") ? inFull(problem) : problem.message);
  if (problems.length) tell(box, "broken", headline, problems.filter((each) => !placed.includes(each)).map(inFull));
  else tell(box, "broken", error.message);
  holdsWhile(box, error.code);
  if (placed.length && placed.length === problems.length) box.firstChild.classList.add("of-fields");
  const [first] = placed;
  first?.input.focus();
  if (first?.line && first.input.matches("textarea")) selectLine(first.input, first.line);
  first?.input.closest(".field").lastElementChild.scrollIntoView({ block: "nearest" });
}

export const nameOf = (file) => file.save_as ?? file.name;

export function downloadLink(file) {
  const data = file.blob ?? Uint8Array.from(atob(file.content), (char) => char.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([data], { type: "application/octet-stream" }));
  return make("a", { className: file.secret ? "button primary" : "button", href, download: nameOf(file) }, `Download ${nameOf(file)}`);
}

// Files that are no secret, or can be made again.
export function offer(section, files) {
  const rows = place("downloads", section);
  for (const file of files) {
    const row = make("div", { className: "download" }, downloadLink(file), make("small", {}, file.about ?? ""));
    row.dataset.name = file.name;
    const old = [...rows.children].find((each) => each.dataset.name === file.name);
    if (old) old.replaceWith(row);
    else rows.append(row);
    row.scrollIntoView({ block: "nearest" });
  }
}

// An error goes when its field is changed, and the refusal goes with the last of them.
document.addEventListener("input", ({ target }) => {
  if (!target.matches("[aria-invalid]:not(textarea)")) return;
  clearErrors(target.closest(".field"));
  const scope = target.form.querySelector(".result") ? target.form : (target.closest("section") ?? target.form);
  if (!one("[aria-invalid]", scope)) all(".of-fields", scope).forEach((notice) => notice.remove());
});
