package reports

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// The hues are Okabe and Ito's, which stay apart under each kind of colour blindness.
var (
	blue       = color.RGBA{0x00, 0x72, 0xB2, 0xFF}
	green      = color.RGBA{0x00, 0x9E, 0x73, 0xFF}
	sky        = color.RGBA{0x56, 0xB4, 0xE9, 0xFF}
	vermilion  = color.RGBA{0xD5, 0x5E, 0x00, 0xFF}
	purple     = color.RGBA{0xCC, 0x79, 0xA7, 0xFF}
	orange     = color.RGBA{0xE6, 0x9F, 0x00, 0xFF}
	inkColour  = color.RGBA{0x1F, 0x23, 0x28, 0xFF}
	gridColour = color.NRGBA{A: 0x24}
)

// Lines also differ in their dashes, for readers with no colour vision at all.
var (
	solid  []vg.Length
	dashed = []vg.Length{7, 3}
	dotted = []vg.Length{1.6, 2}
	dashes = [][]vg.Length{solid, dashed, dotted, {8, 2, 2, 2}, {3.5, 3.5}, {6, 2, 1.6, 2, 1.6, 2}, {14, 3}}
)

// line is a series of points, in pieces with gaps between them.
type line struct {
	label  string
	style  draw.LineStyle
	pieces []plotter.XYs
	// markEnd puts a dot on the last point.
	markEnd bool
	inGap   bool
}

func (l *line) add(x, y float64) {
	if l.inGap || len(l.pieces) == 0 {
		l.pieces, l.inGap = append(l.pieces, nil), false
	}
	last := &l.pieces[len(l.pieces)-1]
	*last = append(*last, plotter.XY{X: x, Y: y})
}

func (l line) drawn(label string, style draw.LineStyle) line {
	l.label, l.style = label, style
	return l
}

func (l *line) gap() { l.inGap = true }

// Plot implements plot.Plotter. Points beyond an axis lie on its edge, as zero must on a log scale.
func (l line) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	for _, piece := range l.pieces {
		points := make([]vg.Point, len(piece))
		for i, xy := range piece {
			points[i] = vg.Point{X: toX(min(max(xy.X, p.X.Min), p.X.Max)), Y: toY(min(max(xy.Y, p.Y.Min), p.Y.Max))}
		}
		if len(points) > 1 {
			c.StrokeLines(l.style, points)
		}
		if len(points) == 1 || l.markEnd {
			dot := draw.GlyphStyle{Color: l.style.Color, Radius: l.style.Width + 0.4, Shape: draw.CircleGlyph{}}
			c.DrawGlyphNoClip(dot, points[len(points)-1])
		}
	}
}

// yRange returns the least and greatest value of the lines, or zeros.
func yRange(lines []line) (least, greatest float64) {
	first := true
	for _, l := range lines {
		for _, piece := range l.pieces {
			low, high := plotter.Range(plotter.YValues{XYer: piece})
			if first {
				least, first = low, false
			}
			least, greatest = min(least, low), max(greatest, high)
		}
	}
	return least, greatest
}

const (
	legendRowHeight vg.Length = 14
	swatchWidth     vg.Length = 28
)

// legend lists lines from left to right, in as many rows as they need.
type legend struct {
	entries []legendEntry
	rows    int
}

type legendEntry struct {
	label string
	style draw.LineStyle
	left  vg.Length
	row   int
}

func layOutLegend(lines []line, width vg.Length) legend {
	const spacing = 16
	style := textStyle(10.5)
	l := legend{rows: 1}
	var left vg.Length
	for _, line := range lines {
		label := fit(style, line.label, width-swatchWidth)
		size := swatchWidth + style.Width(label)
		if left > 0 && left+size > width {
			left, l.rows = 0, l.rows+1
		}
		l.entries = append(l.entries, legendEntry{label: label, style: line.style, left: left, row: l.rows - 1})
		left += size + spacing
	}
	return l
}

func (l legend) height() vg.Length { return vg.Length(l.rows) * legendRowHeight }

// draw puts the legend at the top of c.
func (l legend) draw(c draw.Canvas) {
	for _, e := range l.entries {
		x, y := c.Min.X+e.left, c.Max.Y-vg.Length(e.row+1)*legendRowHeight+3
		c.StrokeLine2(e.style, x, y+4.5, x+swatchWidth-4, y+4.5)
		c.FillText(textStyle(10.5), vg.Point{X: x + swatchWidth, Y: y}, e.label)
	}
}
