// Values through time, as SVG. Whatever a plot shows can be read without a mouse.

/** A point that rests on fewer uses than this is hollow, and says so. */
const FEW_USES = 10;
const PLOT = { width: 360, height: 185, left: 44, right: 340, top: 22, bottom: 155 };
const DAY = 86400e3;
const YEAR = 365.2425 * DAY;

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity));
  return node;
}

/** Up to `most` round numbers from `low` to `high`, at least `least` apart. */
function roundNumbers(low, high, most, least = 0) {
  const power = 10 ** Math.floor(Math.log10((high - low || 1) / most));
  const step = Math.max(least, [1, 2, 5, 10, 20].map((digit) => digit * power).find((one) => (high - low) / one < most));
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, index) => +((first + index) * step).toPrecision(12));
}

/** [place, text] pairs. A date's place is in years, and a short stretch is marked in months or days. */
function timeTicks(first, last, dates) {
  const years = last - first;
  if (!dates || years >= 2) return roundNumbers(first, last, 6, years >= 2 ? 1 : 0).map((time) => [time, String(time)]);
  const [start, end] = [first, last].map((time) => (time - 1970) * YEAR);
  const days = Array.from({ length: Math.floor(end / DAY) - Math.ceil(start / DAY) + 1 }, (_, day) => new Date((Math.ceil(start / DAY) + day) * DAY));
  const marks = years > 0.25 ? days.filter((day) => day.getUTCDate() === 1) : days;
  const style = { timeZone: "UTC", year: "numeric", month: "short", day: marks === days ? "numeric" : undefined };
  return marks.filter((_, index) => index % Math.ceil(marks.length / (marks === days ? 3 : 4)) === 0)
    .map((day) => [1970 + day / YEAR, day.toLocaleDateString("en-GB", style)]);
}

function plotKey(uses, turn) {
  return [
    "A band holds 95% intervals.",
    turn ? " The dashed line best divides the earlier uses from the later. The change itself may be gradual." : "",
    uses.some((count) => count && count < FEW_USES) ? ` A hollow point rests on fewer than ${FEW_USES} uses, and gives their number.` : "",
  ];
}

/**
 * For each of the `lines` ({name, values, low, high}): its plot over the study's periods, and a table of its figures.
 * `written` writes a value that is not a plain number.
 */
function linePlots({ by, parts, dates }, uses, lines, turn, written = null) {
  const times = parts.map((part) => part.middle);
  const [first, last] = [Math.min(times[0], turn?.at ?? Infinity), Math.max(times.at(-1), turn?.at ?? -Infinity)];
  const values = lines.flatMap((line) => line.values).filter((value) => value !== null);
  const ends = lines.flatMap((line) => [...line.low, ...line.high]).filter((value) => value !== null);
  // The band of a period with few uses is cut off, or it would flatten every line.
  const room = (Math.max(0, ...values) - Math.min(0, ...values)) / 3;
  const bottom = Math.min(0, ...values, Math.max(Math.min(...ends), Math.min(...values) - room));
  const top = Math.max(0, ...values, Math.min(Math.max(...ends), Math.max(...values) + room));
  const x = (time) => PLOT.left + 8 + ((PLOT.right - PLOT.left - 16) * (time - first)) / (last - first || 1);
  const y = (value) => PLOT.bottom - (PLOT.bottom - PLOT.top) * Math.min(1, Math.max(0, (value - bottom) / (top - bottom || 1)));
  const points = (series) => series.flatMap((value, place) => (value === null ? [] : [`${x(times[place])},${y(value)}`]));
  const text = (kind, across, down, anchor, words) => shape("text", { class: kind, x: across, y: down, "text-anchor": anchor }, words);
  const rule = (kind, x1, y1, x2, y2) => shape("line", { class: kind, x1, y1, x2, y2 });

  const axes = () => [
    roundNumbers(bottom, top, 5).map((value) => [
      rule(value ? "grid" : "", PLOT.left, y(value), PLOT.right, y(value)),
      text("", PLOT.left - 5, y(value) + 4, "end", (written ?? String)(value)),
    ]),
    timeTicks(first, last, dates).map(([time, words]) => [
      rule("", x(time), PLOT.bottom, x(time), PLOT.bottom + 5),
      text("tick", x(time), PLOT.bottom + 18, x(time) + 3.3 * words.length > PLOT.width ? "end" : "middle", words),
    ]),
    turn ? [rule("turn", x(turn.at), PLOT.top - 8, x(turn.at), PLOT.bottom),
      text("turn", x(turn.at), PLOT.top - 11, x(turn.at) > PLOT.right - 20 ? "end" : "middle", turn.title)] : [],
  ];
  const point = (value, place) => (value === null ? [] : [
    shape("circle", { class: uses[place] < FEW_USES ? "few" : "", cx: x(times[place]), cy: y(value), r: 3 }),
    uses[place] < FEW_USES ? text("few", x(times[place]), y(value) - 6, "middle", String(uses[place])) : [],
  ]);
  const figures = (line) => table("findings",
    [element("th", {}, by), ["uses", "value", "interval"].map((name) => element("th", { class: "figure" }, name))],
    parts.map(({ title }, place) => [rowHeading(title), figure(whole(uses[place])),
      figure(line.values[place] === null ? "–" : (written ?? signed)(line.values[place])),
      figure(interval(line.low[place], line.high[place], written ?? signed))]));
  return lines.map((line) => [
    shape("svg", { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": `${line.name}, by ${by}. Its figures follow.` },
      shape("polygon", { points: [...points(line.high), ...points(line.low).reverse()].join(" ") }),
      axes(),
      shape("polyline", { points: points(line.values).join(" ") }),
      line.values.map(point)),
    element("details", {}, element("summary", { class: "note" }, "Figures"), figures(line)),
  ]);
}
