"use strict";
// Text from the run reaches the page only through `textContent`.

/**
 * @template T
 * @typedef {[at: number, removed: number, added: T[]]} Edit
 */
/**
 * @typedef {[text: string, op: number]} Line
 * @typedef {[file: string, line: number] | null} Place
 * @typedef {[life: number, size: number, isConsumed: boolean]} Mention
 * @typedef {{name: string, place: Place, inputs: Mention[], outputs: Mention[], micros: number, failure: ?string,
 *            parts: [number, Edit<Line>][], order: ?Edit<number>}} Step
 * @typedef {{name: string, contents: [number, number[]][], stale: ?number}} Life
 * @typedef {{title: string, text: string, step: number}} Finding
 * @typedef {{text: string, mark: string, kind: string, click?: () => void}} Row
 */

const ROW_HEIGHT = 18;
const MOST_HANDLES = 60;
const MOST_FINDINGS = 200;

/** @type {(id: string) => HTMLElement} */
const byId = (id) => document.getElementById(id);
/** @type {{files: Record<string, string>, steps: Step[], lives: Life[], findings: Finding[]}} */
const run = JSON.parse(byId("data").textContent);
const files = new Map(Object.entries(run.files).map(([name, text]) => [name, text.split(/\r?\n/)]));

/** @type {Map<number, Line[]>} The payload's text after step `now`, in parts. */
const parts = new Map();
/** @type {number[]} */
const order = [];
/** @type {{list: any[], at: number, count: number, removed: any[]}[][]} What takes each applied step back. */
const undo = [];
let now = -1;
let chosen = -1;

/** @type {number[][]} For each handle, the steps that use it. */
const uses = run.lives.map(() => []);
/** @type {Map<string, number[]>} */
const stepsAt = new Map();
run.steps.forEach((step, index) => {
  step.inputs.forEach(([life]) => uses[life]?.push(index));
  const key = String(step.place);
  stepsAt.has(key) ? stepsAt.get(key).push(index) : stepsAt.set(key, [index]);
});

/** @type {(tag: string, className?: string, text?: string) => HTMLElement} */
const element = (tag, className = "", textContent = "") => Object.assign(document.createElement(tag), { className, textContent });

/** `Array.splice`, for more items than a call can take. @type {<T>(list: T[], edit: Edit<T>) => T[]} */
function splice(list, [at, count, added]) {
  const rest = list.splice(at);
  for (const item of added.concat(rest.slice(count))) list.push(item);
  return rest.slice(0, count);
}

/** @param {number} target */
function moveTo(target) {
  for (; now > target; now--) {
    undo.pop().reverse().forEach(({ list, at, count, removed }) => splice(list, [at, count, removed]));
  }
  while (now < target) {
    const step = run.steps[++now];
    const edits = step.parts.map(([part, edit]) => [parts.get(part) ?? parts.set(part, []).get(part), edit]);
    if (step.order) edits.push([order, step.order]);
    undo.push(edits.map(([list, edit]) => ({ list, at: edit[0], count: edit[2].length, removed: splice(list, edit) })));
  }
}

/** Only the rows in view are elements. @type {(pane: HTMLElement, rows: Row[], focus: number) => void} */
function showRows(pane, rows, focus) {
  const sheet = element("div");
  sheet.style.height = `${rows.length * ROW_HEIGHT}px`;
  const top = pane.scrollTop;
  pane.replaceChildren(sheet);
  const isInView = focus < 0 || (focus * ROW_HEIGHT >= top && (focus + 3) * ROW_HEIGHT < top + pane.clientHeight);
  pane.scrollTop = isInView ? top : focus * ROW_HEIGHT - pane.clientHeight / 3;
  pane.onscroll = () => {
    const first = Math.floor(pane.scrollTop / ROW_HEIGHT);
    sheet.style.paddingTop = `${first * ROW_HEIGHT}px`;
    sheet.replaceChildren(...rows.slice(first, first + innerHeight / ROW_HEIGHT).map(({ text, mark, kind, click }) => {
      const row = Object.assign(element("div", `row ${kind}`, text), { onclick: click });
      row.dataset.mark = mark;
      return row;
    }));
  };
  pane.onscroll();
}

function showScript() {
  const [file, line] = run.steps[now].place ?? run.steps[1]?.place ?? ["Script", 0];
  byId("file").textContent = file;
  const rows = (files.get(file) ?? []).map((text, index) => {
    const steps = stepsAt.get(String([file, index + 1]));
    const kind = !steps ? "" : now > 0 && index + 1 === line ? "ran current" : "ran";
    return { text, mark: String(index + 1), kind, click: steps && (() => show(steps.find((step) => step > now) ?? steps[0])) };
  });
  showRows(byId("script"), rows, line - 1);
}

/** @type {(life: Life) => boolean} */
const isStale = (life) => life.stale !== null && life.stale <= now;

function showPayload() {
  const life = run.lives[chosen];
  const lit = new Set(life && !isStale(life) ? life.contents.findLast(([from]) => from <= now)?.[1] : []);
  const edits = new Map(now > 0 ? undo[now].map((edit) => [edit.list, edit]) : []);
  /** @type {Row[]} */
  const rows = [];
  const add = ([text, op], mark, kind) => rows.push({ text, mark, kind: lit.has(op) && mark !== "−" ? "lit" : kind });
  const listed = new Set(order);
  const gone = run.steps[now].parts.map(([part]) => part).filter((part) => !listed.has(part));
  for (const lines of order.concat(gone).map((part) => parts.get(part) ?? [])) {
    const { at, count, removed } = edits.get(lines) ?? { at: 0, count: 0, removed: [] };
    const added = lines.slice(at, at + count);
    const [before, after] = [removed, added].map((side) => new Set(side.map(([text]) => text)));
    lines.slice(0, at).forEach((line) => add(line, "", ""));
    removed.filter(([text]) => !after.has(text)).forEach((line) => add(line, "−", "removed"));
    added.forEach((line) => (before.has(line[0]) ? add(line, "", "") : add(line, "+", "added")));
    lines.slice(at + count).forEach((line) => add(line, "", ""));
  }
  const firstLit = rows.findIndex((row) => row.kind === "lit");
  showRows(byId("payload"), rows, firstLit >= 0 ? firstLit : rows.findIndex((row) => row.kind));
}

/** @type {(kind: string, from: number, to?: number) => HTMLElement} */
function stretch(kind, from, to = from) {
  const bar = element("span", kind);
  Object.assign(bar.style, { left: `${(100 * from) / run.steps.length}%`, width: `${(100 * (to - from)) / run.steps.length}%` });
  return bar;
}

/** The handles of this step come first, then those bound most lately. */
function showHandles() {
  const { inputs, outputs } = run.steps[now];
  const bound = run.lives.flatMap((life, index) => (life.contents[0][0] <= now ? [index] : [])).slice(-MOST_HANDLES);
  const shown = new Set([...inputs, ...outputs].map(([life]) => life).concat(bound.reverse()));
  byId("handles").replaceChildren(...[...shown].map((index) => {
    const life = run.lives[index];
    const [born, end] = [life.contents[0][0], life.stale ?? uses[index].at(-1) ?? life.contents[0][0]];
    const state = isStale(life) ? `stale since step ${life.stale}` : `bound at step ${born}`;
    const row = element("div", index === chosen ? "handle lit" : "handle");
    const track = element("span", "track");
    track.append(stretch("live", born, end), ...uses[index].slice(0, MOST_HANDLES).map((use) => stretch("use", use)));
    if (life.stale !== null) track.append(stretch("stale", life.stale, run.steps.length));
    track.append(stretch("now", now));
    row.append(element("span", "", `${life.name}  ${state}`), track);
    row.onclick = () => {
      chosen = chosen === index ? -1 : index;
      show(now);
    };
    return row;
  }));
}

/** @param {number} target */
function show(target) {
  moveTo(Math.max(0, Math.min(target, run.steps.length - 1)));
  const step = run.steps[now];
  /** @type {(mentions: Mention[]) => string} */
  const list = (mentions) => mentions.map(([life, size, gone]) => ` ${run.lives[life].name}[${size}]${gone ? " (consumed)" : ""}`).join("");
  const outcome = (step.outputs.length ? ` →${list(step.outputs)}` : "") + (step.failure ? `; failed: ${step.failure}` : "");
  byId("summary").textContent = `${now}/${run.steps.length - 1} ${step.name}${list(step.inputs)}${outcome}${step.micros ? `; ${step.micros} µs` : ""}`;
  byId("slider").value = now;
  showScript();
  showPayload();
  showHandles();
}

const findings = run.findings.slice(0, MOST_FINDINGS);
const worst = findings.find((finding) => finding.title.startsWith("error")) ?? findings[0];
byId("findings").append(...findings.map((finding) => {
  const details = Object.assign(element("details"), { open: finding === worst });
  details.append(Object.assign(element("summary", "", finding.title), { onclick: () => show(finding.step) }), element("pre", "", finding.text));
  return details;
}));
Object.assign(byId("slider"), { max: run.steps.length - 1, oninput: (event) => show(Number(event.target.value)) });
byId("back").onclick = () => show(now - 1);
byId("next").onclick = () => show(now + 1);
onkeydown = (event) => {
  const target = { ArrowLeft: now - 1, ArrowRight: now + 1, Home: 0, End: Infinity }[event.key];
  if (target === undefined) return;
  event.preventDefault();
  show(target);
};
show(worst?.step ?? 0);
