"use strict";

const SHOWN = 15;
const SUGGESTIONS = 8;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

// ---- The model. page.py writes a bit for each cell, and a byte for each cell that is not zero.

function decode(id, Kind) {
  const text = byId(id).textContent;
  byId(id).remove();
  if (Uint8Array.fromBase64) return new Kind(Uint8Array.fromBase64(text).buffer);
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Kind(bytes.buffer);
}

const present = decode("present", Int32Array);
const cells = decode("cells", data.signed ? Int8Array : Uint8Array);
const steps = decode("steps", Float32Array);
const inverseNorms = decode("inverse-norms", Float32Array);
const starts = new Uint32Array(steps.length + 1);
decode("sizes", Uint32Array).forEach((size, row) => (starts[row + 1] = starts[row] + size));
const stride = Math.ceil(data.dimensions.length / 32);

const rows = new Map();
data.forms.forEach((form, index) => rows.set(form, data.formRows[index]));
if (data.tagged) {
  for (let row = data.words.length; row--; ) rows.set(data.words[row].replace(/-[nvjr]$/, ""), row);
}
data.words.forEach((word, row) => rows.set(word, row));

function find(query) {
  const word = query.normalize("NFC").replaceAll("’", "'");
  const untagged = data.tagged ? word : word.replace(/-[nvjr]$/, "");
  return rows.get(word) ?? rows.get(word.toLowerCase()) ?? rows.get(untagged.toLowerCase());
}

function vector(row, factor = 1) {
  const values = new Float32Array(data.dimensions.length);
  for (let column = 0, cell = starts[row]; column < values.length; column++) {
    if ((present[row * stride + (column >> 5)] >> (column & 31)) & 1) {
      values[column] = cells[cell++] * steps[row] * factor;
    }
  }
  return values;
}

function cosines(query) {
  const unit = vector(query, inverseNorms[query]);
  const result = new Float32Array(steps.length);
  for (let row = 0, cell = 0; row < result.length; row++) {
    let sum = 0;
    for (let group = 0; group < stride; group++) {
      for (let bits = present[row * stride + group]; bits; bits &= bits - 1) {
        sum += cells[cell++] * unit[32 * group + 31 - Math.clz32(bits & -bits)];
      }
    }
    result[row] = sum * steps[row] * inverseNorms[row];
  }
  result[query] = 0;
  return result;
}

/** The indices of the highest positive values, highest first. */
function highest(values, count) {
  const top = [];
  for (let index = 0, floor = 0; index < values.length; index++) {
    if (values[index] <= floor) continue;
    const place = top.findIndex((other) => values[other] < values[index]);
    top.splice(place < 0 ? top.length : place, 0, index);
    if (top.length > count) top.pop();
    if (top.length === count) floor = values[top[count - 1]];
  }
  return top;
}

function completions(prefix) {
  const exact = find(prefix);
  const found = new Set(exact === undefined ? [] : [data.words[exact]]);
  const lower = prefix.toLowerCase();
  for (const word of data.words) {
    if (found.size === SUGGESTIONS) break;
    if (word.toLowerCase().startsWith(lower)) found.add(word);
  }
  return [...found];
}

// ---- Pieces. Words only ever enter the page as text nodes.

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat());
  return node;
}

const address = (state) => "#" + new URLSearchParams(state);
const short = (word) => (word.length > 60 ? word.slice(0, 59) + "…" : word);
const named = (word) => element("bdi", {}, short(word));
const link = (word, state) => element("a", { href: address(state) }, named(word));
const wordLink = (word) => link(word, { word });
const dimensionLink = (column) => link(data.dimensions[column], { dimension: data.dimensions[column] });
const note = (...text) => element("p", { class: "note" }, ...text);
const heading = (...text) => element("h2", { tabindex: -1 }, ...text);
const whole = (number) => number.toLocaleString("en");
const chips = (links) => element("div", { class: "chips" }, links);
const figure = (text) => element("td", { class: "figure" }, text);
const rowHeading = (label) => element("th", { scope: "row" }, label);

function card(title, caption, ...content) {
  return element("section", { class: "card" }, element("h3", {}, title), caption ? note(caption) : [], ...content);
}

function bar(value, largest, kind = "") {
  const shape = element("div", { class: value < 0 ? "bar negative" : "bar" });
  shape.style.width = `${(100 * Math.abs(value)) / largest}%`;
  return element("td", { class: kind }, shape);
}

/** Eight bits justify two or three significant digits. */
const rounded = (value, largest) => value.toFixed(largest > 25 ? 0 : largest > 2.5 ? 1 : 2);

/** Entries are [label, value, an optional last cell]. */
function bars(entries, largest = entries[0]?.[1]) {
  if (!entries.length) return note("None.");
  const lines = entries.map(([label, value, ...last]) =>
    element("tr", {}, rowHeading(label), bar(value, largest), figure(rounded(value, largest)), last));
  return element("table", { class: "bars" }, element("tbody", {}, lines));
}

// ---- Views.

function welcome() {
  const spread = [100, 200, 300, 500, 700, 1000, 1500, 2000].map((row) => row % data.words.length);
  return [
    heading("Every dimension is a word"),
    note("Search a word to see what it is made of, or two to see why they are close. Try one of these:"),
    chips([...new Set(spread)].map((row) => wordLink(data.words[row]))),
  ];
}

function absent(query) {
  let close = [];
  for (let length = Math.min(query.length, 30); length > 1 && !close.length; length--) {
    close = completions(query.slice(0, length));
  }
  const reason = data.stopWords.includes(query.toLowerCase())
    ? "It is a stop word."
    : data.words.length < data.allWords
      ? `The page holds the commonest ${whole(data.words.length)} of the model's ${whole(data.allWords)} words.`
      : "It is too rare in the corpus, or does not occur there.";
  return [heading("“", named(query), "” is not here"), note(reason), chips(close.map(wordLink))];
}

function wordView(row) {
  const word = data.words[row];
  const values = vector(row);
  const near = cosines(row);
  const forms = data.forms.filter((form, index) => data.formRows[index] === row && form.toLowerCase() !== word);
  const spellings = [...new Set(forms.map((form) => short(form.toLowerCase())))].slice(0, 8).join(", ");
  const why = (other) => element("td", { class: "action" },
    element("a", { href: address({ word, other }), "aria-label": `Why ${short(other)} is close` }, "why?"));
  return [
    heading(named(word)),
    note(`${whole(data.counts[row])} occurrences`, spellings && `, counting ${spellings}`),
    element("div", { class: "columns" },
      card("Strongest dimensions", "The word's highest values",
        bars(highest(values, SHOWN).map((column) => [dimensionLink(column), values[column]]))),
      card("Nearest words", "By cosine",
        bars(highest(near, SHOWN).map((other) => [wordLink(data.words[other]), near[other], why(data.words[other])]), 1))),
  ];
}

function pairView(first, second) {
  const [a, b] = [first, second].map((row) => vector(row, inverseNorms[row]));
  const [one, other] = [data.words[first], data.words[second]];
  const parts = a.map((value, column) => value * b[column]);
  const cosine = parts.reduce((sum, part) => sum + part, 0);
  const top = highest(parts, SHOWN);
  const rest = cosine - top.reduce((sum, column) => sum + parts[column], 0);
  const largest = Math.max(...top.flatMap((column) => [Math.abs(a[column]), Math.abs(b[column])]));
  const total = (label, value) => element("tr", {}, rowHeading(label),
    element("td", { class: "own" }), element("td", { class: "own" }), element("td", {}), figure(value.toFixed(3)));
  const table = element("table", { class: "bars" },
    element("thead", {}, element("tr", {},
      element("th", {}, "dimension"),
      [one, other].map((word) => element("th", { class: "own" }, named(word))),
      element("th", {}, "part of the cosine"),
      element("td", { class: "figure" }))),
    element("tbody", {}, top.map((column) => element("tr", {},
      rowHeading(dimensionLink(column)),
      bar(a[column], largest, "own"),
      bar(b[column], largest, "own"),
      bar(parts[column], parts[top[0]]),
      figure(parts[column].toFixed(3))))),
    element("tfoot", {}, total("all others", rest), total("cosine", cosine)));
  const apart = (word, own, theirs) => {
    const lead = own.map((value, column) => (value > 0 ? value - theirs[column] : 0));
    return card(["Stronger in ", named(word)], "The difference between the unit vectors",
      bars(highest(lead, 6).map((column) => [dimensionLink(column), lead[column]])));
  };
  return [
    heading(wordLink(one), " and ", wordLink(other)),
    note(`Cosine ${cosine.toFixed(2)}`),
    card("What they share", "A dimension's part is the product of the two unit vectors there. The parts sum to the cosine.", table),
    element("div", { class: "columns" }, apart(one, a, b), apart(other, b, a)),
  ];
}

function wordsView(state) {
  for (const id of ["word", "other"]) byId(id).value = state.get(id) ?? "";
  const queries = [byId("word").value, byId("other").value].filter(Boolean);
  const found = queries.map(find);
  if (found.includes(undefined)) return absent(queries[found.indexOf(undefined)]);
  return [welcome, wordView, pairView][found.length](...found);
}

function dimensionView(column) {
  const name = data.dimensions[column];
  return [
    heading(named(name)),
    note(`Dimension ${whole(column + 1)} of ${whole(data.dimensions.length)}`,
      rows.has(name) ? [" · ", element("a", { href: address({ word: name }) }, "see it as a word")] : []),
    card("Top words", "The highest values on this dimension",
      bars(data.topWords[column].map((row) => [wordLink(data.words[row]), vector(row)[column]]))),
  ];
}

function aboutView() {
  const line = (tag, texts) => element("tr", {}, texts.map((text) => element(tag, {}, text)));
  const scores = element("table", { class: "scores" },
    element("thead", {}, line("th", ["set", "measure", "score", "covered"])),
    element("tbody", {}, data.scores.map((score) => line("td", score))));
  const setting = ([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value));
  return [
    heading("Scores and settings"),
    note("How good the model is, and how it was made"),
    data.scores.length
      ? card("Scores", "×100, with 95% bootstrap intervals. Items with a word that the model lacks are left out.", scores)
      : card("Scores", "No benchmark set was scored for this page."),
    ...data.stages.map((stage, index) => card(`${index + 1}. ${stage.name}`, "",
      element("ul", {}, stage.notes.map((text) => element("li", {}, text))),
      element("dl", {}, stage.settings.map(setting)))),
  ];
}

// ---- Lists that the arrow keys move through.

function option(list, index, value, ...label) {
  return element("li", { role: "option", id: `${list.id}-${index}`, "data-value": value }, ...label);
}

function select(input, list, item) {
  list.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
  item?.setAttribute("aria-selected", "true");
  input.setAttribute("aria-activedescendant", item?.id ?? "");
}

/** The option that an arrow key leads to, if the key is one. */
function stepped(list, event) {
  const direction = { ArrowDown: "next", ArrowUp: "previous" }[event.key];
  if (!direction) return null;
  event.preventDefault();
  const end = direction === "next" ? list.firstElementChild : list.lastElementChild;
  return list.querySelector("[aria-selected]")?.[`${direction}ElementSibling`] ?? end;
}

function onPick(list, pick) {
  list.addEventListener("mousedown", (event) => {
    const item = event.target.closest("[role=option]");
    if (!item) return;
    event.preventDefault(); // The input keeps the focus.
    pick(item);
  });
}

function suggest(input, words) {
  const list = byId(`${input.id}-options`);
  list.replaceChildren(...words.map((word, index) => option(list, index, word, named(word))));
  list.hidden = !words.length;
  input.setAttribute("aria-expanded", !list.hidden);
  select(input, list, null);
}

for (const input of [byId("word"), byId("other")]) {
  const list = byId(`${input.id}-options`);
  input.addEventListener("input", () => suggest(input, input.value.trim() ? completions(input.value.trim()) : []));
  input.addEventListener("blur", () => suggest(input, []));
  input.addEventListener("keydown", (event) => {
    const item = stepped(list, event);
    if (item) {
      select(input, list, item);
      input.value = item.dataset.value;
    }
    if (event.key === "Escape") suggest(input, []);
  });
  onPick(list, (item) => {
    input.value = item.dataset.value;
    byId("search").requestSubmit();
  });
}

byId("search").addEventListener("submit", (event) => {
  event.preventDefault();
  const inputs = [byId("word"), byId("other")];
  for (const input of inputs) suggest(input, []);
  location.hash = address(inputs.map((input) => [input.id, input.value.trim()]).filter(([, word]) => word));
});

const filter = byId("filter");
const dimensionList = byId("dimension-list");

function listDimensions() {
  const wanted = filter.value.trim().toLowerCase();
  const top = (column) => data.topWords[column].map((row) => data.words[row]);
  const columns = [...data.dimensions.keys()];
  const byName = columns.filter((column) => data.dimensions[column].toLowerCase().includes(wanted));
  const byTopWord = wanted ? columns.filter((column) => top(column).includes(wanted)) : [];
  const items = [...new Set([...byName, ...byTopWord])].map((column) => {
    const name = data.dimensions[column];
    const examples = top(column).filter((word) => word !== name).slice(0, 3).map(short).join(", ");
    return option(dimensionList, column, name, named(name), element("span", { class: "note" }, examples));
  });
  dimensionList.replaceChildren(...(items.length ? items : [note("No dimension has that name or top word.")]));
}

function browse(item) {
  if (item?.dataset.value !== undefined) location.replace(address({ dimension: item.dataset.value }));
}

filter.addEventListener("input", listDimensions);
filter.addEventListener("keydown", (event) => {
  const chosen = dimensionList.querySelector("[aria-selected]") ?? dimensionList.firstElementChild;
  browse(event.key === "Enter" ? chosen : stepped(dimensionList, event));
});
onPick(dimensionList, browse);

function showDimension(name) {
  const column = Math.max(0, data.dimensions.indexOf(name));
  if (!byId(`dimension-list-${column}`)) {
    filter.value = "";
    listDimensions();
  }
  const item = byId(`dimension-list-${column}`);
  select(filter, dimensionList, item);
  dimensionList.scrollTop = item.offsetTop - dimensionList.offsetTop - dimensionList.clientHeight / 2;
  return dimensionView(column);
}

// ---- The address holds the state, so that Back and bookmarks work.

function render() {
  const state = new URLSearchParams(location.hash.slice(1));
  const view = state.has("about") ? "about" : state.has("dimension") ? "dimensions" : "words";
  for (const name of ["words", "dimensions", "about"]) {
    byId(`${name}-view`).hidden = name !== view;
    byId(`${name}-tab`).setAttribute("aria-current", name === view && "page");
  }
  const [target, draw] = {
    words: ["result", () => wordsView(state)],
    dimensions: ["dimension", () => showDimension(state.get("dimension"))],
    about: ["about-view", aboutView],
  }[view];
  byId(target).replaceChildren(...draw());
  if (view === "words") byId("words-tab").href = location.hash || "#";
  const title = byId(target).querySelector("h2");
  byId("status").textContent = title.textContent;
  // A link that was followed is gone or hidden, and the focus must not go with it.
  if (document.activeElement === document.body || document.activeElement.closest("[hidden]")) {
    (view === "words" && !state.has("word") ? byId("word") : title).focus();
  }
}

addEventListener("hashchange", render);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  if (!byId("about-view").hidden) {
    location.hash = "";
    render();
  }
  const input = byId("dimensions-view").hidden ? byId("word") : filter;
  input.focus();
  input.select();
});

const held = data.words.length < data.allWords ? `The commonest ${whole(data.words.length)} of ` : "";
byId("summary").textContent = `${held}${whole(data.allWords)} words · ${whole(data.dimensions.length)} dimensions`;
byId("footer").append(
  data.meaning && `A value is ${data.meaning}. `,
  `Values are rounded to 8 bits here, so a last digit may differ from the model's. Made with gpuvec ${data.version}.`);
render();
