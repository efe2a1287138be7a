// Values enter the page as text nodes only, so that none can become markup.
const seat = crypto.randomUUID();
const buttons = [...document.querySelectorAll("nav button")];
const $ = (id) => document.getElementById(id);
let reviewer = sessionStorage.getItem("reviewer");
let pair = -1;
let busy = false;
let retry;

function element(tag, children, properties = {}) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const heading = (text, properties) => element("th", [text], properties);
const nameOf = (record) => `${record.source}: ${record.id}`;

function cell(pieces) {
  if (!pieces.length) return element("td", ["missing"], { className: "missing" });
  const nodes = pieces.map(([text, differs]) => (differs ? element("mark", [text]) : text));
  return element("td", nodes, { dir: "auto" });
}

function pairTable({ fields, sides }) {
  const head = element("tr", [heading(""), ...sides.map((side) => heading(nameOf(side)))]);
  const rows = fields.map((field, at) =>
    element("tr", [heading(field), ...sides.map((side) => cell(side.values[at]))]),
  );
  return [element("thead", [head]), element("tbody", rows)];
}

function contextTable({ fields, sides }) {
  const section = (title, records) => {
    const rows = records.map((r) => element("tr", [heading(nameOf(r)), ...r.values.map(cell)]));
    const top = element("tr", [heading(title, { colSpan: fields.length + 1 })]);
    return rows.length ? [element("tbody", [top, ...rows])] : [];
  };
  const sections = [
    ...sides.flatMap((side) => section(`Other candidates for ${nameOf(side)}`, side.rivals)),
    ...sides.flatMap((side) => section(`${side.title} ${nameOf(side)}`, side.company)),
  ];
  const head = element("tr", ["", ...fields].map((field) => heading(field)));
  return sections.length ? [element("thead", [head]), ...sections] : [];
}

function question({ view, left }) {
  if (view) return view.blind ? "Are these the same? (Sample pair, reviewed blind)" : "Are these the same?";
  return left ? "The last pairs are with other clerks." : "Nothing is left to review.";
}

function show(state) {
  const { view } = state;
  pair = state.pair ?? -1;
  $("progress").textContent = `${reviewer}: ${state.done} done · ${state.left} left in the queue`;
  $("question").textContent = question(state);
  $("pair").replaceChildren(...(view ? pairTable(view) : []));
  $("context").replaceChildren(...(view ? contextTable(view) : []));
  $("reasons").hidden = true;
  for (const button of buttons) {
    const { action } = button.dataset;
    button.disabled = action === "undo" ? !state.done : !view || (action === "reasons" && view.blind);
  }
  notify(state.notice);
  scrollTo(0, 0);
  if (!view && state.left) retry = setTimeout(() => act("show"), 3000);
}

function notify(text, failed = false) {
  Object.assign($("notice"), { textContent: text, className: failed ? "error" : "" });
}

const request = (action) => JSON.stringify({ action, seat, reviewer, pair });

// The page moves on only when the server has answered, and so when the verdict is on disk.
async function act(action) {
  if (busy) return;
  if (action === "reasons" && !$("reasons").hidden) {
    $("reasons").hidden = true;
    return;
  }
  busy = true;
  clearTimeout(retry);
  try {
    const response = await fetch("desk", { method: "POST", body: request(action) });
    if (!response.ok) return notify(await response.text(), true);
    const answer = await response.json();
    if (answer.reasons) Object.assign($("reasons"), { textContent: answer.reasons, hidden: false });
    else show(answer);
  } catch {
    notify("No answer from the server. Start it again, and open its new address.", true);
  } finally {
    busy = false;
  }
}

function start() {
  $("sign-in").hidden = true;
  document.querySelector("nav").hidden = false;
  act("show");
}

$("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  reviewer = $("reviewer").value.trim();
  sessionStorage.setItem("reviewer", reviewer);
  start();
});

// A held key or a double click would judge a pair that the clerk has not seen.
for (const button of buttons) {
  button.addEventListener("click", (event) => {
    button.blur();
    if (event.detail < 2) act(button.dataset.action);
  });
}
addEventListener("keydown", (event) => {
  if (!reviewer || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  buttons.find((button) => button.dataset.key === event.key.toLowerCase())?.click();
});
addEventListener("pagehide", () => reviewer && navigator.sendBeacon("desk", request("leave")));

if (reviewer) start();
