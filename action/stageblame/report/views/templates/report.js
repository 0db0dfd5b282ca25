"use strict";
// The list of cases. Rows are made a page at a time and filled when opened, so thousands load at once.
// Text enters the page only through append(), which never reads it as HTML.

const PAGE = 50;
const cases = JSON.parse(document.getElementById("data").textContent);
const [words, change, set, count, list, more] = ["words", "change", "set", "count", "cases", "more"].map((id) =>
  document.getElementById(id),
);
let matching = [];

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children.filter(Boolean));
  return made;
}

function panel(title, text, why) {
  return element("div", "", element("h4", "", title), text && element("pre", "", text), why && element("p", "why", why));
}

function contents(item) {
  const given = element("div", "sides", panel("input", item.input), item.expect && panel("expected", item.expect));
  const steps = item.steps.map(({ stage, differs, sides }) =>
    element(
      "section",
      differs ? "step differs" : "step",
      element("h3", "", element("code", "", stage), differs && element("small", "", " differs")),
      element("div", "sides", ...sides.map((side) => panel(`${side.name}: ${side.outcome}`, side.output, side.why))),
    ),
  );
  return [given, ...steps];
}

function row(item) {
  const summary = element(
    "summary",
    "",
    element("span", `badge ${item.change}`, item.change),
    item.critical && element("span", "badge critical", "critical"),
    element("code", "", item.id),
    element("small", "", ` of ${item.set}`),
    element("span", "reason", item.reason),
  );
  const details = element("details", "case", summary);
  details.addEventListener("toggle", () => details.append(...contents(item)), { once: true });
  return details;
}

function searchText(item) {
  const outputs = item.steps.flatMap((step) => step.sides.flatMap((side) => [side.output, side.why]));
  return [item.id, item.reason, item.input, item.expect, ...outputs].join("\n").toLowerCase();
}

function showPage() {
  const rows = matching.slice(list.children.length, list.children.length + PAGE).map(row);
  list.append(...rows);
  more.hidden = list.children.length === matching.length;
  const [shown, found] = [list.children.length, matching.length].map((number) => number.toLocaleString("en"));
  count.textContent = matching.length ? `Showing ${shown} of ${found}` : "No case matches";
  return rows;
}

function filter() {
  const wanted = words.value.toLowerCase().split(/\s+/).filter(Boolean);
  matching = cases.filter(
    (item) =>
      ["", item.change].includes(change.value) &&
      ["", item.set].includes(set.value) &&
      wanted.every((word) => (item.searchText ??= searchText(item)).includes(word)),
  );
  list.replaceChildren();
  showPage();
}

for (const menu of [change, set]) {
  menu.append(...[...new Set(cases.map((item) => item[menu.id]))].map((value) => new Option(value, value)));
}
document.getElementById("filters").addEventListener("input", filter);
// Focus follows, or a keyboard user would be left on a button that has moved or gone.
more.addEventListener("click", () => showPage()[0].firstChild.focus());
filter();
