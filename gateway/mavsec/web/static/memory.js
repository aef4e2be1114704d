// What this tab keeps across a reload. The browser drops it when the tab closes.
const PREFIX = "mavsec.1.";

export function recall(key) {
  try {
    return JSON.parse(sessionStorage.getItem(PREFIX + key));
  } catch {
    return null;
  }
}

// False if the browser's storage is switched off or full.
export function remember(key, value) {
  try {
    sessionStorage.setItem(PREFIX + key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
