// The filters and the open case live in the address, so that a view can be passed on and Back works.

const FILTERS = ["text", "verdict", "op", "dtype", "reason", "placement"];

const address = () => new URLSearchParams(location.hash.slice(1));

/** Those that are set. */
function filtersOf(parameters) {
  return Object.fromEntries([...parameters].filter(([name, value]) => FILTERS.includes(name) && value));
}

function casesAddress(filters) {
  return `#${new URLSearchParams(filtersOf(Object.entries(filters))).toString() || "cases"}`;
}

/** A link to one case. Following it keeps the filters, so that they are there when the case closes. */
function caseAnchor(tag, children, id, attributes = {}) {
  return element(tag, children, {
    ...attributes,
    href: `#case=${encodeURIComponent(id)}`,
    onclick(event) {
      event.currentTarget.hash = new URLSearchParams({ ...filtersOf(address()), case: id }).toString();
    },
  });
}
