"""Draws the grid as an SVG: a panel for each corpus, and two bars for each tokenizer."""

from html import escape

from .report import times

# Mid-tones on no background, which read on both light and dark pages.
OURS, PEER, INK = "#2f81f7", "#9aa1a9", "#767e87"
LABELS, PANEL, RATIO, TOP, ROW, BAR = 136, 196, 62, 74, 32, 11


def _text(x, y, words, style=""):
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def _bar(x, y, width, colour):
    return f'<rect x="{x}" y="{y}" width="{width:.1f}" height="{BAR}" rx="2" fill="{colour}"/>'


def _panel(x, text, rows, tokenizers):
    largest = max(max(row.ours.value, row.others[0].value) for row in rows)
    scale = (PANEL - RATIO - 24) / largest
    yield _text(x, TOP - 12, text, 'font-weight="600"')
    for row in rows:
        y = TOP + ROW * tokenizers.index(row.tokenizer)
        for top, value, colour in (
            (y, row.ours.value, OURS),
            (y + BAR + 1, row.others[0].value, PEER),
        ):
            yield _bar(x, top, value * scale, colour)
            yield _text(x + value * scale + 3, top + 9, f"{value:.0f}", 'font-size="10"')
        style = f'text-anchor="end" font-weight="600" fill="{OURS}"'
        yield _text(x + PANEL - 16, y + 16, times(row.ratios[0]), style)


def chart(outcomes):
    rows = [row for table, rows in outcomes if table.suite == "grid" for row in rows]
    rows = [row for row in rows if row.ratios[0]]
    tokenizers = list(dict.fromkeys(row.tokenizer for row in rows))
    texts = list(dict.fromkeys(row.text for row in rows))
    title = "MB/s on one core, on text not seen before. Each panel has its own scale."
    parts = [
        f"<title>{title}</title>",
        _bar(LABELS, 12, 22, OURS),
        _text(LABELS + 28, 22, "brisktok"),
        _bar(LABELS + 100, 12, 22, PEER),
        _text(LABELS + 128, 22, "fastest other library in that cell"),
        _text(LABELS, 41, title, 'font-size="12"'),
    ]
    for index, name in enumerate(tokenizers):
        parts.append(_text(LABELS - 10, TOP + ROW * index + 16, name, 'text-anchor="end"'))
    for index, text in enumerate(texts):
        in_panel = [row for row in rows if row.text == text]
        parts += _panel(LABELS + PANEL * index, text, in_panel, tokenizers)
    width, height = LABELS + PANEL * max(len(texts), 3), TOP + ROW * len(tokenizers)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="system-ui, sans-serif" font-size="13" '
        f'fill="{INK}">\n' + "\n".join(parts) + "\n</svg>\n"
    )
