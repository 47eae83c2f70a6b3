const KEYS = new Set([" ", "s", "j", "r", "p"])

function usesKey(element, key) {
  const typed = element.matches?.("textarea, input:not([type=range], [type=checkbox]), [role=combobox], [role=option]")
  return typed || (key === " " && element.matches?.("input[type=checkbox], :is(button, [role=button], [role=tab]):focus-visible"))
}

export function render({model}) {
  const showQuery = () => history.replaceState(null, "", model.query ? `?${model.query}` : location.pathname)
  model.on("query", showQuery)
  if (model.query) showQuery()

  let nPresses = 0
  const listen = (event) => {
    const key = event.key.toLowerCase()
    const modified = event.ctrlKey || event.metaKey || event.altKey
    if (KEYS.has(key) && !modified && !usesKey(event.composedPath()[0], key)) {
      event.preventDefault()
      // A button that was clicked keeps the focus, and would take the space as another click.
      if (key === " ") event.composedPath()[0].blur?.()
      model.pressed = [key, ++nPresses]
    }
  }
  document.addEventListener("keydown", listen, true)
  model.on("remove", () => document.removeEventListener("keydown", listen, true))
}
