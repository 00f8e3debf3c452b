// The tables: sorting, filtering and the choice of track, which are all kept in the address, and headings that stay in view.
const selectAll = (selector, parent = document) => [...parent.querySelectorAll(selector)];
const toolbar = document.getElementById("toolbar");
const pageTables = selectAll("main table");
const sortByTable = new Map(); // A table that the reader has sorted has its heading's button and its direction here.

function compareCells(first, second, isAscending) {
  const numberIn = cell => cell.matches(".method, .prose") ? NaN : parseFloat(cell.dataset.value ?? cell.textContent);
  const [x, y] = [numberIn(first), numberIn(second)];
  if (isNaN(x) !== isNaN(y)) return isNaN(x) - isNaN(y); // Cells without a number stay last in either direction.
  const order = isNaN(x) ? first.textContent.localeCompare(second.textContent, "en", {numeric: true}) : x - y;
  return isAscending ? order : -order;
}

function applySort(table) {
  const sort = sortByTable.get(table), body = table.tBodies[0];
  const rows = [...body.rows].sort((first, second) => first.dataset.index - second.dataset.index);
  for (const heading of table.tHead.rows[0].cells) heading.ariaSort = !sort && heading.matches(".rank") ? "ascending" : null;
  if (sort) {
    const heading = sort.button.closest("th"), column = heading.cellIndex;
    heading.ariaSort = sort.direction;
    rows.sort((first, second) => compareCells(first.cells[column], second.cells[column], sort.direction === "ascending"));
  }
  body.append(...rows);
}

// Scores start with the highest, and names and ranks with the first. A second click reverses the order.
function sortByHeading(button) {
  const heading = button.closest("th"), table = button.closest("table");
  const isAscending = heading.ariaSort ? heading.ariaSort === "descending" : heading.matches(".method, .prose, .rank");
  sortByTable.set(table, {button, direction: isAscending ? "ascending" : "descending"});
  applySort(table);
  saveViewInAddress();
}

// A row of a detail table has a short label, so it is searched by its entry's row in the main table.
function searchableText(row) {
  const entryLink = row.querySelector("a.entry");
  const namedRow = entryLink ? document.getElementById(entryLink.hash.slice(1)) : row;
  return selectAll(".method, .prose", namedRow).map(cell => cell.textContent).join(" ").toLowerCase();
}

// A row stays if it has all the words of any alternative. Tables and sections without such a row are hidden.
function applyFilterAndTrack() {
  const {filter, track} = toolbar.elements;
  const alternatives = filter.value.toLowerCase().split(",").map(part => part.match(/\S+/g)).filter(Boolean);
  const matches = text => !alternatives.length || alternatives.some(words => words.every(word => text.includes(word)));
  for (const table of pageTables) {
    const rows = selectAll("tbody tr, tfoot tr:not(.unranked-heading)", table);
    for (const row of rows) row.hidden = !matches(searchableText(row));
    if (table.tFoot) table.tFoot.hidden = !table.tFoot.querySelector("tr:not(.unranked-heading, [hidden])");
    (table.closest(".detail") ?? table.parentNode).hidden = rows.every(row => row.hidden);
  }
  const hasVisibleTable = parent => selectAll(".scroll", parent).some(box => !box.hidden && !box.closest(".detail")?.hidden);
  for (const details of selectAll("section details")) details.hidden = !hasVisibleTable(details);
  for (const section of selectAll("section")) {
    const isOtherTrack = Boolean(track?.value) && track.value !== section.dataset.track;
    section.hidden = isOtherTrack || !hasVisibleTable(section);
    const rows = [...section.querySelector("tbody").rows], shownCount = rows.filter(row => !row.hidden).length;
    const note = `The filter leaves ${shownCount} of ${rows.length} rows. Ranks, gaps and figures still count them all.`;
    section.querySelector(".filter-note").textContent = shownCount < rows.length ? note : "";
  }
  const message = document.getElementById("no-matches");
  message.hidden = selectAll("section").some(section => !section.hidden);
  message.textContent = `No row matches "${filter.value}"${track?.value ? ` on the ${track.value} track` : ""}.`;
}

// Hiding rows moves everything below them. A reader who had scrolled down is taken back to a table.
function changeViewKeepingTableInSight(changeView) {
  const toolbarBottom = () => toolbar.getBoundingClientRect().bottom;
  const wasScrolled = document.getElementById("tables").getBoundingClientRect().top < 0;
  const sectionInView = selectAll("section:not([hidden])").find(section => section.getBoundingClientRect().bottom > toolbarBottom() + 40);
  changeView();
  if (!wasScrolled) return;
  const section = sectionInView && !sectionInView.hidden ? sectionInView : document.querySelector("section:not([hidden])");
  (section ?? document.getElementById("tables")).scrollIntoView();
  const firstTable = section && selectAll(".scroll", section).find(box => box.offsetParent);
  if (firstTable && firstTable.getBoundingClientRect().top > 0.6 * innerHeight) firstTable.scrollIntoView();
}

function saveViewInAddress() {
  const parameters = new URLSearchParams([...new FormData(toolbar)].filter(([, value]) => value));
  for (const [table, {button, direction}] of sortByTable) {
    parameters.append("sort", [table.dataset.name, direction, button.value].join("."));
  }
  const address = new URL(location);
  address.search = parameters;
  history.replaceState(history.state, "", address);
}

function showView(parameters) {
  toolbar.elements.filter.value = parameters.get("filter") ?? "";
  if (toolbar.elements.track) {
    toolbar.elements.track.value = ""; // It stays so if the address names a track that this page lacks.
    toolbar.elements.track.value = parameters.get("track") ?? "";
  }
  const previouslySorted = [...sortByTable.keys()];
  sortByTable.clear();
  for (const sort of parameters.getAll("sort")) {
    const [, tableName, direction, columnName] = sort.match(/^(.*?)\.(ascending|descending)\.(.*)$/) ?? [];
    const table = pageTables.find(candidate => candidate.dataset.name === tableName);
    const button = table && selectAll("thead button", table).find(candidate => candidate.value === columnName);
    if (button) sortByTable.set(table, {button, direction});
  }
  new Set([...previouslySorted, ...sortByTable.keys()]).forEach(applySort);
  applyFilterAndTrack();
}

// A table that fits the page has sticky headings. CSS cannot do that in a box that scrolls sideways, so there they are moved.
function keepHeadingsInView() {
  const toolbarBottom = toolbar.getBoundingClientRect().bottom;
  for (const table of selectAll("main .scroll:not(.fits) table")) {
    const {top, height} = table.getBoundingClientRect();
    const shift = Math.max(0, Math.min(toolbarBottom - top - 2, height - 2 * table.tHead.offsetHeight));
    table.style.setProperty("--heading-shift", `${shift}px`);
  }
}

function measureLayout() {
  document.documentElement.style.setProperty("--toolbar-height", `${toolbar.offsetHeight}px`);
  for (const table of pageTables) table.parentNode.classList.toggle("fits", table.offsetWidth <= table.parentNode.offsetWidth + 1);
  keepHeadingsInView();
}

// The browser takes a control that lies under the pinned column of names to be in view already.
function revealFocusedControl({target}) {
  const box = target.closest(".scroll"), pinnedCell = target.closest("tr")?.querySelector(".method");
  if (!box || !pinnedCell || pinnedCell.contains(target) || !target.matches(":focus-visible")) return;
  const cell = target.closest("td, th");
  if (cell.matches(".rank")) {
    box.scrollLeft = 0;
    return;
  }
  const {left, right} = cell.getBoundingClientRect();
  box.scrollLeft += Math.min(left - pinnedCell.getBoundingClientRect().right, Math.max(0, right - box.getBoundingClientRect().right));
}

if (toolbar) {
  for (const button of selectAll("main thead button")) button.addEventListener("click", () => sortByHeading(button));
  toolbar.addEventListener("submit", event => event.preventDefault());
  toolbar.addEventListener("input", () => {
    changeViewKeepingTableInSight(applyFilterAndTrack);
    saveViewInAddress();
  });
  document.getElementById("reset-view").addEventListener("click", () => {
    changeViewKeepingTableInSight(() => showView(new URLSearchParams()));
    saveViewInAddress();
  });
  addEventListener("popstate", () => showView(new URLSearchParams(location.search)));
  addEventListener("scroll", keepHeadingsInView, {passive: true});
  addEventListener("focusin", revealFocusedControl);
  showView(new URLSearchParams(location.search));
  const resizeObserver = new ResizeObserver(() => requestAnimationFrame(measureLayout));
  for (const element of [toolbar, ...pageTables]) resizeObserver.observe(element);
  measureLayout();
}

addEventListener("beforeprint", () => {
  const closedDetails = selectAll("details:not([open])");
  for (const details of closedDetails) details.open = true;
  addEventListener("afterprint", () => closedDetails.forEach(details => details.open = false), {once: true});
});
