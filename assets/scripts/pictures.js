// A card as a file: SVG, a large PNG, or a video of some steps. Each has the card's title and
// legend above its plots, and a line that names the data and settings beneath them.
const TOP = 48, FOOT = 22, PNG_WIDTH = 3200, VIDEO_WIDTH = 1280, VIDEO_RATE = 15, MOST_VIDEO_FRAMES = 150

function plotViews(view) {
  return view.canvas_view ? [view] : view.child_views.flatMap(plotViews)
}

// Bokeh's promise is never kept if a paint that it waits for is dropped.
const painted = (view) => Promise.race([view.ready, new Promise(done => setTimeout(done, 1000))])

function measure(model, header) {
  const root = Bokeh.index.find_one_by_id(model.target), style = getComputedStyle(header)
  const box = root.el.getBoundingClientRect()
  const plots = plotViews(root).map(view => {
    const {x, y, width, height} = view.el.getBoundingClientRect()
    return {view, x: x - box.x, y: y - box.y + TOP, width, height}
  }).filter(({width}) => width)
  const context = make("canvas").getContext("2d")
  const width = Math.round(box.width), height = Math.round(box.height) + TOP + FOOT
  // Pieces of text in a row, in type as large as fits.
  const line = (pieces, y, most, weight = "normal") => {
    const widthOf = (text) => context.measureText(text).width
    context.font = `${weight} ${most}px ${style.fontFamily}`
    const size = Math.min(most, most * (width - 16) / widthOf(pieces.map(([text]) => text).join("")))
    let x = 8
    return pieces.map(([text, fill]) => {
      const piece = {text, x, y, size, weight, fill: fill || style.color}
      x += widthOf(text) * size / most
      return piece
    })
  }
  const texts = [
    ...line([[model.title]], 20, 15, "bold"),
    ...line(model.keys.filter(([symbol]) => symbol !== "?").flatMap(([symbol, colour, text]) => [[symbol && `${symbol} `, colour], [`${text}   `]]), 38, 11),
    ...line([[`${window.jumpforestTimeline?.label() ?? ""}${document.documentElement.dataset.caption ?? ""}`]], height - 7, 10),
  ]
  return {plots, texts, width, height, family: style.fontFamily, paper: style.getPropertyValue("--paper")}
}

// A second view of a plot, drawn out of sight as vectors or with more pixels.
async function redrawn({view: {model}, width, height}, backend, ratio) {
  const style = `position: fixed; top: 0; display: flex; width: ${width}px; height: ${height}px; opacity: 0; pointer-events: none`
  const holder = document.body.appendChild(make("div", {style}))
  const ownRatio = Object.getOwnPropertyDescriptor(window, "devicePixelRatio"), quietly = {silent: true, sync: false}
  Object.defineProperty(window, "devicePixelRatio", {value: ratio, configurable: true})
  model.setv({output_backend: backend}, quietly)
  const controls = model.renderers.filter(({data_source}) => data_source?.name === "pins")
  for (const renderer of controls) renderer.setv({visible: false}, quietly)
  let twin
  try {
    twin = await Bokeh.require("core/build_views").build_view(model, {parent: null})
    twin.build(holder)
    await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))
    await painted(twin)
    const layer = twin.export(backend === "svg" ? "svg" : "png", true)
    return backend === "svg" ? layer.ctx.get_svg() : layer.canvas
  } finally {
    model.setv({output_backend: "canvas"}, quietly)
    for (const renderer of controls) renderer.setv({visible: true}, quietly)
    Object.defineProperty(window, "devicePixelRatio", ownRatio)
    twin?.remove()
    holder.remove()
  }
}

function compose(card, pictures, ratio) {
  const even = (size) => 2 * Math.round(size * ratio / 2)
  const canvas = make("canvas", {width: even(card.width), height: even(card.height)})
  const context = canvas.getContext("2d")
  context.fillStyle = card.paper
  context.fillRect(0, 0, canvas.width, canvas.height)
  context.scale(ratio, ratio)
  card.plots.forEach(({x, y, width, height}, n) => context.drawImage(pictures[n], x, y, width, height))
  for (const {text, x, y, size, weight, fill} of card.texts) {
    Object.assign(context, {font: `${weight} ${size}px ${card.family}`, fillStyle: fill})
    context.fillText(text, x, y)
  }
  return canvas
}

async function asPng(card, width = PNG_WIDTH) {
  const ratio = width / card.width, pictures = []
  for (const plot of card.plots) pictures.push(await redrawn(plot, "canvas", ratio))
  return new Promise(done => compose(card, pictures, ratio).toBlob(done))
}

async function asSvg(card) {
  const node = (tag, attributes, ...children) => {
    const element = document.createElementNS("http://www.w3.org/2000/svg", tag)
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value)
    element.append(...children)
    return element
  }
  const {width, height} = card
  const svg = node("svg", {width, height, viewBox: `0 0 ${width} ${height}`}, node("rect", {width, height, fill: card.paper}))
  for (const plot of card.plots) {
    svg.append(node("g", {transform: `translate(${plot.x} ${plot.y})`}, await redrawn(plot, "svg", 1)))
  }
  for (const {text, x, y, size, weight, fill} of card.texts) {
    svg.append(node("text", {x, y, fill, "font-size": size, "font-weight": weight, "font-family": card.family}, text))
  }
  return new Blob([new XMLSerializer().serializeToString(svg)], {type: "image/svg+xml"})
}

// The steps are visited first, and then played to the recorder at an even pace.
async function asVideo(measureCard, first, last, say) {
  const timeline = window.jumpforestTimeline, start = timeline.step(), frames = []
  const count = Math.min(last - first + 1, MOST_VIDEO_FRAMES)
  for (let n = 0; n < count; n++) {
    say(`Frame ${n + 1} of ${count}`)
    await timeline.seek(Math.round(first + (last - first) * n / (count - 1)))
    const card = measureCard()
    await Promise.all(card.plots.map(({view}) => painted(view)))
    frames.push(await asPng(card, VIDEO_WIDTH))
  }
  await timeline.seek(start)
  say("Recording")
  const {width, height} = await createImageBitmap(frames[0])
  const screen = make("canvas", {width, height}), context = screen.getContext("2d"), parts = []
  const mimeType = ["video/mp4;codecs=avc1", "video/webm"].find(MediaRecorder.isTypeSupported)
  const recorder = new MediaRecorder(screen.captureStream(), {mimeType, videoBitsPerSecond: 6e6})
  recorder.ondataavailable = ({data}) => parts.push(data)
  const show = async (frame) => {
    const pause = new Promise(done => setTimeout(done, 1000 / VIDEO_RATE))
    context.drawImage(await createImageBitmap(frame), 0, 0, width, height)
    await pause
  }
  // The encoder takes a while to start, and what it is shown meanwhile is lost.
  let hasStarted = false
  recorder.onstart = () => { hasStarted = true }
  recorder.start(100)
  for (let n = 0; !hasStarted && n < 10 * VIDEO_RATE; n++) await show(frames[0])
  for (const frame of [...frames, frames.at(-1)]) await show(frame)
  await new Promise(done => { recorder.onstop = done; recorder.stop() })
  if (!parts.some(({size}) => size)) throw new Error("The browser recorded nothing. Try again.")
  return new Blob(parts, {type: mimeType.split(";")[0]})
}

function saveMenu(model, header) {
  const status = make("p", {className: "help", role: "status"}), card = () => measure(model, header)
  const item = (label, build) => make("button", {
    async onclick() {
      menu.disabled = true
      try {
        const blob = await build(), ending = blob.type.match(/\/(\w+)/)[1]
        make("a", {href: URL.createObjectURL(blob), download: `${model.title.replace(/\W+/g, " ").trim()}.${ending}`}).click()
        status.textContent = ""
      } catch (error) {
        status.textContent = error.message
      }
      menu.disabled = false
    },
  }, label)
  const [first, last] = ["First step", "Last step"].map(ariaLabel => make("input", {type: "number", min: 0, ariaLabel}))
  const video = item("Video", () => {
    const furthest = window.jumpforestTimeline.furthest(), [from, to] = [first.valueAsNumber, last.valueAsNumber]
    if (!(from >= 0 && from < to && to <= furthest)) throw new Error(`Give two steps in order, from 0 to ${furthest}.`)
    return asVideo(card, Math.round(from), Math.round(to), (text) => { status.textContent = text })
  })
  const range = make("div", {className: "range", hidden: !model.is_live}, video, "of steps", first, "to", last)
  const menu = make("fieldset", {}, item("SVG", () => asSvg(card())), item("Large PNG", () => asPng(card())), range, status)
  const panel = make("div", {}, menu)
  panel.onbeforetoggle = () => {
    const step = window.jumpforestTimeline?.step() ?? 0
    if (!menu.disabled) [first.value, last.value] = [Math.max(step - MOST_VIDEO_FRAMES + 1, 0), step]
  }
  return panel
}
