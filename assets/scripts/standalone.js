// Plays what standalone/recording.py recorded, through the app's own plots and components.
const $ = (selector) => document.querySelector(selector)
const action = (label, onclick) => make("button", {className: "action", onclick}, label)

async function unpack() {
  const bytes = Uint8Array.from(atob($("#content").textContent), letter => letter.charCodeAt(0))
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json()
}

// What Panel gives a component: values, and a call when one is set.
function component(name, values) {
  const listeners = {}
  const model = new Proxy({...values, on: (key, call) => (listeners[key] ??= []).push(call)}, {
    set(target, key, value) {
      target[key] = value
      listeners[key]?.forEach(call => call())
      return true
    },
  })
  return {model, element: COMPONENTS[name]({model})}
}

function decode(value) {
  if (Array.isArray(value)) return value.map(part => part === null ? null : decode(part))
  if (value?.entries) return new Map(value.entries)
  if (!value?.shape) return value
  return Bokeh.require("core/util/ndarray").ndarray(value.cells.map(x => x ?? NaN), {dtype: "float32", shape: value.shape})
}

// The last of some sorted moments that is not after `moment`, or else the first.
function placeOf(moments, moment) {
  let [low, high] = [0, moments.length - 1]
  while (low < high) {
    const middle = Math.ceil((low + high) / 2)
    if (moments[middle] <= moment) low = middle
    else high = middle - 1
  }
  return low
}

// Gives a function that sets every property of `owners` to its value at a moment.
function tracksOf(tracks, owners) {
  const shown = new Map(), first = new Map()
  return (moment) => {
    const changes = new Map()
    for (const track of tracks) {
      const [id, name, moments, values] = track, owner = owners.get(id)
      if (!owner) continue
      const isSource = owner.type === "ColumnDataSource"
      if (!first.has(track)) first.set(track, isSource ? [] : owner[name])
      const place = moments[0] > moment ? -1 : placeOf(moments, moment)
      if (place === (shown.get(track) ?? -1)) continue
      shown.set(track, place)
      changes.set(owner, {...changes.get(owner), [name]: place < 0 ? first.get(track) : decode(values[place])})
    }
    for (const [owner, values] of changes) {
      if (owner.type === "ColumnDataSource") owner.data = {...owner.data, ...values}
      else if (owner.setv) owner.setv(values)
      else Object.assign(owner, values)
    }
  }
}

async function embed(run, id, holder, owners) {
  const [view] = (await Bokeh.embed.embed_item(run.items[id], holder)).roots
  for (const model of view.model.references()) owners.set(model.id, model)
  return view
}

async function fillPanel(run, parts, panel, owners) {
  for (const {owner, plot, styles} of parts.filter(part => !part.plot || part.plot in run.items)) {
    if (plot) {
      const holder = panel.appendChild(make("div", {className: "plot"}))
      for (const [name, value] of Object.entries(styles)) holder.style.setProperty(name, value)
      owners.set(owner, {set visible(is) { holder.hidden = is === false }})
      await embed(run, plot, holder, owners)
    } else {
      const {model, element} = component("lines", {lines: []})
      owners.set(owner, model)
      panel.append(element)
    }
  }
}

const content = await unpack()
await Promise.all([400, 700].map(weight => document.fonts.load(`${weight} 12px Roboto`)))
let player = null

async function open(run, isPlaying) {
  player?.close()
  const owners = new Map(), views = {}, last = run.steps.at(-1)
  const [grid, side, inspector] = [$(".grid"), $("aside"), make("aside", {className: run.inspector_place})]
  grid.style.gridTemplate = run.template
  side.hidden = !run.side.length
  for (const card of run.cards) {
    const header = component("card_header", {...card, keys: [], is_live: true, is_strip: card.key === "data"})
    const holder = make("div", {className: "plot"})
    grid.append(make("div", {className: "card", style: `grid-area: c${card.area}`}, header.element, holder))
    owners.set(card.key, header.model)
    views[card.key] = await embed(run, card.target, holder, owners)
  }
  await fillPanel(run, run.side, side, owners)
  let [step, jump, playing, then] = [run.start, 0, false, 0]
  $("main").append(inspector)
  inspector.append(make("nav", {}, action("Earlier", () => inspect(jump - 1)), action("Later", () => inspect(jump + 1)), action("Close", () => { inspector.hidden = true })))
  await fillPanel(run, run.inspector, inspector, owners)
  inspector.hidden = true

  const page = {status: "", caption: ""}
  owners.set("page", page)
  const [showFrame, showVerdict] = [run.frames, run.verdicts].map(tracks => tracksOf(tracks, owners))
  const timeline = component("scrubber", {position: [0, last, ""], buttons: [], is_main: true})
  const note = component("lines", {lines: []})
  const notes = [`The timelines, marginals and surfaces are redrawn every ${content.slow_every} frames.`]
  if (run.note) notes.unshift(run.note)
  if (run.jumps.length < run.n_jumps) notes.push(`${run.jumps.length} of its ${run.n_jumps} jumps can be inspected.`)
  function go(to) {
    step = Math.max(0, Math.min(to, last))
    const shown = run.steps[placeOf(run.steps, step)]
    showFrame(shown)
    timeline.model.position = [Math.floor(step), last, page.status]
    document.documentElement.dataset.caption = page.caption
    note.model.lines = [["help", `${page.caption}. ${notes.join(" ")}`]]
    if (!inspector.hidden && run.jumps[jump]?.[0] !== Math.floor(step)) {
      const latest = run.jumps.findLastIndex(([at, , accepted]) => accepted && at <= step)
      if (latest >= 0) showVerdict(jump = latest)
      else inspector.hidden = true
    }
  }
  function inspect(number) {
    if (!run.jumps[number]) return
    play(false)
    inspector.hidden = false
    showVerdict(jump = number)
    go(run.jumps[number][0])
  }
  function tick(now) {
    if (!playing) return
    go(step + Math.max(0, Math.min(now - then, 250)) * content.speed / 1000)
    then = now
    if (step < last) requestAnimationFrame(tick)
    else play(false)
  }
  function play(will) {
    if (will && !playing) {
      step = step < last ? step : 0
      then = performance.now()
      requestAnimationFrame(tick)
    }
    playing = will
    button.textContent = will ? "Pause" : "Play"
  }
  function nextJump() {
    const after = (first) => run.jumps.findIndex(([at, , accepted]) => accepted && at > first)
    if (after(0) < 0) note.model.lines = [["help", "No jump was accepted in this recording."]]
    inspect(after(step) < 0 ? after(0) : after(step))
  }
  const button = action("Play", () => play(!playing))
  const terms = component("lines", {lines: Object.entries(content.terms).flatMap(([term, text]) => [["term", term], ["plain", text]])})
  $(".top nav").replaceChildren(button, action("Step", () => { play(false); go(run.steps[placeOf(run.steps, step) + 1] ?? last) }),
    action("Next jump", nextJump), action("Reset", () => { play(false); go(0) }),
    ...popup(action("Help"), make("div", {style: "max-height: 85vh"}, terms.element)))
  $("footer").replaceChildren(timeline.element, note.element)
  timeline.model.on("requested", () => { play(false); go(timeline.model.requested[0]) })
  views.jumps?.child_views[0].model.on_event("tap", ({x, y}) => {
    const now = run.steps[placeOf(run.steps, step)]
    const {start, end} = views.jumps.child_views[0].model.x_range
    const gap = ([at, lane, , place]) => Math.abs(lane - y) < 0.7 && at <= now ? Math.hypot(40 * (place - now - x) / (end - start), lane - y) : Infinity
    const gaps = run.jumps.map(gap)
    if (Math.min(...gaps) < 1) inspect(gaps.indexOf(Math.min(...gaps)))
  })
  go(step)
  const opens = ([at, , accepted, , move]) => accepted && at <= step && ["", move].includes(content.opening_move)
  if (content.opens_jump) inspect(run.jumps.findLastIndex(opens))
  play(isPlaying)
  player = {
    toggle: () => play(!playing),
    close() {
      play(false)
      for (const doc of Bokeh.documents.splice(0)) doc.clear()
      inspector.remove()
      for (const part of [grid, side]) part.replaceChildren()
    },
  }
}

function showLesson({watch, formula, attempt, button, previous, next}) {
  const words = (lines) => component("lines", {lines: lines.filter(([, text]) => text)}).element
  let which = 0
  const other = action(button, async () => {
    other.disabled = true
    which = 1 - which
    other.textContent = which ? "Back to the first run" : button
    await open(content.runs[which], true)
    other.disabled = false
  })
  const link = (label, name) => make("a", {className: "action", href: `${encodeURIComponent(name)}.html`}, label)
  const turns = [["Back", previous], ["Next", next], ["All lessons", "index"]].filter(([, name]) => name && content.is_site)
  $(".lesson-strip").append(words([["lesson", watch]]), ...formula || attempt ? [words([["formula", formula], ["lesson", attempt]])] : [],
    ...content.runs[1] ? [other] : [], ...turns.map(turn => link(...turn)))
  $(".lesson-strip").hidden = false
}

addEventListener("keydown", (event) => {
  if (event.key !== " " || event.target.matches("button:focus-visible, input[type=number]")) return
  event.preventDefault()
  event.target.blur()
  player?.toggle()
})
if (content.lesson) showLesson(content.lesson)
await open(content.runs[0], false)
