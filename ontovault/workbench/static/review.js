// One answer is at hand at a time: the picked candidates, or what the box holds. Its button is the highlighted one, and
// both A and Enter press that. Words selected in the source fill the box, and become the quote.

const form = document.getElementById("decision");
const fields = form.elements;
const selected = document.getElementById("selected");
const save = document.getElementById("save");
const box = document.getElementById("value"); // a yes-or-no question has none
const accept = form.querySelector("[value=accept]");
const reject = form.querySelector("[value=reject]");
const candidates = [...form.querySelectorAll(".candidate input")];
const isList = Boolean(box?.matches("textarea"));
const takesWords = Boolean(box?.matches("input, textarea"));
const CONTEXT = 120; // characters before the words, which tell one mention of them from another

// The words of a selection

const tidy = text => text.replace(/\s+/g, " ").trim();
const ABBREVIATED = /(?:^|[\s,(])(?:inc|corp|co|ltd|pty|pte|bros|jr|sr|etc|(?:\p{L}{1,2}\.)+\p{L})\.$/iu;
const PAIRS = ["()", "“”", "‘’", "«»", '""', "**", "``"];

// The text without the brackets or quotation marks around it, or without one of them that has no partner.
function withoutPair(text, [open, close]) {
  const inner = text.slice(1, -1);
  const isAlone = !inner.includes(open) && !inner.includes(close);
  const opens = text.startsWith(open);
  const closes = text.length > 1 && text.endsWith(close);
  if (opens && closes && open === "(" && /\d/.test(inner)) return text; // as accounts write what is below zero
  if (opens && closes) return isAlone || open === "*" ? inner : text;
  if (opens && isAlone) return text.slice(1);
  return closes && isAlone && close !== "’" ? text.slice(0, -1) : text;
}

// The words without the punctuation of the sentence around them. An abbreviation keeps its own full stop.
function bare(words) {
  let text = words.replace(/^[\s,;:]+|^\.\s|[\s,;:!?]+$/g, "");
  if (!ABBREVIATED.test(text)) text = text.replace(/[.。]$/, "");
  text = PAIRS.reduce(withoutPair, text);
  return text === words ? text : bare(text);
}

// A selection in a file's text: its words, what stands before them in their line, and that line's number.
function inText(source, range) {
  const leading = new Range();
  const start = range.startContainer;
  const line = (start.closest ? start : start.parentElement).closest(".line") ?? source.querySelector(".line");
  leading.setStart(line, 0);
  leading.setEnd(start, range.startOffset);
  return { quote: range.toString(), before: leading.toString(), line: line.dataset.line };
}

// A selection on a page's picture: its words, and those before them on the page.
function onPicture(source, range) {
  const words = [...source.querySelectorAll("text")];
  const isSelected = word => range.intersectsNode(word)
    && !(word.contains(range.startContainer) && range.startOffset >= word.textContent.length)
    && !(word.contains(range.endContainer) && range.endOffset === 0);
  const said = some => some.map(word => word.textContent).join(" ");
  return { quote: said(words.filter(isSelected)), before: said(words.slice(0, words.findIndex(isSelected))) };
}

// The answer at hand

const wordsOf = candidate => JSON.parse(candidate.value)[0];
const ticked = () => candidates.filter(candidate => candidate.checked);
const boxLines = () => box.value.split("\n").map(tidy).filter(Boolean);
const hasTypedValue = () => Boolean(box?.value.trim());

let picked = ticked(); // the candidates to come back to when the box is emptied
let textBefore = ""; // what the box held before any selection
let listBefore = null; // what a list held when the present selection began

// Ticks the candidates that the answer holds, and highlights the button that would record it.
function showAnswer() {
  for (const candidate of candidates) {
    if (hasTypedValue()) candidate.checked = isList && boxLines().includes(tidy(wordsOf(candidate)));
    else candidate.checked = picked.includes(candidate);
  }
  const isAcceptable = !hasTypedValue() && picked.length > 0 && !picked.some(candidate => "invalid" in candidate.dataset);
  save?.classList.toggle("primary", hasTypedValue());
  accept?.classList.toggle("primary", isAcceptable);
  accept?.toggleAttribute("disabled", !isAcceptable);
  reject?.toggleAttribute("disabled", ticked().length === 0);
  for (const button of [accept, save]) button?.removeAttribute("data-key");
  form.querySelector(".primary")?.setAttribute("data-key", "a");
}

function setQuote({ quote = "", before = "", path = "", line = "", page = "" }) {
  for (const [name, text] of Object.entries({ quote, before, path, line, page })) fields[name].value = text;
  selected.hidden = !quote;
  selected.querySelector("blockquote").textContent = quote;
}

// Makes the words that are selected in the source the quote, and puts them into the box.
function takeSelection() {
  const pane = document.getElementById("pane");
  const source = pane.querySelector(".source");
  const selection = getSelection();
  if (selection.isCollapsed) {
    listBefore = null;
    return;
  }
  const range = selection.getRangeAt(0);
  const { path, page } = pane.dataset;
  if (!source.contains(range.commonAncestorContainer)) return;
  const { quote, before, line } = page ? onPicture(source, range) : inText(source, range);
  if (!tidy(quote)) return;
  if (takesWords && !fields.quote.value) textBefore = box.value;
  setQuote({ quote: tidy(quote), before: before.slice(-CONTEXT), path, line, page });
  if (isList) {
    listBefore ??= box.value || ticked().map(wordsOf).join("\n"); // a list is decided whole
    box.value = `${listBefore}\n${bare(tidy(quote))}`.trim();
  } else if (takesWords) {
    box.value = bare(tidy(quote));
  }
  showAnswer();
}

function dropSelection() {
  if (!fields.quote.value) return;
  getSelection().removeAllRanges();
  setQuote({});
  if (takesWords) box.value = textBefore;
  showAnswer();
}

function pick(candidate) {
  picked = ticked();
  getSelection().removeAllRanges(); // or it would fill the box again
  if (isList && hasTypedValue()) {
    const words = tidy(wordsOf(candidate));
    const others = boxLines().filter(line => line !== words);
    box.value = (candidate.checked ? [...others, words] : others).join("\n");
  } else {
    if (takesWords) dropSelection(); // a passage that bears out a choice stays
    if (box) box.value = "";
  }
  showAnswer();
}

function onKey(event) {
  const { key, target } = event;
  if (event.isComposing || (target.form && target.form !== form)) return;
  if (key === "Escape" && target !== box && target !== fields.why) dropSelection();
  if (key !== "Enter" || target.closest("a, button, summary")) return;
  if (target.matches("textarea") && !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  const highlighted = form.querySelector(".primary");
  if (!highlighted) box?.focus();
  else if (!event.repeat && (target !== box || hasTypedValue())) form.requestSubmit(highlighted);
}

// The queue moves on, so Back and a reload would else show another item in this one's place.
history.replaceState(null, "", form.dataset.address);

if (selected) { // which a server that only reads leaves out
  document.addEventListener("selectionchange", takeSelection);
  document.addEventListener("keydown", onKey);
  selected.querySelector("button").addEventListener("click", dropSelection);
  for (const candidate of candidates) candidate.addEventListener("change", () => pick(candidate));
  box?.addEventListener("input", showAnswer);
  if (isList) {
    box.addEventListener("focus", () => {
      box.value ||= ticked().map(wordsOf).join("\n");
      showAnswer();
    });
  }
  showAnswer();
}
