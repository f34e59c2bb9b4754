"""How outputs look. A style is a QML document: it is saved beside a file, and applied when a layer loads."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from qgis import core as q
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtXml import QDomDocument

if TYPE_CHECKING:
    from ...core.imagery.image import Image

# A QDomDocument.
Style = Any

GREENS = ("#ffffe5", "#d9f0a3", "#78c679", "#238443", "#004529")
VIRIDIS = ("#440154", "#3b528b", "#21918c", "#5ec962", "#fde725")
HUES = ("#ff0000", "#ffff00", "#00ff00", "#00ffff", "#0000ff", "#ff00ff", "#ff0000")


class Expression(str):
    """Stands where a column's name would."""


def _reference(column: str) -> str:
    return column if isinstance(column, Expression) else str(q.QgsExpression.quotedColumnRef(column))


def only_where(column: str, other: str, value: str) -> Expression:
    return Expression(f"if({q.QgsExpression.createFieldEqualityExpression(other, value)}, {_reference(column)}, NULL)")


def outlines(colour: str = "255,238,88,90", width: float = 0.1) -> Style:
    symbol = q.QgsFillSymbol.createSimple({"style": "no", "outline_color": colour, "outline_width": str(width)})
    return _vector_style(q.QgsSingleSymbolRenderer(symbol))


def categories(column: str, names: Sequence[str], colours: Sequence[tuple[int, ...]] = ()) -> Style:
    from ...core.classes import class_colours

    fills = (_fill(QColor(*colour), outlined=False) for colour in colours or class_colours(names))
    entries = [q.QgsRendererCategory(name, fill, name) for name, fill in zip(names, fills)]
    return _vector_style(q.QgsCategorizedSymbolRenderer(_reference(column), entries))


def patches(names: Sequence[str]) -> Style:
    """See-through, so that what was drawn around still shows."""
    from ...core.classes import class_colours

    return categories("class", names, [(*colour, 150) for colour in class_colours(names)])


def graded(
    column: str, breaks: Sequence[float], labels: Sequence[str], colours: Sequence[str] = GREENS, outlined: bool = True
) -> Style:
    ranges = [
        q.QgsRendererRange(low, high, _fill(QColor(colour), outlined), label)
        for low, high, colour, label in zip(breaks, breaks[1:], colours, labels)
    ]
    return _vector_style(q.QgsGraduatedSymbolRenderer(_reference(column), ranges))


def shares(column: str, title: str, with_labels: bool = True) -> Style:
    labels = [f"{title}: {20 * step}–{20 * step + 20} %" for step in range(5)]
    return _per_cents(column, [step / 5 for step in range(6)], labels, GREENS, with_labels)


def amounts(column: str, highest: float, unit: str = "") -> Style:
    step = float(f"{highest / 5 * 1.05:.2g}")
    breaks = [step * place for place in range(6)]
    return graded(column, breaks, [f"{low:g}–{high:g} {unit}".strip() for low, high in zip(breaks, breaks[1:])])


def against_target(column: str, low: float, high: float, with_labels: bool) -> Style:
    target = f"{100 * low:g}–{100 * high:g} % of dry matter"
    labels = [f"{place} {target}" for place in ("Below", "Within", "Above")]
    return _per_cents(column, [0, low, high, 1], labels, ("#e69f00", "#009e73", "#0072b2"), with_labels)


def _per_cents(
    column: str, breaks: Sequence[float], labels: Sequence[str], colours: Sequence[str], with_labels: bool
) -> Style:
    """Labelled plots are see-through, because they lie on top of the map that they sum up."""
    if not with_labels:
        return graded(column, breaks, labels, colours, outlined=False)
    style = graded(column, breaks, labels, [f"#55{colour[1:]}" for colour in colours])
    return labelled(style, f"round(100 * {_reference(column)}) || ' %'")


def labelled(style: Style, expression: str) -> Style:
    settings, text, halo = q.QgsPalLayerSettings(), q.QgsTextFormat(), q.QgsTextBufferSettings()
    halo.setEnabled(True)
    text.setBuffer(halo)
    settings.setFormat(text)
    settings.fieldName, settings.isExpression = expression, True
    root = style.documentElement()
    root.setAttribute("labelsEnabled", "1")
    root.setAttribute("styleCategories", "Symbology|Labeling")
    root.appendChild(q.QgsVectorLayerSimpleLabeling(settings).save(style, q.QgsReadWriteContext()))
    return style


def palette(names: Sequence[str], colours: Sequence[tuple[int, int, int]] = ()) -> Style:
    """For a class map. Its own colour table would list all 256 values."""
    from ...core.classes import class_colours

    pairs = enumerate(zip(names, colours or class_colours(names)), 1)
    entries = [q.QgsPalettedRasterRenderer.Class(value, QColor(*colour), name) for value, (name, colour) in pairs]
    return _raster_style(q.QgsPalettedRasterRenderer(None, 1, entries))


def ramp(low: float, high: float, colours: Sequence[str] = GREENS) -> Style:
    """For the first band of a raster."""
    high = high if high > low else low + 1
    values = [low + (high - low) * step / (len(colours) - 1) for step in range(len(colours))]
    function = q.QgsColorRampShader(low, high)
    function.setColorRampItemList(
        [
            q.QgsColorRampShader.ColorRampItem(value, QColor(colour), f"{value:.3g}")
            for value, colour in zip(values, colours)
        ]
    )
    shader = q.QgsRasterShader(low, high)
    shader.setRasterShaderFunction(function)
    renderer = q.QgsSingleBandPseudoColorRenderer(None, 1, shader)
    renderer.setClassificationMin(low)
    renderer.setClassificationMax(high)
    return _raster_style(renderer)


def patchwork(count: int) -> Style:
    """For a label raster. Neighbours have near numbers, so the colours go round many times."""
    colours = ("#0072b2", "#f0e442", "#cc79a7", "#009e73", "#e69f00", "#56b4e9", "#d55e00")
    return ramp(1, count, [colours[step % len(colours)] for step in range(max(2, min(count, 1000)))])


def picture(image: Image) -> Style:
    """In colour where the image has the bands for it, else its first band on a ramp."""
    import numpy as np

    colours = [position for position in map(image.find, ("red", "green", "blue")) if position is not None]
    shown = colours if len(colours) == 3 else [0]
    low, high = np.percentile(image.select(shown).sample(20_000, may_be_empty=True).ravel().tolist() or [0], [1, 99])
    if len(shown) == 1:
        return ramp(low, high)
    renderer = q.QgsMultiBandColorRenderer(None, *(position + 1 for position in shown))
    for colour in ("Red", "Green", "Blue"):
        stretch = q.QgsContrastEnhancement(q.Qgis.DataType.Float32)
        stretch.setContrastEnhancementAlgorithm(
            q.QgsContrastEnhancement.ContrastEnhancementAlgorithm.StretchToMinimumMaximum
        )
        stretch.setMinimumValue(low)
        stretch.setMaximumValue(high)
        getattr(renderer, f"set{colour}ContrastEnhancement")(stretch)
    return _raster_style(renderer)


def _fill(colour: QColor, outlined: bool) -> Any:
    edge = {"outline_color": "#222222", "outline_width": "0.4"} if outlined else {"outline_style": "no"}
    return q.QgsFillSymbol.createSimple({"color": ",".join(map(str, colour.getRgb())), **edge})


def _document() -> tuple[Style, Any]:
    document = QDomDocument("qgis")
    root = document.createElement("qgis")
    root.setAttribute("version", q.Qgis.version())
    root.setAttribute("styleCategories", "Symbology")
    document.appendChild(root)
    return document, root


def _vector_style(renderer: Any) -> Style:
    document, root = _document()
    root.appendChild(renderer.save(document, q.QgsReadWriteContext()))
    return document


def _raster_style(renderer: Any) -> Style:
    document, root = _document()
    pipe = document.createElement("pipe")
    root.appendChild(pipe)
    renderer.writeXml(document, pipe)
    return document


class _Styler(q.QgsProcessingLayerPostProcessorInterface):
    def __init__(self, style: Style) -> None:
        super().__init__()
        self.style = style

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        layer.importNamedStyle(self.style)
        layer.triggerRepaint()
        _waiting.discard(self)


# QGIS keeps only the C++ half of a post-processor.
_waiting: set[_Styler] = set()


def style_on_loading(context: Any, layer_id: str, style: Style) -> None:
    if context.willLoadLayerOnCompletion(layer_id):
        styler = _Styler(style)
        _waiting.add(styler)
        context.layerToLoadOnCompletionDetails(layer_id).setPostProcessor(styler)
