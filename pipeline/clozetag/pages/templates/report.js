// The address holds the filters, as in report.html#type=events/attack&most=0.7, and the form follows it.
"use strict";
const section = document.getElementById("samples");
const form = document.getElementById("filters");
const fields = [...form.querySelectorAll("input, select")];
const { type, shown, clear } = form.elements;
const types = new Set([...type.options].map((option) => option.value));
const unknownType = new Option();
const empty = document.getElementById("no-samples");

// As a reader sees it: without direction marks and other invisible characters, and with single spaces.
const searchable = (text) => text.replace(/\p{Cf}/gu, "").replace(/\s+/g, " ").trim().toLowerCase();
const samples = [...section.querySelectorAll("li")].map((item) => ({
  item,
  types: [item.className, item.dataset.type],
  score: Number(item.dataset.score),
  text: searchable(item.querySelector(".sentence").textContent),
}));
let filters = {};

function problem() {
  if (filters.type && !types.has(filters.type)) return `This report has no type “${filters.type}”.`;
  const score = [filters.least, filters.most].find((value) => value && !Number.isFinite(Number(value)));
  return score && `“${score}” is not a score. Give a number from 0 to 1.`;
}

function address() {
  const parameters = new URLSearchParams(Object.entries(filters).filter(([, value]) => value));
  return parameters.toString().replaceAll("%2F", "/");
}

function showSamples() {
  const text = searchable(filters.text);
  let count = 0;
  for (const sample of samples) {
    sample.item.hidden = !(
      (!filters.type || sample.types.includes(filters.type)) &&
      sample.score >= Number(filters.least || 0) &&
      sample.score <= Number(filters.most || 1) &&
      sample.text.includes(text)
    );
    count += !sample.item.hidden;
  }
  shown.value = `${count} of ${samples.length} samples`;
  empty.textContent = problem() || "No sample matches these filters.";
  empty.hidden = count > 0;
  clear.disabled = !address();
  if (types.has(filters.type)) unknownType.remove();
  section.querySelector("ol").scrollTop = 0;
}

function readAddress() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  filters = Object.fromEntries(fields.map(({ name }) => [name, parameters.get(name) ?? ""]));
  if (!types.has(filters.type)) {
    unknownType.value = unknownType.text = filters.type;
    type.append(unknownType);
  }
  for (const field of fields) field.value = filters[field.name];
  showSamples();
  if (address()) section.scrollIntoView();
}

form.addEventListener("input", ({ target }) => {
  filters[target.name] = target.value;
  showSamples();
  // Replaced, so that Back does not step through every keystroke.
  history.replaceState(null, "", `#${address() || section.id}`);
});
form.addEventListener("submit", (event) => event.preventDefault());
clear.addEventListener("click", () => {
  location.hash = section.id;
  type.focus();
});
// A link to the present address fires no hashchange.
for (const link of document.querySelectorAll('a[href^="#type="]')) {
  link.addEventListener("click", () => link.hash === location.hash && section.scrollIntoView());
}
addEventListener("hashchange", readAddress);
readAddress();
