// The controls, and the address, which holds the state so that Back and bookmarks work.

// ---- Lists that the arrow keys move through.

function option(list, index, value, ...content) {
  return element("li", { role: "option", id: `${list.id}-${index}`, "data-value": value }, ...content);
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

const searchInputs = [byId("word"), byId("other")];

for (const input of searchInputs) {
  const list = byId(`${input.id}-options`);
  input.addEventListener("input", () => suggest(input, input.value.trim() ? suggestions(input.value.trim()) : []));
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
  for (const input of searchInputs) suggest(input, []);
  const typed = searchInputs.map((input) => [input.id, input.value.trim()]).filter(([, word]) => word);
  location.hash = address(typed.length ? typed : { word: "" });
});

const filter = byId("filter");
const dimensionList = byId("dimension-list");

function listDimensions() {
  const items = matchingDimensions(filter.value.trim()).map((column) =>
    option(dimensionList, column, data.dimensions[column], named(data.dimensions[column]), " ", label(column)));
  dimensionList.replaceChildren(...(items.length ? items : [note("No dimension has that name or top word.")]));
}

/** Browsing the list is one step of the history, however many dimensions it passes. */
function browse(item) {
  if (item?.dataset.value === undefined) return;
  history.replaceState(history.state, "", address({ dimension: item.dataset.value }));
  draw();
}

filter.addEventListener("input", listDimensions);
filter.addEventListener("keydown", (event) => {
  const chosen = dimensionList.querySelector("[aria-selected]") ?? dimensionList.firstElementChild;
  browse(event.key === "Enter" ? chosen : stepped(dimensionList, event));
});
let pressed;
onPick(dimensionList, (item) => {
  pressed = item;
  browse(item);
  pressed = null;
});

function markDimension(typed) {
  const column = typed ? findDimension(typed) : -1;
  const item = () => byId(`dimension-list-${column}`);
  if (!dimensionList.firstChild || (column >= 0 && !item())) {
    filter.value = "";
    listDimensions();
  }
  select(filter, dimensionList, item());
  if (!item() || item() === pressed) return;
  // The list moves only to bring a hidden dimension into sight, and never under the pointer that picked one.
  const [box, list] = [item(), dimensionList].map((node) => node.getBoundingClientRect());
  if (box.top < list.top || box.bottom > list.bottom) dimensionList.scrollTop += box.top - list.top - list.height / 2;
}

// ---- Drawing the address's view, and returning to one as it was left.

const VIEWS = {
  about: ["about-view", aboutView],
  study: ["study-view", studyView],
  dimension: ["dimension", (state) => dimensionView(state.get("dimension"))],
  word: ["result", wordsView],
};
const pageTitle = document.title;
/** By the key in a history entry's state: what was on the screen when the reader left it. */
const left = new Map();
let [shownKey, shownTarget, focused] = [];

/** Show the address's view, from `nodes` if it was drawn before. */
function draw(nodes) {
  const state = new URLSearchParams(location.hash.slice(1));
  const view = Object.keys(VIEWS).find((name) => state.has(name)) ?? "word";
  for (const name of Object.keys(VIEWS)) {
    byId(`${name}-view`).hidden = name !== view;
    byId(`${name}-tab`).setAttribute("aria-current", name === view && "page");
  }
  const [target, make] = VIEWS[view];
  shownTarget = byId(target);
  shownTarget.replaceChildren(...(nodes ?? make(state).flat(Infinity)));
  for (const input of view === "word" ? searchInputs : []) {
    input.value = state.get(input.id) ?? "";
    suggest(input, []);
  }
  if (view === "word" && location.hash) byId("word-tab").href = location.hash;
  if (view === "dimension") markDimension(state.get("dimension"));
  const title = shownTarget.querySelector("h2");
  const isStart = view === "word" && searchInputs.every((input) => !input.value);
  byId("status").textContent = title.textContent;
  document.title = isStart ? pageTitle : [...new Set([title.textContent, byId(`${view}-tab`).textContent, pageTitle])].join(" · ");
  // A link that was followed is gone or hidden, and the focus must not go with it.
  if (document.activeElement === document.body || document.activeElement.closest("[hidden]")) {
    (isStart ? byId("word") : title).focus({ preventScroll: true });
  }
}

function arrive() {
  if (shownKey) {
    const nodes = [...shownTarget.childNodes];
    left.set(shownKey, { nodes, focused, scroll: scrollY, typed: filter.value, listScroll: dimensionList.scrollTop });
  }
  if (!history.state) history.replaceState(`${performance.timeOrigin} ${left.size}`, "");
  shownKey = history.state;
  const before = left.get(shownKey);
  if (before && before.typed !== filter.value) {
    filter.value = before.typed;
    listDimensions();
  }
  draw(before?.nodes);
  if (before) {
    before.focused?.focus({ preventScroll: true });
    dimensionList.scrollTop = before.listScroll;
  }
  scrollTo(0, before?.scroll ?? 0);
}

history.scrollRestoration = "manual";
addEventListener("focusin", (event) => (focused = event.target));
addEventListener("hashchange", arrive);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  if (byId("word-view").hidden && byId("dimension-view").hidden) {
    history.pushState(null, "", byId("word-tab").href);
    arrive();
  }
  const input = byId("word-view").hidden ? filter : byId("word");
  input.focus();
  input.select();
});

const share = held < data.allWords ? `The commonest ${whole(held)} of ` : "";
byId("summary").textContent = `${share}${counted(data.allWords, "word")} · ${counted(data.dimensions.length, "dimension")}`;
byId("study-tab").hidden = !data.studies.length;
byId("footer").append(
  `Values are rounded to 8 bits here, so a last digit may differ from the model's. Made with gpuvec ${data.version}.`);
arrive();
