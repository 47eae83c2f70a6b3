const ICONS = {
  save: "M8 2v8M4.5 7 8 10.5 11.5 7M3 13.5h10",
  enlarge: "M9 2.5h4.5V7M7 13.5H2.5V9M13 3 3 13",
  restore: "M9 2.5V7h4.5M7 13.5V9H2.5M14 2 9 7M2 14l5-5",
}
const icon = (name) => `<svg viewBox="0 0 16 16"><path d="${ICONS[name]}"/></svg>`

export function render({model}) {
  const header = make("header", {className: `title-row${model.is_strip ? " strip" : ""}`})
  const legend = make("div", {className: "legend"})
  const button = (innerHTML, label, onclick) =>
    make("button", {innerHTML, title: label, ariaLabel: `${label}: ${model.title}`, onclick})
  const enlarge = button(icon("enlarge"), "Enlarge or restore", () => { model.enlarged = !model.enlarged })
  const tools = make("div", {className: "tools"},
    ...model.explanation ? popup(button("?", "Explain"), make("div", {}, model.explanation)) : [],
    ...popup(button(icon("save"), "Save as a picture"), saveMenu(model, header)),
    enlarge)
  header.append(make("h2", {textContent: model.title}), tools, legend)
  header.style.setProperty("--letters", model.title.length)

  // A legend that is too long takes smaller type, and then a second line, before any is cut.
  const fit = () => {
    for (const lines of ["nowrap", "wrap"]) {
      legend.style.flexWrap = lines
      for (let share = 1; share > 0.79; share -= 0.04) {
        legend.style.setProperty("--fit", share)
        if (legend.scrollWidth <= legend.clientWidth && legend.scrollHeight <= legend.clientHeight + 1) return
      }
    }
  }
  let length = 0
  const show = () => {
    legend.replaceChildren(...model.keys.map(([symbol, colour, text]) =>
      make("span", {}, symbol === "?" ? "" : symbol && make("b", {style: `color: ${colour || "var(--ink)"}`}, symbol), text)))
    if (length && length !== legend.textContent.length) fit()
    length = legend.textContent.length || 1
  }
  model.on("keys", show)
  new ResizeObserver(fit).observe(header)
  model.on("enlarged", () => { enlarge.innerHTML = icon(model.enlarged ? "restore" : "enlarge") })
  show()
  return header
}
