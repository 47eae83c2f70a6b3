export function render({model}) {
  const box = document.createElement("div")
  box.className = "text"
  box.setAttribute("role", "status")
  const show = () => box.replaceChildren(...model.lines.map(([kind, text]) =>
    Object.assign(document.createElement("p"), {className: kind, textContent: text, title: text})))
  model.on("lines", show)
  show()
  return box
}
