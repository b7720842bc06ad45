// An entry is a place in data.names. The taxonomy's terms come first.
const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { names, texts } = data;
const places = new Map(names.map((name, at) => [name, at]));
const isTerm = at => at < data.terms;
const counted = number => number.toLocaleString("en");
const percent = chance => chance < 0.01 ? "<1%" : `${Math.round(100 * chance)}%`;
const addressOf = name => "#term=" + encodeURIComponent(name);

// Words only ever enter the page as text nodes.
function element(tag, children = [], properties = {}) {
  const [name, ...classes] = tag.split(".");
  const made = Object.assign(document.createElement(name), properties);
  made.classList.add(...classes.filter(Boolean));
  made.append(...children.flat(3).filter(Boolean));
  return made;
}

const link = (at, tag = "a") => element(tag, [names[at]], { href: addressOf(names[at]) });
const parted = (items, mark) => items.flatMap((item, k) => k ? [mark, item] : [item]);
