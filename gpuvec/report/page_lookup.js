// From what is typed to a row, by the tables of spellings.py, and suggestions for what is in none of them.

const SUGGESTIONS = 8;
const NO_ROW = -1;
const lookup = data.lookup;
const rows = new Map();
data.words.forEach((word, row) => rows.set(word, row));
lookup.spellings.forEach((spelling, index) => rows.set(spelling, lookup.rows[index]));
const absences = new Map(lookup.absent.map((spelling, index) => [spelling, index]));
const keys = new Map(lookup.keys);
const affixes = lookup.affixes.map((pattern) => new RegExp(pattern, "gi"));

const replaced = (text, table) => [...text].map((character) => table[character] ?? character).join("");
const cleaned = (typed) => replaced(typed, lookup.plain).normalize("NFC").trim().replace(/\s+/g, " ");
const lowered = (text) => (lookup.lower ? replaced(text, lookup.lower).toLowerCase() : text);
const phraseKey = (text) => lowered(text).split(/[\s_]+/).filter(Boolean).map((word) => keys.get(word) ?? word).join(" ");
/** Less its first affix or, if it has none, less its optional letters. */
const simplified = (text) =>
  affixes.map((affix) => text.replace(affix, "")).find((rest) => rest && rest !== text) ?? replaced(text, lookup.optional);

/** The table's entry for a spelling, or else for the first simpler one that it has. */
function entryFor(table, typed) {
  const text = cleaned(typed);
  const found = [typed, text, lowered(text), phraseKey(text)].find((spelling) => table.has(spelling));
  if (found !== undefined) return table.get(found);
  return simplified(text) === text ? undefined : entryFor(table, simplified(text));
}

function findRow(typed) {
  const row = entryFor(rows, typed);
  return row === NO_ROW ? undefined : row;
}

/** The two words or phrases of a query such as "piano violin", "piano, violin" or "piano and violin", if it is that. */
function twoWords(typed) {
  const gaps = [/\s*[,;/&+]\s*|\s+(?:and|or|vs\.?|versus|with)\s+/gi, /\s+/g];
  return gaps.flatMap((gap) => [...typed.matchAll(gap)])
    .map(({ index, 0: gap }) => [typed.slice(0, index), typed.slice(index + gap.length)])
    .find((pair) => pair.every((word) => findRow(word) !== undefined));
}

/** Why a spelling has no vector in this page. */
function whyAbsent(typed) {
  const share = `the page holds only the commonest ${whole(held)} of the model's ${whole(data.allWords)} words.`;
  if (findRow(typed) !== undefined) return `The model has it, but ${share}`;
  const place = entryFor(absences, typed);
  if (place !== undefined) {
    const times = counted(lookup.absentCounts[place], "occurrence");
    const isNumber = !/\p{L}/u.test(typed) && /\p{N}/u.test(typed);
    return [
      `It is too rare to be described (${times}).`,
      isNumber
        ? `It is a number (${times}), and numbers were left out of this model.`
        : `It was left out of this model (${times}), as one of the words that are too common to say much.`,
      `It has no vector (${times}): it is associated with none of the dimensions.`,
    ][lookup.reasons[place]];
  }
  if (data.words.length < data.allWords) return `The model may have it, but ${share}`;
  if (!data.counts[0]) return "These vectors do not have it.";
  if (/[\s_]/.test(cleaned(typed))) return "It is not among the model's phrases.";
  return `This spelling was never seen in the text${lookup.least > 1 ? ", or only rarely" : ""}.`;
}

/** The edits that turn one spelling into another, a swap of neighbours being one; or any number above `most`. */
function edits(a, b, most) {
  if (Math.abs(a.length - b.length) > most) return Infinity;
  let [older, old, line] = edits.lines;
  for (let j = 0; j <= b.length; j++) old[j] = j;
  for (let i = 1; i <= a.length; i++) {
    let least = (line[0] = i);
    for (let j = 1; j <= b.length; j++) {
      let count = Math.min(old[j] + 1, line[j - 1] + 1, old[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1));
      if (i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1]) count = Math.min(count, older[j - 2] + 1);
      least = Math.min(least, (line[j] = count));
    }
    if (least > most) return Infinity;
    const spare = older;
    older = old;
    old = line;
    line = spare;
  }
  return old[b.length];
}
const LONGEST_MISSPELLING = 40;
edits.lines = [0, 1, 2].map(() => new Int32Array(LONGEST_MISSPELLING + 3));

/** Places in `spellings`, which are in lower case: those that begin with `typed`, then those that it may misspell. */
function resembling(typed, spellings) {
  const lower = cleaned(typed).toLowerCase();
  const most = lower.length < 3 || lower.length > LONGEST_MISSPELLING ? 0 : lower.length < 6 ? 1 : 2;
  const byEdits = [[], [], []];
  for (let place = 0; place < spellings.length && byEdits[0].length < SUGGESTIONS; place++) {
    const count = spellings[place].startsWith(lower) ? 0 : most ? edits(lower, spellings[place], most) : Infinity;
    if (count <= most) byEdits[count].push(place);
  }
  return byEdits.flat();
}

let lowerWords;

function suggestions(typed) {
  lowerWords ??= data.words.slice(0, held).map((word) => (data.tagged ? word.replace(/-.$/, "") : word).toLowerCase());
  const found = [findRow(typed), ...resembling(typed, lowerWords)].filter((row) => row < held);
  return [...new Set(found)].slice(0, SUGGESTIONS).map((row) => data.words[row]);
}

/** The column that a spelling names, or -1. */
function findDimension(typed) {
  const row = findRow(typed);
  const names = [typed, row === undefined ? typed.toLowerCase() : data.words[row]];
  return names.map((name) => data.dimensions.indexOf(name)).find((column) => column >= 0) ?? -1;
}
