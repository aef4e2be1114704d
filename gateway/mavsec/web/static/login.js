// When the login ends, its form opens over the page, so that all on the page stays as it is.
import { one } from "./dom.js";
import { clearErrors, markField } from "./feedback.js";

const [dialog, form, notice] = ["#login", "#login form", "#logged-out"].map((id) => one(id));
let loggedOut = false;

export function loggedIn(csrf) {
  one("meta[name=csrf-token]").content = csrf;
  [loggedOut, notice.hidden] = [false, true];
  if (dialog.open) dialog.close("yes");
}

// False if the user declines.
export function logIn() {
  [loggedOut, notice.hidden] = [true, false];
  dialog.returnValue = "";
  if (!dialog.open) dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

export const askOnce = () => loggedOut || logIn();

async function refusal() {
  const response = await fetch("/login", { method: "POST", body: new URLSearchParams(new FormData(form)), redirect: "manual" });
  if (response.type === "opaqueredirect") return loggedIn((await (await fetch("/api/session")).json()).csrf);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (one("[name=code]", page)) return "this gateway has no password now; choose one in `login`";
  return one("#error", page).textContent;
}

form.addEventListener("submit", async () => {
  clearErrors(form);
  const { password } = form.elements;
  const message = await refusal().catch(() => "no answer came; try again");
  password.value = "";
  if (!message) return void document.dispatchEvent(new CustomEvent("changed"));
  markField(password, message);
  password.focus();
});
one("[type=button]", form).addEventListener("click", () => dialog.close());
one("button", notice).addEventListener("click", logIn);
