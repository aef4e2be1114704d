// The source of RTK corrections, and the list of a caster's mount points.
import { make, one } from "./dom.js";
import { tell } from "./feedback.js";
import { extend, showPlan } from "./forms.js";

function choose(mount) {
  const { source, user, send_position: position } = one("#rtk-source").elements;
  source.value = mount.source;
  source.dispatchEvent(new Event("input", { bubbles: true }));
  (mount.needs_login && !user.value ? user : mount.needs_position ? position : source).focus();
}

function row(mount) {
  const distance = mount.kilometres === null ? "" : `${Math.round(mount.kilometres).toLocaleString()} km`;
  const facts = [distance, mount.place, mount.systems, mount.needs_login && "needs a login", mount.needs_position && "needs the vehicle's position"];
  const button = make("button", { type: "button", onclick: () => choose(mount) }, mount.name);
  return make("li", { className: "buttons" }, button, make("small", {}, facts.filter(Boolean).join(", ")));
}

extend("#rtk-source", { after: (plan, box) => showPlan(plan, box) });
extend("#rtk-mounts", {
  after(mounts, box) {
    if (!mounts.length) return tell(box, "warning", "It has no mount point with RTCM 3");
    const order = mounts[0].kilometres === null ? "By name, since no distance is known" : "Nearest first";
    tell(box, "", `${order}. Choose one, and then save the source`, [], make("ul", { className: "scroll tlogs" }, ...mounts.map(row)));
  },
});
