// Building blocks. Text from the report only ever becomes a text node, never markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const faint = (...children) => html("span", { class: "faint" }, children);

function readData(id) {
  const element = document.getElementById(id);
  return element && JSON.parse(element.textContent);
}

const wholeNumber = new Intl.NumberFormat("en-US");
const count = (number) => wholeNumber.format(number);
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const isNoticeable = (share) => Math.abs(share) > 0.0005; // it does not round to 0.0%
const percent = (share) =>
  isNoticeable(share) ? `${share > 0 ? "+" : ""}${(100 * share).toFixed(1)}%` : "0.0%";
const withArrows = (text) => text.replaceAll(" -> ", "\u00a0→\u00a0");
const changeOf = (base, head) => (head - base) / Math.abs(base);
const toneOf = (base, head) =>
  !isNoticeable(changeOf(base, head)) ? "faint" : head > base ? "bad" : "good";

// Appends the first items to `into`, and returns a button for more, or null if there are no more.
function paged(into, items, render, first, step) {
  let shown = 0;
  const button = html("button", { class: "more", click: () => focusIn(show(step)) });
  function show(amount) {
    const added = items.slice(shown, shown + amount).map((item, i) => render(item, shown + i));
    const left = items.length - (shown += added.length);
    into.append(...added);
    button.textContent = left > step ? `Show ${step} more of ${count(left)}` : `Show ${left} more`;
    if (!left) button.remove();
    return added[0];
  }
  show(first);
  return shown < items.length ? button : null;
}

function focusIn(element) {
  const target = element.querySelector("summary, button") ?? element;
  if (target === element) target.tabIndex = -1;
  target.focus();
}

// A <details> whose contents are built when it is first opened.
function folded(summary, build, open = false) {
  const details = html("details", {}, html("summary", {}, summary));
  function complete() {
    if (details.open && details.children.length === 1)
      details.append(html("div", { class: "inside" }, build()));
  }
  details.addEventListener("toggle", complete);
  details.open = open;
  complete();
  return details;
}

// Buttons that choose among views, given as [label, build].
function tabs(views) {
  const panel = html("div");
  const buttons = views.map(([label], i) => html("button", { click: () => choose(i) }, label));
  function choose(chosen) {
    buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === chosen));
    panel.replaceChildren(html("div", {}, views[chosen][1]()));
  }
  choose(0);
  return [views.length > 1 && html("div", { class: "bar" }, buttons), panel];
}

// Columns from `firstNumber` up to `lastNumber` hold numbers.
function figureRow(tag, cells, firstNumber = 1, lastNumber = Infinity) {
  const style = (i) => (i >= firstNumber && i <= lastNumber ? { class: "number" } : {});
  return html(
    "tr",
    {},
    cells.map((cell, i) => html(tag, style(i), cell)),
  );
}
