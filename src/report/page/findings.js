// A card for each cause, and what opens under each of its findings.

const FIRST_MEMBERS = 8;
const FIRST_MEMBERS_OF_A_KIND = 3; // of one edit or one template, which say much the same
const MOST_RELATED = 5;
const LISTING_LABELS = { source: "Source", header: "Header", ptx: "PTX", sass: "SASS" };

function findingTone({ fails, accepted, kind }) {
  return fails ? "bad" : accepted || kind === "unclear" ? "warning" : "faint";
}

function placeOf({ name, schedule, origin }) {
  const line = origin?.line ? `:${origin.line}` : "";
  return (
    (schedule && schedule !== name ? ` in ${schedule}` : "") +
    (origin ? ` at ${origin.file}${line}` : "")
  );
}

function measuresTable({ resources, counts, occupancy }) {
  const rows = [resources, counts].filter(Boolean).flatMap(({ base, head }) =>
    Object.keys(base)
      .filter((key) => key in head && (base[key] || head[key]))
      .map((key) => [key.replaceAll("_", " "), base[key], head[key], toneOf(base[key], head[key])]),
  );
  if (occupancy) {
    const [base, head] = [occupancy.base, occupancy.head].map((share) => Math.round(100 * share));
    rows.push(["occupancy, %", base, head, toneOf(head, base)]);
  }
  return html(
    "table",
    { class: "figures" },
    figureRow("th", [
      counts?.sampled && "counts are from a sample of blocks",
      "Base",
      "Head",
      "Change",
    ]),
    rows.map(([name, base, head, tone]) =>
      figureRow("td", [
        name,
        count(base),
        count(head),
        base !== head &&
          html("span", { class: tone }, base ? percent(changeOf(base, head)) : "new"),
      ]),
    ),
  );
}

function archsTable({ by_arch }) {
  const row = ({ arch, change }) => figureRow("td", [arch, withArrows(change)], 2);
  return html("table", { class: "figures" }, by_arch.map(row));
}

function unexecutedTable({ unexecuted }) {
  const row = ({ file, line, text }) =>
    figureRow("td", [file ? `${file}:${line}` : `line ${line}`, html("code", {}, text)], 2);
  return html("table", { class: "figures" }, unexecuted.map(row));
}

// The other findings of its schedule, which may be why it went wrong or slowed down.
function relatedFindings(report, finding) {
  if (!finding.schedule || !["output", "edge", "slower", "faster", "broken"].includes(finding.kind))
    return [];
  const isRelated = (other) =>
    other.schedule === finding.schedule && ["code", "schedule"].includes(other.kind);
  return report.findings.filter(isRelated).slice(0, MOST_RELATED);
}

const hasInside = (report, finding) =>
  finding.detail ||
  finding.by_arch ||
  finding.resources ||
  finding.counts ||
  document.getElementById(`details-${finding.index}`) ||
  relatedFindings(report, finding).length;

function findingInside(report, finding) {
  const details = readData(`details-${finding.index}`) ?? {};
  const detail = () => html("pre", {}, finding.detail);
  const views = details.graphs ? graphViews(details.graphs) : [];
  if (finding.unexecuted?.length) views.push(["Not reached", () => unexecutedTable(finding)]);
  for (const [key, label] of Object.entries(LISTING_LABELS))
    if (details[key]) views.push([label, () => sideBySide(details[key])]);
  if (finding.by_arch) views.push(["Architectures", () => archsTable(finding)]);
  if (details.no_sass) views.push(["SASS", () => faint(`Not shown: ${details.no_sass}.`)]);
  if (finding.detail && !details.source) views.push(["Differences", detail]);
  if (finding.resources || finding.counts)
    views.push(["Resources and counts", () => measuresTable(finding)]);
  const related = relatedFindings(report, finding).map((other, i) =>
    findingRow(report, other, { open: i === 0 }),
  );
  const complaint = details.source && details.detail_is_log;
  return [
    complaint && detail(),
    views.length > 0 && tabs(views),
    related.length > 0 && [
      html("p", { class: "faint" }, "What changed in this schedule:"),
      related,
    ],
  ];
}

function findingRow(report, finding, { open = false, terse = false, told = null }) {
  const summary = [
    html("b", {}, finding.name),
    faint(placeOf(finding)),
    finding.message !== told &&
      html("span", { class: finding.edits ? "faint" : "" }, `: ${withArrows(finding.message)}`),
  ];
  if (!hasInside(report, finding))
    return html("div", { class: "plain", tabindex: -1 }, !terse && summary);
  const fusions = finding.fusions && html("pre", {}, finding.fusions);
  return folded([terse ? "Details" : summary, fusions], () => findingInside(report, finding), open);
}

function groupCard(report, { group, members, followers }) {
  const example = report.findings[group.example];
  const alone = group.findings.length === 1;
  const isShared = !alone && group.edits.length > 0;
  const effect = example.fails ? "fails" : example.accepted ? "accepted" : "reported";
  const heading = html(
    "h3",
    {},
    html("span", { class: `kind ${findingTone(example)}` }, `${group.kind} · ${effect}`),
    withArrows(group.title),
    alone && faint(placeOf(example)),
    isShared && faint(`: ${group.remark}`),
    members.length < group.findings.length && faint(` (${count(members.length)} shown)`),
  );
  const list = html("div", { class: isShared ? "members brief" : "members" });
  const render = (finding) =>
    findingRow(report, finding, {
      open: alone && Boolean(finding.fusions),
      terse: alone,
      told: group.remark,
    });
  const more = paged(
    list,
    members,
    render,
    group.edits.length || example.template ? FIRST_MEMBERS_OF_A_KIND : FIRST_MEMBERS,
    100,
  );
  return html(
    "section",
    { class: "card group" },
    heading,
    editsTable(group.edits.map((i) => example.edits[i])),
    !isShared &&
      group.remark &&
      html("p", { class: group.edits.length ? "faint" : "" }, withArrows(group.remark)),
    group.kind === "broken" && example.detail && html("pre", {}, example.detail),
    list,
    more,
    followers.length > 0 &&
      folded(html("b", {}, group.followers), () => followers.map((own) => groupCard(report, own))),
  );
}
