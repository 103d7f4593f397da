// The page: the verdict, the totals, the filters, and the keys.

const report = readData("report");
const filter = { words: [], kind: null, failing: false };
const VERDICT_TONES = { fail: "bad", error: "bad", accepted: "warning", skipped: "warning" };
const SETBACKS = {
  newly_spill: "Newly spilling",
  lose_occupancy: "Lower occupancy",
  unexecuted: "Changed lines that no input reached",
  narrowed: "Offsets now computed in 32 bits",
};

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
}

function themeButton() {
  const preference = matchMedia("(prefers-color-scheme: dark)");
  setTheme(preference.matches);
  preference.addEventListener("change", () => setTheme(preference.matches));
  const click = () => setTheme(document.documentElement.dataset.theme !== "dark");
  return html("button", { id: "theme", click }, "Light or dark");
}

function baselineFact(description, url) {
  const link =
    /^https?:\/\//.test(url ?? "") && html("a", { href: url, rel: "noreferrer" }, "open the run");
  return description && [description, link && [" (", link, ")"]];
}

function setbackFact(indexes) {
  const names = indexes
    .slice(0, 10)
    .map((i) => report.findings[i].name)
    .join(", ");
  const rest = indexes.length > 10 && ` and ${count(indexes.length - 10)} more`;
  return names && html("span", { class: "warning" }, names, rest);
}

function sizeFact({ base, head }) {
  const change = base > 0 && base !== head && ` (${percent(changeOf(base, head))})`;
  return [base !== head && `${count(base)} → `, `${count(head)} bytes`, change];
}

const notes = (warnings) => report.notes.filter((_, i) => report.note_is_warning[i] === warnings);

const factList = (facts) =>
  html(
    "dl",
    {},
    facts
      .filter(([, fact]) => fact)
      .map(([label, fact]) => [html("dt", {}, label), html("dd", {}, fact)]),
  );

function answerList(answers) {
  const row = ([key, { answer, tone, text }]) => [
    html("dt", {}, key),
    html("dd", {}, html("b", { class: `tone-${tone}` }, `${answer}.`), ` ${withArrows(text)}`),
  ];
  return html("dl", { class: "answers" }, Object.entries(answers).map(row));
}

function header() {
  return html(
    "header",
    { class: `card ${VERDICT_TONES[report.verdict] ?? "good"}` },
    html("div", { class: "bar" }, html("h1", {}, `kreplay ${report.headline}`), themeButton()),
    report.answers && answerList(report.answers),
    factList([
      ["Verdict", [report.why, report.next_step && ` ${report.next_step}`]],
      ...notes(true).map((note) => ["Warning", note]),
      ...Object.entries(SETBACKS).map(([key, label]) => [label, setbackFact(report.totals[key])]),
    ]),
  );
}

// What was compared with what.
function basisCard() {
  const unused =
    (report.benchmarks.results.length || report.device_code) &&
    !report.schedules.compared &&
    !report.compiler;
  const device =
    !unused && { gpu: report.device_name ?? "a GPU", cpu: "the CPU device" }[report.device];
  const leftOut = readData("left-out");
  const facts = factList([
    ["Baseline", baselineFact(report.baseline_words, report.baseline?.url)],
    ["Device", device && [device, report.compiler && `; compiled by ${report.compiler}`]],
    ["Coverage", report.coverage],
    ["Device code", report.device_code && sizeFact(report.device_code)],
    ["Grew most", setbackFact(report.device_code?.grew_most ?? [])],
    ...notes(false).map((note) => ["Note", note]),
    [
      "Left out",
      leftOut && `The listings of ${counted(leftOut, "finding")}, to keep this page small.`,
    ],
  ]);
  return facts.children.length > 0 && html("section", { class: "card" }, facts);
}

function totalsCard({ findings, measures }, noun) {
  const moved = measures.filter((row) => row.helped || row.hurt);
  const still = measures.filter((row) => !moved.includes(row)).map((row) => row.name);
  const tile = ({ name, base, head, helped, hurt }) =>
    html(
      "div",
      {},
      html("b", { class: toneOf(base, head) }, base ? percent(changeOf(base, head)) : "new"),
      ` ${name}`,
      html(
        "div",
        { class: "faint" },
        `${count(base)} → ${count(head)}; ${count(helped)} helped, ${count(hurt)} hurt`,
      ),
    );
  return (
    findings > 0 &&
    html(
      "section",
      { class: "card" },
      html(
        "p",
        { class: "faint" },
        `Over ${counted(findings, `changed ${noun}`)}`,
        still.length > 0 && ` (the same: ${still.join(", ")})`,
      ),
      html("div", { class: "tiles" }, moved.map(tile)),
    )
  );
}

const matches = (text) => filter.words.every((word) => text.includes(word));

function searchText(finding) {
  const edits = (finding.edits ?? []).flatMap((edit) => [
    edit.summary,
    edit.base?.text,
    edit.head?.text,
  ]);
  const parts = [
    finding.kind,
    finding.name,
    placeOf(finding),
    finding.message,
    finding.fusions,
    ...edits,
  ];
  return parts.join("\n").toLowerCase();
}

function isWanted(finding) {
  if ((filter.kind && finding.kind !== filter.kind) || (filter.failing && !finding.fails))
    return false;
  return !filter.words.length || matches((finding.searchText ??= searchText(finding)));
}

function showResults() {
  const groups = report.groups
    .map((group) => ({
      group,
      members: group.findings.map((i) => report.findings[i]).filter(isWanted),
      followers: [],
    }))
    .filter(({ members }) => members.length);
  const found = groups.reduce((sum, { members }) => sum + members.length, 0);
  // What a search or a filter finds is never folded.
  const nests = found === report.findings.length;
  const leaders = groups.filter(({ group }) => !nests || group.follows === undefined);
  for (const own of nests ? groups : []) groups[own.group.follows]?.followers.push(own);
  const cards = html("div");
  const more = paged(cards, leaders, (group) => groupCard(report, group), 25, 50);
  const all = found < report.findings.length ? ` of ${count(report.findings.length)}` : "";
  document.getElementById("found").textContent =
    `${counted(found, "finding")}${all}, ${counted(groups.length, "cause")}`;
  document
    .querySelector("main")
    .replaceChildren(html("div", {}, cards, more, measurements(report, matches)));
}

function filterBar() {
  const kinds = new Map();
  for (const { kind } of report.findings) kinds.set(kind, (kinds.get(kind) ?? 0) + 1);
  const toggles = [...kinds].map(([kind, number]) => [`${kind} ${count(number)}`, "kind", kind]);
  if (new Set(report.findings.map((finding) => finding.fails)).size > 1)
    toggles.push(["failing only", "failing", true]);
  const buttons = toggles.map(([label, key, value]) =>
    html("button", { "aria-pressed": false, click: () => toggle(key, value) }, label),
  );
  function toggle(key, value) {
    filter[key] = filter[key] === value ? null : value;
    toggles.forEach(([, own, wanted], i) =>
      buttons[i].setAttribute("aria-pressed", filter[own] === wanted),
    );
    showResults();
  }
  function search(event) {
    filter.words = event.target.value.toLowerCase().split(/\s+/).filter(Boolean);
    showResults();
  }
  const placeholder = "Search (press /); j and k step through findings";
  return html(
    "nav",
    { class: "bar" },
    html("input", {
      id: "search",
      type: "search",
      placeholder,
      "aria-label": "Search",
      input: search,
    }),
    buttons,
    html("span", { id: "found", class: "faint", role: "status" }),
  );
}

function stepFocus(forward) {
  const stops = [
    ...document.querySelectorAll("main :is(summary, .plain:not(:empty), button.more)"),
  ].filter((stop) => stop.checkVisibility?.() ?? true);
  const beyond = forward ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const next = stops.filter(
    (stop) => document.activeElement.compareDocumentPosition(stop) & beyond,
  );
  next.at(forward ? 0 : -1)?.focus();
}

function onKey(event) {
  const search = document.getElementById("search");
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target === search ? event.key === "Enter" : event.key === "j") stepFocus(true);
  else if (event.target !== search && event.key === "k") stepFocus(false);
  else if (event.target !== search && event.key === "/") search.focus();
  else return;
  event.preventDefault();
}

report.findings.forEach((finding, index) => (finding.index = index));
fill(document.body, { keydown: onKey }, [
  header(),
  filterBar(),
  html("main"),
  html(
    "footer",
    {},
    totalsCard(report.totals.kernels, "kernel"),
    totalsCard(report.totals.schedules, "schedule"),
    basisCard(),
  ),
]);
showResults();
