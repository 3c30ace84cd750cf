// The address holds the whole view, so Back and reload keep it.
const ROWS_ON_A_PAGE = 50;
const byId = (id) => document.getElementById(id);
const controls = byId("controls").elements;

async function unpack(element) {
  const bytes = Uint8Array.from(atob(element.textContent), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const index = await unpack(byId("index"));
index.rows.forEach((row, position) => (row.position = position));

const currentView = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

// Where each view was left, and what was unfolded, so that Back and a reload return there.
const places = new Map(history.state?.places);
const shownDetails = () => [...document.querySelectorAll("section:not([hidden]) details")];
const place = () => ({ top: scrollY, unfolded: shownDetails().map(({ open }) => open) });
let shownView = null;
let isTyping = false;

function go(changes, replaces = false) {
  const kept = Object.entries({ ...currentView(), ...changes }).filter(([, value]) => value !== "");
  const hash = new URLSearchParams(kept).toString();
  isTyping = "search" in changes;
  if (replaces) location.replace(`${location.href.split("#")[0]}#${hash}`);
  else location.hash = hash;
}

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

// The page's writer has escaped `html`. It is there only for a text with a formula.
function withText(tag, before, text, html) {
  const made = element(tag, before + (html ? "" : text));
  if (html) made.insertAdjacentHTML("beforeend", html);
  return made;
}

function setOptions(select, options, value = "") {
  select.replaceChildren(...options.map(([key, label]) => new Option(label, key, false, String(key) === value)));
}

function tagsOf(row, [run, beside]) {
  const [one, other] = [row.samples[run], row.samples[beside]];
  if (!other) return one.tags;
  const onlyRight = one.right !== other.right ? [`only ${index.runs[one.right ? run : beside]} is right`] : [];
  return [...onlyRight, ...(one.verdict !== other.verdict ? ["diagnoses differ"] : []), ...one.tags];
}

function chosenRows(view, runs) {
  const words = (view.search ?? "").toLowerCase();
  const found = index.rows.filter((row) => {
    const sample = row.samples[runs[0]];
    return sample && `${row.id} ${row.question} ${sample.answer}`.toLowerCase().includes(words);
  });
  const counts = new Map(view.show ? [[view.show, 0]] : []);
  for (const tag of found.flatMap((row) => tagsOf(row, runs))) counts.set(tag, (counts.get(tag) ?? 0) + 1);
  const tags = [...counts.keys()].sort().map((tag) => [tag, `${tag} (${counts.get(tag)})`]);
  setOptions(controls.show, [["", `all (${found.length})`], ...tags], view.show);
  const rows = found.filter((row) => !view.show || tagsOf(row, runs).includes(view.show));
  if (!view.sort) return rows;
  const [metric, direction] = view.sort.split(":").map(Number);
  // A sample without the score comes last in either direction.
  const key = (row) => (row.samples[runs[0]].scores[metric] ?? 2 * direction) * direction;
  return rows.sort((one, other) => key(one) - key(other));
}

function rowButton(row, runs, view) {
  const metric = view.sort ? Number.parseInt(view.sort) : index.metrics.indexOf(index.stepScore);
  const button = element("button", "", "row");
  button.append(withText("b", `${row.id} · `, row.question, row.questionHtml));
  for (const run of runs.filter((run) => row.samples[run])) {
    const { verdict, right, answer, answerHtml, scores } = row.samples[run];
    const score = scores[metric] == null ? "" : `${index.metrics[metric]} ${scores[metric].toFixed(3)} · `;
    // Beside a wrong answer, the status "ok" would read as a verdict.
    const said = verdict === "ok" ? "" : `${verdict} · `;
    const mark = right === null ? "" : right ? "✓" : "✕";
    button.append(withText("span", `${runs.length > 1 ? `${index.runs[run]}: ` : ""}${said}${score}${mark} `, answer, answerHtml));
  }
  button.onclick = () => go({ open: row.position });
  return button;
}

function leadTo(id, changes) {
  Object.assign(byId(id), { disabled: !changes, onclick: () => go(changes) });
}

function drawList(view, runs, rows) {
  const page = Number(view.page ?? 0);
  const start = page * ROWS_ON_A_PAGE;
  const shown = rows.slice(start, start + ROWS_ON_A_PAGE);
  byId("count").textContent = shown.length ? `${start + 1} to ${start + shown.length} of ${rows.length}` : "No sample fits.";
  byId("rows").replaceChildren(...shown.map((row) => rowButton(row, runs, view)));
  leadTo("previous-page", page > 0 && { page: page - 1 });
  leadTo("next-page", start + ROWS_ON_A_PAGE < rows.length && { page: page + 1 });
}

async function drawSample(row, runs, rows) {
  const at = rows.indexOf(row);
  leadTo("previous-sample", rows[at - 1] && { open: rows[at - 1].position });
  leadTo("next-sample", rows[at + 1] && { open: rows[at + 1].position });
  const block = await unpack(document.querySelectorAll(".block")[Math.floor(row.position / index.rowsInABlock)]);
  if (Number(currentView().open) !== row.position) return;
  // These views were escaped when the page was written.
  const views = block[row.position % index.rowsInABlock];
  byId("sample-id").textContent = `Question ${row.id}`;
  byId("question").innerHTML = views.question;
  const sides = runs.map((run) => {
    const side = element("div", "");
    side.append(element("h3", index.runs[run]));
    side.insertAdjacentHTML("beforeend", views.samples[run]);
    return side;
  });
  byId("sides").replaceChildren(...sides);
  const probed = /^answer \w+: (.+)/.exec(currentView().show ?? "")?.[1];
  for (const probe of document.querySelectorAll("[data-probe]")) probe.open = probe.dataset.probe === probed;
  if (!document.activeElement.checkVisibility() || document.activeElement === document.body) byId("sample-id").focus();
}

async function drawInPlace() {
  const left = shownView;
  if (left !== null) places.set(left, place());
  shownView = new URLSearchParams(Object.entries(currentView()).sort()).toString();
  await draw();
  if (document.activeElement === controls.search) return;
  const { top = 0, unfolded = [] } = places.get(shownView) ?? {};
  shownDetails().forEach((details, position) => (details.open = unfolded[position] ?? details.open));
  // A picture takes its room only once it is decoded.
  await Promise.allSettled([...document.images].map((image) => image.decode()));
  if (left !== null || top) scrollTo(0, top);
}

function draw() {
  const view = currentView();
  const opened = index.rows[view.open];
  for (const [name, isShown] of Object.entries({ overview: !view.tab, samples: Boolean(view.tab) })) {
    byId(name).hidden = !isShown;
    byId(`to-${name}`).ariaCurrent = isShown;
  }
  byId("list").hidden = Boolean(opened);
  byId("sample").hidden = !opened;
  const runs = [...new Set([view.run ?? 0, view.beside].map(Number))].filter((run) => run in index.runs);
  const orders = index.metrics.flatMap((label, metric) => [
    [`${metric}:1`, `${label}, lowest first`],
    [`${metric}:-1`, `${label}, highest first`],
  ]);
  setOptions(controls.run, [...index.runs.entries()], view.run);
  setOptions(controls.beside, [["", "no other run"], ...index.runs.entries()], view.beside);
  setOptions(controls.sort, [["", "the dataset's order"], ...orders], view.sort);
  if (!isTyping || !view.search) controls.search.value = view.search ?? "";
  const rows = chosenRows(view, runs);
  return opened ? drawSample(opened, runs, rows) : drawList(view, runs, rows);
}

byId("controls").onsubmit = (event) => event.preventDefault();
byId("controls").oninput = ({ target }) => {
  const staysOpen = ["run", "beside"].includes(target.name);
  go({ [target.name]: target.value, page: "", ...(staysOpen ? {} : { open: "" }) }, isTyping && target.name === "search");
};
controls.search.onblur = () => (isTyping = false);
for (const bar of document.querySelectorAll("[data-show]")) {
  bar.onclick = () => go({ tab: "samples", ...bar.dataset, beside: "", search: "", page: "", open: "" });
}
leadTo("to-overview", { tab: "" });
leadTo("to-samples", { tab: "samples", open: "" });
leadTo("to-list", { open: "" });
history.scrollRestoration = "manual";
addEventListener("beforeunload", () => history.replaceState({ places: [...places.set(shownView, place())] }, ""));
addEventListener("hashchange", drawInPlace);
drawInPlace();
