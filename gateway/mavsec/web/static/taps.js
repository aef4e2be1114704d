// A double tap counts as one. Its second half would land on whatever the first has moved under the finger.
const [MILLISECONDS, PIXELS] = [600, 30];
let last = null;

addEventListener(
  "click",
  (event) => {
    if (!event.detail) return; // from the keyboard
    const { timeStamp: time, clientX: x, clientY: y } = event;
    if (last && time - last.time < MILLISECONDS && Math.hypot(x - last.x, y - last.y) < PIXELS) {
      event.preventDefault();
      event.stopImmediatePropagation();
    } else last = event.target.closest("button") && { time, x, y };
  },
  true,
);
