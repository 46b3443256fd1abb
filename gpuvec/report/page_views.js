// What the page draws. Words only ever enter it as text nodes. A view is a list of nodes that starts with its heading.

const SHOWN = 15;

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity));
  return node;
}

const address = (state) => "#" + new URLSearchParams(state);
const short = (word) => (word.length > 60 ? word.slice(0, 59) + "…" : word);
/** A word is split over lines only if it could not fit a phone's column. */
const named = (word) => element("bdi", word.length > 18 ? { class: "long" } : {}, short(word));
const quoted = (word) => ["“", named(word), "”"];
const listed = (nodes) => nodes.map((node, index) => (index ? [", ", node] : node));
const link = (word, state) => element("a", { href: address(state) }, named(word));
const wordLink = (word) => link(word, { word });
const dimensionLink = (column) => link(data.dimensions[column], { dimension: data.dimensions[column] });
const label = (column) => element("span", { class: "label" }, listed(data.labels[column].map(named)));
const labelled = (column) => [dimensionLink(column), " ", label(column)];
const note = (...text) => element("p", { class: "note" }, ...text);
const paragraph = (...text) => element("p", {}, ...text);
const heading = (...text) => element("h2", { tabindex: -1 }, ...text);
const whole = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const chips = (links) => element("div", { class: "chips" }, links);
const figure = (text) => element("td", { class: "figure" }, text);
const rowHeading = (...text) => element("th", { scope: "row" }, ...text);
const fixed = (value, digits) => (value.toFixed(digits) == 0 ? 0 : value).toFixed(digits);

function card(title, caption, ...content) {
  return element("section", { class: "card" }, element("h3", {}, title), caption ? note(caption) : [], ...content);
}

function table(kind, headings, lines, totals = []) {
  return element("table", { class: kind },
    headings.length ? element("thead", {}, element("tr", {}, headings)) : [],
    element("tbody", {}, lines.map((cells) => element("tr", {}, cells))),
    totals.length ? element("tfoot", {}, totals.map((cells) => element("tr", {}, cells))) : []);
}

function bar(value, full) {
  const shape = element("div", { class: "bar" });
  shape.style.width = `${(100 * value) / full}%`;
  return element("td", {}, shape);
}

/** A bar from a line at zero: to the left for a negative value. One longer than `full` ends in a point. */
function signedBar(value, full, cellKind = "", barKind = "") {
  const kinds = ["bar", value < 0 ? "negative" : "", Math.abs(value) > full ? "cut" : "", barKind];
  const shape = element("div", { class: kinds.join(" ") });
  const width = 50 * Math.min(Math.abs(value) / full, 1);
  Object.assign(shape.style, { width: `${width}%`, marginLeft: `${value < 0 ? 50 - width : 50}%` });
  return element("td", { class: `signed ${cellKind}` }, shape);
}

/** Entries are [name, positive value, an optional last cell]. Eight bits justify two or three significant digits. */
function bars(entries, full = entries[0]?.[1]) {
  if (!entries.length) return note("None.");
  const digits = full > 25 ? 0 : full > 2.5 ? 1 : full > 0.1 ? 2 : 3;
  return table("bars", [], entries.map(([name, value, ...last]) =>
    [rowHeading(name), bar(value, full), figure(fixed(value, digits)), last]));
}

// ---- Words.

const COSINE = "A cosine says how alike two words' surroundings are: 1 is the same, and 0 is nothing in common.";

function welcome() {
  return [
    heading("Every dimension is a word"),
    paragraph("This page shows how words are used in one body of text. Each word is described by the company it keeps ",
      `there, as a value on each of ${counted(data.dimensions.length, "dimension")}. `,
      element("a", { href: "#about" }, "More about the text and the model.")),
    note("Search a word to see what it is made of, or two to see why they are close. Try one of these:"),
    chips(data.examples.map(wordLink)),
  ];
}

/** `retyped(word)` is the state of the search with this query replaced. */
function absentView(query, retyped) {
  const offer = (text, words) => (words.length ? [note(text), chips(words.map((word) => link(word, retyped(word))))] : []);
  const parts = query.split(/[\s_]+/).map(findRow).filter((row) => row < held).map((row) => data.words[row]);
  // A word that the model knows to be absent is no misspelling.
  const isKnown = findRow(query) !== undefined || firstOf(absences, query) !== undefined;
  return [
    heading(quoted(query), " is not here"),
    paragraph(whyAbsent(query)),
    offer("Did you mean:", isKnown ? [] : suggestions(query)),
    offer("Its words are here:", parts),
  ];
}

function wordView(row) {
  const word = data.words[row];
  const values = vector(row);
  const near = cosines(row);
  const forms = lookup.spellings.filter((form, index) => index < lookup.counted && lookup.rows[index] === row).map((form) => form.toLowerCase());
  const spellings = [...new Set(forms)].filter((form) => form !== word.toLowerCase()).slice(0, 8);
  const why = (other) => element("td", { class: "action" },
    element("a", { href: address({ word, other }), "aria-label": `Why ${short(other)} is close` }, "why?"));
  const phrases = data.words.slice(0, held).filter((other) => other !== word && other.includes(" ") && ` ${other} `.includes(` ${word} `));
  const parts = word.split(" ").map(findRow).filter((other) => other !== row && other < held);
  const related = (text, words) => (words.length ? note(text, listed(words.slice(0, 8).map(wordLink))) : []);
  return [
    heading(named(word)),
    data.counts[row]
      ? note(counted(data.counts[row], "occurrence"), spellings.length ? [", counting ", listed(spellings.map(named))] : [])
      : note(`Word ${whole(row + 1)} of ${whole(data.allWords)}`),
    related("A phrase of: ", parts.map((other) => data.words[other])),
    related("In phrases: ", phrases),
    studyLinks(word),
    element("div", { class: "columns" },
      card("Strongest dimensions", "What the word is made of. The grey words are typical of each dimension.",
        bars(highest(values, SHOWN).map((column) => [labelled(column), values[column]]))),
      card("Nearest words", `By cosine. ${COSINE}`,
        bars(highest(near, SHOWN).map((other) => [wordLink(data.words[other]), near[other], why(data.words[other])]), 1))),
  ];
}

/** How close a cosine is, against those of this model's common words. */
function verdict(cosine) {
  const [percent] = data.cosineLevels.find(([, level]) => cosine > level) ?? [0];
  const word = percent >= 99.9 ? "Very close" : percent >= 99 ? "Close" : percent >= 90 ? "Loosely related" : "Not close";
  const against = percent ? `higher than for ${percent}% of pairs of words` : "no more than for many pairs picked at random";
  return [element("strong", {}, `${word}.`), ` Their cosine is ${fixed(cosine, 2)}, which is ${against}.`];
}

function pairView(first, second) {
  if (first === second) {
    const [title, ...rest] = wordView(first);
    return [title, paragraph("Both spellings are this one word."), ...rest];
  }
  const [a, b] = [first, second].map(unitVector);
  const [one, other] = [data.words[first], data.words[second]];
  const parts = a.map((value, column) => value * b[column]);
  const cosine = parts.reduce((sum, part) => sum + part, 0);
  const top = highest(parts.map(Math.abs), SHOWN);
  const rest = cosine - top.reduce((sum, column) => sum + parts[column], 0);
  const how = (column) => (parts[column] < 0 ? "opposite" : a[column] > 0 ? "both high" : "both low");
  const own = (...content) => element("td", { class: "own" }, ...content);
  const total = (name, value) => [rowHeading(name), own(), own(), element("td", {}), figure(fixed(value, 3))];
  const headings = [
    element("th", {}, "dimension"),
    [one, other].map((word) => element("th", { class: "own" }, named(word))),
    element("th", { colspan: 2, class: "part" }, "part of the cosine"),
  ];
  const lines = top.map((column) => {
    const part = signedBar(parts[column], data.fullPart, "", how(column) === "both low" ? "low" : "");
    part.append(element("span", { class: "label how" }, how(column)));
    const values = [a, b].map((unit) => signedBar(unit[column], Math.sqrt(data.fullPart), "own"));
    return [rowHeading(labelled(column)), values, part, figure(fixed(parts[column], 3))];
  });
  const apart = (word, mine, theirs) => {
    const lead = mine.map((value, column) => value - Math.max(theirs[column], 0));
    return card(["Stronger in ", named(word)], "How far it is above zero, and above the other word",
      bars(highest(lead, 6).map((column) => [labelled(column), lead[column]]), 1));
  };
  const signs = data.signed
    ? " “Both high” is something that they share. “Both low” adds to the cosine too, but only says that neither is about this. “Opposite” takes away."
    : "";
  return [
    heading(wordLink(one), " and ", wordLink(other)),
    paragraph(verdict(cosine)),
    note(COSINE),
    card("The largest parts of the cosine",
      `A dimension's part is the product of the two words' values. Every pair's bars have the same scale.${signs}`,
      table("bars pair", headings, lines, [total("all others", rest), total("cosine", cosine)])),
    element("div", { class: "columns" }, apart(one, a, b), apart(other, b, a)),
  ];
}

function wordsView(state) {
  const typed = ["word", "other"].map((id) => [id, (state.get(id) ?? "").trim()]).filter(([, query]) => query);
  const lacking = typed.find(([, query]) => !(findRow(query) < held));
  if (lacking) return absentView(lacking[1], (word) => ({ ...Object.fromEntries(typed), [lacking[0]]: word }));
  return [welcome, wordView, pairView][typed.length](...typed.map(([, query]) => findRow(query)));
}

// ---- Dimensions.

function dimensionView(typed) {
  if (!typed) {
    return [
      heading("Dimensions"),
      paragraph("Each dimension stands for a group of words that keep the same company, and is named after one of them. ",
        "Pick one from the list to see its words."),
    ];
  }
  const column = findDimension(typed);
  if (column < 0) {
    const row = findRow(typed);
    const [hint, columns] = row < held
      ? [["It is a word, and ", element("a", { href: address({ word: typed }) }, "its strongest dimensions"), " are:"], highest(vector(row), 3)]
      : ["Did you mean:", resembling(typed, data.dimensions.map((name) => name.toLowerCase())).slice(0, SUGGESTIONS)];
    return [heading(quoted(typed), " is not a dimension"), columns.length ? [note(hint), chips(columns.map(dimensionLink))] : []];
  }
  const name = data.dimensions[column];
  return [
    heading(named(name)),
    paragraph(label(column)),
    note(`Dimension ${whole(column + 1)} of ${whole(data.dimensions.length)}`,
      findRow(name) < held ? [" · ", element("a", { href: address({ word: name }) }, "see it as a word")] : []),
    card("Top words", "The highest values on this dimension",
      bars(data.topWords[column].map((row) => [wordLink(data.words[row]), vector(row)[column]]))),
  ];
}

/** The columns for what is typed in the filter, best first: its own, then by name, then by label or top word. */
function matchingDimensions(typed) {
  const columns = [...data.dimensions.keys()];
  if (!typed) return columns;
  const [lower, row] = [typed.toLowerCase(), findRow(typed)];
  const tests = [
    (column) => data.dimensions[column].toLowerCase().startsWith(lower),
    (column) => data.labels[column].includes(data.words[row]),
    (column) => data.topWords[column].includes(row),
    (column) => data.dimensions[column].toLowerCase().includes(lower),
  ];
  const found = [findDimension(typed), ...tests.flatMap((test) => columns.filter(test))];
  return [...new Set(found)].filter((column) => column >= 0);
}

// ---- About.

function aboutView() {
  const definitions = (kind, pairs) => element("dl", { class: kind },
    pairs.map(([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value))));
  const score = ({ set, measure, value, interval, covered, meaning }) => element("li", {},
    element("div", { class: "score" }, element("span", {}, named(set), " ", element("span", { class: "note" }, measure)),
      element("span", { class: "value" }, element("strong", {}, value), " ", element("span", { class: "note" }, interval))),
    note(meaning, ` Scored on ${covered} items.`));
  const stage = ({ name, notes, settings }) => [
    element("h4", {}, name),
    notes.length ? element("ul", {}, notes.map((text) => element("li", {}, text))) : [],
    definitions("settings", settings),
  ];
  return [
    heading("About this model"),
    card("The text", "", data.about ? paragraph(data.about) : [], definitions("facts", data.facts),
      note("Its commonest words: ", listed(data.commonest.map(wordLink)))),
    card("Reading the figures", "",
      data.meaning ? paragraph(element("strong", {}, "A word's value"), ` on a dimension is ${data.meaning}.`) : [],
      paragraph(element("strong", {}, "A cosine"), COSINE.replace("A cosine", ""), " Here, one pair of common words in ",
        `ten is above ${fixed(data.cosineLevels.at(-1)[1], 2)}, and one in a thousand is above ${fixed(data.cosineLevels[0][1], 2)}. `,
        "Opposites, such as hot and cold, are often close, because they are used alike."),
      paragraph("All of it describes this text, with its habits and its prejudices, and not the language as a whole.")),
    data.scores.length
      ? card("Scores", "Public tests of general vocabulary. A small or specialised text scores low on them, and may still be " +
        "modelled well. Brackets hold 95% intervals.", element("ul", { class: "scores" }, data.scores.map(score)))
      : card("Scores", "The model was not tested for this page."),
    data.stages.length ? element("details", { class: "card" }, element("summary", {}, "How it was built"), data.stages.map(stage)) : [],
  ];
}
