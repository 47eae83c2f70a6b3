const KEYS = new Set([" ", "s", "j", "r", "p", "escape"])
const TYPED = "textarea, input:not([type=range], [type=checkbox], [type=radio], [type=file])"
const OVERLAYS = "[role=dialog], [role=listbox], [role=menu], [aria-expanded=true][role=combobox]"
const CLICKED_BY_SPACE = ":is(input[type=checkbox], summary, button, [role=button], [role=tab]):focus-visible"

// Safari throws after 100 changes of the address in 30 seconds.
const MOST_ADDRESSES = 90, ADDRESS_MILLISECONDS = 30000

function addressWriter() {
  let times = [], timer
  return function write(query) {
    clearTimeout(timer)
    times = times.filter((time) => time > performance.now() - ADDRESS_MILLISECONDS)
    if (times.length >= MOST_ADDRESSES) {
      timer = setTimeout(() => write(query), 200)
    } else {
      times.push(performance.now())
      history.replaceState(null, "", `?${query}`)
    }
  }
}

function setCookie(text) {
  const secure = location.protocol === "https:" ? "; Secure" : ""
  document.cookie = `${text}; Path=${location.pathname}; SameSite=Lax${secure}`
}

function announceLeaving(prefix) {
  const name = () => prefix + encodeURIComponent(new URLSearchParams(location.search).get("work"))
  addEventListener("beforeunload", () => setCookie(`${name()}=1; Max-Age=60`))
  setCookie(`${name()}=; Max-Age=0`)
}

function isTaken(path, key, isByPointer) {
  const target = path[0]
  return path.some((element) => element.matches?.(OVERLAYS))
    || (key !== "escape" && target.matches?.(TYPED))
    || (key === " " && !isByPointer && target.matches?.(CLICKED_BY_SPACE))
}

function reportKeys(model) {
  // What a click has focused would take the space as another click, once a key makes its focus visible.
  let isByPointer = false
  document.addEventListener("pointerdown", () => { isByPointer = true }, true)
  document.addEventListener("keydown", (event) => {
    const key = event.key?.toLowerCase(), path = event.composedPath()
    if (key === "tab") isByPointer = false
    // A box that is done with gives the keys back.
    if (key === "enter" && path[0].matches?.(TYPED)) setTimeout(() => path[0].blur())
    if (!KEYS.has(key) || event.ctrlKey || event.metaKey || event.altKey || isTaken(path, key, isByPointer)) return
    if (key !== "escape") event.preventDefault()  // It also closes a popup.
    event.stopPropagation()
    if (key === " ") path[0].blur?.()
    model.send_msg(key)
  }, true)
}

// The cookie lasts until the browser closes. Where cookies are refused, no work is kept.
function visitorSecret(name) {
  const read = () => document.cookie.match(`(?:^|; )${name}=([0-9a-f]{32})`)?.[1] ?? ""
  try {
    const bytes = crypto.getRandomValues(new Uint8Array(16))
    const secret = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("")
    if (!read()) setCookie(`${name}=${secret}`)
    return read()
  } catch {
    return ""
  }
}

export function render({model, view}) {
  const shown = {
    query: addressWriter(),
    title: (title) => { document.title = title },
    colours: (colours) => {
      for (const [name, value] of Object.entries(colours)) document.documentElement.style.setProperty(`--${name}`, value)
    },
    caption: (caption) => { document.documentElement.dataset.caption = caption },
  }
  for (const [name, show] of Object.entries(shown)) {
    model.on(name, () => show(model[name]))
    if (model[name]) show(model[name])
  }
  // A component may be rendered again, and the page must listen only once.
  if (!window.jumpforestIsLinked) {
    window.jumpforestIsLinked = true
    requestAnimationFrame(() => document.getElementById("outline")?.remove())
    model.visitor = visitorSecret(model.cookie)
    if (model.visitor) announceLeaving(model.leaving_cookie)
    model.is_narrow = innerWidth <= 700
    reportKeys(model)
    mindConnection(model, view.model.document)
  }
}
