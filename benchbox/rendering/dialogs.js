// The dialog: one entry at #ENTRY, or the comparison of two at #ENTRY~ENTRY. Its figures come ready from dialogs.py.
const MAX_NUMBERED = 24, MAX_DRAWN = 200, MAX_MISTAKES = 12;
const dialog = document.querySelector("dialog");
const entries = new Map();
for (const benchmark of JSON.parse(document.getElementById("benchmarks").textContent)) {
  for (const entry of benchmark.entries) {
    entries.set(entry.id, Object.assign(entry, {benchmark, row: document.getElementById(entry.id)}));
  }
}

// Strings among the children stay text.
function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat());
  return element;
}

const aside = text => make("p", {class: "aside"}, text);
const scrolling = content => make("div", {class: "scroll"}, content);
const tableOf = entry => entry.row.closest("section").querySelector("h2").textContent;
const withSmall = (text, small) => [text, " ", make("small", {}, small)];

function named(entry) {
  const [link, ...rest] = entry.row.querySelector(".method").cloneNode(true).childNodes;
  return [link.textContent, ...rest];
}

function tags(shown) {
  const meanings = new Map(shown.flatMap(entry => all("abbr", entry.row)).map(tag => [tag.textContent, tag.title]));
  return [...meanings].map(([tag, meaning]) => aside(`(${tag}) ${meaning[0].toUpperCase()}${meaning.slice(1)}.`));
}

function table(headers, rows) {
  const line = (tag, [first, ...rest]) => make("tr", {}, make("th", {class: "method"}, first), rest.map(cell => make(tag, {}, cell)));
  return scrolling(make("table", {class: "ranks"}, make("thead", {}, line("th", headers)), make("tbody", {}, rows.map(row => line("td", row)))));
}

function command(entry) {
  const words = entry.command.split(/( )/).map(word => word === " " ? word : make("span", word.startsWith("--") ? {class: "flag"} : {}, word));
  const text = make("pre", {}, words), button = make("button", {class: "copy", "aria-live": "polite"}, "Copy the command");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(entry.command);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(text); // Browsers keep the clipboard from pages served without HTTPS.
      button.textContent = "Selected: copy it with the keyboard";
    }
  });
  return [make("h3", {}, "To repeat it"), text, button];
}

function confusion(entry) {
  const {classes, confused, unanswered} = entry.benchmark, said = unanswered ? [...classes, "nothing"] : classes;
  const rows = classes.map(() => new Map()), recall = entry.recall.split(" "), dense = classes.length > MAX_NUMBERED;
  let place = 0;
  for (const count of entry.confusion) {
    if (count > 0) rows[Math.floor(place / said.length)].set(place % said.length, count);
    place += count > 0 ? 1 : -count;
  }
  const pair = (row, column) => `${classes[row]} \u2192 ${said[column]}`;
  const line = (counts, row) => {
    const total = [...counts.values()].reduce((sum, count) => sum + count, 0);
    const cells = said.map((_, column) => {
      const count = counts.get(column), share = count / total;
      if (!count) return make("td", {});
      return make("td", {style: `--s:${dense ? Math.sqrt(share) : share}`, title: `${pair(row, column)}: ${count}`}, dense ? "" : count);
    });
    return make("tr", {}, make("th", {scope: "row"}, classes[row]), cells, make("th", {}, recall[row]));
  };
  const found = [];
  if (classes.length <= MAX_DRAWN) {
    const head = make("tr", {}, make("th", {}), [...said, "recall (%)"].map(name => make("th", {scope: "col"}, make("span", {}, name))));
    const style = `--breadth:${20 + said.length * (dense ? 1.4 : 2.6)}`;
    found.push(make("h3", {}, `Confusion: ${confused} of each true class (rows), by prediction`));
    found.push(scrolling(make("table", {class: dense ? "matrix dense" : "matrix", style}, head, rows.map(line))));
  }
  const mistakes = rows.flatMap((counts, row) => [...counts].filter(([column]) => column !== row).map(([column, count]) => [pair(row, column), count]));
  if (dense && mistakes.length) {
    const commonest = mistakes.sort((a, b) => b[1] - a[1]).slice(0, MAX_MISTAKES);
    found.push(make("h3", {}, `Commonest confusions, in ${confused}`));
    found.push(make("ul", {class: "chips"}, commonest.map(([name, count]) => make("li", {}, name, make("b", {}, count)))));
  }
  return found;
}

// Each class's or person's score, as a bar for each entry. With two entries, A's largest gains come first.
function breakdowns(shown) {
  return shown[0].benchmark.breakdowns.flatMap(([word, names], number) => {
    const [a, b] = shown.map(entry => entry.shares[number].split(" ")), order = [...names.keys()];
    if (b) order.sort((m, n) => (a[n] - b[n]) - (a[m] - b[m]));
    const chip = n => make("li", {style: `--a:${a[n]}%;--b:${b?.[n] ?? 0}%`}, names[n], make("b", {}, b ? `${a[n]} / ${b[n]}` : a[n]));
    const title = `By ${word}: ${shown[0].scores[0]?.[0] ?? "the levels that it has"}, in percent${b ? ", A / B" : ""}`;
    return [make("h3", {}, title), make("ul", {class: b ? "chips paired" : "chips"}, order.map(chip))];
  });
}

function details(entry) {
  const rows = entry.scores.map(([name, score, counts, interval, p]) => [name, withSmall(score, counts), interval, p]);
  return [
    make("h2", {id: "subject"}, named(entry)),
    aside(tableOf(entry)),
    rows.length ? table(["measure", "score (%)", "95% interval", "p, against the best"], rows) : [],
    tags([entry]),
    command(entry),
    confusion(entry),
    breakdowns([entry]),
  ];
}

// A is the one that the page lists first.
function comparison(picked) {
  const paired = picked[0].benchmark.entries.filter(entry => entry.gaps);
  const [a, b] = paired.filter(entry => picked.includes(entry));
  const rows = a.gaps[paired.indexOf(b) - paired.indexOf(a) - 1].split("\n").map((line, n) => {
    const [gap, interval, record, verdict] = line.split("|");
    return [a.scores[n][0], a.scores[n][1], b.scores[n][1], withSmall(gap, interval), record, verdict];
  });
  const side = (letter, entry) => make("p", {}, make("b", {}, `${letter}: `), named(entry), make("small", {}, tableOf(entry)));
  return [
    make("h2", {id: "subject"}, "Comparison"),
    side("A", a),
    side("B", b),
    table(["measure", "A", "B", "gap", "won-tied-lost", "verdict"], rows),
    aside(`A less B in points, with its paired 95% interval over ${a.benchmark.units}. Unlike a table's, this verdict does not allow for the choice of one pair among many.`),
    a.seeds > 1 || b.seeds > 1 ? aside("An entry's seeds are counted together, and their spread widens the interval.") : [],
    tags([a, b]),
    breakdowns([a, b]),
  ];
}

const comparable = (a, b) => a !== b && a.gaps && b.gaps && a.benchmark === b.benchmark;

function addressed() {
  const shown = location.hash.slice(1).split("~").map(id => entries.get(id));
  return shown.every(Boolean) && (shown.length === 1 || (shown.length === 2 && comparable(...shown))) ? shown : [];
}

function follow() {
  const shown = addressed();
  if (!shown.length) return dialog.close();
  dialog.querySelector("article").replaceChildren(...(shown.length > 1 ? comparison(shown) : details(shown[0])).flat());
  if (!dialog.open) {
    if (!history.state?.opened) shown[0].row.querySelector(".method a").focus(); // Where closing returns to.
    dialog.showModal();
  }
  dialog.scrollTop = 0;
}

function visit(address) {
  history.pushState({opened: true}, "", address);
  follow();
}

function pick() {
  const picked = all("main :checked").map(box => entries.get(box.closest("tr").id));
  for (const box of all("main input")) {
    box.disabled = picked.length === 1 && !box.checked && !comparable(picked[0], entries.get(box.closest("tr").id));
  }
  tools.elements.picked.value = picked.length === 1 ? `Tick another to compare with ${named(picked[0])[0]}.` : "";
  if (picked.length === 2) visit(`#${picked[0].id}~${picked[1].id}`);
}

document.querySelector("main").addEventListener("change", pick);
document.querySelector("main").addEventListener("click", event => {
  const address = event.target.closest("a")?.getAttribute("href");
  if (!entries.has(address?.slice(1)) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  visit(address);
});
dialog.addEventListener("click", event => event.target === dialog && dialog.close());
dialog.addEventListener("close", () => {
  if (dialog.open) return; // The event comes late, and Forward may have opened it again.
  if (all("main :checked").length > 1) all("main :checked").forEach(box => box.checked = false);
  if (!addressed().length) return;
  // Closing undoes the step that opened it. A reader who came by a link stays on this page.
  if (history.state?.opened) history.back();
  else history.replaceState(null, "", `#${addressed()[0].row.closest("section").id}`);
});
addEventListener("popstate", follow);
follow();
