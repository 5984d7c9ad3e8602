// Names come from users, so text enters the page only through textContent.

const LIVE_PERIOD_MS = 66;
const SLOW_PERIOD_MS = 2000;

const byId = (id) => document.getElementById(id);

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function say(id, className, text) {
  Object.assign(byId(id), { className, textContent: text });
}

// The token comes after "#", which a browser never sends. It is then taken out of the address bar.
function takeTokenFromAddress() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token) sessionStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname);
}

function showSignIn(isShown) {
  byId("sign-in").hidden = !isShown;
  document.querySelector("main").hidden = isShown;
}

async function request(method, path, body) {
  const headers = { Authorization: `Bearer ${sessionStorage.getItem("token")}` };
  const response = await fetch(path, { method, headers, body }).catch(() => {
    throw new Error("The server does not answer");
  });
  showSignIn(response.status === 401);
  if (response.status === 401) throw new Error(sessionStorage.getItem("token") ? "Wrong token" : "Locked");
  if (!response.ok) throw new Error((await response.json()).error);
  return response.status === 204 ? null : response.json();
}

// Rebuild a list only when it changes, so that its buttons keep their focus.
const shownLists = new Map();
function showList(id, items, cellsOf) {
  const key = JSON.stringify(items);
  if (shownLists.get(id) === key) return;
  shownLists.set(id, key);
  const rows = items.map((item) => {
    const row = element("li", "");
    row.append(...cellsOf(item));
    return row;
  });
  byId(id).replaceChildren(...rows);
}

function boxOf({ identity, reason, box: [left, top, right, bottom] }) {
  const box = element("div", identity === null ? "box" : "box named");
  box.style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ");
  box.append(element("bdi", "", identity ?? reason));
  return box;
}

async function showView({ picture, visits }) {
  const image = byId("picture");
  image.hidden = !picture;
  if (picture) {
    image.src = picture;
    await image.decode();
    byId("frame").style.setProperty("--aspect", image.naturalWidth / image.naturalHeight);
  }
  byId("boxes").replaceChildren(...visits.map(boxOf));
}

function showVisits(events) {
  const latestOfEach = new Map(events.map((event) => [event.visit, event]));
  showList("visits", [...latestOfEach.values()].reverse(), ({ event, identity, unix_time }) => [
    element("bdi", identity === null ? "muted" : "", identity ?? "Unknown"),
    event === "named" ? element("span", "good", "here") : element("span", "muted", "left"),
    element("span", "muted", new Date(1000 * unix_time).toLocaleTimeString()),
  ]);
}

let wasEnrolling = false;
let enrolmentsStarted = 0;
function showEnrolment(enrolment) {
  const isRunning = enrolment?.state === "running";
  byId("start").hidden = byId("name").disabled = isRunning;
  byId("cancel").hidden = byId("progress").hidden = byId("hint").hidden = !isRunning;
  if (isRunning) {
    if (byId("hint").textContent !== enrolment.message) byId("hint").textContent = enrolment.message;
    byId("progress").value = enrolment.progress;
  } else if (wasEnrolling && enrolment) {
    say("outcome", enrolment.state === "done" ? "good" : "bad", enrolment.message);
    if (enrolment.state === "done") byId("name").value = "";
    act(refreshPeople);
  }
  wasEnrolling = isRunning;
}

async function refreshLive() {
  const startedBefore = enrolmentsStarted;
  const live = await request("GET", "live");
  await showView(live);
  showVisits(live.events);
  if (startedBefore === enrolmentsStarted) showEnrolment(live.enrolment); // Otherwise it is out of date.
  say("status", live.error ? "bad" : "good", live.error ?? "Watching");
}

async function refreshPeople() {
  showList("people", await request("GET", "people"), ({ name, scans }) => {
    const button = element("button", "", "Remove");
    button.onclick = () => confirm(`Remove ${name} and all their scans?`) && act(() => remove(name));
    return [element("bdi", "", name), element("span", "muted", scans === 1 ? "1 scan" : `${scans} scans`), button];
  });
}

async function startEnrolment() {
  const enrolment = await request("POST", "enrolment", new URLSearchParams({ name: byId("name").value }));
  enrolmentsStarted += 1;
  showEnrolment(enrolment);
}

async function remove(name) {
  await request("DELETE", `people/${encodeURIComponent(name)}`);
  await refreshPeople();
}

function act(action) {
  action().catch((error) => say("outcome", "bad", error.message));
}

async function keepCalling(refresh, period) {
  for (;;) {
    let pause = period;
    try {
      if (!document.hidden) await refresh();
    } catch (error) {
      say("status", "bad", error.message);
      showView({ picture: null, visits: [] });
      pause = SLOW_PERIOD_MS;
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

byId("sign-in").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", byId("token").value.trim());
  location.reload();
};
byId("enrol").onsubmit = (event) => {
  event.preventDefault();
  say("outcome", "", "");
  act(startEnrolment);
};
byId("cancel").onclick = () => act(() => request("DELETE", "enrolment"));
addEventListener("hashchange", takeTokenFromAddress);

takeTokenFromAddress();
keepCalling(refreshLive, LIVE_PERIOD_MS);
keepCalling(refreshPeople, SLOW_PERIOD_MS);
