// The picture of one page, what is drawn on it, and the controls above it.

import { $, reveal } from "./dom.js";

let source = null, result = null, report = null;
// Each drawing takes a number, so that a slow one cannot replace a later one.
let drawings = 0;

const pageIndex = () => Math.max($("page").selectedIndex, 0);
const pageNumber = () => Number($("page").value || 1);

function shape(name, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

const outline = ({ quad }, attributes) => shape("polygon", { points: quad.join(" "), ...attributes });

// Each view gives its shapes, and the size of the page that their coordinates refer to.
const VIEWS = {
  words() {
    if (!result) return { shapes: [] };
    const page = pageIndex(), isHere = (item) => item.page === page;
    const unread = result.unread.filter(isHere).map((place) => outline(place, { class: "unread" }));
    const words = result.words.flatMap((word, index) =>
      isHere(word) ? outline(word, { class: "word", "data-word": index }) : []);
    return { size: result.pages[page], shapes: [...unread, ...words] };
  },
  async heatmap() {
    const href = await source.heatmap(pageNumber());
    return { shapes: [shape("image", { href, class: "heat", width: "100%", height: "100%", preserveAspectRatio: "none" })] };
  },
  async proposals() {
    const { pages, proposals } = await source.proposals(pageNumber());
    const best = proposals.slice(0, $("count").valueAsNumber);
    return { size: pages[0], shapes: best.map((proposal) => outline(proposal, { class: "proposal" })) };
  },
};

function hint() {
  if ($("view").value === "heatmap") return "White is where text is likely.";
  if ($("view").value === "proposals") return `The ${$("count").value} likeliest places for a word.`;
  return result?.words.length ? "Point at a word, here or in the text." : "";
}

// With no argument, say what the view shows.
export function caption(text = hint()) {
  $("caption").textContent = text;
}

async function draw() {
  const drawing = ++drawings;
  $("count").hidden = $("view").value !== "proposals";
  $("previous").ariaDisabled = pageIndex() === 0;
  $("next").ariaDisabled = pageIndex() === $("page").length - 1;
  caption("Loading…");
  try {
    const [picture, marks] = await Promise.all([source.picture(pageNumber()), VIEWS[$("view").value]()]);
    if (drawing !== drawings) return;
    const { width, height } = marks.size ?? picture;
    // A fax's pixels are not square.
    const { dpi, dpi_y } = result?.pages[pageIndex()] ?? {};
    $("picture").setAttribute("viewBox", `0 0 ${width} ${height}`);
    $("frame").style.setProperty("--ratio", (width / height) * (dpi_y ? dpi_y / dpi : 1));
    if ($("photo").getAttribute("href") !== picture.url) $("photo").setAttribute("href", picture.url);
    $("marks").replaceChildren(...marks.shapes);
    $("marks").classList.toggle("dense", marks.shapes.length > 100);
  } catch (error) {
    if (drawing !== drawings) return;
    clear();
    // Without a result, the reading's own failure says what is wrong.
    if (result) report(error, draw);
  }
  caption();
}

function clear() {
  $("photo").removeAttribute("href");
  $("marks").replaceChildren();
}

// `newResult` is null until there is one. The page stays the same if the new result has it.
export function show(newSource, newResult) {
  if (newSource !== source) {
    clear();
    zoom(false);
    $("page").replaceChildren();
  }
  [source, result] = [newSource, newResult];
  if (result) {
    const shown = pageNumber();
    const choice = ({ number }) => new Option(`Page ${number} of ${source.pageCount}`, number, false, number === shown);
    $("page").replaceChildren(...result.pages.map(choice));
  }
  $("pager").hidden = !result || source.pageCount === 1;
  draw();
}

export async function turnTo(index) {
  if (index === pageIndex() || !result.pages[index]) return;
  $("page").selectedIndex = index;
  await draw();
}

export const isOnPage = (word) => word.page === pageIndex();

function zoom(zoomed) {
  $("zoom").ariaPressed = zoomed;
  $("frame").classList.toggle("zoomed", zoomed);
  reveal($("marks").querySelector(".pointed") ?? $("picture"), $("frame"));
}

// `onProblem` takes an error and a way to try again; `onTurn` takes an index into the result's pages.
export function listen({ onProblem, onTurn }) {
  report = onProblem;
  const turned = () => onTurn(pageIndex());
  $("page").onchange = () => draw().then(turned);
  $("previous").onclick = () => turnTo(pageIndex() - 1).then(turned);
  $("next").onclick = () => turnTo(pageIndex() + 1).then(turned);
  $("view").onchange = $("count").oninput = draw;
  $("zoom").onclick = () => zoom($("zoom").ariaPressed !== "true");
}
