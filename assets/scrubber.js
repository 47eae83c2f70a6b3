export function render({model}) {
  const box = Object.assign(document.createElement("div"), {className: "timeline"})
  const slider = Object.assign(document.createElement("input"), {type: "range", min: 0, title: "Drag to rewind"})
  slider.setAttribute("aria-label", "Timeline")
  const status = document.createElement("output")
  box.append(slider, status)

  let dragging = false
  let nRequests = 0
  slider.onpointerdown = () => { dragging = true }
  slider.onpointerup = slider.onpointercancel = () => { dragging = false }
  slider.oninput = () => { model.requested = [slider.valueAsNumber, ++nRequests] }
  const show = () => {
    const [step, furthest, text] = model.position
    status.textContent = text
    if (!dragging) {
      slider.max = furthest
      slider.value = step
    }
  }
  model.on("position", show)
  show()
  return box
}
