// Keeps the page current by fetching it again and mending what changed.
const REFRESH_MS = 2000;
const PATIENCE_MS = 8000;

const search = document.querySelector("input[name=q]");
const [trouble, rows, detail] = ["trouble", "rows", "detail"].map((id) => document.getElementById(id));
let answered = trouble.hasAttribute("data-restarting") ? null : new Date();
let latest = 0;
let timer;

// Resolves to false if the reader has asked for something else meanwhile.
async function refresh() {
  clearTimeout(timer);
  const turn = ++latest;
  const page = await fetch(location.href, { cache: "no-store", signal: AbortSignal.timeout(PATIENCE_MS) })
    .then((response) => response.text())
    .catch(() => "");
  if (turn !== latest) return false;

  const fresh = new DOMParser().parseFromString(page, "text/html");
  const said = fresh.getElementById("trouble"); // a proxy's error page has none, and is no answer
  const before = answered ? ` This is what it said on ${answered.toLocaleString()}.` : "";
  if (!said) warn(`The agent does not answer.${before}`);
  else if (said.hasAttribute("data-restarting")) warn(said.textContent + before);
  else {
    warn(said.textContent);
    show(fresh);
  }
  if (!document.hidden) timer = setTimeout(refresh, REFRESH_MS);
  return true;
}

function warn(message) {
  if (trouble.textContent !== message) trouble.textContent = message; // or a screen reader would repeat it
  trouble.hidden = !message;
}

function show(fresh) {
  const focused = document.activeElement.closest("[data-live] a")?.href;
  for (const part of document.querySelectorAll("[data-live]")) {
    // A link that is being pressed must still be there, and the same, when it is let go.
    if (!part.querySelector("a:active")) mend(part, fresh.getElementById(part.id));
  }
  if (focused && document.activeElement.href !== focused) {
    [...document.links].find((link) => link.href === focused)?.focus({ preventScroll: true });
  }
  answered = new Date();
  document.title = fresh.title;
  document.getElementById("updated").textContent = `Updated ${answered.toLocaleTimeString()}`;
  nameTheSensor();
}

// Makes a node like another and keeps all that it can, so that a selection outlasts a refresh.
function mend(node, fresh) {
  if (node.isEqualNode(fresh)) return;
  if (node.nodeName !== fresh.nodeName) return node.replaceWith(fresh);
  if (node.nodeType === Node.TEXT_NODE) return mendText(node, fresh.data);
  for (const name of node.getAttributeNames()) if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  const [children, wanted] = [[...node.childNodes], [...fresh.childNodes]];
  wanted.forEach((child, index) => (children[index] ? mend(children[index], child) : node.append(child)));
  for (const surplus of children.slice(wanted.length)) surplus.remove();
}

function mendText(node, text) {
  const most = Math.min(node.length, text.length);
  let [head, tail] = [0, 0];
  while (head < most && node.data[head] === text[head]) head++;
  while (head + tail < most && node.data.at(-1 - tail) === text.at(-1 - tail)) tail++;
  node.replaceData(head, node.length - head - tail, text.slice(head, text.length - tail));
}

// Once a sensor is on show the address names it, so that it stays when another becomes the worst.
function nameTheSensor() {
  const shown = document.querySelector("[data-sensor]");
  const url = new URL(location.href);
  if (!shown?.offsetParent || url.searchParams.get("sensor")) return;
  url.searchParams.set("sensor", shown.dataset.sensor);
  history.replaceState(history.state, "", url);
}

function withSearch(href) {
  const url = new URL(href);
  if (search.value) url.searchParams.set("q", search.value);
  else url.searchParams.delete("q");
  return url;
}

function rememberPlace() {
  history.replaceState({ ...history.state, list: rows.scrollTop, page: scrollY }, "");
}

function goToPlace(place) {
  rows.scrollTo(0, place.list);
  scrollTo(0, place.page);
}

async function follow(link, { byKeyboard }) {
  const opens = link.matches(".row, .sensors a");
  const list = opens || link.matches(".back") ? rows.scrollTop : 0;
  const steps = link.matches(".row") ? 1 : opens && history.state?.steps ? history.state.steps + 1 : 0; // from the list
  rememberPlace();
  history.pushState({ list, page: 0, steps }, "", withSearch(link.href));
  if (await refresh()) goToPlace({ list, page: 0 });
  if (opens && byKeyboard) detail.focus({ preventScroll: true });
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.matches(".skip")) detail.focus();
  else if (link.matches(".back") && rows.offsetParent) (rows.querySelector("[aria-current=true]") ?? search).focus();
  else if (link.matches(".back") && history.state?.steps) history.go(-history.state.steps);
  else follow(link, { byKeyboard: event.detail === 0 });
});

search.addEventListener("input", () => {
  const url = withSearch(location.href);
  for (const name of ["page", "machine", "sensor"]) url.searchParams.delete(name);
  history.replaceState(null, "", url);
  rows.scrollTo(0, 0);
  latest++; // an answer that is on its way is to the former search
  clearTimeout(timer);
  timer = setTimeout(refresh, 120); // once typing pauses
});
search.form.addEventListener("submit", (event) => event.preventDefault());

history.scrollRestoration = "manual"; // the browser would restore it before the list is there
addEventListener("scrollend", rememberPlace, { capture: true });
addEventListener("popstate", async ({ state }) => {
  search.value = new URLSearchParams(location.search).get("q") ?? "";
  if ((await refresh()) && state) goToPlace(state);
});
document.addEventListener("visibilitychange", () => document.hidden || refresh());

if (history.state) goToPlace(history.state);
nameTheSensor();
refresh();
