// The page's building blocks. Strings become text nodes, so nothing from a run is parsed as HTML.

function fill(node, children, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  for (const child of [children].flat(Infinity)) {
    if (child !== false && child != null) node.append(child);
  }
  return node;
}

/** `tag` may carry classes: "p.note". Children that are false or null are left out. */
function element(tag, children = [], attributes = {}) {
  const [name, ...classes] = tag.split(".");
  return fill(document.createElement(name), children,
              { class: classes.join(" ") || null, ...attributes });
}

function svg(tag, attributes, children = []) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), children, attributes);
}

const numberFormat = new Intl.NumberFormat("en");
const grouped = (number) => numberFormat.format(number);
const counted = (count, thing) => `${grouped(count)} ${thing}${count === 1 ? "" : "s"}`;
const spaced = (name) => name.replaceAll("_", " ");
const code = (text) => element("code", text);
const note = (children) => element("p.note", children);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function section(id, title, children) {
  return element("section", [element("h2", title), children], { id });
}

function tableRow(cells) {
  return element("tr", cells.map((cell) =>
    typeof cell === "number" ? element("td.number", grouped(cell)) : element("td", cell)));
}

/** Draws a page of rows at a time, so that its cost does not grow with `items`. */
function table(header, items, cellsOf = (item) => item, pageSize = 100) {
  const body = element("tbody");
  const more = element("button", [], { onclick: () => addPage() });
  function addPage() {
    const shown = body.children.length;
    body.append(...items.slice(shown, shown + pageSize).map((item) => tableRow(cellsOf(item))));
    const left = items.length - body.children.length;
    more.textContent = `Show more (${grouped(left)} left)`;
    more.hidden = left === 0;
    pageSize = Math.max(pageSize, 100);
  }
  addPage();
  const head = element("thead", element("tr", header.map((title) => element("th", title))));
  return element("div.scrolls", [element("table", [head, body]), more]);
}

function facts(pairs) {
  return element("dl", pairs.filter(([, value]) => value != null && value !== "")
    .map(([name, value]) => [element("dt", name), element("dd", value)]));
}

/** Its body is built when it is first opened. */
function disclosure(title, bodyOf, open = false) {
  const node = element("details", element("summary", title), { open });
  const build = () => node.open && node.children.length === 1 &&
    node.append(element("div.body", bodyOf()));
  node.ontoggle = build;
  build();
  return node;
}

function command(text) {
  const line = code(text);
  const copy = element("button", "Copy", {
    onclick() {
      getSelection().selectAllChildren(line);
      // navigator.clipboard is absent on the plain-HTTP pages of many CI servers.
      if (document.execCommand("copy")) copy.textContent = "Copied";
    },
  });
  return element("div.command", [line, copy]);
}

