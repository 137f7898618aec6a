"use strict";
const filter = document.getElementById("filter");
if (filter) {
  const words = document.getElementById("words");
  const status = document.getElementById("status");
  const entries = Array.from(document.querySelectorAll(".entry"), (element) => ({
    element,
    text: `${element.querySelector(".line").textContent} ${element.dataset.words}`.toLowerCase(),
  }));

  const apply = () => {
    const wanted = words.value.toLowerCase().split(/\s+/);
    let shown = 0;
    for (const { element, text } of entries) {
      const fits =
        (!status.value || element.classList.contains(status.value)) &&
        wanted.every((word) => text.includes(word));
      element.hidden = !fits;
      shown += fits;
    }
    document.getElementById("shown").textContent =
      `${shown.toLocaleString("en")} of ${entries.length.toLocaleString("en")} shown`;
  };

  filter.addEventListener("input", apply);
  // Going back to the page restores the controls without an input event.
  window.addEventListener("pageshow", apply);
  filter.hidden = false;
}
