// Jupyter closes the connection on a message of over 10 MB, so a file goes in pieces.
const PIECE = 2 ** 21;

function render({ model, el }) {
  const input = Object.assign(document.createElement("input"), { type: "file", hidden: true });
  const button = Object.assign(document.createElement("button"), {
    textContent: "Choose a file",
    className: "jupyter-widgets jupyter-button widget-button",
    onclick: () => input.click(),
  });
  input.onchange = async () => {
    const [file] = input.files;
    if (!file) return;
    const { name, size } = file;
    button.disabled = true;
    try {
      let start = 0;
      do {
        const piece = await file.slice(start, start + PIECE).arrayBuffer();
        model.send({ name, size, start }, undefined, [piece]);
        start += PIECE;
      } while (start < size && size <= model.get("most_bytes"));
    } catch {
      model.send({ name, size: null, start: 0 });
    }
    button.disabled = false;
    input.value = ""; // or the same file, once mended, could not be chosen again
  };
  el.append(button, input);
}

export default { render };
