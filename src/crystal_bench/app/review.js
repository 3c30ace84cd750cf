// Actions go to the server one at a time, in the order given. Each names the view that was on the screen.
const RETRY_MS = 1000;
const UNSAVED = "crystal-unsaved-text";
const byId = (id) => document.getElementById(id);
const boxes = { chain: byId("chain"), note: byId("note") };
const typed = () => ({ chain: boxes.chain.value, note: boxes.note.value });
const isSame = (one, other) => one.chain === other.chain && one.note === other.note;

let view = null; // The question on the screen: its id, its version, and the text that the server last had.
let conflict = null; // The page that another tab or a new draft made of it.
let undo = null; // Takes back the last decision or discard.
let queue = Promise.resolve();
let pendingMoves = 0;

function say(text = "") {
  byId("message").hidden = !text;
  byId("message").firstElementChild.textContent = text;
  byId("conflict").hidden = !conflict;
}

async function send(request) {
  for (let wasDown = false; ; wasDown = true) {
    const options = { method: "POST", headers: { "Content-Type": "application/json" } };
    const reply = await fetch("gradio_api/run/act", { ...options, body: JSON.stringify({ data: [request] }) }).catch(() => null);
    if (reply?.ok) {
      if (wasDown) say();
      return (await reply.json()).data[0];
    }
    if (reply?.status === 500) throw new Error("The server failed at this. Its terminal shows why. Your text stays here.");
    const locked = pendingMoves ? " The boxes are locked until then." : "";
    say(`The server does not answer. Your text stays here, and is saved when the server is back.${locked}`);
    await new Promise((resume) => setTimeout(resume, RETRY_MS));
  }
}

function draw(page, text = page.seen.text) {
  // The server has escaped these views.
  for (const [id, html] of Object.entries(page.views)) byId(id).innerHTML = html;
  byId("drafted").replaceChildren(...Object.entries(page.states).map(([id, state]) => new Option(state, id)));
  byId("chooser").placeholder = `${page.seen.id}; type another id to go there`;
  view = page.seen;
  conflict = null;
  for (const [name, box] of Object.entries(boxes)) Object.assign(box, { disabled: false, value: text[name] });
  remember();
  say(page.refusal);
}

function remember() {
  if (isSame(typed(), view.text)) sessionStorage.removeItem(UNSAVED);
  else sessionStorage.setItem(UNSAVED, JSON.stringify({ seen: view, text: typed() }));
}

// Without text of its own to lose, the page just shows how things stand. With some, the person must choose.
function refuse(page, seen, text) {
  if (isSame(text, seen.text) || isSame(text, page.seen.text)) return draw(page);
  if (view !== seen) draw(page, text);
  [view, conflict] = [seen, page];
  remember();
  say(`${page.refusal} Your text is still in the box. The saved chain reads:\n${page.seen.text.chain}`);
}

async function save(seen = view, text = typed()) {
  if (conflict || isSame(text, seen.text)) return !conflict;
  const page = await send({ action: "keep", seen, text });
  if (page.refusal) return refuse(page, seen, seen === view ? typed() : text), false;
  seen.text = text;
  for (const id of ["progress", "typeset"]) byId(id).innerHTML = page.views[id];
  remember();
  return true;
}

const inTurn = (action) => (queue = queue.then(action).catch((error) => say(error.message)));

// Until the next question is on the screen, typed text would have no question to belong to.
function countMoves(change) {
  pendingMoves += change;
  for (const box of Object.values(boxes)) box.readOnly = pendingMoves > 0;
}

function leave(action) {
  countMoves(1);
  inTurn(async () => (await save()) && action());
  inTurn(() => countMoves(-1));
}

function done(text, takeBack = null) {
  byId("last-action").textContent = takeBack ? `${text} Alt+U undoes that.` : text;
  undo = takeBack;
}

async function change(request, seen) {
  const page = await send({ ...request, seen });
  if (page.is_stale) refuse(page, seen, seen.text);
  else draw(page);
  return page;
}

// An action that changes a question is taken only on one that is on the screen, and is not being left.
function onTheShownQuestion(name, action) {
  if (!view) return;
  const seen = view;
  if (pendingMoves) inTurn(() => say(`Your ${name} was not applied: the page was still leaving ${seen.id}.`));
  else leave(() => action(seen));
}

const decide = (approved) =>
  onTheShownQuestion(approved ? "approval" : "rejection", async (seen) => {
    const { decided } = await change({ action: "decide", approved }, seen);
    if (!decided) return;
    done(`You ${approved ? "approved" : "rejected"} ${seen.id}.`, async () => {
      const page = await send({ action: "undo", seen: decided });
      draw(page);
      done(page.refusal ? "" : `Your decision on ${seen.id} is undone.`);
    });
  });

const discard = () =>
  onTheShownQuestion("discard", async (seen) => {
    const edit = seen.text;
    const page = await change({ action: "discard" }, seen);
    if (page.refusal || isSame(edit, page.seen.text)) return;
    const discarded = { ...page.seen };
    done(`You discarded your edit of ${seen.id}.`, async () => {
      // If the question has changed since, this puts the edit in the box, and asks which text to keep.
      draw({ ...(await send({ action: "show", id: seen.id })), seen: discarded }, edit);
      await save();
      done(`Your edit of ${seen.id} is back.`);
    });
  });

const move = (request) => leave(async () => draw(await send({ action: "show", id: view.id, ...request })));

byId("key-a").onclick = () => decide(true);
byId("key-r").onclick = () => decide(false);
byId("key-p").onclick = () => move({ step: -1 });
byId("key-n").onclick = () => move({ step: 1 });
byId("key-u").onclick = () => leave(() => (undo ? undo() : say("This page has done nothing that can be undone.")));
byId("discard").onclick = discard;
byId("keep-mine").onclick = () => inTurn(() => conflict && (draw({ ...conflict, refusal: "" }, typed()), save()));
byId("take-saved").onclick = () => inTurn(() => conflict && draw({ ...conflict, refusal: "" }));
byId("chooser").oninput = ({ target, inputType }) => {
  // While "c1" is being typed, "c12" may still be meant.
  const fitting = [...byId("drafted").options].filter(({ value }) => value.startsWith(target.value));
  if (fitting.length === 1 || !inputType || inputType === "insertReplacementText") choose();
};
byId("chooser").onchange = choose;

function choose() {
  const id = byId("chooser").value;
  if (![...byId("drafted").options].some(({ value }) => value === id)) return;
  byId("chooser").value = "";
  move({ id });
}

for (const box of Object.values(boxes)) box.oninput = () => (remember(), inTurn(() => save()));

// Alt and a letter press the visible button whose id is "key-" and that letter. Alt and an arrow move a line.
document.addEventListener("keydown", (event) => {
  if (!event.altKey || event.ctrlKey || event.repeat) return;
  // The code, not the key: on a Mac, Alt changes the character.
  const button = byId(`key-${event.code.replace("Key", "").toLowerCase()}`);
  const direction = { ArrowUp: -1, ArrowDown: 1 }[event.code];
  if (button?.offsetParent) {
    event.preventDefault();
    button.click();
  } else if (direction && event.target === boxes.chain && !pendingMoves) {
    event.preventDefault();
    moveLine(boxes.chain, direction);
  }
});

function moveLine(box, direction) {
  const lines = box.value.split("\n");
  const from = box.value.slice(0, box.selectionStart).split("\n").length - 1;
  const to = from + direction;
  if (to < 0 || to >= lines.length) return;
  [lines[from], lines[to]] = [lines[to], lines[from]];
  box.value = lines.join("\n");
  box.oninput();
  const caret = lines.slice(0, to + 1).join("\n").length;
  box.setSelectionRange(caret, caret);
}

inTurn(async () => {
  const unsaved = JSON.parse(sessionStorage.getItem(UNSAVED));
  const page = await send({ action: "show", id: unsaved?.seen.id });
  if (unsaved?.seen.id !== page.seen.id) return draw(page);
  draw({ ...page, seen: unsaved.seen }, unsaved.text);
  return save();
});
