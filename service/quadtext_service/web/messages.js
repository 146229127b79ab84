// What the page tells the user. Both kinds of message stay in view as the page scrolls.

import { $ } from "./dom.js";

let toastTimer;

// A passing message. With `seconds` of 0 it stays until the next one.
export function toast(message, seconds = 3) {
  clearTimeout(toastTimer);
  $("toast").textContent = message;
  if (seconds) toastTimer = setTimeout(() => $("toast").replaceChildren(), seconds * 1000);
}

// `retry` is what the Try again button does.
export function showProblem({ message, remedy }, retry) {
  $("problem").hidden = false;
  $("problem-text").textContent = message;
  $("retry").hidden = remedy !== "retry";
  $("retry").onclick = () => {
    clearProblem();
    retry();
  };
  $("key-form").hidden = remedy !== "key";
  if (remedy === "key") {
    $("key").focus();
    $("key").select();
  }
}

export function clearProblem() {
  $("problem").hidden = true;
  $("problem-text").replaceChildren();
}
