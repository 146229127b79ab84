// The tabs of text, JSON and code, and the Copy button.

import { address, hasKey } from "./api.js";
import { copy } from "./clipboard.js";
import { $, counted } from "./dom.js";
import { toast } from "./messages.js";
import { KEY_VARIABLE, curl, javascript, python } from "./snippets.js";
import { transcript } from "./transcript.js";

const WRITERS = { curl, javascript, python };
const tabs = [...$("tabs").children];
const panelOf = (tab) => $(tab.getAttribute("aria-controls"));
let selected = tabs[0];

function select(tab) {
  selected = tab;
  for (const each of tabs) {
    each.ariaSelected = each === tab;
    each.tabIndex = each === tab ? 0 : -1;
    panelOf(each).hidden = each !== tab;
  }
  $("code-note").hidden = !(panelOf(tab).id in WRITERS);
}

// Indented, but with each quad on one line. A JSON string holds no raw newline, so none can match.
function indented(result) {
  const quad = /(?<="quad": )\[\n[^"}]*\]/g;
  return JSON.stringify(result, null, 2).replace(quad, (text) => text.replace(/\s/g, "").replaceAll(",", ", "));
}

function note(id, text) {
  $(id).textContent = text;
  $(id).hidden = !text;
}

function unreadNote({ unread, pages }, pageCount) {
  if (!unread.length) return "";
  const numbers = [...new Set(unread.map(({ page }) => pages[page].number))];
  const where = pageCount > 1 ? `, on ${numbers.length > 1 ? "pages" : "page"} ${numbers.join(", ")}` : "";
  return `Text was found but not read in ${counted(unread.length, "place")}${where}. The picture marks it in red dashes.`;
}

export function showRequest(source, fields) {
  const request = { url: address("detect"), keyed: hasKey(), fileName: source.file.name, fields };
  for (const [id, write] of Object.entries(WRITERS)) $(id).textContent = write(request);
  Object.assign($("source-link"), { textContent: source.file.name, download: source.file.name, href: source.url });
  $("key-note").hidden = !request.keyed;
}

// `result` is null until there is one.
export function showResult(source, result) {
  $("text").replaceChildren(result ? transcript(result) : "");
  $("text").dataset.empty = result ? "No words were found." : "";
  $("json").textContent = result ? indented(result) : "";
  note("unread-note", result ? unreadNote(result, source.pageCount) : "");
  const isPart = result && result.pages.length < source.pageCount;
  note("pages-note", isPart ? `Read ${result.pages.length} of ${counted(source.pageCount, "page")}. Choose others under Options.` : "");
}

$("key-variable").textContent = KEY_VARIABLE;
select(selected);
for (const tab of tabs) tab.onclick = () => select(tab);

$("tabs").onkeydown = (event) => {
  const at = tabs.indexOf(selected);
  const index = { ArrowRight: (at + 1) % tabs.length, ArrowLeft: at - 1, Home: 0, End: -1 }[event.key];
  if (index === undefined) return;
  event.preventDefault();
  select(tabs.at(index));
  selected.focus();
};

$("copy").onclick = async () => {
  const { id, textContent } = panelOf(selected);
  if (!(id in WRITERS) && document.body.classList.contains("reading")) toast("Not copied: the file is still being read.");
  else if (!textContent) toast("There is no text to copy.");
  else toast((await copy(textContent)) ? "Copied." : "The browser would not copy. Select the text, and copy it by hand.");
};
