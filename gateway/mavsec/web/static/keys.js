// The open fleet. Its master key lives in this module's memory, and goes with each request.
import { all, make, one } from "./dom.js";
import { tell } from "./feedback.js";
import { confirm, extend } from "./forms.js";
import { discard } from "./vault.js";

let fleet = null;

const isOwn = (member) => member.fingerprint === one("#identity").dataset.fingerprint;
const title = (member) => (isOwn(member) ? `${member.name} (this gateway)` : member.name);
const wanted = () => document.getElementById(location.hash.slice(1))?.closest("#fleet-open details");

function row(member) {
  const kind = ["air", "ground"].includes(member.kind) ? `${member.kind} node` : `${member.kind} key`;
  const state = member.revoked ? make("span", { className: "pill broken" }, "Revoked") : member.peers.length ? `Links with ${member.peers.join(", ")}` : "In use";
  const key = make("th", { scope: "row" }, title(member), make("small", {}, `${kind}, expires ${member.expires}`), make("code", { className: "long" }, member.fingerprint));
  return make("tr", {}, key, make("td", {}, state));
}

function draw({ fingerprint, epoch, members, locked }) {
  one("#fleet-title").textContent = `Fleet ${fingerprint}, epoch ${epoch}`;
  one("#fleet-lock").textContent = locked ? "The master key has a passphrase, and so has each new copy." : "The master key has no passphrase.";
  one("#unlock").hidden = !locked;
  one("#members").replaceChildren(...members.map(row));
  for (const select of all("[data-members]")) {
    const fitting = members.filter((each) => !each.revoked && select.dataset.members.split(" ").includes(each.kind));
    const chosen = select.value;
    select.replaceChildren(new Option("Choose", ""), ...fitting.map((each) => new Option(title(each), each.fingerprint, false, each.fingerprint === chosen)));
  }
  if (one("#fleet-open").hidden) {
    [one("#fleet-closed").hidden, one("#fleet-open").hidden] = [true, false];
    (wanted() ? one("summary", wanted()) : one("#fleet-title")).focus();
  }
}

// A link may lead to a form that needs the master key.
function askForMaster() {
  if (fleet || !wanted()) return;
  tell(one("#fleet > .result"), "", `to ${one("summary", wanted()).textContent.toLowerCase()}, first open the fleet`);
  one("[name=master]").focus();
}

extend("#fleet [data-api*='/api/fleet/']", {
  before(values) {
    if (fleet) Object.assign(values, { master: fleet.master, passphrase: fleet.passphrase });
  },
  after(answer, box, values) {
    const file = (kind) => answer.files.filter(({ name }) => name === kind).map(({ save_as: name, content }) => ({ name, content }))[0];
    const passphrase = answer.locked ? (values.new_passphrase ?? values.passphrase) : undefined;
    const master = file("fleet.key");
    if (master) discard(({ content }) => content === values.master?.content); // the new copy holds all that it did
    fleet = { master: master ?? values.master, update: file("fleet.update"), members: answer.members, passphrase };
    draw(answer);
  },
});
extend("[data-api$='/api/fleet/revoke']", {
  before({ name, keep_epoch }) {
    const member = fleet.members.find(({ fingerprint }) => fingerprint === name);
    const own = isOwn(member) ? " It is this gateway's own key, so this gateway will link with nobody." : "";
    const epoch = ["air", "ground"].includes(member.kind) && !keep_epoch ? " Every other node then needs the update, or it cannot link with those that have it." : "";
    return confirm(`Revoke ${member.name} (${member.fingerprint})? It is shut out for good.${own}${epoch}`, `Revoke ${member.name}`);
  },
});
extend("#apply-update", { before: (values) => (values.update = fleet.update) });
addEventListener("hashchange", askForMaster);
askForMaster();
