export const $ = (id) => document.getElementById(id);

export const counted = (count, thing) => `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;

// Scroll `box`, and nothing around it, until `element` is in view.
export function reveal(element, box) {
  const inner = element.getBoundingClientRect(), outer = box.getBoundingClientRect();
  const toCentre = (start, end) =>
    inner[start] < outer[start] || inner[end] > outer[end]
      ? (inner[start] + inner[end] - outer[start] - outer[end]) / 2
      : 0;
  box.scrollBy(toCentre("left", "right"), toCentre("top", "bottom"));
}
