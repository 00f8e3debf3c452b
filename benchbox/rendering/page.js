// The tables: sorting, filtering and the choice of track. The last two are kept in the address.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const tools = document.getElementById("tools");

function sort(head) {
  const body = head.closest("table").tBodies[0], column = head.cellIndex, byName = head.matches(".method");
  const rising = head.ariaSort ? head.ariaSort === "descending" : byName || head.matches(".rank");
  for (const other of head.parentNode.cells) other.ariaSort = null;
  head.ariaSort = rising ? "ascending" : "descending";
  const value = cell => byName ? NaN : parseFloat(cell.dataset.v ?? cell.textContent);
  const order = (a, b) => {
    const [x, y] = [value(a), value(b)];
    if (isNaN(x) !== isNaN(y)) return isNaN(x) - isNaN(y); // Cells without a number stay last in either direction.
    return (isNaN(x) ? a.textContent.localeCompare(b.textContent, "en", {numeric: true}) : x - y) * (rising ? 1 : -1);
  };
  body.append(...[...body.rows].sort((a, b) => order(a.cells[column], b.cells[column])));
}

// A row stays if it has all the words of any of the filter's parts, which commas divide.
function narrow() {
  const {filter, track} = tools.elements;
  const parts = filter.value.toLowerCase().split(",").map(part => part.match(/\S+/g)).filter(Boolean);
  for (const row of all("main tbody tr")) {
    const link = row.querySelector(".method a"), main = link && document.getElementById(link.hash.slice(1));
    const text = (main ?? row).querySelector(".method").textContent.toLowerCase();
    row.hidden = parts.length > 0 && !parts.some(words => words.every(word => text.includes(word)));
  }
  for (const section of all("section")) {
    section.hidden = Boolean(track?.value) && track.value !== section.dataset.track;
    const rows = [...section.querySelector("tbody").rows], shown = rows.filter(row => !row.hidden).length;
    const note = `The filter leaves ${shown} of ${rows.length} rows. Ranks, gaps and figures still count them all.`;
    section.querySelector(".filtered").textContent = shown < rows.length ? note : "";
  }
}

if (tools) {
  for (const button of all("thead button")) button.addEventListener("click", () => sort(button.parentNode));
  tools.addEventListener("submit", event => event.preventDefault());
  tools.addEventListener("input", () => {
    narrow();
    const address = new URL(location);
    address.search = new URLSearchParams([...new FormData(tools)].filter(([, value]) => value));
    history.replaceState(history.state, "", address);
  });
  const restore = () => {
    const asked = new URLSearchParams(location.search);
    for (const name of ["filter", "track"]) if (tools.elements[name]) tools.elements[name].value = asked.get(name) ?? "";
    narrow();
  };
  addEventListener("popstate", restore);
  restore();
}

addEventListener("beforeprint", () => {
  const closed = all("details:not([open])");
  for (const details of closed) details.open = true;
  addEventListener("afterprint", () => closed.forEach(details => details.open = false), {once: true});
});
