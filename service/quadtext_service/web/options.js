// The options form. Each field has the name of the API's option, and is sent only if it is set.

import { $ } from "./dom.js";

const TYPING_PAUSE_MS = 350;
const form = $("options");
let defaultScore = 0.5;

export function chosen() {
  const fields = Object.fromEntries([...new FormData(form)].filter(([, value]) => value.trim()));
  if (fields.min_score) fields.min_score = fields.min_score.replace(",", ".").trim();
  if (fields.languages) fields.languages = fields.languages.match(/[^\s,]+/g)?.join(",") ?? ",";
  if (!fields.lexicon) delete fields.lexicon_mode;
  return fields;
}

function refresh() {
  const fields = chosen(), count = Object.keys(fields).length;
  $("threshold").value = fields.min_score ?? defaultScore;
  $("options-count").textContent = count ? `${count} set` : "";
}

// `info` is the reply of /info.
export function offer({ thresholds, languages = [] }) {
  defaultScore = thresholds.fused;
  const names = new Intl.DisplayNames("en", { type: "language" });
  const choices = languages.map((code) => new Option(`${names.of(code)} (${code})`, code));
  choices.sort((a, b) => a.text.localeCompare(b.text));
  $("known-languages").replaceChildren(new Option("Add a language…", ""), ...choices);
  $("known-languages").hidden = !choices.length;
  refresh();
}

// Unlike the other options, the choice of pages belongs to one file.
export function offerPages(offered, range = "") {
  $("pages-option").hidden = !offered;
  $("pages").value = $("pages").defaultValue = range;
  refresh();
}

// Mark the fields that a refusal names, and no others.
export function markFaults(message = "") {
  const named = [...message.matchAll(/option '(\w+)'/gi)].map(([, name]) => name);
  for (const field of form.elements) field.ariaInvalid = named.includes(field.name) ? "true" : null;
}

export function onChange(listener) {
  let timer;
  const changed = (wait) => {
    refresh();
    clearTimeout(timer);
    timer = setTimeout(listener, wait);
  };
  form.oninput = ({ target }) => {
    if (target === $("threshold")) $("min_score").value = target.value;
    if (target === $("known-languages")) {
      const codes = new Set(chosen().languages?.split(",")).add(target.value);
      $("languages").value = [...codes].join(",");
      target.value = "";
    }
    changed(target.matches("select, [type=checkbox]") ? 0 : TYPING_PAUSE_MS);
  };
  form.onsubmit = (event) => event.preventDefault();
  $("clear-options").onclick = () => {
    form.reset();
    changed(0);
  };
}

// The options are open while they have a column of their own. Elsewhere they take the picture's room.
const hasColumn = matchMedia("(min-width: 1100px) and (min-height: 480px)");
hasColumn.onchange = () => ($("options-panel").open = hasColumn.matches);
hasColumn.onchange();
