// BokehJS repeats some work on every paint that the live plots have no use for, and that is most
// of a frame's cost. Each shortcut is skipped if the method that it wraps is not there.
function wrap(module, className, method, wrapper) {
  const prototype = Bokeh.require(module)[className]?.prototype
  const original = prototype?.[method]
  if (original && !original.isWrapped) {
    prototype[method] = function (...args) { return wrapper(this, () => original.apply(this, args), ...args) }
    prototype[method].isWrapped = true
  }
}

// Style sheets are rewritten with the same text, and the browser then restyles the page.
wrap("core/dom", "InlineStyleSheet", "_update", (sheet, update, css) => {
  if (css !== sheet.lastCss) update()
  sheet.lastCss = css
})

// Every colour and font is first looked for in a CSS variable. The app sets none.
wrap("core/visuals/visual", "VisualProperties", "_get_css_value", () => "")

// A `Layer` is never selected, muted or anchored to, and says so by having no selection glyphs.
const isLayer = ({model}) => model.selection_glyph === null && model.nonselection_glyph === null

// An empty element is moved to lie over each renderer's data, which restyles the page too.
wrap("models/renderers/renderer", "RendererView", "update_position", (renderer, update) => {
  if (!isLayer(renderer)) update()
})

// A glyph has four copies for those other states, and each takes in all new data.
wrap("models/renderers/glyph_renderer", "GlyphRendererView", "build_glyph_view", async (renderer, build, glyph) => {
  const view = await build()
  if (isLayer(renderer) && glyph !== renderer.model.glyph) {
    for (const method of ["set_data", "set_visuals", "after_visuals", "after_lazy_visuals", "map_data"]) {
      view[method] = () => {}
    }
  }
  return view
})

// Finding the marks that are in view costs more than painting the few that are not.
wrap("models/renderers/glyph_renderer", "GlyphRendererView", "_update_masked_indices", (renderer, mask) =>
  isLayer(renderer) ? renderer.all_indices : mask())

// New data of another length is announced twice.
wrap("models/renderers/glyph_renderer", "GlyphRendererView", "update_data", (renderer, update, indices) => {
  if (!isLayer(renderer) || indices) return update()
  return renderer.nextUpdate ??= Promise.resolve().then(() => {
    renderer.nextUpdate = null
    return update()
  })
})

// Material declares each part of Roboto twice, once with no range of characters. The browser then
// fetches them all, laying the page out after each, and Bokeh never trusts its measures of type.
const faces = [...document.styleSheets].filter(({href}) => href?.startsWith(location.origin))
  .flatMap(({cssRules}) => [...cssRules]).filter(({cssText}) => /^@font-face.*Roboto/s.test(cssText))
const hasRange = ({cssText}) => cssText.includes("unicode-range")
for (const face of faces.some(hasRange) ? faces.filter((face) => !hasRange(face)) : []) {
  face.parentStyleSheet.deleteRule([...face.parentStyleSheet.cssRules].indexOf(face))
}

// Each plot has a second canvas for overlays, which is blended in on every paint even if it has none.
wrap("models/plots/plot_canvas", "PlotView", "_paint_overlays", (plot, paint) => {
  const isUsed = plot.computed_renderer_views.some(({model}) => model.level === "overlay")
  plot.canvas_view.overlays.el.style.display = isUsed ? "" : "none"
  paint()
})

// A canvas is cleared from half a pixel inside its corner, which leaves a line of the last theme.
wrap("core/util/canvas", "CanvasLayer", "clear", ({backend, ctx, bbox}, clear) =>
  backend === "svg" ? clear() : ctx.clearRect(-1, -1, bbox.width + 2, bbox.height + 2))

// Each axis asks for the page's size of type whenever it is measured, which restyles the page.
const plotView = Bokeh.require("models/plots/plot_canvas").PlotView?.prototype
if (plotView && "base_font_size" in plotView) Object.defineProperty(plotView, "base_font_size", {value: 13, configurable: true})
