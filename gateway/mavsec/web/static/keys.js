// The roster is drawn from what the gateway keeps, so it is true after a reload or a lost answer.
// An open fleet's master key lives in this module's memory, and goes with each request.
import { Declined, call } from "./api.js";
import { all, make, one } from "./dom.js";
import { downloadLink, tell } from "./feedback.js";
import { confirm, extend } from "./forms.js";
import { discard, unsaved } from "./vault.js";

let open = null;
let members = [];
let drawn = "";
let asked = 0;

const isOwn = (member) => member.fingerprint && member.fingerprint === one("#identity").dataset.fingerprint;
const title = (member) => (isOwn(member) ? `${member.name} (this gateway)` : member.name);
const handle = (member) => member.fingerprint || member.name;
const wanted = () => document.getElementById(location.hash.slice(1))?.closest("#fleet-open details");

function row(member) {
  const kind = ["air", "ground"].includes(member.kind) ? `${member.kind} node` : `${member.kind} key`;
  const use = !member.fingerprint ? "Known only to this gateway" : member.peers.length ? `Links with ${member.peers.join(", ")}` : "In use";
  const state = member.revoked ? make("span", { className: "pill broken" }, "Revoked") : use;
  const key = make("th", { scope: "row" }, title(member), make("small", {}, `${kind}, expires ${member.expires}`), make("code", { className: "long" }, member.fingerprint));
  return make("tr", {}, key, make("td", {}, state));
}

function action(api, label, file, ...inputs) {
  const form = make("form", { className: "inline" }, ...inputs, make("button", { ariaLabel: `${label}: ${file}` }, label));
  form.dataset.api = api;
  return form;
}

function waiting({ file, fingerprint, fleet }) {
  const again = action("POST /api/fleet/again", "Issue it again", file, make("input", { type: "hidden", name: "name", value: fingerprint }));
  const forget = action(`DELETE /api/fleet/unsaved/${fingerprint}`, "I have it", file);
  forget.dataset.confirm = `The gateway then keeps no copy of ${file}, and cannot give it again.`;
  const isOpen = open?.fingerprint === fleet;
  const text = `${file} was issued, and has not been saved.${isOpen ? "" : " To get it again, open the master key."}`;
  return make("div", { className: "notice warning" }, make("p", {}, text), make("div", { className: "buttons" }, isOpen ? again : "", forget));
}

function draw(fleet, lost) {
  members = fleet?.members ?? [];
  one("#roster").hidden = !fleet;
  one("#waiting").replaceChildren(...lost.map(waiting));
  if (!fleet) return;
  one("#fleet-title").textContent = `Fleet ${fleet.fingerprint}, epoch ${fleet.epoch}`;
  one("#unmerged").hidden = !fleet.unmerged;
  one("#members").replaceChildren(...members.map(row));
  one("#updates").replaceChildren(...(open ? [] : fleet.files.map(downloadLink)));
  for (const select of all("[data-members]")) {
    const fitting = members.filter((each) => !each.revoked && select.dataset.members.split(" ").includes(each.kind));
    const chosen = select.value;
    select.replaceChildren(new Option("Choose", ""), ...fitting.map((each) => new Option(title(each), handle(each), false, handle(each) === chosen)));
  }
}

async function follow(opened) {
  const turn = ++asked;
  const known = await call("GET", "/api/fleet").catch(() => null);
  if (!opened && (!known || turn !== asked)) return;
  const fleet = known?.fleets.find(({ fingerprint }) => !open || fingerprint === open.fingerprint) ?? open?.answer;
  const lost = (known?.unsaved ?? []).filter(({ file }) => !unsaved().some(({ name }) => name === file));
  const state = JSON.stringify([fleet, lost, open?.fingerprint, one("#identity").dataset.fingerprint]);
  if (state !== drawn) draw(fleet, lost);
  drawn = state;
}

const withMaster = () => ({ master: open.master, passphrase: open.passphrase, with_master: false });

// A link may lead to a form that needs the master key.
function askForMaster() {
  if (open || !wanted()) return;
  tell(one("#fleet > .result"), "", `to ${one("summary", wanted()).textContent.toLowerCase()}, first open the fleet`);
  one("[name=master]").focus();
}

extend("[data-api$='/api/fleet/open']", {
  async after(answer, box, { master, passphrase }) {
    open = { master, passphrase: answer.locked ? passphrase : undefined, fingerprint: answer.fingerprint, answer };
    discard(({ content, origin }) => content === master.content && origin !== "pair"); // opening it proves that it is saved
    one("#fleet-lock").textContent = `The master key that is open has ${answer.locked ? "a" : "no"} passphrase.`;
    one("#unlock").hidden = !answer.locked;
    await follow(true);
    [one("#fleet-closed").hidden, one("#fleet-open").hidden] = [true, false];
    (wanted() ? one("summary", wanted()) : one("#fleet-title")).focus();
  },
});
extend("#fleet-open [data-api], [data-api$='/api/fleet/again']", { before: (values) => Object.assign(values, withMaster()) });
extend("[data-api$='/api/fleet/revoke']", {
  before({ name, keep_epoch }) {
    const member = members.find((each) => handle(each) === name);
    if (!member) throw new Declined();
    const own = isOwn(member) ? " It is this gateway's own key, so its links end now, and it cannot hand the update to any vehicle." : "";
    const epoch = ["air", "ground"].includes(member.kind) && !keep_epoch ? " Every other node then needs the update, or it cannot link with those that have it." : "";
    return confirm(`Revoke ${member.name} (${handle(member)})? It is shut out for good.${own}${epoch}`, `Revoke ${member.name}`);
  },
});
// With the master key at hand, an update from elsewhere is merged at once.
extend("[data-api$='/api/node/update']", {
  async after(answer, box, { update }) {
    if (!open || open.fingerprint !== one("#identity").dataset.fleet) return;
    const { notes } = await call("POST", "/api/fleet/open", { ...withMaster(), update });
    tell(box, "ok", "Applied the update, and merged it with this gateway's roster", notes);
  },
});
for (const event of ["live", "changed"]) document.addEventListener(event, () => follow());
addEventListener("hashchange", askForMaster);
askForMaster();
follow();
