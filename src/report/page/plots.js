// GPU times and benchmarks: each change against its noise, and a benchmark's history.

const PLOT = { width: 240, history: 170, height: 34, margin: 8 };
const STATUS_TONES = { slower: "bad", broken: "bad", faster: "good", unclear: "warning" };

const significant = (value) => (value == null ? "" : String(Number(value.toPrecision(4))));
const TIME_UNITS = [
  ["s", 1],
  ["ms", 1e-3],
  ["µs", 1e-6],
  ["ns", 1e-9],
];

// 2 s, not 2000000000 ns. Other units stay as the file has them.
function amountIn(value, unit) {
  const own = TIME_UNITS.find(([name]) => name === unit.replace(/^us$/, "µs"));
  const size = Math.abs(value);
  if (!own || !size || (size >= 0.1 && size < 1e4)) return `${significant(value)} ${unit}`;
  const [name, scale] = TIME_UNITS.find(([, least]) => size * own[1] >= least) ?? TIME_UNITS.at(-1);
  return `${significant((value * own[1]) / scale)} ${name}`;
}

const isCompared = (row) => row.base != null && row.head != null && row.base !== 0;
const rowChange = (row) => (isCompared(row) ? changeOf(row.base, row.head) : 0);
const rowTone = (row) => STATUS_TONES[row.status] ?? "faint";

// In the shape of a benchmark's row, in microseconds.
function timingRow(timing) {
  const launch = timing.launch ? ` #${timing.launch} ${timing.name}` : "";
  const row = { name: timing.schedule + launch, status: timing.status ?? "", unit: "µs" };
  for (const side of ["base", "head"].filter((key) => timing[key])) {
    const { seconds, uncertainty = 0 } = timing[side];
    row[side] = seconds * 1e6;
    row[`${side}_range`] = [row[side] * (1 - uncertainty), row[side] * (1 + uncertainty)];
  }
  return row;
}

const plot = (width, label, ...marks) =>
  svg(
    "svg",
    { class: "plot", width, height: PLOT.height, role: "img", "aria-label": label },
    svg("title", {}, label),
    marks,
  );

// Base above head, on an axis of change that reaches `reach` to either side of base.
function changePlot(row, reach) {
  const half = PLOT.width / 2;
  const x = (value) =>
    half + (half - PLOT.margin) * Math.max(-1, Math.min(1, changeOf(row.base, value) / reach));
  const range = (side) => row[`${side}_range`] ?? [row[side], row[side]];
  const mark = (side, y, tone) =>
    svg(
      "g",
      { class: tone },
      svg("line", { class: "range", x1: x(range(side)[0]), x2: x(range(side)[1]), y1: y, y2: y }),
      svg("circle", { cx: x(row[side]), cy: y, r: 3 }),
    );
  const label = ["base", "head"].map(
    (side) => `${side} ${range(side).map(significant).join(" to ")}`,
  );
  return plot(
    PLOT.width,
    label.join(", "),
    svg("line", { class: "guide", x1: half, x2: half, y1: 0, y2: PLOT.height }),
    mark("base", 11, "faint"),
    mark("head", 23, rowTone(row)),
  );
}

// The baseline runs and then head, over the anchor. It spans 10% at least, so that noise looks flat.
function historyPlot(row) {
  const values = [...row.trend, row.head].filter((value) => value != null);
  const anchor = row.anchor.value ?? values[0];
  const [low, high] = [Math.min(anchor, ...values), Math.max(anchor, ...values)];
  const span = Math.max(high - low, Math.abs(low) / 10) || 1;
  const x = (i) =>
    PLOT.margin + (i * (PLOT.history - 2 * PLOT.margin)) / Math.max(values.length - 1, 1);
  const y = (value) =>
    PLOT.height / 2 - ((value - (low + high) / 2) / span) * (PLOT.height - PLOT.margin);
  const label = `anchor ${significant(anchor)}; runs ${values.map(significant).join(", ")}`;
  return plot(
    PLOT.history,
    label,
    svg("line", { class: "guide", x1: 0, x2: PLOT.history, y1: y(anchor), y2: y(anchor) }),
    svg("polyline", {
      class: "faint",
      points: values.map((value, i) => `${x(i)},${y(value)}`).join(" "),
    }),
    svg("circle", { class: rowTone(row), cx: x(values.length - 1), cy: y(values.at(-1)), r: 3 }),
  );
}

function measuredSection(title, allRows, noise, matches) {
  const weight = (row) => (row.status in STATUS_TONES ? 1e9 : 0) + Math.abs(rowChange(row));
  const rows = allRows
    .filter((row) => matches(row.name.toLowerCase()))
    .sort((a, b) => weight(b) - weight(a));
  if (!rows.length) return null;
  const largest = rows.reduce((most, row) => Math.max(most, Math.abs(rowChange(row))), 0);
  const reach = Math.min(Math.max(Math.ceil(largest * 12) / 10, 0.1), 1);
  const history = rows.some((row) => row.trend);
  const amount = (row, side) => row[side] != null && amountIn(row[side], row.unit);
  const headings = [
    "Name",
    "Status",
    "Base",
    "Head",
    "Change",
    `Base and head, within ±${Math.round(100 * reach)}%`,
  ];
  const table = html(
    "table",
    { class: "figures wide" },
    figureRow("th", [...headings, history && "History and anchor"], 2, 4),
  );
  const render = (row) =>
    figureRow(
      "td",
      [
        row.name,
        html("span", { class: rowTone(row) }, row.status),
        amount(row, "base"),
        amount(row, "head"),
        isCompared(row) && percent(rowChange(row)),
        isCompared(row) && changePlot(row, reach),
        row.trend && historyPlot(row),
      ],
      2,
      4,
    );
  const more = paged(table, rows, render, 20, 200);
  return [
    html("h2", {}, `${title} `, faint(noise)),
    html("div", { class: "card scroll" }, table, more),
  ];
}

function searchSection(search) {
  const table = html("table", { class: "figures" }, figureRow("th", ["Candidate", "Result"], 2));
  const result = (row) =>
    row.reason ? `${row.reason}: ${row.message ?? ""}` : significant(row.score);
  const render = (row) => figureRow("td", [row.name, result(row)], 2);
  const winner = search.winner ? ` won by ${search.winner}` : " has no winner";
  return folded([html("b", {}, search.name), winner], () => [
    table,
    paged(table, [...search.survivors, ...search.failures], render, 20, 200),
  ]);
}

function profileSection(profile, matches) {
  const headings = [
    "Kernel",
    "Launches",
    "GPU µs",
    "Warp instructions",
    "Registers",
    "Spills",
    "Shared",
    "Size",
  ];
  const table = html("table", { class: "figures wide" }, figureRow("th", headings));
  const render = ({
    name,
    launches,
    seconds,
    warp_instructions: instructions,
    resources: used = {},
  }) =>
    figureRow("td", [
      name,
      ...[
        launches,
        seconds && seconds * 1e6,
        instructions,
        used.registers,
        used.spill_stores,
        used.shared,
        used.size,
      ].map((value) => value != null && count(value)),
    ]);
  const more = paged(
    table,
    profile.filter((row) => matches(row.name.toLowerCase())),
    render,
    50,
    200,
  );
  return [html("h2", {}, "Profile"), html("div", { class: "card scroll" }, table, more)];
}

function measurements(report, matches) {
  const searches = (report.searches ?? []).filter((search) => matches(search.name.toLowerCase()));
  return [
    measuredSection(
      "GPU times",
      (report.timings ?? []).map(timingRow),
      "bars are 95% intervals",
      matches,
    ),
    measuredSection(
      "Benchmarks",
      report.benchmarks.results,
      "bars are the range of the samples",
      matches,
    ),
    searches.length > 0 && [
      html("h2", {}, "Tuning searches"),
      html("div", { class: "card" }, searches.map(searchSection)),
    ],
    report.profile && profileSection(report.profile, matches),
  ];
}
