"use strict";
const form = document.getElementById("filters");
const { type, least, most, text, shown } = form.elements;
const samples = [...document.querySelectorAll("#samples li")];

function filter() {
  const wanted = text.value.trim().toLowerCase();
  for (const sample of samples) {
    const score = Number(sample.dataset.score);
    sample.hidden = !(
      (!type.value || sample.dataset.type === type.value || sample.className === type.value) &&
      score >= Number(least.value || 0) &&
      score <= Number(most.value || 1) &&
      sample.querySelector("p").textContent.toLowerCase().includes(wanted)
    );
  }
  shown.value = `${samples.filter((sample) => !sample.hidden).length} of ${samples.length} samples`;
}

form.addEventListener("input", filter);
form.addEventListener("submit", (event) => event.preventDefault());
for (const link of document.querySelectorAll("[data-show]")) {
  link.addEventListener("click", () => {
    type.value = link.dataset.show;
    filter();
  });
}
// A link can set the filters: report.html#type=events/attack&most=0.7
for (const [name, value] of new URLSearchParams(location.hash.slice(1))) {
  const field = { type, least, most, text }[name];
  if (field instanceof HTMLElement) field.value = value;
}
filter();
