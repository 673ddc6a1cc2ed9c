// Builds elements from text nodes only, so that nothing from the cluster is ever parsed as HTML.

const isShown = (child) => child !== undefined && child !== null && child !== false && child !== "";

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) if (value !== undefined) setAttribute(element, name, value);
  for (const child of children.flat(Infinity).filter(isShown)) element.append(child);
  return element;
}

function setAttribute(element, name, value) {
  // The content security policy refuses a style attribute, but allows the same through the style object.
  if (name === "style") element.style.cssText = value;
  else element.setAttribute(name, value);
}

export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const byId = (id) => document.getElementById(id);

export const classes = (...names) => names.filter(Boolean).join(" ");

// Makes the element's content equal to `children` by changing only what differs. So a live update keeps the focus, the
// scroll positions and any selected text. Elements are reused, so listeners belong on a parent that stays.
export function update(element, ...children) {
  matchChildren(element, fill(document.createDocumentFragment(), {}, children));
}

function matchChildren(element, model) {
  const wanted = [...model.childNodes], present = [...element.childNodes];
  wanted.forEach((child, at) => (present[at] ? match(present[at], child) : element.append(child)));
  for (const extra of present.slice(wanted.length)) extra.remove();
}

function match(node, model) {
  if (node.isEqualNode(model)) return;
  if (node.nodeName !== model.nodeName || node.id !== model.id) return node.replaceWith(model);
  if (node.nodeType === Node.TEXT_NODE) return void (node.data = model.data);
  // Whether a <details> is open is up to the reader.
  for (const name of node.getAttributeNames()) if (!model.hasAttribute(name) && name !== "open") node.removeAttribute(name);
  for (const { name, value } of model.attributes) if (node.getAttribute(name) !== value && name !== "open") setAttribute(node, name, value);
  matchChildren(node, model);
}
