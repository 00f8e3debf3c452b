// The dialog: one entry's details at #ENTRY, or the comparison of two at #ENTRY~ENTRY. Its numbers come from entry_details.py.
const MAX_NUMBERED_CLASSES = 24, MAX_DRAWN_CLASSES = 200, MAX_LISTED_CONFUSIONS = 12;
const dialog = document.querySelector("dialog");
const entryById = new Map();
for (const benchmark of JSON.parse(document.getElementById("dialog-data").textContent)) {
  for (const entry of benchmark.entries) {
    entryById.set(entry.id, Object.assign(entry, {benchmark, row: document.getElementById(entry.id)}));
  }
}

// Strings among the children become text, never markup.
function createElement(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat());
  return element;
}

const createAside = (...content) => createElement("p", {class: "aside"}, ...content);
const createScrollBox = content => createElement("div", {class: "scroll"}, content);
const withSmallPrint = (text, smallPrint) => [text, " ", createElement("small", {}, smallPrint)];
const sectionHeadingOf = entry => entry.row.closest("section").querySelector("h2").textContent;
const tagBadgesOf = entry => selectAll("abbr", entry.row).flatMap(badge => [" ", badge.cloneNode(true)]);

function createTagNotes(entries) {
  const badges = entries.flatMap(entry => selectAll("abbr", entry.row));
  const meaningByTag = new Map(badges.map(badge => [badge.textContent, badge.title]));
  return [...meaningByTag].map(([tag, meaning]) => createAside(`(${tag}) ${meaning}`));
}

function createGalleryLinks(entry) {
  return selectAll("a.about", entry.row).map(link => createElement("p", {}, createElement("a", {href: link.href}, link.title)));
}

function createTable(headers, rows) {
  const createRow = (tag, [name, ...cells]) =>
    createElement("tr", {}, createElement("th", {class: "method"}, name), cells.map(cell => createElement(tag, {}, cell)));
  const head = createElement("thead", {}, createRow("th", headers));
  const body = createElement("tbody", {}, rows.map(row => createRow("td", row)));
  return createScrollBox(createElement("table", {class: "ranks"}, head, body));
}

function createCommandBlock(entry) {
  const createWord = word => word === " " ? word : createElement("span", word.startsWith("--") ? {class: "muted"} : {}, word);
  const command = createElement("pre", {}, entry.command.split(/( )/).map(createWord));
  const button = createElement("button", {class: "outlined copy", "aria-live": "polite"}, "Copy the command");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(entry.command);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(command); // Browsers keep the clipboard from pages that are served without HTTPS.
      button.textContent = "Selected: copy it with the keyboard";
    }
  });
  return [createElement("h3", {}, "The command that repeats it"), command, button];
}

// Returns a Map for each true class, from the index of a prediction to its count. A negative number stands for that many zeros.
function decodeConfusionRuns(runs, rowCount, columnCount) {
  const countsByRow = Array.from({length: rowCount}, () => new Map());
  let position = 0;
  for (const count of runs) {
    if (count > 0) countsByRow[Math.floor(position / columnCount)].set(position % columnCount, count);
    position += count > 0 ? 1 : -count;
  }
  return countsByRow;
}

function createConfusionBlock(entry) {
  const {classes, confusionNoun, hasUnanswered} = entry.benchmark;
  const predictions = hasUnanswered ? [...classes, "no answer"] : classes;
  const countsByRow = decodeConfusionRuns(entry.confusionRuns, classes.length, predictions.length);
  const recalls = entry.recalls.split(" "), isDense = classes.length > MAX_NUMBERED_CLASSES;
  const describePair = (row, column) => `${classes[row]} \u2192 ${predictions[column]}`;

  function createMatrixRow(counts, row) {
    const total = [...counts.values()].reduce((sum, count) => sum + count, 0);
    const cells = predictions.map((_, column) => {
      const count = counts.get(column);
      if (!count) return createElement("td", {});
      const shade = isDense ? Math.sqrt(count / total) : count / total;
      return createElement("td", {style: `--shade:${shade}`, title: `${describePair(row, column)}: ${count}`}, isDense ? "" : count);
    });
    return createElement("tr", {}, createElement("th", {scope: "row"}, classes[row]), cells, createElement("th", {}, recalls[row]));
  }

  const elements = [];
  if (classes.length <= MAX_DRAWN_CLASSES) {
    const headings = [...predictions, "recall (%)"].map(name => createElement("th", {scope: "col"}, createElement("span", {}, name)));
    const attributes = {class: isDense ? "matrix dense" : "matrix", style: `--characters:${20 + predictions.length * (isDense ? 1.4 : 2.6)}`};
    const headingRow = createElement("tr", {}, createElement("th", {}), headings);
    elements.push(createElement("h3", {}, `Confusion matrix: the ${confusionNoun} of each true class (rows), by predicted class (columns)`));
    elements.push(createScrollBox(createElement("table", attributes, headingRow, countsByRow.map(createMatrixRow))));
  }
  const confusions = countsByRow.flatMap((counts, row) =>
    [...counts].filter(([column]) => column !== row).map(([column, count]) => ({pair: describePair(row, column), count})));
  if (isDense && confusions.length) {
    const commonest = confusions.sort((first, second) => second.count - first.count).slice(0, MAX_LISTED_CONFUSIONS);
    const items = commonest.map(({pair, count}) => createElement("li", {}, pair, createElement("b", {}, count)));
    elements.push(createElement("h3", {}, `The commonest confusions, in ${confusionNoun}`), createElement("ul", {class: "bars"}, items));
  }
  return elements;
}

// Each class's or person's score, as a bar for each entry. With two entries, the first one's largest gains come first.
function createBreakdownBlocks(entries) {
  return entries[0].benchmark.breakdowns.flatMap(([noun, names], breakdownIndex) => {
    const [first, second] = entries.map(entry => entry.breakdownPercents[breakdownIndex].split(" "));
    const indices = [...names.keys()];
    if (second) indices.sort((i, j) => (first[j] - second[j]) - (first[i] - second[i]));
    const items = indices.map(index => {
      const style = `--first:${first[index]}%;--second:${second?.[index] ?? 0}%`;
      return createElement("li", {style}, names[index], createElement("b", {}, second ? `${first[index]} / ${second[index]}` : first[index]));
    });
    const measure = entries[0].scores[0]?.[0] ?? "the mean over its levels";
    const heading = `By ${noun}: ${measure}, in percent${second ? ", A / B" : ""}`;
    return [createElement("h3", {}, heading), createElement("ul", {class: second ? "bars paired" : "bars"}, items)];
  });
}

function createEntryDetails(entry) {
  const rows = entry.scores.map(([measure, score, counts, interval, pValue]) => [measure, withSmallPrint(score, counts), interval, pValue]);
  return [
    createElement("h2", {id: "dialog-heading"}, entry.heading, tagBadgesOf(entry)),
    createAside(sectionHeadingOf(entry)),
    createGalleryLinks(entry),
    rows.length ? createTable(["measure", "score (%)", "95% interval", "p-value of its gap"], rows) : [],
    createTagNotes([entry]),
    createCommandBlock(entry),
    createConfusionBlock(entry),
    createBreakdownBlocks([entry]),
  ];
}

// A is the entry that the page lists first.
function createComparison(selectedEntries) {
  const comparableEntries = selectedEntries[0].benchmark.entries.filter(entry => entry.gapsToLaterEntries);
  const [a, b] = comparableEntries.filter(entry => selectedEntries.includes(entry));
  const gapLines = a.gapsToLaterEntries[comparableEntries.indexOf(b) - comparableEntries.indexOf(a) - 1].split("\n");
  const rows = gapLines.flatMap((line, index) => {
    if (!line) return [];
    const [gap, interval, wonTiedLost, verdict] = line.split("|"), [measure, scoreOfA] = a.scores[index];
    const [, scoreOfB] = b.scores.find(([name]) => name === measure);
    return [[measure, scoreOfA, scoreOfB, withSmallPrint(gap, interval), wonTiedLost, verdict]];
  });
  const introduce = (letter, entry) =>
    createElement("p", {}, createElement("b", {}, `${letter}: `), entry.heading, tagBadgesOf(entry), createElement("small", {}, sectionHeadingOf(entry)));
  const hasSeeds = a.seedCount > 1 || b.seedCount > 1;
  return [
    createElement("h2", {id: "dialog-heading"}, "Comparison"),
    introduce("A", a),
    introduce("B", b),
    createTable(["measure", "A", "B", "gap", "won-tied-lost", "verdict on A"], rows),
    createAside(`The gap is A minus B in points, with its paired 95% interval over ${a.benchmark.unitNoun}. Unlike a table's verdict, this one does not allow for the choice of one pair among many.`),
    hasSeeds ? createAside("An entry's seeds are counted together, and their spread widens the interval.") : [],
    createTagNotes([a, b]),
    createBreakdownBlocks([a, b]),
  ];
}

const areComparable = (a, b) => a !== b && a.gapsToLaterEntries && b.gapsToLaterEntries && a.benchmark === b.benchmark;

function entriesInAddress() {
  const entries = location.hash.slice(1).split("~").map(id => entryById.get(id));
  const isValid = entries.every(Boolean) && (entries.length === 1 || (entries.length === 2 && areComparable(...entries)));
  return isValid ? entries : [];
}

function describeAddressProblem() {
  const ids = location.hash.slice(1).split("~").filter(Boolean);
  const unknownId = ids.find(id => !document.getElementById(id));
  if (unknownId) return `This page has no entry or table "${unknownId}". It may have been renamed or removed.`;
  return ids.length > 1 && !entriesInAddress().length ? "The entries in the address cannot be compared with each other." : "";
}

function showDialogForAddress() {
  const message = document.getElementById("address-problem");
  message.textContent = describeAddressProblem();
  message.hidden = !message.textContent;
  if (!message.hidden) message.scrollIntoView();
  const entries = entriesInAddress();
  if (!entries.length) return dialog.close();
  const content = entries.length > 1 ? createComparison(entries) : createEntryDetails(entries[0]);
  dialog.querySelector("article").replaceChildren(...content.flat());
  if (!dialog.open) {
    if (!history.state?.openedDialog) entries[0].row.querySelector("a.entry").focus(); // Closing returns the focus here.
    dialog.showModal();
  }
  dialog.scrollTop = 0;
}

function openDialogAt(address) {
  history.pushState({openedDialog: true}, "", address);
  showDialogForAddress();
}

function handleTickedBoxes() {
  const entryOf = checkbox => entryById.get(checkbox.closest("tr").id);
  const ticked = selectAll("tbody :checked").map(entryOf);
  for (const checkbox of selectAll("tbody input")) {
    checkbox.disabled = ticked.length === 1 && !checkbox.checked && !areComparable(ticked[0], entryOf(checkbox));
  }
  toolbar.elements.status.value = ticked.length === 1 ? `Tick another method to compare with ${ticked[0].heading}.` : "";
  if (ticked.length === 2) openDialogAt(`#${ticked[0].id}~${ticked[1].id}`);
}

document.querySelector("main").addEventListener("change", event => event.target.matches("tbody input") && handleTickedBoxes());
document.querySelector("main").addEventListener("click", event => {
  const address = event.target.closest("a")?.getAttribute("href");
  if (!entryById.has(address?.slice(1)) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  openDialogAt(address);
});

// Only a single click that both starts and ends outside the dialog closes it, so a double click or a drag does not.
function isOutsideDialog({clientX, clientY}) {
  const {left, right, top, bottom} = dialog.getBoundingClientRect();
  return clientX < left || clientX > right || clientY < top || clientY > bottom;
}
let pressStartedOutside = false;
dialog.addEventListener("pointerdown", event => pressStartedOutside = isOutsideDialog(event));
dialog.addEventListener("click", event => {
  if (event.detail === 1 && pressStartedOutside && isOutsideDialog(event)) dialog.close();
});
// The second click of a double click would otherwise press whatever control the dialog has just put under the pointer.
dialog.addEventListener("click", event => event.detail > 1 && event.preventDefault());
dialog.addEventListener("close", () => {
  if (dialog.open) return; // The event comes late, and the browser's Forward button may have opened the dialog again.
  const tickedBoxes = selectAll("tbody :checked");
  if (tickedBoxes.length > 1) tickedBoxes.forEach(checkbox => checkbox.checked = false);
  const [entry] = entriesInAddress();
  if (!entry) return;
  // Closing undoes the step that opened the dialog. A reader who came by a link stays on this page.
  if (history.state?.openedDialog) history.back();
  else history.replaceState(null, "", `#${entry.row.closest("section").id}`);
});
addEventListener("popstate", showDialogForAddress);
showDialogForAddress();
