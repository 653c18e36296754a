// Every case, with filters and search.

function casesSection() {
  const list = element("div");
  const search = element("input", [], {
    type: "search", name: "text", "aria-label": "search", placeholder: "Search ids, rules and messages",
    oninput: () => record("replaceState"),
  });
  const menus = Object.entries({ verdict: "verdict", op: "operator", dtype: "type", reason: "reason",
                                 placement: "placement" })
    .map(([field, name]) => {
      const values = [...new Set(results.map((result) => result[field]))].filter(Boolean).sort();
      return element("select", [
        element("option", `any ${name}`, { value: "" }),
        values.map((value) => element("option", value, { value })),
      ], { name: field, "aria-label": name, onchange: () => record("pushState") });
    });
  const controls = [search, ...menus];
  const node = section("cases", "Cases", [element("div.filters", controls), list]);
  let drawn = null;

  const textOf = (result) =>
    result.text ??= `${result.id} ${result.rule ?? ""} ${result.message ?? ""}`.toLowerCase();

  function draw(filters) {
    const { text = "", ...chosen } = filters;
    const words = text.toLowerCase().split(/\s+/).filter(Boolean);
    const shown = results.filter((result) =>
      Object.entries(chosen).every(([field, value]) => result[field] === value) &&
      words.every((word) => textOf(result).includes(word)));
    list.replaceChildren(
      element("p.note", `${grouped(shown.length)} of ${counted(results.length, "case")}`, { role: "status" }),
      table(["verdict", "case", "reason", "rule", "documented", "placed", "cycles"], shown,
            (one) => [mark(one.verdict), caseLink(one.id), one.reason && spaced(one.reason), one.rule,
                      one.documented, one.placed, one.cycles], 25));
    drawn = casesAddress(filters);
  }

  /** Each key that is typed replaces the last step of the history, and each choice adds one. */
  function record(step) {
    const hash = casesAddress(Object.fromEntries(controls.map(({ name, value }) => [name, value])));
    history[step](null, "", hash);
    draw(filtersOf(address()));
  }

  function followAddress() {
    const filters = filtersOf(address());
    if (casesAddress(filters) !== drawn) {
      for (const control of controls) {
        const value = filters[control.name] ?? "";
        if (control.options && ![...control.options].some((option) => option.value === value)) {
          control.append(element("option", value, { value }));
        }
        control.value = value;
      }
      draw(filters);
      if (Object.keys(filters).length > 0) node.scrollIntoView();
    }
  }

  // A link to the filters that are already set changes no address, and must still lead here.
  addEventListener("click", (event) => event.target.closest("a")?.hash === drawn && node.scrollIntoView());
  addEventListener("hashchange", followAddress);
  addEventListener("DOMContentLoaded", followAddress);
  return node;
}
