// Sends an update's file. What becomes of it is shown among the banners.
import { Refusal, call } from "./api.js";
import { make, one } from "./dom.js";
import { tell } from "./feedback.js";
import { attempt } from "./forms.js";

const PATH = "/api/system/update";

// fetch() tells nothing of an upload's progress.
function put(path, file, progress) {
  return new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.open("PUT", path);
    request.setRequestHeader("X-CSRF-Token", one("meta[name=csrf-token]").content);
    request.upload.onprogress = ({ loaded }) => (progress.value = loaded);
    request.onerror = () => reject(new Refusal({ message: "the upload was cut off; send the file again" }));
    request.onload = () => {
      if (request.status === 200) resolve(request.response);
      else reject(new Refusal(request.response ?? { message: `the server failed (${request.status})` }));
    };
    request.send(file);
  });
}

one("#update")?.addEventListener("submit", ({ target: form }) =>
  attempt(form, async (box) => {
    const [file] = form.elements.file.files;
    await call("GET", `${PATH}/possible?size=${file.size}`);
    const progress = make("progress", { max: file.size, value: 0, ariaLabel: "The upload" });
    tell(box, "", "Sending the file. Stay on this page", [], progress);
    await put(`${PATH}?allow_older=${form.elements.allow_older.checked}`, file, progress);
    box.replaceChildren();
    form.reset();
    document.dispatchEvent(new CustomEvent("changed"));
    scrollTo(0, 0);
  }),
);

addEventListener("beforeunload", (event) => {
  if (one("#update[aria-busy=true]")) event.preventDefault();
});
