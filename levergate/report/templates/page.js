"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const rows = all(".ledger tbody tr");
const chips = all(".counts button");
const filters = document.querySelector(".filters");
const [status, plainOnly, search] = all("output, input", filters);
const sectionOf = (row) => document.getElementById(row.querySelector("a").hash.slice(1));
const isPressed = (chip) => chip.getAttribute("aria-pressed") === "true";

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  const verdicts = chips.filter(isPressed).map((chip) => chip.value);
  for (const row of rows) {
    const text = row.dataset.words.toLowerCase();
    row.hidden = sectionOf(row).hidden =
      !words.every((word) => text.includes(word)) ||
      (verdicts.length > 0 && !verdicts.includes(row.dataset.verdict)) ||
      (plainOnly.checked && row.querySelector(".caveat") !== null);
  }
  for (const group of all(".ledger:has(table)")) {
    group.hidden = all("tbody tr", group).every((row) => row.hidden);
  }
  const shown = rows.filter((row) => !row.hidden).length;
  status.value = shown < rows.length ? `Showing ${shown} of ${rows.length}` : "";
}

function clearFilters() {
  search.value = "";
  plainOnly.checked = false;
  for (const chip of chips) chip.setAttribute("aria-pressed", false);
  filter();
}

// Null where the row has nothing in this column.
function keyOf(row, column) {
  const cell = row.cells[column];
  const text = !cell || cell.colSpan > 1 ? "" : (cell.dataset.key ?? cell.textContent.trim());
  if (text === "" || text === "-") return null;
  return column > 0 && !isNaN(text) ? Number(text) : text;
}

function sort(heading) {
  const table = heading.closest("table");
  const reversed = { ascending: "descending", descending: "ascending" };
  const order = reversed[heading.getAttribute("aria-sort")] ?? heading.dataset.first;
  for (const each of all("[aria-sort]", table)) each.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", order);
  const sign = order === "ascending" ? 1 : -1;
  const collator = new Intl.Collator("en", { numeric: true });
  const sorted = all("tbody tr", table).sort((one, other) => {
    const [a, b] = [one, other].map((row) => keyOf(row, heading.cellIndex));
    if (a === null || b === null) return (a === null) - (b === null);
    return sign * (typeof a === "number" ? a - b : collator.compare(a, b));
  });
  table.tBodies[0].append(...sorted);
}

if (rows.length > 1) {
  for (const heading of all("[data-first]")) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    button.addEventListener("click", () => sort(heading));
    heading.append(button);
  }
  for (const chip of chips) {
    chip.disabled = false;
    chip.setAttribute("aria-pressed", false);
    chip.addEventListener("click", () => {
      chip.setAttribute("aria-pressed", !isPressed(chip));
      filter();
    });
  }
  for (const link of all(".answer a")) link.addEventListener("click", clearFilters);
  filters.addEventListener("input", filter);
  filters.hidden = false;
}

// In a long ledger, a lever's evidence is parsed only as it nears the window, or for printing.
function unfold(within) {
  for (const deferred of all("noscript", within)) deferred.outerHTML = deferred.textContent;
}

const nearing = new IntersectionObserver(
  (changes) => changes.filter((each) => each.isIntersecting).forEach((each) => unfold(each.target)),
  { rootMargin: "0px 0px 100%" },
);
for (const deferred of all("noscript")) nearing.observe(deferred.parentElement);
addEventListener("beforeprint", () => all("main > article:not([hidden])").forEach(unfold));
