// Renders the JSON in #data. Text from feeds and logs enters the page only as text nodes.
"use strict";

const ROWS_PER_PAGE = 200, MAX_BAR_COUNT = 120, MAX_FILES_SHOWN = 100;
const report = JSON.parse(document.getElementById("data").textContent);
const state = { view: "entries", sortKey: "count", isDescending: true, rowLimit: ROWS_PER_PAGE };
const select = selector => document.querySelector(selector);

function createElement(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

// A value that is not UTF-8 is in base64. Control and bidirectional characters become visible.
function getText(object, key) {
  const encoded = object[`${key}_base64`];
  const text = encoded === undefined ? object[key] ?? ""
    : new TextDecoder().decode(Uint8Array.from(atob(encoded), byte => byte.charCodeAt(0)));
  return text.replace(/[\0-\x08\n-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g,
    control => `\\u{${control.charCodeAt(0).toString(16)}}`);
}

const formatCount = count => count.toLocaleString("en-US");
const pluralize = (count, one, many) => `${formatCount(count)} ${count === 1 ? one : many}`;
const formatTime = text => text ? text.replace("T", " ").slice(0, 19) : "\u2013";
const formatSeconds = seconds => formatTime(new Date(1000 * seconds).toISOString());

function formatDuration(seconds) {
  const [size, unit] = [[86400, "day"], [3600, "hour"], [60, "minute"], [1, "second"]]
    .find(([size]) => seconds >= size);
  return seconds === size ? unit : `${seconds / size} ${unit}s`;
}

function formatSize(bytes) {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 4);
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

// Chooses bins for all of `findings`. Each finding's own width divides every larger width.
function chooseBins(findings) {
  let start = Infinity, end = 0, width = 1;
  for (const { timeline } of findings.filter(finding => finding.timeline)) {
    start = Math.min(start, timeline.start);
    end = Math.max(end, timeline.start + timeline.width * timeline.counts.length);
    width = Math.max(width, timeline.width);
  }
  if (start === Infinity) return null;
  const countBins = () => Math.ceil(end / width) - Math.floor(start / width);
  while (countBins() > MAX_BAR_COUNT)
    width = [5, 15, 60, 300, 900, 1800, 3600, 10800].find(next => next > width) ?? 2 * width;
  return { start: start - start % width, width, count: countBins() };
}

function createBars(findings, bins) {
  const counts = new Array(bins.count).fill(0);
  for (const { timeline } of findings)
    timeline?.counts.forEach((count, index) => {
      counts[Math.floor((timeline.start + index * timeline.width - bins.start) / bins.width)] += count;
    });
  const maxCount = Math.max(...counts);
  const bars = counts.map((count, index) => {
    const bar = createElement("span", "");
    bar.style.height = count ? `max(2px, ${100 * count / maxCount}%)` : "0";
    bar.title = `${formatSeconds(bins.start + index * bins.width)}: ${pluralize(count, "match", "matches")}`;
    return bar;
  });
  return { bars, maxCount };
}

function renderTimeline(findings, bins) {
  select("#timeline").hidden = !bins;
  if (!bins) return;
  const { bars, maxCount } = createBars(findings, bins);
  select("#bars").replaceChildren(...bars);
  select("#scale").textContent = formatCount(maxCount);
  select("#timeline-unit").textContent = `per ${formatDuration(bins.width)}, UTC`;
  select("#axis").replaceChildren(...[0, 0.5, 1].map(fraction => createElement("span", "",
    formatSeconds(bins.start + Math.floor(fraction * bins.count * bins.width)))));
}

function formatSource(source) {
  return [getText(source, "name"), getText(source, "label")].filter(Boolean).join(": ");
}

function createDetails(finding) {
  const cell = createElement("td", "");
  const addSection = (title, items) => items.length && cell.append(createElement("h3", "", title), ...items);
  cell.colSpan = 7;
  addSection("Sample lines", finding.samples.map(sample => createElement("div", "sample code",
    createElement("div", "muted", `${getText(finding.files[sample.file], "path")}:${sample.line_number}`),
    getText(sample, "before"), createElement("mark", "", getText(sample, "text")), getText(sample, "after"))));
  addSection("Files", finding.files.slice(0, MAX_FILES_SHOWN).map(file => createElement("div", "code",
    getText(file, "path"), createElement("span", "muted", `  ${pluralize(file.count, "match", "matches")}`))));
  if (finding.files.length > MAX_FILES_SHOWN)
    cell.append(createElement("div", "muted", `and ${formatCount(finding.files.length - MAX_FILES_SHOWN)} more`));
  addSection("Attributes", finding.sources.flatMap(source => Object.keys(source.attributes ?? {}).map(key =>
    createElement("div", "code", createElement("span", "muted", `${getText(source, "name")}  ${key}: `),
      getText(source.attributes, key)))));
  if (finding.undated)
    addSection("Without a timestamp", [pluralize(finding.undated, "match", "matches")]);
  return createElement("tr", "details", cell);
}

function createRow(finding, bins) {
  const toggle = createElement("button", "code", finding.entry);
  const row = createElement("tr", "finding",
    createElement("td", "", toggle),
    createElement("td", "", ...finding.sourceNames.map(name => createElement("span", "source", name))),
    createElement("td", "number", formatCount(finding.count)),
    createElement("td", "number", formatCount(finding.fileCount)),
    createElement("td", "time", formatTime(finding.first_seen)),
    createElement("td", "time", formatTime(finding.last_seen)),
    createElement("td", "", finding.timeline ? createElement("div", "spark", ...createBars([finding], bins).bars) : ""));
  toggle.ariaExpanded = "false";
  row.addEventListener("click", () => {
    if (String(getSelection())) return;
    const wasExpanded = toggle.ariaExpanded === "true";
    toggle.ariaExpanded = String(!wasExpanded);
    if (wasExpanded) row.nextSibling.remove();
    else row.after(createDetails(finding));
  });
  return row;
}

// Findings without a value sort last in both directions.
function compareFindings(first, second) {
  const a = first[state.sortKey], b = second[state.sortKey];
  if (a === null || b === null) return (a === null) - (b === null);
  return ((a > b) - (a < b)) * (state.isDescending ? -1 : 1);
}

function renderFindings() {
  const terms = select("#filter").value.toLowerCase().split(/\s+/);
  const findings = report[state.view]
    .filter(finding => terms.every(term => finding.searchText.includes(term))).sort(compareFindings);
  const bins = chooseBins(findings), hiddenCount = findings.length - state.rowLimit;
  renderTimeline(findings, bins);
  select("#findings tbody").replaceChildren(...findings.slice(0, state.rowLimit).map(finding => createRow(finding, bins)));
  select("#empty").hidden = findings.length > 0;
  select("#empty").textContent = report[state.view].length ? "Nothing matches the filter." : "None.";
  select("#more").hidden = hiddenCount <= 0;
  select("#more").textContent = `Show more (${formatCount(hiddenCount)} left)`;
  for (const tab of document.querySelectorAll("[role=tab]"))
    tab.ariaSelected = String(tab.dataset.view === state.view);
  for (const header of document.querySelectorAll("th[data-key]"))
    header.ariaSort = header.dataset.key !== state.sortKey ? null : state.isDescending ? "descending" : "ascending";
}

function updateState(changes) {
  Object.assign(state, { rowLimit: ROWS_PER_PAGE }, changes);
  renderFindings();
}

function renderSummary() {
  const { totals } = report, joinPaths = items => items.map(item => getText(item, "path")).join(", ");
  select("#headline").textContent = totals.entries
    ? `${pluralize(totals.entries, "listed entry", "listed entries")} found`
    : totals.unread ? "No match, but the search is incomplete" : "No listed entry found";
  select("#scope").textContent = `${joinPaths(report.inputs)}, searched for ${joinPaths(report.lists)}`;
  for (const [name, value, isAlert] of [
    ["Matches", formatCount(totals.matches)], ["Suppressed", formatCount(totals.suppressed)],
    ["Files searched", formatCount(totals.files)], ["Data searched", formatSize(totals.bytes)],
    ["Not searched", formatCount(totals.unread), totals.unread > 0],
  ])
    select("#totals").append(createElement("div", isAlert ? "alert" : "", createElement("dt", "", name), createElement("dd", "", value)));
  select("#unread").hidden = !report.unread.length;
  for (const item of report.unread)
    select("#unread tbody").append(createElement("tr", "",
      createElement("td", "code", getText(item, "path")), createElement("td", "", getText(item, "reason"))));
  select("[data-view=entries]").textContent = `Found (${formatCount(report.entries.length)})`;
  select("[data-view=suppressed]").textContent = `Suppressed (${formatCount(report.suppressed.length)})`;
  for (const note of [...report.assumptions.map(item => item.text), `Written by Riddle ${report.version} at ${formatTime(report.created)} UTC.`])
    select("#notes").append(createElement("li", "", note));
}

for (const finding of [...report.entries, ...report.suppressed]) {
  finding.entry = getText(finding, "entry");
  finding.sourceNames = [...new Set(finding.sources.map(formatSource))].filter(Boolean);
  finding.sourceText = finding.sourceNames.join(" ");
  finding.fileCount = finding.files.length;
  finding.searchText = [finding.entry, finding.sourceText, ...finding.files.map(file => getText(file, "path"))].join(" ").toLowerCase();
}
for (const tab of document.querySelectorAll("[role=tab]"))
  tab.addEventListener("click", () => updateState({ view: tab.dataset.view }));
for (const header of document.querySelectorAll("th[data-key]"))
  header.addEventListener("click", () => updateState({
    sortKey: header.dataset.key,
    isDescending: header.dataset.key === state.sortKey ? !state.isDescending : header.classList.contains("number"),
  }));
select("#filter").addEventListener("input", () => updateState({}));
select("#more").addEventListener("click", () => updateState({ rowLimit: 5 * state.rowLimit }));
renderSummary();
renderFindings();
