// A person's choices, and the taxonomy that follows from them.
// A choice has a kind (parents, same, top, none or skip) and the names of concepts.
const STORE = "w2h-" + data.key;
const queue = data.order.filter(at => at !== null);
const given = at => JSON.stringify(data.decisions[at] ?? null);
let stored = {}, unsaved = false, parents, children, sameAs, unplaced;

function readStore() {
  try { stored = JSON.parse(localStorage.getItem(STORE)) ?? {}; } catch { unsaved = true; }
}

// A decision that has since come in through a sheet outdates what was chosen here.
function choiceOf(at) {
  const own = stored["=" + names[at]];
  return own && own.given === given(at) ? own.choice : data.decisions[at] ?? null;
}

function choose(at, choice) {
  if (!unsaved) readStore(); // another tab may have chosen too
  stored["=" + names[at]] = { choice, given: given(at) };
  try { localStorage.setItem(STORE, JSON.stringify(stored)); } catch { unsaved = true; }
  arrange();
}

function resolved(at) {
  for (let steps = 0; sameAs.has(at) && steps < names.length; steps++) at = sameAs.get(at);
  return at;
}

function arrange() {
  const choices = new Map(queue.map(at => [at, choiceOf(at)]).filter(([, choice]) => choice));
  const named = choice => choice.names.map(name => places.get(name)).filter(isTerm);
  const edges = data.edges.filter(([child]) => !choices.has(child));
  sameAs = new Map(Object.entries(data.merged).map(([at, other]) => [+at, other]).filter(([at]) => !choices.has(at)));
  for (const [at, choice] of choices) {
    if (choice.kind === "same") sameAs.set(at, named(choice)[0]);
    else edges.push(...named(choice).map(parent => [at, parent, null]));
  }
  [parents, children] = [new Map(), new Map()];
  const push = (map, key, value) => map.has(key) ? map.get(key).push(value) : map.set(key, [value]);
  for (const [child, named, score] of edges) {
    const parent = resolved(named);
    if (parent === child) continue;
    push(parents, child, { parent, score });
    push(children, parent, child);
  }
  const kept = new Set([...choices].filter(([, { kind }]) => kind === "top" || kind === "same").map(([at]) => resolved(at)));
  unplaced = [...new Set([...queue, ...data.unplaced])].filter(at => ![parents, children, sameAs, kept].some(some => some.has(at)));
}

// Would a term end up beneath itself there?
function isBeneath(at, term) {
  const met = new Set([at]);
  for (const one of met) {
    if (sameAs.has(one)) met.add(sameAs.get(one));
    parents.get(one)?.forEach(({ parent }) => met.add(parent));
  }
  return met.has(term);
}

function pathOf(at) {
  const path = [at];
  for (let above; (above = parents.get(path[0])?.[0].parent) !== undefined && !path.includes(above);) path.unshift(above);
  return path;
}

function decisionText(at) {
  const choice = choiceOf(at);
  if (!choice) return "";
  if (!choice.names.length) return data.wording[choice.kind];
  const same = choice.kind === "same";
  return choice.names.map(name => {
    const k = data.proposals[at].findIndex(([concept, , , isSame]) => names[concept] === name && !!isSame === same);
    return k >= 0 ? k + 1 : `${same ? data.wording.same : ""}"${name.replaceAll('"', '""')}"`;
  }).join(" | ");
}

// The sheet comes ready-made, with a mark around each decision.
async function download() {
  const packed = Uint8Array.from(atob(data.sheet), letter => letter.charCodeAt(0));
  const text = await new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  let row = 0;
  const sheet = text.replace(/"\x1e([^\x1f]*)\x1f,"/g, (_, old) => {
    const at = data.order[row++];
    const cell = at === null ? old : decisionText(at).replaceAll('"', '""');
    return `"${/^[=+@-]/.test(cell) ? "'" : ""}${cell}"`;
  });
  const href = URL.createObjectURL(new Blob(["\ufeff", sheet], { type: "text/csv" }));
  element("a", [], { href, download: "review.csv" }).click();
}
