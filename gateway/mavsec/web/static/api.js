// Talking to the server.
import { ask, one } from "./dom.js";
import { logIn } from "./login.js";
import { sentence } from "./wording.js";

const LARGEST_UPLOAD = 2 * 1024 * 1024;
const OVERRIDES = {
  armed: { flag: "force", yes: "Force it" },
  replace: { flag: "replace", yes: "Go ahead" },
  no_link: { flag: "force", yes: "Keep them anyway", only: "/api/config/confirm" },
};

export class Refusal extends Error {
  constructor({ code = "invalid", message, problems = [] }) {
    super(message);
    Object.assign(this, { code, problems });
  }
}

// The user answered no to a question.
export class Declined extends Error {}

export const invalid = (field, message) => new Refusal({ message, problems: [{ field, message }] });

export async function send(method, path, body, headers = {}) {
  let response;
  try {
    const token = { "X-CSRF-Token": one("meta[name=csrf-token]").content };
    response = await fetch(path, { method, body, headers: { ...token, ...headers } });
  } catch {
    throw new Refusal({ code: "offline", message: "no answer came, so this may or may not have been done" });
  }
  if (response.ok) return response;
  if (response.status === 401 && (await logIn())) return send(method, path, body, headers);
  throw new Refusal(await response.json().catch(() => ({ message: `the server failed (${response.status})` })));
}

// Asks the user before it forces anything.
export async function call(method, path, values = {}) {
  const body = ["GET", "DELETE"].includes(method) ? undefined : JSON.stringify(values);
  try {
    return await (await send(method, path, body, { "Content-Type": "application/json" })).json();
  } catch (error) {
    const override = OVERRIDES[error.code];
    if (!override || values[override.flag] || (override.only ?? path) !== path) throw error;
    if (!(await ask(sentence(error.message), override.yes))) throw new Declined();
    return call(method, path, { ...values, [override.flag]: true });
  }
}

// Null if the login has ended.
export async function fetchDocument(path) {
  const response = await fetch(path, { signal: AbortSignal.timeout(4000) });
  if (!response.ok) throw new Error(response.statusText);
  return response.redirected ? null : new DOMParser().parseFromString(await response.text(), "text/html");
}

export async function encoded(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

export async function upload(input, limit = LARGEST_UPLOAD) {
  const [file] = input.files;
  if (file.size > limit) throw invalid(input.name, `${file.name} is too large to be the right file`);
  if (!file.size) throw invalid(input.name, `${file.name} is empty; copy it again`);
  const unreadable = () => Promise.reject(invalid(input.name, `${file.name} has changed or moved; choose it again`));
  return { name: file.name, content: await encoded(file).catch(unreadable) };
}
