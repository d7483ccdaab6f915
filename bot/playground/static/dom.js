// Strings given to `h` always become text nodes, so nobody's words turn into markup.
export function h(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = Object.assign(document.createElement(name), properties);
  element.classList.add(...classes.filter(Boolean));
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

const drawnFrom = new WeakMap();

// Drawing only what changed keeps focus, selection, typed text and half-made clicks.
export function redraw(element, data, draw) {
  const signature = JSON.stringify(data);
  if (drawnFrom.get(element) === signature) return;
  drawnFrom.set(element, signature);
  element.replaceChildren(...[draw(data)].flat(Infinity).filter(Boolean));
}

export function redrawList(list, items, draw) {
  while (list.children.length > items.length) list.lastChild.remove();
  while (list.children.length < items.length) list.append(h("div"));
  items.forEach((item, index) => redraw(list.children[index], item, draw));
}

let toastTimer;

export function toast(text) {
  const element = Object.assign(document.querySelector("#toast"), { textContent: text, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.hidden = true), 6000);
}
