// The login and its tokens.
import { Declined, call } from "./api.js";
import { all, make, one } from "./dom.js";
import { extend } from "./forms.js";
import { leave } from "./leaving.js";
import { loggedIn } from "./login.js";
import { recall, remember } from "./memory.js";
import { watch } from "./trials.js";
import { discard, mayDiscard, unsaved } from "./vault.js";

let fresh = recall("tokens") ?? [];

function notice({ id, name, token }) {
  const text = make("code", { className: "long" }, token);
  const said = make("span", { role: "status" });
  const copy = make("button", { type: "button", className: "primary" }, "Copy");
  const dismiss = make("button", { type: "button" }, "Dismiss");
  copy.addEventListener("click", async () => {
    getSelection().selectAllChildren(text);
    said.textContent = await navigator.clipboard.writeText(token).then(() => "Copied.", () => "The browser refused. Copy the selected text.");
  });
  dismiss.addEventListener("click", () => {
    showTokens((each) => each.id !== id);
    one("#token input").focus();
  });
  const lead = make("p", {}, make("strong", {}, `The token for ${name}.`), " Once you dismiss it, it is never shown again.");
  return make("div", { className: "notice ok" }, lead, text, make("div", { className: "buttons" }, copy, dismiss, said));
}

function showTokens(stays = () => true) {
  fresh = fresh.filter(stays);
  remember("tokens", fresh);
  one("#new-tokens").replaceChildren(...fresh.map(notice));
}

extend("#password", {
  async after() {
    loggedIn((await call("GET", "/api/session")).csrf);
    showTokens(() => false);
  },
});
extend("#logout", {
  async before() {
    if (!(await mayDiscard(unsaved()))) throw new Declined();
  },
  after() {
    discard();
    showTokens(() => false);
    leave("/login");
    return new Promise(() => {}); // nothing more is done on this page
  },
});
extend("#token", {
  after(token) {
    fresh.push(token);
    showTokens();
    all("#new-tokens .primary").at(-1).focus();
  },
});
extend("#tokens form", { after: (outcome, box, values, form) => showTokens(({ id }) => !form.dataset.api.endsWith(id)) });
extend("#wifi", { after: (outcome, box) => watch("wifi", box) });
showTokens(({ id }) => one(`#tokens [data-api$="/${CSS.escape(id)}"]`));
