// A word's senses, and their shares in groups or over time.

const SENSE = "A sense here is a set of uses with like surroundings, found by the program and named by the words that mark it. " +
  "It need not be a dictionary's sense, and a few uses are put in the wrong one.";
const percent = (share) => `${Math.round(100 * share)}%`;
const senseName = (sense) => quoted(sense.label);

function sensesHeadline({ word, uses, senses }) {
  return [quoted(word), ` has ${senses.length === 1 ? "one sense" : `${senses.length} senses`} in its ${counted(uses, "use")}.`];
}

function sensesCard(study, index) {
  return card(study.title, "", paragraph(sensesHeadline(study)),
    table("bars", [], study.senses.map((sense) => [rowHeading(named(sense.label)), bar(sense.share, 1), figure(percent(sense.share))])),
    paragraph(element("a", { href: studyAddress(index, study.word) }, `See each sense${study.by ? `, by ${study.by}` : ""}`)));
}

/** Senses whose shares differ between two sides. `side(place)` says where one is, as in "before 1950". */
function senseShifts(shifts, side) {
  const sentence = ({ shares, sides, ...sense }) => paragraph("The sense ", senseName(sense),
    ` makes up ${percent(shares[0])} of the word's uses `, side(sides[0]), `, and ${percent(shares[1])} `, side(sides[1]), ".");
  return shifts.length ? [shifts.map(sentence), note(SENSE)] : [];
}

function sharesInGroups({ parts }, { shares, low, high }) {
  return table("bars leads", [], parts.map(({ title, uses }, place) => [
    rowHeading(named(title), " ", element("span", { class: "label" }, counted(uses, "use"))),
    bar(shares[place] ?? 0, 1),
    figure(shares[place] === null ? "–" : [percent(shares[place]), element("span", { class: "label" }, interval(low[place], high[place], percent))]),
  ]));
}

function sensesView(study) {
  const uses = study.parts.map((part) => part.uses);
  const lines = study.senses.map(({ label, shares, low, high }) => ({ name: label, values: shares, low, high }));
  const plots = study.overTime ? linePlots(study, uses, lines, null, percent) : [];
  const sense = (one, place) => card(senseName(one), `${percent(one.share)} of the uses (${whole(one.uses)})`,
    study.overTime ? plots[place] : study.parts.length ? sharesInGroups(study, one) : [],
    paragraph("Nearest words: ", listed(one.nearest.map(studiedWord))),
    one.sentences.map(quotation));
  return [
    heading(study.title),
    paragraph(sensesHeadline(study)),
    note(SENSE, " ",
      study.overTime ? ["A plot shows its share of the word's uses in each period. ", plotKey(uses, null)]
        : study.parts.length ? "A bar shows its share of the word's uses in a group. Brackets hold 95% intervals." : ""),
    study.parts.length ? basis(study) : [],
    element("div", { class: "columns" }, study.senses.map(sense)),
    study.overTime ? usesCard(study, uses) : [],
  ];
}
