// A line is its kind, its text, and then the label and the value of each link that follows it.
export function render({model}) {
  const box = make("div", {className: "text", role: "status"})
  const paragraph = ([kind, text, ...links]) => {
    const element = make("p", {className: kind}, text)
    if (kind === "formula") {
      // It breaks only between two formulas or before a relation or an operator, and shrinks if a part is still too wide.
      const parts = text.split(/(?<=,)\s{2,}|\s(?=[=<←∝×·+−]\s)/)
      element.replaceChildren(...parts.flatMap(part => [make("span", {}, part), " "]))
      element.style.setProperty("--letters", Math.max(...parts.map(part => part.length)))
    }
    for (let n = 0; n < links.length; n += 2) {
      element.append(" ", make("button", {className: "link", onclick: () => model.send_msg(links[n + 1])}, links[n]))
    }
    return element
  }
  const show = () => box.replaceChildren(...model.lines.map(paragraph))
  model.on("lines", show)
  show()
  return box
}
