// Alt and a letter press the visible button whose id is "key-" and that letter. Alt and an arrow move a line.
document.addEventListener("keydown", (event) => {
  if (!event.altKey || event.ctrlKey || event.repeat) return;
  // The code, not the key: on a Mac, Alt changes the character.
  const button = document.getElementById(`key-${event.code.replace("Key", "").toLowerCase()}`);
  const direction = { ArrowUp: -1, ArrowDown: 1 }[event.code];
  if (button?.offsetParent) {
    event.preventDefault();
    button.click();
  } else if (direction && event.target.matches("#chain textarea")) {
    event.preventDefault();
    moveLine(event.target, direction);
  }
});

function moveLine(box, direction) {
  const lines = box.value.split("\n");
  const from = box.value.slice(0, box.selectionStart).split("\n").length - 1;
  const to = from + direction;
  if (to < 0 || to >= lines.length) return;
  [lines[from], lines[to]] = [lines[to], lines[from]];
  box.value = lines.join("\n");
  box.dispatchEvent(new Event("input", { bubbles: true }));
  const caret = lines.slice(0, to + 1).join("\n").length;
  box.setSelectionRange(caret, caret);
}
