// Draws the report from the JSON that html.go puts in the page. All text goes
// in as text nodes, so nothing that a target said can become markup.
/// <reference lib="es2024" />
/// <reference lib="dom" />
/// <reference lib="dom.iterable" />

/**
 * @typedef {{turn?: string, service?: string, name?: string, detail?: string, key?: string, outcome?: string,
 *   shape: string, effect?: boolean, again?: boolean, faulted?: boolean, blamed?: boolean}} Step
 * @typedef {{code: string, message: string, notes: [string, string][]}} Finding
 * @typedef {{id: string, link: string, label: string, place: string, kind: string, when: string, rerun: string,
 *   findings?: Finding[], steps?: (Step | number)[], stderr?: string}} Case
 * @typedef {{label: string, message: string, extent: string, link?: string}} Cause
 * @typedef {{title: string, place: string, label: string, causes: Cause[], cases: Case[]}} Suite
 * @typedef {{outcome: string, totals: string, kinds: string[], omissions: [string, string][], suites: Suite[]}} Report
 */

/** @param {string} id */
const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** @type {Report} */
const report = JSON.parse(byId("data").textContent ?? "");
const everyCase = report.suites.flatMap((suite) => suite.cases);
// A step is written out where it first appears, and from then on is its number among those.
const everyStep = everyCase.flatMap((each) => each.steps ?? []).filter((step) => typeof step !== "number");
const worstFirst = ["unsafe", "missing", "error", "inconclusive", "expected", "safe"];
/** @type {Record<string, string>} */
const signs = { unsafe: "✕", error: "!", inconclusive: "?", expected: "✕", safe: "✓", killed: "✖", timed_out: "✖", failed: "■", success: "✓", gap: "" };
const cases = new Map(report.suites.flatMap((suite) => suite.cases.map((each) => [each.link, { suite, each }])));
/** The cases that the filters let through. @type {Case[]} */
let listed = [];
/** @type {Case | undefined} */
let chosen;

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

/** @param {Case | undefined} each */
const stepsOf = (each) => (each?.steps ?? []).map((step) => (typeof step === "number" ? everyStep[step] : step));
/** @param {string} label */
const badge = (label) => el("span", { class: `badge ${label}` }, label);
/** @param {string} text */
const faint = (text) => el("span", { class: "faint" }, text);
/** @param {string} link */
const href = (link) => `#${encodeURI(link)}`;
/** @param {Case[]} some */
const worstOf = (some) => some.reduce((a, b) => (worstFirst.indexOf(b.label) < worstFirst.indexOf(a.label) ? b : a));
/** @param {[string, Node | string][]} pairs */
const definitions = (pairs) => el("dl", {}, ...pairs.flatMap(([term, text]) => [el("dt", {}, term), el("dd", {}, text)]));

/**
 * Draws a long list a page at a time, which keeps a large report quick.
 * @template T
 * @param {HTMLElement} parent
 * @param {T[]} items
 * @param {number} size
 * @param {(item: T) => Node} draw
 * @returns {HTMLElement} the button that draws more
 */
function paged(parent, items, size, draw) {
  const button = el("button");
  let drawn = 0;
  button.onclick = () => {
    parent.append(...items.slice(drawn, (drawn += size)).map(draw));
    button.textContent = `Show more (${items.length - drawn} left)`;
    button.hidden = drawn >= items.length;
  };
  button.click();
  return button;
}

/** @param {Case[]} some the cases of one place and kind of fault */
function drawCell(some) {
  if (some.length === 0) return el("td");
  const worst = worstOf(some);
  const alike = some.filter((each) => each.label === worst.label).length;
  const words = `${worst.kind} at ${worst.place}: ${alike} of ${some.length} ${worst.label}`;
  const count = alike < some.length ? `${alike}/${some.length}` : `${alike}`;
  const link = el("a", { class: `cell ${worst.label}`, href: href(worst.link), title: words, "aria-label": words }, `${signs[worst.label]} ${count}`);
  return el("td", {}, link);
}

/**
 * @param {Case[]} some
 * @param {Case | undefined} baseline whose calls give the rows their order
 */
function drawGrid(some, baseline) {
  const rowsAtOnce = 40;
  const kinds = report.kinds.filter((kind) => some.some((each) => each.kind === kind));
  const calls = stepsOf(baseline).map((step) => step.name);
  /** @param {Case[]} row */
  const rank = (row) => calls.indexOf(row[0].place.replace(/ #\d+$/, "")) + 1 || calls.length + 1;
  const rows = [...Map.groupBy(some, (each) => each.place).values()].sort((a, b) => rank(a) - rank(b));
  if (rows.length > rowsAtOnce) rows.sort((a, b) => worstFirst.indexOf(worstOf(a).label) - worstFirst.indexOf(worstOf(b).label));
  const body = el("tbody");
  const more = paged(body, rows, rowsAtOnce, (row) =>
    el("tr", {}, el("th", { scope: "row" }, row[0].place), ...kinds.map((kind) => drawCell(row.filter((each) => each.kind === kind)))));
  const head = el("tr", {}, el("td"), ...kinds.map((kind) => el("th", { scope: "col" }, kind.replace("_", "_\n"))));
  return [el("table", {}, el("thead", {}, head), body), more];
}

/** @param {{suite: Suite, some: Case[]}} shown */
function drawSuite({ suite, some }) {
  const baseline = suite.cases.find((each) => !each.kind);
  const faulted = some.filter((each) => each.kind);
  const causes = el("ul");
  const more = paged(causes, suite.causes, 8, (cause) =>
    el("li", {}, el("p", {}, cause.link ? el("a", { href: href(cause.link) }, cause.message) : cause.message, " ", faint(cause.extent))));
  return el("section", {},
    el("h2", {}, badge(suite.label), suite.title),
    el("p", {}, faint(`${suite.place} `), baseline ? el("a", { href: href(baseline.link) }, "baseline") : ""),
    causes, more, ...(faulted.length > 0 ? drawGrid(faulted, baseline) : []));
}

function drawSuites() {
  const [words, label, kind] = [byId("search").value.toLowerCase(), byId("verdict").value, byId("kind").value];
  /** @type {(suite: Suite, each: Case) => boolean} */
  const wanted = (suite, each) =>
    (!label || each.label === label) && (!kind || each.when.includes(`(${kind}`)) &&
    (!words || [suite.title, each.id, each.place, ...(each.findings ?? []).map((f) => `${f.code} ${f.message}`)].join(" ").toLowerCase().includes(words));
  const shown = report.suites
    .map((suite) => ({ suite, some: suite.cases.filter((each) => wanted(suite, each)) }))
    .filter(({ some }) => some.length > 0 || !(words || label || kind));
  listed = shown.flatMap(({ some }) => some);
  const sections = el("div", {}, shown.length > 0 ? "" : "No case matches.");
  byId("suites").replaceChildren(sections, paged(sections, shown, 20, drawSuite));
  markChosen();
}

/**
 * @param {Step} step
 * @returns {HTMLElement[]} what stands between the lanes
 */
function drawMarks(step) {
  if (!step.name) return [el("span", { class: "end" }, el("b", {}, signs[step.shape] ?? ""), step.outcome ?? "")];
  const words = ` ${step.detail ?? ""}${step.key ? `  key ${step.key}` : ""}`;
  const arrives = step.shape !== "withheld" && step.shape !== "in_flight";
  const marks = [
    el("code", { class: "call", title: step.name + words }, el("b", {}, step.name), faint(words)),
    el("span", { class: arrives ? "arrow" : "arrow cut" }),
  ];
  if (arrives && step.shape !== "landed") marks.push(el("span", { class: step.shape === "lost" ? "arrow reply cut" : "arrow reply" }));
  if (step.effect) marks.push(el("span", { class: "dot" }));
  return marks;
}

/** @param {Step[]} steps */
function drawTimeline(steps) {
  const lanes = ["target", ...new Set(steps.flatMap((step) => step.service ?? []))];
  /** @param {number} lane */
  const at = (lane) => `${(100 * lane) / Math.max(lanes.length - 1, 1)}%`;
  /** @type {(kinds: string, turn: string, marks: HTMLElement[], outcome: string) => HTMLElement} */
  const row = (kinds, turn, marks, outcome) =>
    el("li", { class: `step ${kinds}` }, el("span", { class: "turn" }, turn), el("div", { class: "lanes" }, ...marks), el("span", { class: "outcome" }, outcome));
  const heads = lanes.map((name, i) => el("span", { class: "head", style: `left:${at(i)}` }, name));
  return el("ol", { class: "timeline" }, row("heads", "", heads, ""), ...steps.map((step, i) => {
    const traits = Object.entries({ ending: !step.name, effect: step.effect, again: step.again, faulted: step.faulted, blamed: step.blamed });
    const kinds = [step.shape, ...traits.filter(([, holds]) => holds).map(([name]) => name)].join(" ");
    const lines = lanes.map((_, lane) => el("span", { class: "lane", style: `left:${at(lane)}` }));
    const turn = step.turn === steps[i - 1]?.turn ? "" : (step.turn ?? "");
    const drawn = row(kinds, turn, [...lines, ...drawMarks(step)], step.name ? (step.outcome ?? "") : "");
    const lane = lanes.indexOf(step.service ?? "", 1);
    drawn.style.setProperty("--at", at(lane));
    drawn.style.setProperty("--cut", at(lane - 0.4));
    return drawn;
  }));
}

/** @param {Case} each */
const drawVariant = (each) => el("li", {}, badge(each.label), el("a", { href: href(each.link) }, el("code", {}, each.id)));

/**
 * @param {Suite} suite
 * @param {Case} each
 */
function drawCase(suite, each) {
  const findings = each.findings ?? [];
  const others = suite.cases.filter((other) => other !== each && other.place === each.place && other.kind === each.kind);
  const variants = el("ul", { class: "variants" });
  byId("case").replaceChildren(
    el("p", {}, faint(suite.title)),
    el("h2", {}, badge(each.label), findings[0]?.message ?? "Nothing happened twice or went missing"),
    el("p", {}, each.when),
    each.steps ? drawTimeline(stepsOf(each)) : el("p", {}, faint("The trace was not kept.")),
    ...findings.flatMap((finding, i) => [i > 0 ? el("h3", {}, finding.message) : "", definitions(finding.code ? [["Finding", finding.code], ...finding.notes] : finding.notes)]),
    el("h3", {}, "Rerun"), el("pre", {}, each.rerun),
    ...(each.stderr ? [el("h3", {}, "The target's stderr"), el("pre", {}, each.stderr)] : []),
    ...(others.length > 0 ? [el("h3", {}, "Other cases of this fault and place"), variants, paged(variants, others, 20, drawVariant)] : []));
}

function markChosen() {
  for (const cell of document.querySelectorAll(".cell")) {
    if (chosen && cell.getAttribute("href") === href(chosen.link)) cell.setAttribute("aria-current", "true");
    else cell.removeAttribute("aria-current");
  }
}

function openLinkedCase() {
  const opening = report.suites.flatMap((suite) => suite.causes).find((cause) => cause.link)?.link ?? listed[0]?.link;
  const found = cases.get([...cases.keys()].find((link) => href(link) === location.hash) ?? opening);
  if (!found) return;
  chosen = found.each;
  drawCase(found.suite, found.each);
  markChosen();
}

/**
 * Moves to the nearest cell that has cases.
 * @param {HTMLTableCellElement} from
 * @param {[number, number]} direction
 */
function moveInGrid(from, [down, right]) {
  const row = /** @type {HTMLTableRowElement} */ (from.parentElement);
  for (let by = 1; ; by++) {
    const cell = row.closest("table")?.rows[row.rowIndex + by * down]?.cells[from.cellIndex + by * right];
    const link = cell?.querySelector("a");
    if (!cell || link) return link?.focus();
  }
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const target = /** @type {HTMLElement} */ (event.target);
  if (target.closest("search") || event.ctrlKey || event.metaKey || event.altKey) return;
  /** @type {Record<string, [number, number]>} */
  const directions = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };
  const cell = target.closest("td");
  if (cell && event.key in directions) moveInGrid(cell, directions[event.key]);
  else if (event.key === "/") byId("search").focus();
  else if (event.key === "j" || event.key === "k") {
    const next = listed[listed.findIndex((each) => each === chosen) + (event.key === "j" ? 1 : -1)];
    if (next) location.hash = href(next.link);
  } else return;
  event.preventDefault();
}

byId("summary").replaceChildren(badge(report.outcome), report.totals);
byId("omissions").append(definitions(report.omissions.map(([label, text]) => [label, faint(text)])));
byId("verdict").append(...worstFirst.filter((label) => everyCase.some((each) => each.label === label)).map((label) => el("option", {}, label)));
byId("kind").append(...report.kinds.filter((kind) => everyCase.some((each) => each.when.includes(`(${kind}`))).map((kind) => el("option", {}, kind)));
addEventListener("input", drawSuites);
addEventListener("hashchange", openLinkedCase);
addEventListener("keydown", onKey);
drawSuites();
openLinkedCase();
