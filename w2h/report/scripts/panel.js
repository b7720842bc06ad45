// All about one entry: where it is and why, the choice of its place, and what the text says of it.
const WEAK_CHANCE = 0.1;
const note = (...parts) => element("p.quiet", parts);
const heading = (title, scale) => element("div.heading", [element("h3", [title]), element("span.quiet", [scale])]);
const pathLinks = path => parted(path.map(at => link(at)), " › ");

function whereItIs(at) {
  const choice = choiceOf(at), edges = parents.get(at) ?? [];
  if (!isTerm(at)) return note("A word of the text. It is not in the taxonomy.");
  if (sameAs.has(at)) return note(choice ? "Another name for " : "Probably another name for ", link(sameAs.get(at)), ".");
  if (!edges.length && (children.has(at) || choice?.kind === "top")) return note("A top term.");
  if (!edges.length && at in data.proposals) return note(choice ? "Not placed, as decided." : "Not placed: no parent is sure enough.");
  return edges.length ? edges.map(({ parent, score }) => element("p.path", [
    pathLinks(pathOf(parent)), " › ", names[at],
    score !== null && !choice && element("span.quiet.small", [` · placement ${percent(score)}`]),
  ])) : note("It has no parent and no child.");
}

function decide(at, choice) {
  choose(at, choice);
  wayTo(at).slice(0, -1).forEach(node => opened.add(node));
  redraw();
}

// Ticked parents add up. Any other choice stands alone.
function flip(at, name, same, alone = same) {
  const kind = same ? "same" : "parents", old = choiceOf(at)?.kind === kind ? choiceOf(at).names : [];
  const now = alone ? old.length === 1 && old[0] === name ? [] : [name]
    : old.includes(name) ? old.filter(other => other !== name) : [...old, name];
  decide(at, now.length ? { kind, names: now } : null);
}

function obstacle(at, concept) {
  if (!isTerm(concept) || data.deprecated.includes(concept)) return "no longer in use";
  return isBeneath(concept, at) ? "it is beneath this term" : choiceOf(concept)?.kind === "skip" ? "it was skipped" : "";
}

function option(at, [concept, chance, , same, reasons, sentences], k) {
  const name = names[concept] ?? concept, choice = choiceOf(at), barred = obstacle(at, concept);
  const checked = choice?.kind === (same ? "same" : "parents") && choice.names.includes(name);
  const standing = !choice && (same ? sameAs.get(at) === concept : parents.get(at)?.some(({ parent }) => parent === concept));
  const weak = chance !== null && chance < WEAK_CHANCE && !checked && !standing, above = isTerm(concept) ? pathOf(concept) : [];
  const remark = barred || (standing ? "w2h's choice" : weak ? "weak guess" : "");
  return element(`div.option.${weak ? "weak" : ""}`, [
    element("label", [
      element("input", [], { type: "checkbox", id: `option-${k + 1}`, checked, disabled: !!barred && !checked, onchange: () => flip(at, name, same) }),
      chance !== null && element("kbd", [`${k + 1}`]),
      element("span.name", [same && element("i", [data.wording.same]), name, remark && element("span.quiet.small", [` · ${remark}`])]),
      chance !== null && element("span.chance", [percent(chance)]),
    ]),
    (above.length > 1 || reasons.length) && element("div.quiet.small", parted([above.length > 1 && pathLinks(above), reasons.map(k => texts[k]).join("; ")].filter(Boolean), " · ")),
    sentences.slice(0, k && !standing ? 1 : 2).map(k => marked(texts[k], [at, concept])),
  ]);
}

function anotherConcept(at) {
  const usable = other => !obstacle(at, other);
  const list = element("datalist", [], { id: "concepts" }), message = element("p.small", [], { id: "slip", role: "alert" });
  const input = element("input", [], { type: "text", id: "other", placeholder: "Another concept", ariaLabel: "Another concept", autocomplete: "off" });
  input.setAttribute("list", list.id);
  input.oninput = () => list.replaceChildren(...suggestions(input.value, usable).close.map(other => element("option", [], { value: names[other] })));
  const take = same => event => {
    event.preventDefault();
    const found = find(input.value), [nearest] = suggestions(input.value, usable).close;
    if (isTerm(found) && usable(found)) return flip(at, names[found], same);
    message.textContent = isTerm(found) ? `“${names[found]}” cannot be chosen: ${obstacle(at, found)}.`
      : `No concept is called “${input.value}”.` + (nearest === undefined ? "" : ` Did you mean “${names[nearest]}”?`);
  };
  const buttons = [element("button", ["Is its parent"], { id: "as-parent" }), element("button", ["Is the same"], { id: "as-same", type: "button", onclick: take(true) })];
  return [element("form.actions", [input, list, buttons], { onsubmit: take(false) }), message];
}

function choices(at) {
  const choice = choiceOf(at), proposals = data.proposals[at], same = +(choice?.kind === "same");
  const own = (choice?.names ?? []).filter(name => !proposals.some(one => names[one[0]] === name && one[3] === same));
  const options = [...proposals, ...own.map(name => [places.get(name), null, null, same, [], []])];
  const needed = queue.some(other => choiceOf(other)?.names.includes(names[at]));
  const button = (kind, title, disabled) => element("button", [title], {
    id: kind, disabled, ariaPressed: choice?.kind === kind, onclick: () => decide(at, choice?.kind === kind ? null : { kind, names: [] }),
  });
  return [
    heading("Choose its place", "chance of being the direct parent"),
    options.map((one, k) => option(at, one, k)),
    element("div.actions", [button("none", "None of these", false), button("top", "Top", false), button("skip", "Skip", needed), element("button.main", ["Next"], { id: "next", onclick: goToNext })]),
    needed && element("p.quiet.small", ["It cannot be skipped, since another choice names it."]),
    anotherConcept(at),
    element("p.quiet.small.keys", ["Keys: ", parted([["1–5", "choose"], ["Shift", "add one"], ["N", "none of these"], ["S", "skip"], ["J", "next"], ["K", "previous"], ["/", "find"]]
      .map(([key, effect]) => [element("kbd", [key]), " " + effect]), " · ")]),
  ];
}

function matches(at, title, found, id) {
  const sure = found.filter(([, score]) => data.weak === null || score >= data.weak), weak = found.slice(sure.length);
  return element("div", [
    element("h3", [title]),
    element("table", sure.map(([other, score]) => element("tr", [element("td", [link(other)]), element("td", [score.toFixed(2)])]))),
    !sure.length && note("No good answer."),
    weak.length && element("p.quiet.small", ["Weak guesses: ", parted(weak.slice(0, 4).map(([other]) => link(other)), ", ")]),
  ], { id });
}

function inTheText(at) {
  if (!(at in data.words)) return element("p.quiet.small", ["This page has no text scores for it. The command “w2h hypernyms” gives them for any term."]);
  const [above, below] = data.words[at], quoted = new Set((data.proposals[at] ?? []).flatMap(one => one[5]));
  const fresh = k => !quoted.has(k) && quoted.add(k);
  const sentences = [...above, ...below].filter(([, score]) => data.weak === null || score >= data.weak)
    .flatMap(([other, , some]) => some.filter(fresh).map(k => marked(texts[k], [at, other])));
  return [
    element("h3.apart", ["In the text alone"]),
    element("p.quiet.small", ["A text score judges a pair of words by the text, with no regard to the taxonomy.", data.weak === null && " These only rank pairs, and are no chances."]),
    element("div.halves", [matches(at, "It is a kind of", above, "above"), matches(at, "Kinds of it", below, "below")]),
    element("div", sentences.slice(0, 3), { id: "sentences" }),
  ];
}

function overview() {
  const placed = queue.filter(at => parents.has(at)).length;
  return [
    note(`Of ${counted(data.terms)} terms, ${counted(queue.length)} are new, and ${counted(placed)} of those have a parent. `,
      "Choose one in the tree, or find it above.", queue.length && " Review goes through the new ones, surest first."),
  ];
}

function notFound(name) {
  const { close } = suggestions(name);
  return [note("Not on this page.", close.length && [" Did you mean ", parted(close.map(at => link(at)), ", "), "?"])];
}

function drawPanel(at, name) {
  const parts = at === undefined ? name ? notFound(name) : overview()
    : [whereItIs(at), data.definitions[at] && element("p.small", [data.definitions[at]]), at in data.proposals && choices(at), inTheText(at)];
  const title = element("h2", [names[at] ?? name ?? "At a glance"], { id: "title", tabIndex: -1 });
  panel.replaceChildren(title, element("div", parts));
}
