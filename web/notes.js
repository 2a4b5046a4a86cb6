// What a reader should know before trusting the figures: notes, losses and how they were sampled.
import { card, definitions, div, el } from "./dom.js";
import { columnTitle } from "./names.js";
import { counted, duration, percent, scaled } from "./numerals.js";
import { rowName } from "./rows.js";

/** @param {Recording} recording */
function listLosses({ report: { facts, process_cpu: process, live_heap }, measures }) {
  const lost = Number(facts["count.lost_samples"]);
  const folds = Number(facts["count.folds"]);
  const gaps = measures.flatMap(({ column, total, unknowns }) =>
    (unknowns ?? []).map(
      (row) =>
        `${columnTitle(column)}: ${percent(row.value, total.value)} has an incomplete stack, marked ${rowName(row)}.`,
    ),
  );
  return [
    lost > 0 && `${counted(lost, "sample")} had no room for a stack, marked [lost].`,
    folds > 0 &&
      `The memory cap was reached ${counted(folds, "time")}, and rare stacks were folded.`,
    process?.throttled_periods &&
      `The container was throttled in ${percent(process.throttled_periods, process.periods ?? 0)} of its periods, for ${duration(process.throttled_nanos ?? 0)}.`,
    live_heap?.predating_bytes &&
      `Up to ${scaled(live_heap.predating_bytes, "bytes")} of the heap predates the recording, which cannot name its sites.`,
    ...gaps,
  ].flatMap((loss) => loss || []);
}

/** @param {Recording} recording */
export function notesCard(recording) {
  const notes = [...recording.report.notes, ...listLosses(recording)];
  const list = el("ul", { class: "notes" }, ...notes.map((note) => el("li", {}, note)));
  return card(
    "Notes and losses",
    null,
    div(
      "body",
      notes.length ? list : el("p", { class: "muted" }, "The recording reports no loss."),
    ),
  );
}

/** @param {Recording} recording */
export function samplingCard({ report: { facts }, measures }) {
  const intervals = new Map([
    ["alloc_space", facts.alloc_interval_bytes],
    ["cpu", facts.cpu_interval_nanos],
  ]);
  /** @type {[string, Child][]} */
  const samples = measures.map(({ column, unit, total }) => {
    const interval = Number(intervals.get(column));
    const spacing = interval ? `, one for every ${scaled(interval, unit)} on average` : "";
    return [
      columnTitle(column),
      total.samples !== null && counted(total.samples, "sample") + spacing,
    ];
  });
  /** @type {(key: string, unit: string) => Child} */
  const figure = (key, unit) => Number(facts[key]) > 0 && scaled(Number(facts[key]), unit);
  samples.push(
    ["CPU for allocation samples", figure("count.alloc_cost_nanos", "nanoseconds")],
    ["CPU in the agent's threads", figure("count.agent_cpu_nanos", "nanoseconds")],
    ["The agent's memory at most", figure("memory_peak_bytes", "bytes")],
  );
  const all = Object.entries(facts);
  return card(
    "Sampling",
    null,
    div(
      "body",
      definitions(samples),
      el(
        "p",
        { class: "muted" },
        "Errors and whiskers are 95% confidence intervals, and ~ marks a rough estimate. Exact figures come from counters.",
      ),
      all.length > 0 &&
        el("details", {}, el("summary", {}, "All facts of the recording"), definitions(all)),
    ),
  );
}
