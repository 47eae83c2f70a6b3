// BokehJS repeats some work on every paint that the live plots do not need. benchmarks/bokeh_shortcuts.py
// measures what each patch saves. A patch is skipped if the method that it wraps is not there.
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

// This one mends a fault. A canvas is cleared from half a pixel inside its corner,
// which leaves a line of the last theme.
wrap("core/util/canvas", "CanvasLayer", "clear", ({backend, ctx, bbox}, clear) =>
  backend === "svg" ? clear() : ctx.clearRect(-1, -1, bbox.width + 2, bbox.height + 2))
