// The air end. Each question costs air time, so only the first is asked without a press.
import { Refusal, call } from "./api.js";
import { all, one } from "./dom.js";
import { edit, isEdited, replaceEditors } from "./editors.js";
import { markSent } from "./edits.js";
import { resultOf, tell } from "./feedback.js";
import { attempt, confirm, extend } from "./forms.js";

const [api, { peer }] = [one("#air")?.dataset.api, document.body.dataset];
const changed = () => document.dispatchEvent(new CustomEvent("changed"));

async function load(dropEdits) {
  const { revision } = await call("GET", `${api}/config`);
  await replaceEditors(`/air?peer=${peer}&settings=${revision}`, dropEdits);
}

// The gateways see a change through by themselves, so a page that loses contact only has to ask again.
async function outcome() {
  changed();
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    const work = await call("GET", "/api/air/work").catch(() => ({ state: "running" }));
    if (work?.state === "done") return;
    if (work?.state !== "running") throw new Refusal({ message: work?.error ?? "the outcome is not known; load the settings to see it" });
  }
}

// What cannot be fetched again is taken away, since it is no longer what is stored.
const follow = (dropEdits) => load(dropEdits).catch(() => (dropEdits || !isEdited()) && one("#editors").replaceChildren());

async function saved(work, form) {
  await outcome();
  all("#editors form").forEach(markSent);
  await follow(true);
  tell(resultOf(document.getElementById(form.id) ?? one("#load")), "ok", "Saved on the air end");
}

if (api) {
  history.replaceState(null, "", `?peer=${peer}${location.hash}`);
  edit({ api: `${api}/config`, saved, discard: () => follow(true) });
  extend("#both form", {
    async after(work, box, values, form) {
      await outcome();
      form.reset();
      if (one("#editors form")) await follow(false);
      tell(box, "ok", "Both ends are changed");
    },
  });
  one("#load").addEventListener("submit", ({ target }) =>
    attempt(target, async () => {
      if (isEdited()) await confirm("What you typed in its settings is not saved, and would be lost.", "Load them again");
      await load(true);
    }),
  );
  one("#ask").requestSubmit();
} else {
  document.addEventListener("live", () => one("#linked") && location.reload());
}
