// What the user has typed and not yet sent.
import { all } from "./dom.js";

export const isTick = (input) => ["checkbox", "radio"].includes(input.type);

export function isChanged(input) {
  if (isTick(input)) return input.checked !== input.defaultChecked;
  if (!input.options) return input.value !== input.defaultValue;
  return input.selectedIndex > 0 ? !input.selectedOptions[0].defaultSelected : [...input.options].slice(1).some((each) => each.defaultSelected);
}

// A chosen file is still on the disk, and a browser fills in the present password by itself.
function wouldBeLost(input) {
  const drafted = "draft" in input.form.dataset && input.type !== "password";
  return input.name && !drafted && input.type !== "file" && input.autocomplete !== "current-password" && isChanged(input);
}

// A form is `edited` from the first key on, and `reshaped` once it has gained or lost an entry.
export const editedForms = (root = document) =>
  all("form.edited, form.reshaped", root).filter((form) => form.matches(".reshaped") || [...form.elements].some(wouldBeLost));

export const markSent = (form) => form.classList.remove("edited", "reshaped");

// While a form is at work, the user may type on. `retyped` says that it no longer holds what was sent.
export const isRetyped = (form) => form.matches(".retyped");

// Has the form's untouched fields show what `fresh` shows.
export function follow(form, fresh) {
  for (const input of all("input:not([type=hidden]), select", form)) {
    const stored = [...fresh.elements].find(({ name, value }) => name === input.name && (!isTick(input) || value === input.value));
    if (!stored) continue;
    if (isTick(input)) {
      [input.defaultChecked, input.checked] = [stored.defaultChecked, isChanged(input) ? input.checked : stored.defaultChecked];
      continue;
    }
    const value = isChanged(input) ? input.value : stored.value;
    if (input.options) [...input.options].forEach((option, index) => (option.defaultSelected = stored.options[index].defaultSelected));
    else input.defaultValue = stored.defaultValue;
    if (input.value !== value) input.value = value;
  }
}

document.addEventListener("input", ({ target }) => target.closest("main form")?.classList.add("edited", "retyped"));
