import { caption, layer, outline } from "./overlay.js";

const $ = (id) => document.getElementById(id);
// The image being shown, and the replies that have come for it.
let current = null;

function say(message, isError = false) {
  $("status").textContent = message;
  $("status").classList.toggle("error", isError);
}

async function call(route, job, body) {
  const key = $("key").value.trim();
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  // The file's own type is left out: the bytes decide what it is.
  const upload = body ? { method: "POST", body: body.slice() } : {};
  const reply = await fetch(route, { ...upload, headers, signal: job.calls.signal });
  if (reply.ok) return reply;
  if (reply.status === 401) $("key-form").hidden = false;
  const detail = await reply.json().catch(() => null);
  throw new Error(detail?.error?.message ?? `The service answered ${reply.status}.`);
}

async function attempt(job, message, work) {
  say(message);
  try {
    await work();
    if (job === current) render();
  } catch (error) {
    if (job === current) say(error.message, true);
  }
}

async function open(file) {
  if (!file) return;
  current?.calls.abort();
  for (const url of [current?.url, current?.heatmap]) if (url) URL.revokeObjectURL(url);
  const job = (current = { file, calls: new AbortController(), url: URL.createObjectURL(file) });
  $("result").hidden = true;
  $("view").value = "words";
  await attempt(job, `Reading ${file.name}…`, async () => {
    const info = await (await call("info", job)).json();
    const began = performance.now();
    // Every word is fetched once, so that the slider needs no more requests.
    const result = await (await call("detect?min_score=0", job, file)).json();
    job.ms = Math.round(performance.now() - began);
    const preview = Object.assign(new Image(), { src: job.url });
    job.shown = await preview.decode().then(() => true, () => false);
    if (job !== current) return;
    job.result = result;
    $("threshold").value = info.thresholds.fused;
    $("page").replaceChildren(...result.pages.map((_, index) => new Option(index + 1, index)));
  });
}

function changeView() {
  const job = current, view = $("view").value;
  attempt(job, "Looking…", async () => {
    if (view === "heatmap") {
      job.heatmap ??= URL.createObjectURL(await (await call("heatmap", job, job.file)).blob());
    } else if (view === "proposals") {
      job.proposals ??= (await (await call("proposals", job, job.file)).json()).proposals;
    }
  });
}

// The reply without the words under the threshold.
function filtered() {
  const { pages, words, lines } = current.result;
  const kept = { pages, words: [], lines: [] };
  let last = -1;
  for (const word of words.filter(({ score }) => score >= $("threshold").valueAsNumber)) {
    if (word.line === last) kept.lines.at(-1).text += ` ${word.text}`;
    else kept.lines.push({ ...lines[word.line], text: word.text });
    last = word.line;
    kept.words.push({ ...word, line: kept.lines.length - 1 });
  }
  return { ...kept, text: kept.lines.map((line) => line.text).join("\n") };
}

function render() {
  if (!current?.result) return;
  const view = $("view").value, result = filtered();
  const number = view === "heatmap" ? 0 : Number($("page").value), size = result.pages[number];
  const onPage = (items) => items.filter((item) => item.page === number);
  const shown = current.shown && number === 0;
  $("result").hidden = false;
  $("no-preview").hidden = shown;
  $("page-control").hidden = result.pages.length < 2 || view === "heatmap";
  $("threshold-control").hidden = view !== "words";
  $("count-control").hidden = view !== "proposals";
  $("threshold-value").value = $("threshold").valueAsNumber.toFixed(2);
  $("count-value").value = $("count").value;
  $("text").textContent = result.text;

  const shapes = shown ? [layer(current.url, size)] : [];
  if (view === "words") {
    const words = onPage(result.words), unit = size.width / $("picture").clientWidth;
    shapes.push(...words.map((word) => outline(word)), ...words.map((word) => caption(word, unit)));
  } else if (view === "proposals") {
    const best = onPage(current.proposals ?? []).slice(0, $("count").valueAsNumber);
    shapes.push(...best.map((proposal) => outline(proposal, "proposal")));
  } else if (current.heatmap) {
    shapes.push(layer(current.heatmap, size, "heat"));
  }
  $("picture").setAttribute("viewBox", `0 0 ${size.width} ${size.height}`);
  $("picture").replaceChildren(...shapes);
  const count = result.words.length;
  say(`${current.file.name}: ${count} ${count === 1 ? "word" : "words"} in ${current.ms} ms`);
}

async function copy(text) {
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(text);
  } else {
    // A page on plain HTTP, away from this computer, has only the older way.
    const put = (event) => (event.clipboardData.setData("text/plain", text), event.preventDefault());
    document.addEventListener("copy", put, { once: true });
    document.execCommand("copy");
  }
  say("Copied.");
}

for (const input of [$("file"), $("camera")]) {
  input.onchange = () => {
    open(input.files[0]);
    input.value = "";
  };
}
document.onpaste = (event) => open(event.clipboardData.files[0]);
document.ondragover = (event) => (event.preventDefault(), document.body.classList.add("dragging"));
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondrop = (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  open(event.dataTransfer.files[0]);
};
$("key-form").onsubmit = (event) => (event.preventDefault(), open(current?.file));
$("view").onchange = changeView;
$("threshold").oninput = $("count").oninput = $("page").onchange = render;
$("copy-text").onclick = () => copy(filtered().text);
$("copy-json").onclick = () => copy(JSON.stringify(filtered(), null, 2));
