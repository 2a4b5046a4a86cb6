// The sites whose surviving bytes keep growing, or why none is named.
import { areaChart, highestOf } from "./chart.js";
import { card, div, el, span } from "./dom.js";
import { UNKNOWN_NAME, codeName } from "./names.js";
import { duration, rate, scaled } from "./numerals.js";
import { focusLink, originOf } from "./rows.js";
import { plainTable, titledCell } from "./table.js";
import { NANOS_PER_MILLI } from "./timeline.js";

/** @param {string} hue @param {string} title @param {string} text */
function banner(hue, title, text) {
  return el(
    "section",
    { class: `card banner ${hue}`, "aria-label": title },
    span("dot"),
    el("h2", {}, title),
    span("muted", text),
  );
}

/** @param {ProfileReport} report */
export function outOfMemoryBanner({ facts }) {
  const words = facts["live.out_of_memory"];
  return words && banner("hue-more alarm", "The JVM ran out of memory", words);
}

/** @param {ProfileReport} report */
export function offHeapBanners({ live_heap }) {
  return Object.entries(live_heap?.off_heap_growth ?? {}).map(
    ([place, { per_second, since_millis }]) => {
      const text = `+${rate(per_second, "bytes")} from ${duration(since_millis * NANOS_PER_MILLI)}`;
      return banner("hue-more alarm", `Memory off the heap keeps growing: ${place}`, text);
    },
  );
}

/** @param {number[]} millis @param {(number | null)[]} values */
function spark(millis, values) {
  return div("spark", areaChart(millis, [{ style: "", values }], highestOf(values)));
}

/** @param {Recording} recording */
export function leaksCard({
  report: { leaks, live_heap, facts },
  history: { millis, leak_levels },
}) {
  if (!leaks || !live_heap) return null;
  if (!leaks.length) {
    return live_heap.can_show_trend
      ? banner(
          "hue-live",
          "No leak suspects",
          `No site's surviving bytes keep growing${facts.filter ? " among the filtered samples" : ""}.`,
        )
      : banner(
          "hue-other",
          "Too early to tell of leaks",
          "The run has had too few collections to show a trend, which takes six.",
        );
  }
  /** @param {Leak} leak */
  const name = (leak) => {
    const href = focusLink("inuse_space", leak.method ?? "", true);
    return titledCell(originOf(leak), el("a", { href }, codeName(leak.method || UNKNOWN_NAME)));
  };
  /** @type {Column<Leak>[]} */
  const columns = [
    { id: "name", title: "Site", style: "name", cell: name },
    {
      id: "trend",
      title: "Surviving bytes",
      style: "trend",
      cell: (leak) => spark(millis, leak_levels[leaks.indexOf(leak)]),
    },
    {
      id: "growth",
      title: "Growth",
      style: "figure",
      cell: (leak) => el("strong", {}, `+${rate(leak.per_second, "bytes")}`),
    },
    { id: "bytes", title: "Live", style: "figure", cell: (leak) => scaled(leak.value, "bytes") },
    {
      id: "since",
      title: "Growing from",
      style: "figure error",
      cell: (leak) => duration(leak.since_millis * NANOS_PER_MILLI),
    },
  ];
  const element = card(
    "Leak suspects",
    span("muted", "Sites whose surviving bytes keep growing"),
    plainTable("Leak suspects", columns, leaks),
  );
  element.classList.add("hue-more", "alarm");
  return element;
}
