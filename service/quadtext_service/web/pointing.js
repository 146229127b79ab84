// The picture and the text point at each other, by mouse, touch or the arrow keys.

import { $, reveal } from "./dom.js";
import * as viewer from "./viewer.js";

let result = null, pointed = -1;

export function follow(newResult) {
  [result, pointed] = [newResult, -1];
}

const inside = (box, index) => box.querySelector(`[data-word="${index}"]`);

// `from` is the box that the pointer is in. It is not scrolled, or the word would move away.
function point(index, from) {
  const word = result?.words[index];
  pointed = word ? index : -1;
  for (const box of [$("frame"), $("text")]) {
    box.querySelector(".pointed")?.classList.remove("pointed");
    const element = inside(box, pointed);
    element?.classList.add("pointed");
    if (element && box !== from) reveal(element, box);
  }
  if (!word) return viewer.caption();
  const elsewhere = viewer.isOnPage(word) ? "" : ` · click to see page ${result.pages[word.page].number}`;
  viewer.caption(`“${word.text}” · score ${word.score.toFixed(2)}${elsewhere}`);
}

function pointAway(target) {
  point(-1);
  if (target.matches(".unread")) viewer.caption("Text that was not read.");
}

async function goTo(index, from) {
  const word = result?.words[index];
  if (!word) return;
  pointed = index;
  await viewer.turnTo(word.page);
  if (pointed === index) point(index, from);
}

// Scroll the text to where a page starts.
export function showPage(page) {
  const span = inside($("text"), result?.words.findIndex((word) => word.page === page));
  if (span) $("text").scrollTop += span.getBoundingClientRect().top - $("text").getBoundingClientRect().top - 12;
}

for (const box of [$("frame"), $("text")]) {
  // Not pointerover, which also fires when the keys scroll the text under a resting mouse.
  box.onpointermove = ({ target }) => {
    if (target.matches("[data-word]:not(.pointed)")) point(Number(target.dataset.word), box);
    else if (target.matches(".unread")) pointAway(target);
  };
  box.onclick = ({ target }) => (target.dataset.word ? goTo(Number(target.dataset.word), box) : pointAway(target));
}

$("text").onkeydown = (event) => {
  if (!result || event.shiftKey || event.altKey || event.ctrlKey || event.metaKey) return;
  const { words } = result, line = words[pointed]?.line ?? -1;
  const startOf = (wanted) => words.findIndex((word) => word.line === wanted);
  const index = {
    ArrowRight: pointed + 1,
    ArrowLeft: pointed - 1,
    ArrowDown: startOf(line + 1),
    ArrowUp: startOf(line - 1),
    Home: 0,
    End: words.length - 1,
  }[event.key];
  if (index === undefined) return;
  event.preventDefault();
  goTo(index);
};
