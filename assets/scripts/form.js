// Fields as the browser's own inputs; form.py describes them. An edit is sent as the value itself,
// never as a position among the options, so that what is shown and what is used cannot part.

const REST_MILLISECONDS = 350

// Each gives an input, and a function that sets it to a field.
const INPUTS = {
  slider(edit, showValue) {
    const input = make("input", {type: "range", min: 0})
    let options = []
    const showLabel = () => {
      const [label] = options[input.valueAsNumber]
      input.ariaValueText = label
      showValue(label)
    }
    // A setting is sent when the hand rests or lets go, or each stop on the way would be a change.
    let waits = false, timer = null
    const send = () => {
      clearTimeout(timer)
      timer = null
      edit(options[input.valueAsNumber][1])
    }
    input.oninput = () => {
      showLabel()
      clearTimeout(timer)
      if (waits) timer = setTimeout(send, REST_MILLISECONDS)
      else send()
    }
    input.onpointerup = input.onblur = () => timer && send()
    return [input, (field) => {
      waits = field.waits
      if (timer) return
      options = field.options
      input.max = options.length - 1
      input.value = options.findIndex(([, value]) => value === field.value)
      showLabel()
    }]
  },
  menu(edit) {
    const input = make("select")
    let options = []
    // With the focus, a menu would take the page's keys for itself.
    input.onchange = () => { edit(options[input.selectedIndex][1]); input.blur() }
    return [input, (field) => {
      if (`${options}` !== `${field.options}`) input.replaceChildren(...field.options.map(([label]) => new Option(label)))
      options = field.options
      input.selectedIndex = options.findIndex(([, value]) => value === field.value)
    }]
  },
  choice(edit) {
    const input = make("fieldset")
    let options = []
    const press = (chosen) => options.forEach(([, value], n) => { input.children[n].ariaPressed = value === chosen })
    const button = ([label, value]) => make("button", {onclick: () => { press(value); edit(value) }}, label)
    return [input, (field) => {
      if (`${options}` !== `${field.options}`) input.replaceChildren(...field.options.map(button))
      options = field.options
      press(field.value)
    }]
  },
  switch(edit) {
    const input = make("input", {type: "checkbox", onchange: () => { edit(input.checked); input.blur() }})
    return [input, (field) => { input.checked = field.value }]
  },
  text(edit) {
    const input = make("input", {type: "text", onchange: () => edit(input.value)})
    let shown
    return [input, (field) => {
      input.placeholder = field.placeholder
      if (field.value !== shown) input.value = shown = field.value  // Half-typed text is left alone.
    }]
  },
  button(edit) {
    const input = make("button", {onclick: () => edit(true)})
    return [input, (field) => { input.textContent = field.label }]
  },
}

function makeField({name, kind, narrow, explanation}, edit) {
  const [label, value, help] = [make("span"), make("b"), make("p")]
  const [input, setInput] = INPUTS[kind](chosen => edit(name, chosen), text => { value.textContent = `: ${text}` })
  const caption = make(kind === "choice" ? "div" : "label", {}, make("span", {className: "caption"}, label, value), input)
  const element = make("div", {className: `field ${kind} knob-${name}${narrow ? " narrow" : ""}`}, caption, help)
  if (explanation) {
    element.append(...popup(make("button", {className: "explain", ariaLabel: `Explain ${name}`}, "?"), make("div", {}, explanation)))
  }
  const show = (field) => {
    input.ariaLabel = label.textContent = field.label
    input.disabled = Boolean(field.reason)
    element.classList.toggle("disabled", input.disabled)
    help.textContent = field.error || field.reason || field.help
    help.className = field.error ? "error" : "help"
    setInput(field)
  }
  return {element, show}
}

function makeSection(title) {
  const body = make("div", {className: "fields", hidden: Boolean(title)})
  const toggle = make("button", {className: "fold", ariaExpanded: false}, title)
  toggle.onclick = () => {
    body.hidden = !body.hidden
    toggle.ariaExpanded = !body.hidden
    body.scrollIntoView({block: "nearest"})
  }
  return {element: make("section", {}, ...title ? [toggle] : [], body), body}
}

// Moving an element would end a drag of it, so children are replaced only when they differ.
function setChildren(parent, children) {
  const same = children.length === parent.children.length && children.every((child, n) => child === parent.children[n])
  if (!same) parent.replaceChildren(...children)
}

export function render({model}) {
  const form = make("div", {className: "form"})
  const [sections, fields] = [{}, {}]
  let nEdits = JSON.parse(model.content).n_edits
  const edit = (name, value) => model.send_msg({name, value, n_edits: ++nEdits})
  const show = () => {
    const content = JSON.parse(model.content)
    if (content.n_edits < nEdits) return  // It would undo an edit that is still on its way.
    setChildren(form, content.sections.map(([title, members]) => {
      const section = sections[title] ??= makeSection(title)
      setChildren(section.body, members.map(field => {
        const {element, show} = fields[field.name] ??= makeField(field, edit)
        show(field)
        return element
      }))
      return section.element
    }))
  }
  model.on("content", show)
  show()
  return form
}
