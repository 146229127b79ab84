// Drawing on the picture. Text from an image only ever becomes a text node.

function shape(name, attributes, text) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  if (text) element.textContent = text;
  return element;
}

export function layer(href, { width, height }, kind = "") {
  return shape("image", { href, width, height, class: kind, preserveAspectRatio: "none" });
}

export function outline({ quad, score, text }, kind = "") {
  const polygon = shape("polygon", { points: quad.join(" "), class: kind });
  polygon.append(shape("title", {}, `${text ?? ""} ${score.toFixed(2)}`));
  return polygon;
}

// `unit` is the size of one screen pixel in the image's pixels.
export function caption({ quad, text, angle }, unit) {
  const [[x, y], , , [footX, footY]] = quad;
  const size = Math.min(Math.max(0.5 * Math.hypot(footX - x, footY - y), 9 * unit), 18 * unit);
  const place = { x, y: y < size ? y + size : y - 0.2 * size, transform: `rotate(${-angle} ${x} ${y})` };
  return shape("text", { ...place, "font-size": size, "stroke-width": size / 4 }, text);
}
