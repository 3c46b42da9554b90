// The page's data, and builders of elements. A string always becomes a text node, never markup.
const data = JSON.parse(document.getElementById("explorer-data").textContent);
const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS(byId("drawing").namespaceURI, tag), attributes, children);

/** A variable's symbol for running text, or its words if it has none. */
function symbolOf(node) {
  if (!node.formula) return node.words;
  const { identifier, box } = node.formula;
  const style = `width:${box[2] / data.em}em;vertical-align:${-(box[1] + box[3]) / data.em}em`;
  return svg("svg", { class: "math", role: "img", "aria-label": node.name, viewBox: box.join(" "), style },
    svg("use", { href: `#${identifier}` }));
}

const named = (node) => (node.formula ? [`${node.words}\u00a0`, symbolOf(node)] : [node.words]);

/** Whole percents, unless that would round to "all" or "none" what is neither. */
function percent(share) {
  const extreme = share > 0 && share < 1 && Math.round(100 * share) % 100 === 0;
  return `${(100 * share).toFixed(extreme ? 2 : 0)}%`;
}
