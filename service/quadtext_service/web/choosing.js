// The ways to give the page a file: a button, the camera, dropping and pasting.

import { $ } from "./dom.js";
import { toast } from "./messages.js";

export function onFile(open) {
  const take = (files) => {
    if (files.length > 1) toast("This page reads one file at a time. It took the first.");
    if (files.length) open(files[0]);
  };
  for (const button of document.querySelectorAll("[data-chooses]")) {
    button.onclick = () => $(button.dataset.chooses).click();
  }
  for (const input of [$("file"), $("camera")]) {
    input.onchange = () => {
      take(input.files);
      // Otherwise the same file could not be chosen twice running.
      input.value = "";
    };
  }
  document.onpaste = ({ target, clipboardData }) => {
    // Cells copied from a spreadsheet come with a picture of themselves.
    const isTyping = target.matches?.("input, textarea") && clipboardData.types.includes("text/plain");
    if (!isTyping) take(clipboardData.files);
  };
  document.ondragover = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.add("dragging");
  };
  document.ondragleave = () => document.body.classList.remove("dragging");
  document.ondrop = (event) => {
    document.body.classList.remove("dragging");
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    take(event.dataTransfer.files);
  };
}
