// The tools whose answers are no plain message.
import { Refusal, invalid, send, upload } from "./api.js";
import { all, make } from "./dom.js";
import { markSent } from "./edits.js";
import { clearErrors, downloadLink, resultOf, tell } from "./feedback.js";
import { attempt, extend, showPlan } from "./forms.js";

const LARGEST_FILE = 64 * 1024 * 1024;
const LARGEST_KEY = 40 * 1024;

async function workOnFile(form, box) {
  markSent(form);
  const { file: chosen, key, signature, purpose, recover } = form.elements;
  const [file] = chosen.files;
  if (file.size > LARGEST_FILE) throw invalid("file", "the page takes up to 64 MiB; use the mavsec command for this file");
  const query = new URLSearchParams({ name: file.name });
  if (purpose) query.set("purpose", purpose.value);
  if (recover) query.set("recover", recover.checked);
  const headers = { "Content-Type": "application/octet-stream" };
  if (key.value) headers["Mavsec-Key"] = (await upload(key, LARGEST_KEY)).content;
  if (signature) headers["Mavsec-Signature"] = (await upload(signature, LARGEST_KEY)).content;
  const response = await send("POST", `/api/files/${form.dataset.file}?${query}`, file, headers).catch((error) => error);
  if (form.matches(".edited")) throw new Refusal({ message: "the form was changed meanwhile; send it again" });
  if (signature && response.problems?.[0]?.field === "signature") return tell(box, "broken", `Not good: do not trust ${file.name}`, [response.message]);
  if (response instanceof Error) throw response;
  if (signature) {
    const { message, notes } = await response.json();
    return tell(box, "ok", message, notes);
  }
  const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  const link = make("div", { className: "download" }, downloadLink({ name, blob: await response.blob() }));
  const partial = recover?.checked && name.startsWith("recovered-");
  tell(box, partial ? "warning" : "ok", partial ? "Only a part could be recovered" : "Done", [], link);
}

for (const form of all("[data-file]")) {
  form.addEventListener("submit", () => attempt(form, (box) => workOnFile(form, box)));
  form.addEventListener("input", () => {
    clearErrors(form);
    resultOf(form).replaceChildren(); // whatever it said was of other files
  });
}

// The server may not know the time of day, so it gives an age.
function showTime() {
  for (const time of all("time[data-age]")) {
    const style = time.closest("#bench") ? "short" : "medium";
    time.textContent = new Date(Date.now() - 1000 * time.dataset.age).toLocaleTimeString([], { timeStyle: style });
  }
}
document.addEventListener("live", showTime);
showTime();

extend("[data-api$='/api/bench']", { after: (outcome, box) => box.replaceChildren() });
extend("#restore", { after: (plan, box) => showPlan(plan, box) });
extend("#devices", {
  after(findings, box) {
    const lines = findings.filter(({ code }) => code !== "not_running").map((each) => `${each.subject}: ${each.cause}; ${each.cure} (${each.code})`);
    tell(box, lines.length ? "warning" : "", `At ${new Date().toLocaleTimeString()}, ${lines.length ? "this was in the way" : "every device could be opened"}`, lines);
  },
});
extend("#radio-change", {
  before(values) {
    if (!values.changes) throw new Refusal({ message: "change a value first" });
  },
  after: (report, box) => tell(box, "ok", "The radio has saved the settings shown"),
});
