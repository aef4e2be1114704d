// On a slow network a form can be used before its scripts have come. What happens meanwhile is held, and then repeated.
{
  const held = new Map();
  const loaded = new AbortController();
  const options = { capture: true, signal: loaded.signal };

  function hold(event) {
    const { type, target, submitter } = event;
    event.preventDefault();
    event.stopImmediatePropagation();
    held.set(target, type === "submit" ? () => target.requestSubmit(submitter) : () => target.dispatchEvent(new Event(type, { bubbles: true })));
  }

  for (const type of ["input", "submit"]) addEventListener(type, hold, options);
  addEventListener("DOMContentLoaded", () => {
    loaded.abort();
    held.forEach((repeat) => repeat());
  });
}
