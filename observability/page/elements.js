// elements.js: builds the page's parts. Strings only ever become text nodes, never markup.
"use strict";

const byId = (id) => document.getElementById(id);

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

const link = (href, className, text) => Object.assign(make("a", className, text), { href });

// Leaves the part alone while text in it is selected, so that SQL can be copied.
function show(id, ...children) {
  const selection = getSelection();
  if (!selection.isCollapsed && byId(id).contains(selection.anchorNode)) return;
  const focused = byId(id).querySelector("a:focus")?.text;
  byId(id).replaceChildren(...children);
  if (!focused) return;
  [...byId(id).querySelectorAll("a")].find((a) => a.text === focused)?.focus({ preventScroll: true });
}

const count = (value) =>
  value.toLocaleString("en", value < 1e6 ? { maximumFractionDigits: value < 10 ? 1 : 0 }
                                         : { notation: "compact", maximumSignificantDigits: 3 });

function duration(seconds) {
  if (seconds <= 0) return "0";
  const units = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"], [1e-3, "ms"], [1e-6, "µs"]];
  const [size, name] = units.find(([least]) => seconds >= least) ?? units.at(-1);
  return `${count(seconds / size)} ${name}`;
}

const clock = (time) => new Date(time * 1000).toLocaleTimeString([], { hour12: false });

// A count that stands out unless it is zero.
const flagged = (value, tone) => make("span", value > 0 ? `toned ${tone}` : "dim", count(value));

function place(where) {
  if (!where) return "";
  const text = make("code", "", `${where.file.split("/").at(-1)}:${where.line}`);
  text.title = `${where.file}\n${where.function}`;
  return text;
}

// A column has a title and cell(row), and may have a style, a link and `sorted`.
function table(columns, rows, whenEmpty) {
  if (rows.length === 0) return make("span", "dim", whenEmpty);
  const head = columns.map(({ title, style, href, sorted }) => {
    const cell = make("th", style, href ? link(href, "", title) : title);
    if (sorted) cell.setAttribute("aria-sort", "descending");
    return cell;
  });
  const body = rows.map((row) =>
    make("tr", "", ...columns.map(({ style, cell }) => make("td", style, cell(row)))));
  return make("table", "", make("thead", "", make("tr", "", ...head)), make("tbody", "", ...body));
}
