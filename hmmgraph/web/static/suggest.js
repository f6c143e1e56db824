// A text field with a list of suggestions.

import { complain } from "./api.js";
import { fill, h } from "./dom.js";

/**
 * `options(text)` gives, or promises, a list of {value, label, note}; `pick(value)` takes the chosen one.
 * Enter or a semicolon picks. Enter in the empty field calls `done`.
 */
export function suggest(input, options, pick, done = () => input.blur()) {
  const list = h("ul", { id: `${input.id}-options`, role: "listbox", hidden: "" });
  let shown = [];
  let active = 0;
  let pending = null;
  input.after(list);
  Object.assign(input, { role: "combobox", autocomplete: "off", spellcheck: false, ariaAutoComplete: "list" });
  input.setAttribute("aria-controls", list.id);

  function draw() {
    const items = shown.map((option, at) =>
      h(
        "li",
        { id: `${list.id}-${at}`, role: "option", "aria-selected": at === active, click: () => choose(at) },
        h("span", {}, option.label),
        h("span", { class: "muted" }, option.note),
      ),
    );
    fill(list, items.length ? items : h("li", { class: "muted" }, "Nothing fits"));
    list.hidden = !input.value.trim() || document.activeElement !== input;
    input.ariaExpanded = !list.hidden;
    input.setAttribute("aria-activedescendant", items[active]?.id ?? "");
    if (!list.hidden) items[active]?.scrollIntoView({ block: "nearest" });
  }

  function show(found) {
    [shown, active, pending] = [found, 0, null];
    draw();
  }

  function update() {
    const text = input.value;
    const found = text.trim() ? options(text) : [];
    if (Array.isArray(found)) return show(found);
    pending = found.then(
      (late) => text === input.value && show(late),
      (error) => complain(error.message),
    );
  }

  function choose(at) {
    const option = shown[at];
    if (!option) return;
    input.value = "";
    show([]);
    pick(option.value);
  }

  input.addEventListener("input", update);
  input.addEventListener("focus", update);
  input.addEventListener("blur", draw);
  list.addEventListener("mousedown", (event) => event.preventDefault());
  input.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (step && shown.length) {
      active = (active + step + shown.length) % shown.length;
      draw();
    } else if (event.key === "Escape") {
      input.value = "";
      input.blur();
    } else if (event.key === "Enter" && !input.value.trim()) {
      if (!event.repeat) done();
    } else if (event.key === "Enter" || event.key === ";") {
      if (pending) pending.then(() => choose(active));
      else choose(active);
    } else return;
    event.preventDefault();
  });
}
