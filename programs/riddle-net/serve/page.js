// Text from users and lists goes only into text nodes, never into markup.
"use strict";
const MAX_ROW_COUNT = 1000;
const getElement = (id) => document.getElementById(id);

function showStatus(text, isError = false) {
  getElement("status").textContent = text;
  getElement("status").className = isError ? "error" : "";
}

async function fetchText(path, body) {
  const token = getElement("token").value.trim();
  const response = await fetch(path, {
    method: body === undefined ? "GET" : "POST",
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    body,
  });
  getElement("sign-in").hidden = response.status !== 401;
  if (response.ok) return response.text();
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  throw new Error(response.status === 401 ? "Enter a valid token first." : error);
}

// A row is an array of cells; a cell is a string, or an array of strings with one line for each.
function fillTable(id, rows) {
  const body = getElement(id).tBodies[0];
  body.replaceChildren();
  for (const cells of rows.slice(0, MAX_ROW_COUNT)) {
    const row = body.insertRow();
    for (const cell of cells) row.insertCell().append([cell].flat().join("\n"));
  }
  getElement(id).hidden = rows.length === 0;
}

const getText = (object, key) => object[key] ?? (`${key}_base64` in object ? "(not UTF-8)" : "");
const formatCount = (count, singular, plural) => `${count.toLocaleString()} ${count === 1 ? singular : plural}`;

async function loadLists() {
  const lists = JSON.parse(await fetchText("lists")).filter((list) => "id" in list);
  fillTable("lists", lists.map((list) => [
    list.name && list.name !== list.id ? `${list.id}: ${list.name}` : list.id,
    list.kind + (list.approximate ? ", filter" : ""),
    list.entries.toLocaleString(),
    String(list.serial),
    (list.expires ?? "never") + (list.expired ? " (expired)" : ""),
  ]));
  if (lists.length === 0) throw new Error("This server has no lists yet.");
  showStatus("");
  return lists;
}

// A Bloom filter of text cannot be scanned for, so it only gets each line as a key.
const isKeysOnly = (list) => list.approximate && list.types.text;

async function queryList(list, mode, text) {
  const action = mode === "check" || isKeysOnly(list) ? "check?only=listed" : "scan";
  const lines = await fetchText(`lists/${encodeURIComponent(list.id)}/${action}`, text);
  return lines.split("\n").filter(Boolean).map((line) => ({ ...JSON.parse(line), list }));
}

function formatSource(source) {
  const attributes = Object.entries(source.attributes ?? {}).map(([name, value]) => `${name}: ${value}`);
  const details = attributes.length ? attributes.join(", ") : getText(source, "label");
  return [getText(source, "name"), details].filter(Boolean).join(" — ");
}

const formatMatchRow = (match) => [
  getText(match, "key") || getText(match, "text"),
  match.approximate ? "(probably)" : getText(match, "entry"),
  getText(match, "label"),
  match.list.id + (match.expired ? " (expired)" : ""),
  (match.sources ?? []).map(formatSource),
];

// An address is an error for a list of domains, but has been checked if another list accepted it.
function findUncheckedKeys(results, listCount) {
  const errorsByKey = new Map();
  for (const result of results.filter((result) => "error" in result)) {
    const key = getText(result, "key");
    if (!errorsByKey.has(key)) errorsByKey.set(key, { error: result.error, lists: new Set() });
    errorsByKey.get(key).lists.add(result.list);
  }
  return [...errorsByKey].filter(([, { lists }]) => lists.size === listCount).map(([key, { error }]) => [key, error]);
}

async function lookUp() {
  fillTable("matches", []);
  fillTable("unchecked", []);
  const lists = await loadLists();
  showStatus("Searching…");
  const mode = getElement("search").elements.mode.value;
  const results = (await Promise.all(lists.map((list) => queryList(list, mode, getElement("input").value)))).flat();
  const matches = results.filter((result) => result.listed || "offset" in result);
  const unchecked = findUncheckedKeys(results, lists.length);
  fillTable("matches", matches.map(formatMatchRow));
  fillTable("unchecked", unchecked);

  const joinIds = (selected) => selected.map((list) => list.id).join(", ");
  const expired = lists.filter((list) => list.expired);
  const keysOnly = mode === "scan" ? lists.filter(isKeysOnly) : [];
  const warnings = [
    unchecked.length && `${formatCount(unchecked.length, "key", "keys")} could not be checked`,
    expired.length && `expired: ${joinIds(expired)}`,
    keysOnly.length && `only whole lines were compared with ${joinIds(keysOnly)}`,
  ].filter(Boolean);
  const summary = matches.length || warnings.length ? formatCount(matches.length, "match", "matches") : "Nothing is listed.";
  const truncation = matches.length > MAX_ROW_COUNT ? [`the first ${MAX_ROW_COUNT.toLocaleString()} are shown`] : [];
  showStatus([summary, ...truncation, ...warnings].join("; "), warnings.length > 0);
}

const withErrorStatus = (action) => (event) => {
  event?.preventDefault();
  action().catch((error) => showStatus(error.message, true));
};
getElement("search").addEventListener("submit", withErrorStatus(lookUp));
getElement("sign-in").addEventListener("submit", withErrorStatus(loadLists));
withErrorStatus(loadLists)();
