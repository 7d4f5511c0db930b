// The filter's comparison and value follow the type of its field, and offer the values that it has.

const form = document.getElementById("question");
const { field, op, value: typed } = form.elements;
const operators = JSON.parse(op.dataset.operators);
const suggested = document.getElementById("own-values");
const picks = document.getElementById("picks");
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const choiceMenu = element("select", { name: "value", ariaLabel: "Value" });
typed.after(choiceMenu);

function offer(control, isOffered) {
  control.hidden = control.disabled = !isOffered;
}

// Shows the control that suits the comparison: a menu, a text box, or boxes to tick.
function followComparison() {
  const needsValue = Boolean(field.value) && !op.value.includes("null");
  const isList = op.value === "in";
  offer(choiceMenu, needsValue && choiceMenu.length > 0 && !isList);
  offer(typed, needsValue && choiceMenu.length === 0);
  offer(picks, needsValue && isList && picks.elements.length > 0);
  typed.placeholder = isList ? "Tick, or type a list" : field.selectedOptions[0].dataset.hint ?? "";
}

function showPicks(options, more) {
  picks.replaceChildren(...options.map(option => {
    const label = element("label");
    label.append(element("input", { type: "checkbox", name: "pick", value: option.value }), ` ${option.text} `);
    label.append(element("span", { className: "soft", textContent: option.dataset.count ?? "" }));
    return label;
  }));
  if (more) picks.append(element("span", { className: "soft", textContent: `And ${more} rarer ones, which you can type.` }));
  followComparison();
}

async function fetchOwnValues(address) {
  const name = field.value;
  const response = await fetch(address);
  const list = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("datalist[data-more]");
  if (!list || field.value !== name) return;
  suggested.replaceChildren(...list.children);
  showPicks([...suggested.children], list.dataset.more);
}

// Offers the comparisons and the values of the chosen field.
function followField() {
  const { kind = "any", choices = "[]", values } = field.selectedOptions[0].dataset;
  op.replaceChildren(...operators[kind].map(([sign, words]) => new Option(words, sign)));
  op.hidden = !field.value;
  choiceMenu.replaceChildren(...JSON.parse(choices).map(([choice, words]) => new Option(words, choice)));
  suggested.replaceChildren();
  if (values) typed.setAttribute("list", suggested.id);
  else typed.removeAttribute("list");
  showPicks([...choiceMenu.options]);
  if (values) fetchOwnValues(values).catch(() => {}); // a value can still be typed
}

field.addEventListener("change", followField);
op.addEventListener("change", followComparison);
form.addEventListener("reset", () => setTimeout(followField));
followField();
if (op.dataset.unfinished) {
  op.value = op.dataset.unfinished;
  followComparison();
  typed.focus();
}

// A table that was sorted by a far column opens at that column.
const sorted = document.querySelector("[aria-sort]");
if (sorted) {
  const table = sorted.closest(".scroll");
  table.scrollLeft += Math.max(0, sorted.getBoundingClientRect().right - table.getBoundingClientRect().right);
}
