// The controls, and the panel that describes the picked node or edge.
const graphs = data.graphs.map(({ title, edges }) => ({
  title,
  edges: edges.map(([source, target, frequency, direction, selected, directed]) =>
    ({ source, target, frequency, direction, selected, directed })),
}));
// `picked` holds no variable, one (a node) or two (an edge).
const state = { picked: [], holdFixed: false };

const currentGraph = () => graphs[document.querySelector("[name=method]:checked").value];
const touches = (edge, variable) => edge.source === variable || edge.target === variable;
const edgeOf = (graph, pair) => graph.edges.find((edge) => pair.every((variable) => touches(edge, variable)));

/** As in the averaged graph, an edge must exceed the threshold; at the top, it must reach it. */
const shownEdges = () =>
  currentGraph().edges.filter((edge) => edge.frequency > byId("threshold").valueAsNumber || edge.frequency === 1);

function pick(...variables) {
  const inspector = byId("inspector");
  // The pressed button is about to be replaced, and would take the keyboard's place with it.
  if (inspector.contains(document.activeElement)) inspector.focus({ preventScroll: true });
  state.picked = variables;
  update();
  if (variables.length) inspector.scrollIntoView({ block: "nearest" });
}

function describeNode(variable, edges) {
  const node = data.nodes[variable];
  const list = (title, members) => members.length > 0 && [
    html("h4", {}, title),
    members.sort((a, b) => b.frequency - a.frequency).map((edge) =>
      html("button", { type: "button", onclick: () => pick(edge.source, edge.target) },
        html("span", {}, named(data.nodes[edge.source === variable ? edge.target : edge.source])),
        html("span", {}, percent(edge.frequency)))),
  ];
  const own = edges.filter((edge) => touches(edge, variable));
  const arcs = own.filter((edge) => edge.selected && edge.directed);
  const causes = arcs.filter((edge) => edge.target === variable);
  const equation = byId(`equation-of-${variable}`)?.firstElementChild.cloneNode(true);
  return [
    html("h3", {}, named(node)),
    html("p", { class: "key" }, [node.name, node.unit, node.note].filter(Boolean).join(" · ")),
    list("Direct causes", causes) || html("p", {}, "No direct cause in this graph."),
    list("Direction unsettled", own.filter((edge) => edge.selected && !edge.directed)),
    list("Direct effects", arcs.filter((edge) => edge.source === variable)),
    list("Not selected", own.filter((edge) => !edge.selected)),
    equation
      ? [html("h4", {}, `Equation (graph: ${graphs[data.chosen].title})`), equation]
      : html("p", { class: "key" }, node.target ? "No equation was found." : "For an equation, list it under targets in the config."),
  ];
}

function supportTable(source, target) {
  const rows = graphs.map((graph) => {
    const edge = edgeOf(graph, [source, target]);
    const forward = edge?.source === source;
    const verdict = !edge?.selected ? "no" : !edge.directed ? "undirected" : forward ? "yes" : "reversed";
    return html("tr", graph === currentGraph() ? { class: "chosen" } : {},
      html("th", { scope: "row" }, graph.title),
      html("td", { class: "number" }, percent(edge?.frequency ?? 0)),
      html("td", { class: "number" }, edge ? percent(forward ? edge.direction : 1 - edge.direction) : "n/a"),
      html("td", {}, verdict));
  });
  const headings = ["Method", "Found", "This way", "Selected"].map((title, place) =>
    html("th", { scope: "col", class: place % 3 ? "number" : "" }, title));
  return html("table", {}, html("thead", {}, html("tr", {}, headings)), html("tbody", {}, rows));
}

function describeEdge(pair) {
  const edge = edgeOf(currentGraph(), pair);
  const [source, target] = edge ? [edge.source, edge.target] : pair;
  const [cause, effect] = [data.nodes[source], data.nodes[target]];
  const others = currentGraph().edges
    .filter((each) => each.selected && each.directed && each.target === target && each.source !== source)
    .map((each) => data.nodes[each.source]);
  const plot = () => plotRelation(cause, effect, state.holdFixed ? others : []);
  const holder = html("div", {}, plot());
  const onchange = (event) => {
    state.holdFixed = event.target.checked;
    holder.replaceChildren(plot());
  };
  return [
    html("h3", {}, symbolOf(cause), edge?.directed ? " → " : " — ", symbolOf(effect)),
    supportTable(source, target),
    holder,
    others.length > 0 && html("label", {},
      html("input", { type: "checkbox", onchange, ...(state.holdFixed && { checked: "" }) }),
      others.length > 1 ? ` Hold the ${others.length} other causes fixed` : " Hold the other cause fixed"),
    html("p", { class: "key" },
      `${cause.values.length.toLocaleString("en")} ${data.mock ? "mock " : ""}galaxies and their running median.`,
      others.length > 0 && " Holding fixed takes a smooth fit on the other causes out of both axes."),
    [source, target].map((variable) =>
      html("button", { type: "button", onclick: () => pick(variable) }, html("span", {}, named(data.nodes[variable])), "›")),
  ];
}

function update() {
  const edges = shownEdges();
  const { picked } = state;
  const isLit = (edge) => picked.every((variable) => touches(edge, variable));
  byId("edges").replaceChildren(...edges.sort((a, b) => isLit(a) - isLit(b) || a.frequency - b.frequency).map((edge) =>
    drawEdge(edge, { picked: picked.length === 2 && isLit(edge), faded: !isLit(edge), onPick: () => pick(edge.source, edge.target) })));
  nodeElements.forEach((element, variable) => element.classList.toggle("picked", picked.includes(variable)));
  byId("threshold-value").textContent = byId("threshold").valueAsNumber.toFixed(2);
  byId("edge-count").value = `${edges.length} edge${edges.length === 1 ? "" : "s"} shown`;

  const hint = [
    html("p", {}, "Click a variable for its causes and its equation, or an edge for each method's support and a plot of the relation."),
    html("p", { class: "key" }, "By keyboard: Tab to a variable and press Enter; its edges are then listed here. Escape clears the choice."),
  ];
  const description = picked.length === 2 ? describeEdge(picked) : picked.length ? describeNode(picked[0], edges) : hint;
  byId("inspector").replaceChildren(html("div", {}, description));
}

const nodeElements = data.nodes.map((node, variable) => drawNode(node, () => pick(variable)));
sizeDrawing();
byId("nodes").append(...nodeElements);
nodeElements.forEach((element, variable) => fitText(element, data.nodes[variable]));
document.querySelector(".controls").addEventListener("input", update);
byId("drawing").addEventListener("click", (event) => event.target === event.currentTarget && pick());
byId("graph").addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || !state.picked.length) return;
  nodeElements[state.picked.at(-1)].focus();
  pick();
});
update();
