// The tree, as a flat list of the rows that are open. It is never more than a few screens to draw.
const PAGE = 60, OPEN_AT_FIRST = 45, WEAK_EDGE = 0.5;
const TOPS = "tops", UNPLACED = "Not placed", MERGED = "Other names";
const opened = new Set([TOPS]), shownOf = new Map();
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

function sizeOf(at) {
  const met = new Set([at]);
  for (const one of met) children.get(one)?.forEach(child => met.add(child));
  return met.size;
}

function below(node) {
  if (node === TOPS) {
    const loose = new Set(unplaced), tops = [];
    for (let at = 0; at < data.terms; at++) if (!parents.has(at) && !loose.has(at) && !sameAs.has(at)) tops.push([sizeOf(at), at]);
    return tops.sort((a, b) => b[0] - a[0]).map(([, at]) => at);
  }
  const found = node === UNPLACED ? unplaced : node === MERGED ? sameAs.keys() : children.get(node) ?? [];
  return [...found].sort((a, b) => byName(names[a], names[b]));
}

function toggle(node) {
  const open = opened.has(node), name = names[node] ?? node;
  const button = element("button", [open ? "▾" : "▸"], { id: "toggle-" + node, ariaExpanded: open, ariaLabel: `Terms under ${name}` });
  button.onclick = () => { open ? opened.delete(node) : opened.add(node); redraw(); };
  return button;
}

function row(depth, tag, parts) {
  const made = element("div.row." + tag, parts);
  made.style.setProperty("--depth", depth);
  return made;
}

function termRow(at, above, depth, chosen) {
  const score = parents.get(at)?.find(({ parent }) => parent === above)?.score ?? null, count = children.get(at)?.length;
  return row(depth, chosen ? "chosen" : "", [
    count ? toggle(at) : element("span"),
    Object.assign(link(at, at in data.proposals ? "a.new" : "a"), { id: `row-${above}-${at}` }),
    score !== null && !choiceOf(at) && element(`span.tag.score.${score < WEAK_EDGE ? "weak" : ""}`, [percent(score)], { title: "Placement: the chance that this edge is true" }),
    choiceOf(at) && element("span.tag.decided", ["✓ decided"]),
    count && !opened.has(at) && element("span.tag", [`${counted(count)} under it`]),
  ]);
}

// A long list is cut short, but never before the way to the chosen term. A term's children show once.
function* rowsUnder(node, depth, way, done) {
  const all = below(node), next = way[way.indexOf(node) + 1], most = shownOf.get(node) ?? PAGE;
  for (const at of all.filter((at, k) => k < most || (way.includes(node) && at === next))) {
    const onTheWay = way.includes(node) && at === next;
    yield termRow(at, node, depth, onTheWay && at === way.at(-1));
    if (opened.has(at) && (onTheWay || !(done.has(at) || way.includes(at)))) yield* rowsUnder(at, depth + 1, way, done.add(at));
  }
  if (all.length > most) {
    const onclick = () => { shownOf.set(node, most + 10 * PAGE); redraw(); };
    yield row(depth, "", [element("span"), element("button.more", [`Show more of ${counted(all.length)}`], { id: "more-" + node, onclick })]);
  }
}

function wayTo(at) {
  if (!isTerm(at)) return [];
  return sameAs.has(at) ? [MERGED, at] : unplaced.includes(at) ? [UNPLACED, at] : [TOPS, ...pathOf(at)];
}

function drawTree(current) {
  const way = wayTo(current), done = new Set(), rows = [...rowsUnder(TOPS, 0, way, done)];
  for (const [group, size] of [[UNPLACED, unplaced.length], [MERGED, sameAs.size]]) {
    if (size) rows.push(row(0, "group", [toggle(group), `${group} (${counted(size)})`]), ...(opened.has(group) ? rowsUnder(group, 1, way, done) : []));
  }
  const legend = queue.length && element("p.quiet.small", ["New terms are blue. Beside each is its placement: the chance that it is truly a kind of the term above it."]);
  byId("tree").replaceChildren(element("div", [legend, rows]));
}

// As many branches as fill a screen, from the top.
function openAtFirst() {
  const waiting = below(TOPS);
  let rows = Math.min(waiting.length, OPEN_AT_FIRST / 2);
  for (const at of waiting) {
    const count = children.get(at)?.length ?? 0;
    if (count && !opened.has(at) && (rows + count <= OPEN_AT_FIRST || opened.size === 1)) {
      opened.add(at);
      waiting.push(...below(at));
      rows += count;
    }
  }
  if (!waiting.length) opened.add(UNPLACED);
}
