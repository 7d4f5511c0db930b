// What every page does: follows the index, answers keys, and turns the source without leaving the page.

const byId = id => document.getElementById(id);
const main = byId("main");
const BUSY_POLL_MS = 500;
const IDLE_POLL_MS = 2000;
const LOW_IN_PANE = 0.7; // a mark further down than this share of the pane is scrolled up
let isLeaving = false; // a reload now would cancel the click that is on its way
addEventListener("beforeunload", () => { isLeaving = true; });

async function fetched(address) {
  const response = await fetch(address);
  if (!response.ok) throw response;
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

// Asks what the indexer is doing, again and again. After a publication it reloads the page, or offers to.
async function followIndex() {
  let isBusy = false;
  try {
    if (document.hidden) return;
    const activity = (await fetched("/activity")).querySelector(".activity");
    const { version, failure } = activity.dataset;
    isBusy = activity.classList.contains("busy");
    byId("activity").replaceChildren(activity);
    byId("lost").hidden = true;
    byId("failure").hidden = !failure;
    byId("failure").lastElementChild.textContent = failure;
    if (version === main.dataset.version || main.dataset.onChange === "nothing") return;
    const isInUse = isLeaving || main.querySelector("[aria-busy], input:focus, select:focus, textarea:focus");
    if (main.dataset.onChange === "reload" && !isInUse) location.replace(location.pathname + location.search);
    else byId("stale").hidden = false;
  } catch (error) {
    if (error.status === 401) location.reload();
    else byId("lost").hidden = false;
  } finally {
    setTimeout(followIndex, isBusy ? BUSY_POLL_MS : IDLE_POLL_MS);
  }
}

// The source

let wantedSource;

async function showSource(address) {
  wantedSource = address;
  const wasFocused = byId("pane").contains(document.activeElement);
  try {
    const pane = (await fetched(`/source${new URL(address, location).search}`)).getElementById("pane");
    if (wantedSource !== address) return;
    byId("pane").replaceWith(pane);
    if (wasFocused) pane.querySelector(".source").focus({ preventScroll: true });
    await finishPane(pane);
  } catch {
    location.assign(address); // the whole page says what is wrong
  }
}

// Lays the marks over a page's picture, and scrolls to the line or the value that is asked for.
async function finishPane(pane) {
  const source = pane.querySelector(".source");
  const sheet = pane.querySelector(".sheet");
  const { line } = pane.dataset;
  if (sheet) {
    try {
      const [marks] = await Promise.all([fetched(sheet.dataset.marks), sheet.querySelector("img").decode()]);
      sheet.append(marks.querySelector("svg"));
    } catch {
      const textContent = "This page could not be drawn. Choose Text to read its words.";
      sheet.replaceWith(Object.assign(document.createElement("p"), { className: "notice error", textContent }));
    }
  }
  const here = line && source.querySelector(`[data-line="${line}"]`);
  if (here) here.classList.add("here");
  const target = (here && (here.querySelector(".focus") ?? here)) || source.querySelector(".focus");
  if (!target) return;
  const below = target.getBoundingClientRect().top - source.getBoundingClientRect().top;
  if (below > source.clientHeight * LOW_IN_PANE) source.scrollTop += below - source.clientHeight / 3;
}

document.addEventListener("click", event => {
  const { target } = event;
  const link = target.closest("a[data-pane]");
  const fact = target.closest(".fact > summary")?.parentElement;
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    showSource(link.href).then(() => byId("pane").scrollIntoView({ block: "nearest" }));
  } else if (fact && !fact.open) {
    history.replaceState(null, "", fact.dataset.source);
    showSource(fact.dataset.source);
  } else if (target.matches(".candidate input")) {
    showSource(target.closest(".candidate").dataset.source);
  } else if (target.matches("[data-copy]")) {
    getSelection().selectAllChildren(target.previousElementSibling);
    navigator.clipboard?.writeText(target.previousElementSibling.textContent).then(() => { target.textContent = "Copied"; });
  }
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
});

// Keys and forms

const TYPED_INTO = "input:not([type=radio], [type=checkbox]), textarea, select";

document.addEventListener("keydown", event => {
  if (event.key === "Escape") {
    const menu = document.querySelector(".menu[open]");
    menu?.removeAttribute("open");
    if (menu) menu.querySelector("summary").focus();
    else if (event.target.matches(TYPED_INTO)) event.target.blur();
  }
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.matches(TYPED_INTO)) return;
  const control = document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`);
  if (!control) return;
  event.preventDefault();
  control.focus();
  if (control.matches("input:not([type=radio], [type=checkbox])")) control.select();
  if (!control.matches(TYPED_INTO)) control.click();
});

// An arrow key changes a menu, so the next page gives it the focus again.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-submits]")) return;
  sessionStorage.setItem("menu", target.name);
  target.form.requestSubmit();
});
document.querySelector(`[data-submits][name="${CSS.escape(sessionStorage.getItem("menu"))}"]`)?.focus();
sessionStorage.removeItem("menu");

document.addEventListener("focusin", ({ target }) => {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target) || target.contains(menu);
});

// After Back a browser would fill in the later question, above the answer to the earlier one.
const questions = [...document.forms].filter(form => form.method === "get");
for (const form of questions) form.autocomplete = "off";
addEventListener("pageshow", ({ persisted }) => persisted && questions.forEach(form => form.reset()));

// A second press while the first is on its way would decide twice.
document.addEventListener("submit", event => {
  if (event.target.method !== "post") return;
  if (document.querySelector("form[aria-busy]")) event.preventDefault();
  else event.target.setAttribute("aria-busy", "true");
});
addEventListener("pageshow", () => document.querySelector("form[aria-busy]")?.removeAttribute("aria-busy"));

for (const slot of document.querySelectorAll("[data-include]")) {
  fetched(slot.dataset.include).then(page => slot.replaceChildren(...page.getElementById("main").children), () => {});
}
if (byId("pane")) finishPane(byId("pane"));
byId("stale").querySelector("a").href = location.pathname + location.search;
setTimeout(followIndex, BUSY_POLL_MS);
