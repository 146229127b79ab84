// The reply's own `text`, with each word in a span that holds its index in `words`.

// How far ahead a word is sought, so that one which is not in the text cannot match much later.
const LOOK_AHEAD = 40;

export function transcript({ text, words }) {
  const nodes = new DocumentFragment();
  let done = 0;
  words.forEach((word, index) => {
    const gap = word.text ? text.slice(done, done + word.text.length + LOOK_AHEAD).indexOf(word.text) : -1;
    if (gap < 0) return;
    const span = document.createElement("span");
    span.textContent = word.text;
    span.dataset.word = index;
    nodes.append(text.slice(done, done + gap), span);
    done += gap + word.text.length;
  });
  nodes.append(text.slice(done));
  nodes.normalize();
  return nodes;
}
