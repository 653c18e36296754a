// Every case, with filters and search.

/** Returns the section, and a function that sets its filters. */
function caseList() {
  const list = element("div");
  const search = element("input", [], { type: "search", "aria-label": "search", oninput: draw,
                                        placeholder: "Search ids, rules and messages" });
  const menus = Object.entries({ verdict: "verdict", op: "operator", dtype: "type", reason: "reason" })
    .map(([field, name]) => {
      const values = [...new Set(results.map((result) => result[field]))].filter(Boolean).sort();
      return element("select", [
        element("option", `any ${name}`, { value: "" }),
        values.map((value) => element("option", value, { value })),
      ], { name: field, "aria-label": name, onchange: draw });
    });

  const textOf = (result) =>
    result.text ??= `${result.id} ${result.rule ?? ""} ${result.message ?? ""}`.toLowerCase();

  function draw() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const chosen = menus.filter((menu) => menu.value).map((menu) => [menu.name, menu.value]);
    const shown = results.filter((result) =>
      chosen.every(([field, value]) => result[field] === value) &&
      words.every((word) => textOf(result).includes(word)));
    list.replaceChildren(
      element("p.note", `${grouped(shown.length)} of ${counted(results.length, "case")}`, { role: "status" }),
      table(["verdict", "case", "reason", "rule", "documented", "placed", "cycles"], shown,
            (one) => [mark(one.verdict), caseLink(one.id), one.reason && spaced(one.reason), one.rule,
                      one.documented, one.placed, one.cycles], 25));
  }

  function show(filters) {
    search.value = filters.text ?? "";
    for (const menu of menus) menu.value = filters[menu.name] ?? "";
    draw();
  }

  draw();
  return [section("cases", "Cases", [element("div.filters", [search, menus]), list]), show];
}

