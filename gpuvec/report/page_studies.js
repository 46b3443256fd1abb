// Group comparisons and trends that the builder included. included.py describes their data.

const studyTitle = ({ kind, by }) => (kind === "trend" ? `Change by ${by}` : `Differences by ${by}`);
const studyAddress = (study, word) => address(word === undefined ? { study } : { study, of: word });
const chance = (p) => (p === null ? "–" : p < 0.001 ? "<0.001" : p.toFixed(3));
const interval = (low, high) => (low === null || high === null ? "" : `[${fixed(low, 2)}, ${fixed(high, 2)}]`);

/** For a word's own view: the studies that tested it. */
function studyLinks(word) {
  const links = data.studies.flatMap((study, index) => (study.words.some((tested) => tested.word === word)
    ? [element("a", { href: studyAddress(index, word) }, studyTitle(study))] : []));
  return links.length ? note("See also: ", listed(links)) : [];
}

/** For the opening view. */
function findingsCard() {
  const item = (study, index) => element("li", {}, element("a", { href: studyAddress(index) }, studyTitle(study)));
  return data.studies.length ? card("Findings", "The page's maker also studied this text.", element("ul", {}, data.studies.map(item))) : [];
}

function outcome({ kind }, { p, significant }) {
  if (p === null) return "too few uses to test";
  if (kind === "trend") return significant ? "changes" : "no clear change";
  return significant ? "differs" : "no clear difference";
}

function studyCard(study, index) {
  const parts = study.groups ?? study.periods;
  const sizes = parts.map((part) => [named(part.name ?? part.label), ` (${counted(part.documents, "document")})`]);
  const headings = ["word", "finding", "distance", "p"].map((text, place) => element("th", place > 1 ? { class: "figure" } : {}, text));
  const lines = study.words.map((tested) => [
    rowHeading(element("a", { href: studyAddress(index, tested.word) }, named(tested.word))),
    element("td", {}, outcome(study, tested)),
    figure(tested.distance === null ? "–" : fixed(tested.distance, 2)),
    figure(chance(tested.p)),
  ]);
  return card(studyTitle(study), "",
    paragraph(study.verdict),
    note(listed(study.groups || sizes.length < 3 ? sizes : [[`${sizes.length} periods, from `, sizes[0], " to ", sizes.at(-1)]])),
    lines.length ? table("findings", headings, lines) : [],
    study.notes.map((text) => note(text)));
}

/** A study may have been made with another model, whose dimensions this page lacks. */
function studiedDimension({ name, label }) {
  const known = data.dimensions.includes(name);
  return [known ? link(name, { dimension: name }) : named(name), " ", element("span", { class: "label" }, listed(label.map(named)))];
}

const studiedWord = (word) => (findRow(word) < held ? wordLink(word) : named(word));

function groupCards(tested) {
  // The least of a scale, so that a slight difference never fills its row.
  const full = Math.max(0.3, ...tested.dimensions.map(({ difference }) => Math.abs(difference)));
  const lines = tested.dimensions.map((dimension) => {
    const [first, second] = dimension.groups;
    const ahead = dimension.difference > 0 ? second : first;
    const [low, high] = dimension.difference > 0 ? [dimension.low, dimension.high] : [-dimension.high, -dimension.low];
    const lead = bar(Math.abs(dimension.difference), full);
    lead.firstChild.classList.toggle("low", !(low > 0));
    lead.append(element("span", { class: "label" }, "more in ", named(ahead),
      Object.keys(tested.uses).length > 2 ? [" than ", named(ahead === first ? second : first)] : []));
    const bounds = element("span", { class: "label" }, dimension.low === null ? "" : interval(low, high));
    return [rowHeading(studiedDimension(dimension)), lead, figure([fixed(Math.abs(dimension.difference), 2), bounds])];
  });
  const quote = ({ text, citation }) => element("blockquote", { dir: "auto" }, text, " ", element("cite", { class: "label" }, citation));
  const group = ([name, uses]) => card(named(name), counted(uses, "use"),
    tested.nearest[name]?.length ? paragraph("Nearest words: ", listed(tested.nearest[name].map(studiedWord))) : [],
    (tested.sentences?.[name] ?? []).map(quote));
  return [
    lines.length ? card("The dimensions that differ most", "Brackets hold 95% intervals, and a bar is grey if that includes zero.", table("bars leads", [], lines)) : [],
    element("div", { class: "columns" }, Object.entries(tested.uses).map(group)),
  ];
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat());
  return node;
}

function trendCards(study, tested) {
  if (!tested.dimensions.length) return [];
  const times = tested.periods.map((text) => study.periods.find((period) => period.label === text).middle);
  const all = tested.dimensions.flatMap(({ values, low, high }) => [...values, ...low, ...high]).filter((value) => value !== null);
  const [bottom, top] = [Math.min(0, ...all), Math.max(0, ...all)];
  const x = (place) => 45 + (265 * (times[place] - times[0])) / (times.at(-1) - times[0] || 1);
  const y = (value) => 125 - (115 * (value - bottom)) / (top - bottom || 1);
  const points = (values) => values.flatMap((value, place) => (value === null ? [] : [`${x(place)},${y(value)}`]));
  const text = (across, down, anchor, words) => shape("text", { x: across, y: down, "text-anchor": anchor }, words);
  const chart = (dimension) => card(studiedDimension(dimension), "",
    shape("svg", { viewBox: "0 0 320 150", role: "img", "aria-label": `${dimension.name}, by ${study.by}` },
      shape("line", { x1: 45, x2: 310, y1: y(0), y2: y(0) }),
      shape("polygon", { points: [...points(dimension.high), ...points(dimension.low).reverse()].join(" ") }),
      shape("polyline", { points: points(dimension.values).join(" ") }),
      dimension.values.flatMap((value, place) => (value === null ? [] : [shape("circle", { cx: x(place), cy: y(value), r: 2.5 },
        shape("title", {}, `${tested.periods[place]}: ${fixed(value, 2)}, from ${counted(tested.uses[place], "use")}`))])),
      [bottom, top].map((value) => text(40, y(value) + 4, "end", fixed(value, 2))),
      text(45, 145, "start", tested.periods[0]),
      text(310, 145, "end", tested.periods.at(-1))));
  return [
    note("The dimensions that change most, all on one scale. Bands hold 95% intervals."),
    element("div", { class: "columns" }, tested.dimensions.map(chart)),
  ];
}

function studyView(state) {
  const study = data.studies[state.get("study")];
  const tested = study?.words?.find(({ word }) => word === state.get("of"));
  if (!tested) {
    return [
      heading("Findings"),
      note("The distance says how far apart a word's uses are; 0 is no difference. p is how often chance alone gives as large a one."),
      data.studies.length ? data.studies.map(studyCard) : card("None", "No comparison or trend was included in this page."),
    ];
  }
  const said = outcome(study, tested);
  return [
    heading(studiedWord(tested.word), ` by ${study.by}`),
    paragraph(element("strong", {}, `${said[0].toUpperCase()}${said.slice(1)}.`),
      tested.p === null ? [] : ` The distance is ${fixed(tested.distance, 2)} ${interval(tested.low, tested.high)}, and p is ${chance(tested.p)}`,
      tested.p === null ? [] : study.tested > 1 ? `, or ${chance(tested.q)} allowing for the ${whole(study.tested)} words tested.` : ".",
      tested.significant && tested.turn ? ` It turns most sharply at ${tested.turn}.` : ""),
    tested.significant || !tested.dimensions.length ? [] : note("What follows may be chance."),
    study.kind === "trend" ? trendCards(study, tested) : groupCards(tested),
  ];
}
