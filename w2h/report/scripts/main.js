// The address says which entry is shown, so Back, Forward and reload need nothing more.
const panel = byId("panel"), search = byId("search"), narrow = matchMedia("(max-width: 859px)");
let current, asked, typing = false;

// On a narrow screen, the panel stands in the tree, just below its term.
function redraw() {
  const focused = document.activeElement.id, top = panel.getBoundingClientRect().top, wasInTree = byId("tree").contains(panel);
  const inPanel = panel.contains(document.activeElement), scrolled = panel.scrollTop;
  byId("side").append(panel);
  drawTree(current);
  drawPanel(current, asked);
  panel.scrollTop = scrolled;
  const chosen = document.querySelector(".row.chosen");
  if (narrow.matches) chosen?.after(panel);
  if (inPanel && wasInTree) scrollBy(0, panel.getBoundingClientRect().top - top);
  (byId(focused) ?? (inPanel ? byId("title") : null))?.focus({ preventScroll: true });
  if (queue.length) {
    const decided = `${counted(queue.filter(choiceOf).length)} of ${counted(queue.length)} decided`;
    byId("progress").textContent = decided + (unsaved ? "; download before you leave" : "");
  }
}

function show(focus) {
  asked = new URLSearchParams(location.hash.slice(1)).get("term") ?? undefined;
  current = asked === undefined ? undefined : places.get(asked) ?? find(asked);
  wayTo(current).forEach(node => opened.add(node));
  const fromTree = document.activeElement.closest(".row");
  redraw();
  panel.scrollTop = 0;
  if (asked === undefined || !focus) return;
  const chosen = document.querySelector(".row.chosen");
  if (narrow.matches) (chosen ?? panel).scrollIntoView({ block: "start" });
  else (chosen ?? byId("tree").firstChild.firstChild ?? panel).scrollIntoView({ block: fromTree ? "nearest" : "center" });
  if (!narrow.matches && panel.getBoundingClientRect().top < 0) scrollBy(0, panel.getBoundingClientRect().top - 70);
  if (!fromTree || narrow.matches) byId("title").focus({ preventScroll: true });
}

function go(at, { replace = false, focus = true } = {}) {
  if (at !== current) history[replace ? "replaceState" : "pushState"](null, "", addressOf(names[at]));
  if (focus) endSearch();
  show(focus);
}

function endSearch() {
  typing = false;
  search.value = "";
  byId("suggestions").replaceChildren();
}

function goToNext() {
  const start = queue.indexOf(current) + 1, next = [...queue.slice(start), ...queue.slice(0, start)].find(at => !choiceOf(at));
  next === undefined ? byId("download").focus() : go(next);
}

// What is typed shows at once if it is an entry. One search is one step of the history.
search.oninput = () => {
  const typed = search.value.trim(), found = typed ? find(typed) : undefined;
  const { close, misspelt } = typed ? suggestions(typed, at => at !== found) : { close: [] };
  const others = found !== undefined && misspelt ? [] : close;
  const words = found !== undefined ? others.length && "Also: " : !typed ? "" : !close.length ? `“${typed}” is not on this page.` : misspelt && "Did you mean: ";
  byId("suggestions").replaceChildren(element("span", [words, others.map(at => link(at))]));
  if (found !== undefined && found !== current) {
    go(found, { replace: typing, focus: false });
    typing = true;
  }
  byId("suggestions").scrollIntoView({ block: "nearest" });
};

byId("finder").onsubmit = event => {
  event.preventDefault();
  const { close, misspelt } = suggestions(search.value), found = find(search.value) ?? (misspelt ? undefined : close[0]);
  if (search.value.trim() && found !== undefined) go(found);
  else byId("suggestions").querySelector("a")?.focus();
};

document.addEventListener("click", event => {
  const target = event.target.closest("a[href^='#term=']");
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(places.get(decodeURIComponent(target.hash.slice("#term=".length))));
});

document.addEventListener("keydown", event => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("[type=text], [type=search]")) return;
  const press = id => () => byId(id)?.click(), previous = queue[queue.indexOf(current) - 1];
  const actions = { n: press("none"), s: press("skip"), j: press("review"), k: () => previous === undefined || go(previous), "/": () => search.focus() };
  const digit = /^(?:Digit|Numpad)([1-5])$/.exec(event.code)?.[1], [concept, , , same] = data.proposals[current]?.[digit - 1] ?? [];
  const pick = () => byId("option-" + digit).disabled || flip(current, names[concept], same, !!same || !event.shiftKey);
  const action = concept !== undefined ? pick : actions[event.key.toLowerCase()];
  if (action) {
    event.preventDefault();
    action();
  }
});

if (queue.length) [byId("review").onclick, byId("download").onclick] = [goToNext, download];
addEventListener("popstate", () => { endSearch(); show(true); });
addEventListener("storage", () => { readStore(); arrange(); redraw(); });
narrow.addEventListener("change", redraw);
history.scrollRestoration = "manual";
readStore();
arrange();
openAtFirst();
show(true);
