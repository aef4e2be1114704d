// This gateway's own settings.
import { all, one } from "./dom.js";
import { edit, followSave, isEdited, replaceEditors } from "./editors.js";
import { markSent } from "./edits.js";
import { resultOf, reveal, tell } from "./feedback.js";
import { extend, showPlan } from "./forms.js";

const reload = (dropEdits) => replaceEditors(location.pathname, dropEdits);

async function saved(plan, form) {
  if (plan.cuts_page) all("#editors form").forEach(markSent);
  else await followSave(location.pathname);
  showPlan(plan, resultOf(document.getElementById(form.id) ?? one("#text")));
  document.dispatchEvent(new CustomEvent("changed"));
}

edit({ api: "/api/config", saved, discard: () => reload(true) });

// After a rollback, or another tab's save, the editors follow the file unless they hold edits.
document.addEventListener("live", ({ detail: revision }) => {
  if (revision !== one("#editors").dataset.revision && !isEdited() && !one("[aria-busy=true]")) reload(false);
});

extend("#import", {
  after({ text, notes }, box) {
    const form = one("#text");
    form.elements.text.value += `\n${text}`;
    form.classList.add("edited");
    reveal(form);
    tell(box, "ok", "Converted, and added to the text above. Check it there, and save it", notes);
  },
});
