// Nothing typed, and no key, is lost without a question.
import { ask } from "./dom.js";
import { editedForms } from "./edits.js";
import { atRisk, lossOf, unsaved } from "./vault.js";

let agreed = false;

export function leave(address) {
  agreed = true;
  location.assign(address);
}

// The browser's own question cannot name the loss, and some phones never ask it.
document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[href]:not([download], [target])");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (link.hash && link.pathname + link.search === location.pathname + location.search) return;
  event.preventDefault();
  link.closest("dialog")?.close();
  const losses = [editedForms().length && "What you typed on this page is not saved, and would be lost.", atRisk().length && lossOf(atRisk())];
  const question = losses.filter(Boolean).join(" ");
  if (!question || (await ask(question, "Leave"))) leave(link.href);
});

// A reload keeps the keys, but cannot be told from closing the tab.
addEventListener("beforeunload", (event) => {
  if (!agreed && (editedForms().length || unsaved().length)) event.preventDefault();
  agreed = false;
});
