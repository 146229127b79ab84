// The result as a file. Each format is written by the service.

import { call } from "./api.js";
import { $ } from "./dom.js";
import { toast } from "./messages.js";

function save(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// `request` gives the present { file, fields, signal }; `onProblem` takes an error and a way to try again.
export function listen({ request, onProblem }) {
  for (const button of $("downloads").querySelectorAll("button")) {
    button.onclick = async function download() {
      if (button.ariaDisabled === "true") return;
      const { file, fields, signal } = request();
      const name = file.name.replace(/\.\w+$/, "") + button.dataset.ending;
      button.ariaDisabled = true;
      toast(`Making ${name}…`, 0);
      try {
        const { blob } = await call("detect", { file, fields: { ...fields, format: button.value }, signal });
        save(blob, name);
        toast(`Downloaded ${name}.`);
      } catch (error) {
        toast("");
        if (!signal.aborted) onProblem(error, download);
      }
      button.ariaDisabled = false;
    };
  }
}
