// Two texts side by side, with the changed words marked.

const MOST_DIFFERENCES = 1500;
const CONTEXT_LINES = 3;
const ROWS_AT_ONCE = 400;

// The pairs of indexes at which two arrays of strings agree, by Myers's method. Past
// MOST_DIFFERENCES, those of the path that had come furthest.
function commonPairs(a, b) {
  const rows = [];
  let end = null;
  for (let d = 0; !end; d++) {
    const row = [];
    for (let k = -d; k <= d && !end; k += 2) {
      const [left, above] = [rows[d - 1]?.[row.length - 1], rows[d - 1]?.[row.length]];
      const inserts = !left || (above && left.x < above.x);
      const from = inserts ? above : left;
      const start = from ? from.x + (inserts ? 0 : 1) : 0;
      let x = start;
      while (x < a.length && x - k < b.length && a[x] === b[x - k]) x++;
      row.push({ x, k, start, from });
      if (x >= a.length && x - k >= b.length) end = row.at(-1);
    }
    rows.push(row);
    if (!end && d === MOST_DIFFERENCES)
      end = row.reduce((best, step) => (2 * step.x - step.k > 2 * best.x - best.k ? step : best));
  }
  const pairs = [];
  for (let step = end; step; step = step.from)
    for (let x = step.x - 1; x >= step.start; x--) pairs.push([x, x - step.k]);
  return pairs.reverse();
}

const wordsOf = (line) => line.match(/[\p{L}\p{N}_]+|\s+|<<|>>|[<>=!]=|./gu) ?? [];

// Both lines as nodes, with <mark> around what the other lacks.
function markWords(before, after, cut = false) {
  const sides = [wordsOf(before), wordsOf(after)];
  const pairs = commonPairs(...sides);
  return sides.map((words, side) => {
    const kept = new Set(pairs.map((pair) => pair[side]));
    const runs = [];
    words.forEach((word, i) => {
      if (runs.at(-1)?.kept === kept.has(i)) runs.at(-1).text += word;
      else runs.push({ kept: kept.has(i), text: word });
    });
    // Where the other line was cut short is no change, unless the difference starts there.
    if (cut && runs.filter((run) => !run.kept).length > 1) runs.at(-1).kept = true;
    return runs.map((run) => (run.kept ? run.text : html("mark", {}, run.text)));
  });
}

// Lines are matched without the digits of their names, since registers and variables get renumbered.
const stemOf = (line) => line.replace(/(?<=[A-Za-z_])\d+/g, "");

// Rows of [base's index, head's index]; -1 where a side has no line.
function alignLines(a, b) {
  const rows = [];
  let [i, j] = [0, 0];
  for (const [x, y] of [...commonPairs(a.map(stemOf), b.map(stemOf)), [a.length, b.length]]) {
    while (i < x || j < y) rows.push([i < x ? i++ : -1, j < y ? j++ : -1]);
    if (x < a.length) rows.push([i++, j++]);
  }
  return rows;
}

function lineCells(number, contents, style) {
  const sign = { gone: " -", come: " +" }[style] ?? "  ";
  return [
    html("td", { class: `gutter ${style}` }, number > 0 && number + sign),
    html("td", { class: style }, contents),
  ];
}

function sideBySideRow(lines, row) {
  const texts = row.map((index, side) => lines[side][index]);
  const differs = texts[0] !== texts[1];
  const shown = differs && !row.includes(-1) ? markWords(...texts) : texts;
  const style = (side) => (row[side] < 0 ? "absent" : !differs ? "" : side ? "come" : "gone");
  const renumbered = differs && !row.includes(-1) && stemOf(texts[0]) === stemOf(texts[1]);
  return html(
    "tr",
    { class: renumbered ? "renumbered" : "" },
    row.map((index, side) => lineCells(index + 1, shown[side], style(side))),
  );
}

function foldRow(rows, render, what) {
  const button = html("button", { click: unfold }, `Show ${counted(rows.length, what)}`);
  const fold = html("tr", {}, html("td", { class: "fold", colspan: 4 }, button));
  function unfold() {
    const added = rows.slice(0, ROWS_AT_ONCE).map(render);
    const rest = rows.slice(ROWS_AT_ONCE);
    fold.replaceWith(...added, ...(rest.length ? [foldRow(rest, render, what)] : []));
    focusIn(added[0]);
  }
  return fold;
}

function codeTable(sides, ...rows) {
  const columns = Array.from({ length: sides }, () => [
    html("col", { class: "gutter" }),
    html("col"),
  ]);
  return html("table", { class: "code" }, html("colgroup", {}, columns), rows);
}

function sideBySide({ base = "", head = "" }) {
  const lines = [base, head].map((text) => (text ? text.replace(/\r?\n$/, "").split(/\r?\n/) : []));
  const rows = alignLines(...lines);
  const differs = rows.map(([i, j]) => lines[0][i] !== lines[1][j]);
  const isNear = (i) =>
    differs.slice(Math.max(i - CONTEXT_LINES, 0), i + CONTEXT_LINES + 1).includes(true);
  const render = (row) => sideBySideRow(lines, row);
  const body = [];
  for (let i = 0, end = 0; i < rows.length; i = end) {
    if (body.length >= ROWS_AT_ONCE) {
      body.push(foldRow(rows.slice(i), render, "more line"));
      break;
    }
    while (end < rows.length && !isNear(end)) end++;
    if (end > i + CONTEXT_LINES) body.push(foldRow(rows.slice(i, end), render, "unchanged line"));
    else body.push(...rows.slice(i, (end = Math.max(end, i + 1))).map(render));
  }
  const heading = ["base", "head"].map((side) => html("th", { colspan: 2 }, side));
  return codeTable(2, html("tr", {}, heading), body);
}

// A group's edits, one line above the other.
function editsTable(edits) {
  const bodies = edits
    .filter(({ base, head }) => base?.text || head?.text)
    .map(({ base, head, header }) => {
      const cut = [base, head].some(({ text }) => text?.endsWith("..."));
      const shown =
        base.text && head.text ? markWords(base.text, head.text, cut) : [base.text, head.text];
      return html(
        "tbody",
        { class: "edit" },
        header && html("tr", {}, html("th", { colspan: 2 }, header)),
        base.text && html("tr", {}, lineCells(base.line, shown[0], "gone")),
        head.text && html("tr", {}, lineCells(head.line, shown[1], "come")),
      );
    });
  return bodies.length > 0 && codeTable(1, bodies);
}
