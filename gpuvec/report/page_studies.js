// The findings that the builder included: comparisons of groups, trends and senses. included.py describes their data.

const studyAddress = (study, word) => address(word === undefined ? { study } : { study, of: word });
const strong = (...text) => element("strong", {}, ...text);
const inProse = (nodes) => nodes.map((node, index) => [index ? (index < nodes.length - 1 ? ", " : " and ") : "", node]);
const chance = (p) => (p === null ? "–" : p < 0.001 ? "under 0.001" : p.toFixed(3));
/** With as many digits as show on which side of zero it lies. */
const signed = (value) => (value && fixed(value, 2) == 0 ? String(+value.toPrecision(1)) : fixed(value, 2));
const interval = (low, high, written = signed) => (low === null || high === null ? "" : `[${written(low)}, ${written(high)}]`);
const studiedWord = (word) => (findRow(word) < held ? wordLink(word) : named(word));
const DISTANCE = "The distance says how far apart a word's surroundings are: 0, or anything below, is no difference. " +
  "Topic and style can part them, as well as meaning.";
const INTERVALS = "Brackets hold 95% intervals. A bar is grey if its interval includes zero, so that it may be chance.";

/** A study may have been made with another model, whose dimensions this page lacks. */
function studiedDimension({ name, label }) {
  const known = data.dimensions.includes(name);
  return [known ? link(name, { dimension: name }) : named(name), " ", element("span", { class: "label" }, listed(label.map(named)))];
}

// ---- Ways in, from the opening view and from a word's own.

function findingsCard() {
  const item = (study, index) =>
    element("li", {}, element("a", { href: studyAddress(index) }, study.title), ". ", (study.senses ? sensesHeadline : headline)(study));
  return data.studies.length ? card("Findings", "What was found out about this text.", element("ul", {}, data.studies.map(item))) : [];
}

function studyLinks(word) {
  const links = data.studies.flatMap((study, index) => (study.word === word || study.words?.some((tested) => tested.word === word)
    ? [element("a", { href: studyAddress(index, word) }, study.title)] : []));
  return links.length ? note("In the findings: ", links.map((one, index) => [index ? "; " : "", one])) : [];
}

// ---- What a study rests on, and what it found.

function headline({ kind, found, tested, untested, search, words }) {
  const others = untested ? ` ${counted(untested, `${tested ? "other " : ""}word`)} could not be tested.` : "";
  if (!tested) return others.trim() || "No word could be tested.";
  const among = `${counted(tested, "word")} ${search ? "that are common enough to test" : `chosen beforehand${untested ? " and tested" : ""}`}`;
  if (!found) return `No clear ${kind === "trend" ? "change" : "difference"} was found in the ${among}.${others}`;
  const verb = (kind === "trend" ? "change" : "differ") + (found === 1 ? "s" : "");
  const first = words.filter((one) => one.significant).slice(0, 3).map(({ word }) => named(word));
  const examples = first.length ? [found > first.length ? ", such as " : ": ", inProse(first)] : [];
  return [tested === 1 ? `The one word that was tested ${verb}` : `Of the ${among}, ${whole(found)} ${verb} in use`, examples, `.${others}`];
}

function basis({ overTime, by, parts, ends, clusters, blocks, units, hasCopies }) {
  const documents = counted(sum(parts.map((part) => part.documents)), "document");
  const sizes = parts.map(({ title, documents }) => [named(title), ` (${counted(documents, "document")})`]);
  const subject = overTime ? `${documents}, in ${parts.length} periods by ${by}.`
    : ends ? `${documents}, along ${by}. Low is ${+ends[0].toPrecision(4)}, and high is ${+ends[1].toPrecision(4)}.`
    : [`Groups by ${by}: `, inProse(sizes), "."];
  const together = [...clusters.map((name) => `with the same ${name}`), ...(blocks ? [`within one stretch of ${blocks}`] : [])];
  return note(subject, together.length
    ? ` Documents ${together.join(", or ")} are alike, so they count as one case${units ? `, which leaves ${counted(units, "case")}` : ""}.`
    : " Each document counts as a separate case.", hasCopies ? " A passage that is repeated counts once." : "");
}

/** To go with every finding of nothing. `high` is the greatest distance that the figures allow. */
function caveat({ kind, units }, high = null) {
  return paragraph(`That does not show that ${kind === "trend" ? "nothing changed" : "the groups agree"}. `,
    `With ${units ? counted(units, "case") : "this much text"}, a small ${kind === "trend" ? "change" : "difference"} cannot be told from chance`,
    high > 0 ? `: the distance could be as large as ${signed(high)}.` : ".");
}

function outcome({ kind, exclusive }, { word, p, significant }) {
  const [, place, elsewhere] = exclusive.find(([one]) => one === word) ?? [];
  if (place !== undefined) return `used ${elsewhere ? "almost " : ""}only in “${short(place)}”, so there is nothing to compare`;
  if (p === null) return "too few uses, or cases, to test";
  if (kind === "trend") return significant ? "changes" : "no clear change";
  return significant ? "differs" : "no clear difference";
}

function chanceMeaning({ tested, fdr }) {
  const limit = fdr ? ` Up to ${fdr} counts as a finding.` : "";
  return (tested > 1
    ? `Chance (q) is the share of false findings to expect if this one is accepted, given that ${whole(tested)} words were tested.`
    : "Chance (p) is how often chance alone would give so large a distance.") + limit;
}

function testedCard(study, index) {
  const headings = ["word", "finding", "distance", "chance"].map((text, place) => element("th", place > 1 ? { class: "figure" } : {}, text));
  const lines = study.words.map((tested) => [
    rowHeading(element("a", { href: studyAddress(index, tested.word) }, named(tested.word))),
    element("td", {}, outcome(study, tested)),
    figure(tested.distance === null ? "–" : fixed(tested.distance, 2)),
    figure(chance(tested.q).replace("under ", "<")),
  ]);
  const exclusive = study.exclusive.slice(0, SHOWN).map(([word, place]) => [studiedWord(word), " (", named(place), ")"]);
  const more = study.exclusive.length > SHOWN ? `, and ${whole(study.exclusive.length - SHOWN)} more` : "";
  return card(study.title, "",
    paragraph(headline(study), study.search && study.found > lines.length ? " Here are those whose distance is most surely large." : ""),
    study.found || !study.tested ? [] : caveat(study),
    lines.length ? [table("findings", headings, lines), note(`${DISTANCE} ${chanceMeaning(study)}`)] : [],
    study.unnamed ? note(`Not named here, as too rare or too personal to share: ${counted(study.unnamed, "word")}.`) : [],
    study.search && exclusive.length
      ? paragraph(`Not tested, because they are used almost only ${study.kind === "trend" ? "at one time" : "by one group"}: `, listed(exclusive),
        `${more}. Some words would be in such a list by chance.`)
      : [],
    basis(study));
}

// ---- One word.

/** The first few words that are beyond chance. */
const surely = (words) => words.filter(({ low }) => low > 0).slice(0, 4).map(({ word }) => studiedWord(word));

/** Rows are {name, size, low, high}, and may have a `caption` for the bar. */
function leads(rows, full) {
  return table("bars leads", [], rows.map(({ name, size, low, high, caption }) => {
    const lead = bar(size, full);
    lead.firstChild.classList.toggle("low", !(low > 0));
    if (caption) lead.append(element("span", { class: "label" }, caption));
    return [rowHeading(name), lead, figure([fixed(size, 2), element("span", { class: "label" }, interval(low, high))])];
  }));
}

/** The words that each side is nearer to, on one scale. Its least size keeps a slight difference from filling a row. */
function nearerCards(titles, sides, than) {
  const full = Math.max(0.3, ...sides.flat().map(({ difference }) => difference));
  const row = ({ word, difference, low, high }) => ({ name: studiedWord(word), size: difference, low, high });
  const cards = sides.flatMap((words, side) => (words.length ? [card(titles[side], "", leads(words.slice(0, 8).map(row), full))] : []));
  if (!cards.length) return [];
  return [
    note(`A figure says how much higher the cosine with a word is ${than}. The surest come first. ${INTERVALS}`),
    element("div", { class: "columns" }, cards),
  ];
}

function groupCards(study, tested) {
  const titles = study.parts.map((part) => part.title);
  const within = (group) => (study.ends ? ["at ", named(titles[group])] : ["in the group ", quoted(titles[group])]);
  const sure = tested.nearer.flatMap((words, group) =>
    (surely(words).length ? [["It is nearer to ", inProse(surely(words)), " ", within(group), ". "]] : []));
  const rows = tested.dimensions.map((dimension) => {
    const [behind, ahead] = dimension.difference > 0 ? dimension.groups : [...dimension.groups].reverse();
    const ends = dimension.difference > 0 || dimension.low === null ? dimension : { low: -dimension.high, high: -dimension.low };
    const caption = ["more in ", quoted(titles[ahead]), titles.length > 2 ? [" than in ", quoted(titles[behind])] : []];
    return { name: studiedDimension(dimension), size: Math.abs(dimension.difference), low: ends.low, high: ends.high, caption };
  });
  const group = (uses, place) => card(named(titles[place]), counted(uses, "use"),
    tested.nearest[place].length ? paragraph("Nearest words: ", listed(tested.nearest[place].map(studiedWord))) : [],
    tested.sentences[place].map(quotation));
  return {
    summary: [titles.length > 2 ? "At least one group stands apart. " : "", sure],
    shifts: senseShifts(tested.senses, within),
    cards: [
      nearerCards(titles.map((_, group) => ["Nearer ", within(group)]), tested.nearer,
        titles.length > 2 ? "in one group than in all the others together" : "on one side than on the other"),
      rows.length ? card("The dimensions that differ most", `A figure is the difference in the word's value. ${INTERVALS}`,
        leads(rows, Math.max(0.3, ...rows.map(({ size }) => size)))) : [],
      element("div", { class: "columns" }, tested.uses.map(group)),
    ],
  };
}

const quotation = ({ text, citation }) => element("blockquote", { dir: "auto" }, text, " ", element("cite", { class: "label" }, citation));

function trendCards(study, tested) {
  // Where no one word is sure, the dimensions tell the direction.
  const moved = (sign) => tested.dimensions.filter(({ change }) => sign * change > 0).slice(0, 3).map(({ name }) => named(name));
  const hasWords = tested.nearer.some((words) => surely(words).length);
  const [away, towards] = hasWords ? tested.nearer.map(surely) : [-1, 1].map(moved);
  const moves = [["towards ", towards], ["away from ", away]].filter(([, words]) => words.length)
    .map(([way, words], index) => [index ? ", and " : "", way, hasWords ? "" : `the dimension${words.length > 1 ? "s" : ""} `, inProse(words)]);
  const turn = tested.significant && tested.turnAt !== null ? { at: tested.turnAt, title: tested.turn } : null;
  const plots = linePlots(study, tested.uses, tested.dimensions, turn);
  return {
    summary: moves.length ? [`Around ${tested.turn} it moved `, moves, "."] : [],
    shifts: senseShifts(tested.senses, (side) => (side ? "from then on" : `before ${tested.turn}`)),
    cards: [
      nearerCards([`Nearer before ${tested.turn}`, `Nearer from ${tested.turn} on`], tested.nearer, "at one time than at the other"),
      plots.length ? [
        note("The word's value on the dimensions that change most, all on one scale. ", plotKey(tested.uses, turn)),
        element("div", { class: "columns" }, plots.map((plot, place) => card(studiedDimension(tested.dimensions[place]), "", plot))),
      ] : [],
      usesCard(study, tested.uses),
    ],
  };
}

function usesCard({ parts }, uses) {
  const full = Math.max(1, ...uses);
  return card("Uses in each period", "What each point rests on. Periods differ in their amount of text, so this is not how common the word was.",
    table("bars uses", [], parts.map(({ title }, place) => [rowHeading(title), bar(uses[place], full), figure(whole(uses[place]))])));
}

function testedView(study, tested) {
  const said = outcome(study, tested);
  const { summary, shifts, cards } = (study.kind === "trend" ? trendCards : groupCards)(study, tested);
  const isTested = tested.p !== null;
  return [
    heading(studiedWord(tested.word), ": ", element("span", { class: "subject" }, study.title)),
    paragraph(strong(`${said[0].toUpperCase()}${said.slice(1)}.`), " ", tested.significant ? summary : []),
    shifts,
    isTested && !tested.significant ? [caveat(study, tested.high), paragraph("What follows may be chance.")] : [],
    basis(study),
    isTested ? note(`The distance is ${fixed(tested.distance, 2)}, with a 95% interval of ${interval(tested.low, tested.high)}, `,
      `and the chance is ${chance(tested.q)}. ${DISTANCE} ${chanceMeaning(study)}`) : [],
    cards,
  ];
}

function studyView(state) {
  const study = data.studies[state.get("study")];
  const tested = study?.words?.find(({ word }) => word === state.get("of"));
  if (tested) return testedView(study, tested);
  if (study?.senses && state.has("of")) return sensesView(study);
  if (!data.studies.length) return [heading("Findings"), paragraph("No findings were included in this page.")];
  const all = [...data.studies.entries()];
  const cards = [...all.filter(([, one]) => one === study), ...all.filter(([, one]) => one !== study)];
  return [heading("Findings"), cards.map(([index, one]) => (one.senses ? sensesCard : testedCard)(one, index))];
}
