// What the page draws. Words only ever enter it as text nodes. A view is a list of nodes that starts with its heading.

const SHOWN = 15;

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity));
  return node;
}

const address = (state) => "#" + new URLSearchParams(state);
const short = (word, most = 60) => (word.length > most ? word.slice(0, most - 1) + "…" : word);
/** A word is split over lines only if it could not fit a phone's column. */
const named = (word) => element("bdi", { class: word.length > 18 ? "long" : /\d–\d/.test(word) ? "range" : "" }, short(word));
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
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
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
  shape.style.width = `${100 * Math.min(value / full, 1)}%`;
  return element("td", {}, shape);
}

/** Eight bits justify two or three significant digits of the largest value. */
const digitsFor = (largest) => (largest > 25 ? 0 : largest > 2.5 ? 1 : largest > 0.1 ? 2 : 3);

/** Entries are [name, positive value, an optional last cell]. */
function bars(entries, full = entries[0]?.[1]) {
  if (!entries.length) return note("None.");
  return table("bars", [], entries.map(([name, value, ...last]) =>
    [rowHeading(name), bar(value, full), figure(fixed(value, digitsFor(full))), last]));
}

// ---- Words.

const COSINE = "A cosine says how alike two words' surroundings are: 1 is the same, and 0 is nothing in common.";

function welcome() {
  return [
    heading("Every dimension is a word"),
    paragraph("This page shows how words are used in one body of text. Each word is described by the company it keeps ",
      `there, as a value on each of ${counted(data.dimensions.length, "dimension")}. `,
      element("a", { href: "#about" }, "More about the text and the model.")),
    data.about ? paragraph("The text: ", data.about) : [],
    note("Search a word to see what it is made of, or two to see why they are close. Try one of these:"),
    chips(data.examples.map(wordLink)),
    findingsCard(),
  ];
}

/** `retyped(word)` is the state of the search with this query replaced. */
function absentView(query, retyped) {
  const offer = (text, words) => (words.length ? [note(text), chips(words.map((word) => link(word, retyped(word))))] : []);
  const parts = query.split(/[\s_]+/).map(findRow).filter((row) => row < held).map((row) => data.words[row]);
  // A word that the model knows to be absent is no misspelling.
  const isKnown = findRow(query) !== undefined || entryFor(absences, query) !== undefined;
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
      card("Strongest dimensions", "What the word is made of: its value on each. The grey words are typical of each dimension.",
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

/** A word is strong in a dimension where it has this share of its largest value. */
const STRONG = 0.25;

/** Values are those of each word's own view. A value near or below zero says little, so it gets no row of its own. */
function pairView(first, second) {
  if (first === second) {
    const [title, ...rest] = wordView(first);
    return [title, paragraph("Both spellings are this one word."), ...rest];
  }
  const words = [first, second].map((row) => data.words[row]);
  const [a, b] = [first, second].map((row) => vector(row));
  const divisor = 1 / (inverseNorms[first] * inverseNorms[second]);
  const parts = a.map((value, column) => (value * b[column]) / divisor);
  const cosine = sum(parts);
  const largest = [a, b].map((values) => Math.max(...values));
  const isStrong = [a, b].map((values, side) => (column) => values[column] > 0 && values[column] >= STRONG * largest[side]);
  const shared = highest(parts.map((part, column) => (isStrong.every((test) => test(column)) ? part : 0)), SHOWN);
  const rest = cosine - sum(shared.map((column) => parts[column]));

  const headings = () => [element("th", {}, "dimension"), words.map((word) => element("th", { class: "own" }, named(short(word, 10))))];
  const line = (column) => [
    rowHeading(labelled(column)),
    [a, b].map((values, side) => element("td", { class: "own" }, fixed(values[column], digitsFor(largest[side])))),
  ];
  const total = (name, value) => [element("th", { scope: "row", colspan: 4 }, name), figure(fixed(value, 3))];
  const inCommon = shared.length
    ? card("What they share",
      ["The dimensions in which both words are strong, with each word's value. A dimension's part of the cosine is the ",
        `product of the two values, divided by ${+divisor.toPrecision(3)} to allow for the words' overall strength.`],
      table("bars pair", [headings(), element("th", { colspan: 2, class: "part" }, "part of the cosine")],
        shared.map((column) => [line(column), bar(parts[column], Math.max(data.fullPart, parts[shared[0]])), figure(fixed(parts[column], 3))]),
        [total("all other dimensions together", rest), total("cosine", cosine)]))
    : card("What they share", "", paragraph("There is no dimension in which both words are strong. Their cosine comes ",
      "from small parts of many dimensions."));
  const apart = (side, mine, theirs) => {
    const isAhead = (column) => isStrong[side](column) && theirs[column] <= mine[column] / 2;
    const columns = highest(mine.map((value, column) => (isAhead(column) ? value - Math.max(theirs[column], 0) : 0)), 6);
    return card(["Stronger in ", named(words[side])], "Where it is strong, and the other word has half its value or less",
      columns.length ? table("apart", headings(), columns.map(line)) : paragraph("Nowhere."));
  };
  return [
    heading(wordLink(words[0]), " and ", wordLink(words[1])),
    paragraph(verdict(cosine)),
    note(COSINE),
    inCommon,
    element("div", { class: "columns" }, apart(0, a, b), apart(1, b, a)),
  ];
}

function wordsView(state) {
  const typed = ["word", "other"].map((id) => [id, (state.get(id) ?? "").trim()]).filter(([, query]) => query);
  const lacking = typed.find(([, query]) => !(findRow(query) < held));
  const pair = typed.length === 1 && lacking && findRow(lacking[1]) === undefined && twoWords(lacking[1]);
  if (pair) {
    const [title, ...rest] = wordsView(new URLSearchParams({ word: pair[0], other: pair[1] }));
    return [title, rest, note(quoted(lacking[1]), " is not a phrase here, so it was taken as two words.")];
  }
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
  const fact = ([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value));
  const language = data.language ? [["language", new Intl.DisplayNames("en", { type: "language" }).of(data.language)]] : [];
  const score = ({ set, measure, value, interval, covered, meaning }) => element("li", {},
    element("div", { class: "score" }, element("span", {}, named(set), " ", element("span", { class: "note" }, measure)),
      element("span", { class: "value" }, element("strong", {}, value), " ", element("span", { class: "note" }, interval))),
    note(meaning, ` Scored on ${covered} items.`));
  const stage = ({ name, notes, settings }) => [
    element("h4", {}, name),
    notes.length ? element("ul", {}, notes.map((text) => element("li", {}, text))) : [],
    element("p", { class: "settings" }, element("code", {}, settings)),
  ];
  return [
    heading("About this model"),
    card("The text", "", data.about ? paragraph(data.about) : [], element("dl", { class: "facts" }, [...data.facts, ...language].map(fact)),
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
    data.stages.length ? element("details", { class: "card" }, element("summary", {}, "For someone who would build it again"),
      note("The stages and the options of gpuvec, the program that made it."), data.stages.map(stage)) : [],
  ];
}
