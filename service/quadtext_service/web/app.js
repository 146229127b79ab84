// The page's flow: connect, open a file, and read it again whenever an option changes.

import { call, callForJson, useKey } from "./api.js";
import { onFile } from "./choosing.js";
import { $, counted } from "./dom.js";
import * as downloads from "./downloads.js";
import { clearProblem, showProblem } from "./messages.js";
import * as options from "./options.js";
import * as output from "./output.js";
import * as pointing from "./pointing.js";
import { Source } from "./source.js";
import * as viewer from "./viewer.js";

// Of a longer file only so many are read at first, to keep the wait short.
const FIRST_PAGES = 10;
let info = null, source = null, reading = null;
// Each file takes a number, so that one which is slow to open cannot replace a later one.
let openings = 0;
let pagesOffered = false;

async function connect() {
  try {
    info = await callForJson("info");
    options.offer(info);
    if (!source) clearProblem();
  } catch (error) {
    if (!source) showProblem(error, connect);
  }
}

async function open(file) {
  const opening = ++openings;
  try {
    const opened = await Source.open(file, info?.limits.max_bytes);
    if (opening !== openings) return opened.close();
    source?.close();
    source = opened;
  } catch (error) {
    return showProblem(error);
  }
  const wasWelcome = $("welcome").contains(document.activeElement);
  document.body.classList.add("has-file");
  if (wasWelcome) $("text").focus({ preventScroll: true });
  pagesOffered = false;
  options.offerPages(false);
  show(null);
  await read();
}

async function openExample() {
  try {
    const { blob } = await call($("example-picture").src);
    await open(new File([blob], "example.jpg"));
  } catch (error) {
    showProblem(error, openExample);
  }
}

function show(result) {
  viewer.show(source, result);
  output.showResult(source, result);
  pointing.follow(result);
}

function setStatus(text, isReading) {
  $("status").textContent = `${source.file.name}: ${text}`;
  document.body.classList.toggle("reading", isReading);
}

async function read() {
  if (!source) return;
  reading?.abort();
  const { signal } = (reading = new AbortController());
  if (!info) connect();
  clearProblem();
  options.markFaults();
  setStatus("reading…", true);
  output.showRequest(source, options.chosen());
  try {
    if (!pagesOffered) await offerPages(signal);
    const began = performance.now();
    const result = await callForJson("detect", { file: source.file, fields: options.chosen(), signal });
    const ms = Math.round(performance.now() - began);
    await source.countPages(result.pages[0].number);
    signal.throwIfAborted();
    setStatus(`${counted(result.words.length, "word")} in ${ms.toLocaleString("en")} ms`, false);
    show(result);
  } catch (error) {
    if (signal.aborted) return;
    setStatus("not read", false);
    show(null);
    options.markFaults(error.message);
    showProblem(error, read);
  }
}

async function offerPages(signal) {
  // If the first page is at fault, the reading will say so, and other pages can then be chosen.
  await source.countPages(1).catch((error) => {
    if (error.remedy) throw error;
  });
  signal.throwIfAborted();
  pagesOffered = true;
  options.offerPages(source.pageCount !== 1, source.pageCount > FIRST_PAGES ? `1-${FIRST_PAGES}` : "");
  output.showRequest(source, options.chosen());
}

onFile(open);
options.onChange(read);
viewer.listen({ onProblem: showProblem, onTurn: pointing.showPage });
downloads.listen({
  request: () => ({ file: source.file, fields: options.chosen(), signal: source.signal }),
  onProblem: showProblem,
});
$("example").onclick = $("example-picture").onclick = openExample;
$("key-form").onsubmit = (event) => {
  event.preventDefault();
  useKey($("key").value);
  if (source) read();
  else connect();
};
connect();
