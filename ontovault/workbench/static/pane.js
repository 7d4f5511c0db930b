// A PDF's jump to a page and its zoom, and an address that keeps the place in the source.

const ZOOMS = [0.5, 0.75, 1, 1.25, 1.5, 2, 3]; // of the pane's width
const source = () => document.querySelector("#pane .source");
let zoom = Number(sessionStorage.getItem("zoom")) || 1; // it lasts from one item to the next

function showZoom() {
  document.documentElement.style.setProperty("--zoom", zoom);
  document.querySelector("[data-zoom='0']")?.replaceChildren(`${zoom * 100}%`);
}

// Zooms in by a step of 1, out by -1, or back to the pane's width by 0. The middle of the view stays in the middle.
function stepZoom(step) {
  const view = source();
  const before = zoom;
  if (step === 0) zoom = 1;
  else zoom = ZOOMS[ZOOMS.indexOf(zoom) + step] ?? zoom;
  sessionStorage.setItem("zoom", zoom);
  const scaled = (start, size) => (start + size / 2) * zoom / before - size / 2;
  const left = scaled(view.scrollLeft, view.clientWidth);
  const top = scaled(view.scrollTop, view.clientHeight);
  showZoom();
  view.scrollTo(left, top);
  view.focus({ preventScroll: true }); // so that arrows scroll, and Enter does not zoom again
}

// A page that is wider than the pane may have its marked words out of sight.
function revealMark() {
  const view = source();
  const mark = view.querySelector("rect.here") ?? view.querySelector("rect.focus");
  if (mark) view.scrollLeft += mark.getBoundingClientRect().left - view.getBoundingClientRect().left - view.clientWidth / 3;
}

document.addEventListener("click", event => {
  const button = event.target.closest("[data-zoom]");
  const link = event.target.closest("a[data-pane]");
  if (button) stepZoom(Number(button.dataset.zoom));
  // Only where the pane was turned in place, and the link is to this very screen.
  if (link && event.defaultPrevented && link.pathname === location.pathname) history.replaceState(null, "", link.href);
});

document.addEventListener("submit", event => {
  if (!event.target.matches(".jump")) return;
  event.preventDefault();
  const link = event.target.querySelector("a");
  const address = new URL(link.href);
  address.searchParams.set("page", event.target.querySelector("input").valueAsNumber);
  link.href = address;
  link.click();
});

// The pane is swapped for each page, and its marks arrive after it.
new MutationObserver(changes => {
  const added = changes.flatMap(change => [...change.addedNodes]);
  if (added.some(node => node.id === "pane")) showZoom();
  if (added.some(node => node.nodeName === "svg")) revealMark();
}).observe(document.getElementById("main"), { childList: true, subtree: true });
showZoom();
