package reports

import (
	"bytes"
	"fmt"
	"image/color"
	"image/png"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/qbench/qbench/scenarios/result"
)

// Sizes are in points. A chart is small for its type, so that it stays legible on a phone.
const (
	chartWidth  vg.Length = 460
	chartHeight vg.Length = 290
	chartMargin vg.Length = 8
	titleHeight vg.Length = 20
	pngDPI                = 144
)

// chart is a plot with its title, legend and fault labels above the data, where they cover none of it.
type chart struct {
	// stem is the name of its files, without the extension.
	stem    string
	title   string
	caption string
	x, y    axis
	lines   []line
	faults  []faultSpan
}

func chartsOf(run result.Run) []chart {
	var charts []chart
	for _, m := range metrics {
		charts = append(charts, timelineChart(run, m), spectrumChart(run, m))
	}
	return append(charts, throughputChart(run))
}

func (c chart) svgName() string { return c.stem + ".svg" }
func (c chart) pngName() string { return c.stem + ".png" }

// render draws the chart as SVG and PNG, unless it has no data.
func (c chart) render() (asset, error) {
	if !slices.ContainsFunc(c.lines, func(l line) bool { return len(l.pieces) > 0 }) {
		return asset{}, nil
	}
	p := c.plot()
	legend := layOutLegend(c.lines, chartWidth-2*chartMargin)
	body := draw.Canvas{Max: vg.Point{X: chartWidth - 2*chartMargin - labelRoom, Y: chartHeight}}
	lanes := layOutFaults(c.faults, c.x, p.DataCanvas(body).Size().X)
	// The first two rows above the data come out of its height, so that most charts are of one size.
	height := chartHeight + max(0, legend.height()+lanes.height()-legendRowHeight-laneHeight)
	paint := func(canvas vg.CanvasSizer) {
		area := draw.Crop(draw.New(canvas), chartMargin, -chartMargin, chartMargin, -chartMargin)
		title := textStyle(13)
		area.FillText(title, vg.Point{X: area.Min.X, Y: area.Max.Y - 13}, fit(title, c.title, area.Size().X))
		area.Max.Y -= titleHeight
		legend.draw(area)
		area.Max.Y -= legend.height() + lanes.height() + 4
		axes := draw.Crop(area, labelRoom, 0, labelRoom, 0)
		data := p.DataCanvas(axes)
		drawAxisLabels(area, data, c.x, c.y)
		lanes.draw(data)
		p.Draw(axes)
	}

	var svgFile, pngFile bytes.Buffer
	vector := vgsvg.New(chartWidth, height)
	whole := draw.New(vector)
	fillRectangle(whole, color.White, whole.Rectangle)
	paint(vector)
	if _, err := vector.WriteTo(&svgFile); err != nil {
		return asset{}, fmt.Errorf("draw %s: %w", c.svgName(), err)
	}
	raster := vgimg.NewWith(vgimg.UseWH(chartWidth, height), vgimg.UseDPI(pngDPI))
	paint(raster)
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&pngFile, raster.Image()); err != nil {
		return asset{}, fmt.Errorf("draw %s: %w", c.pngName(), err)
	}
	svg := portableSVG(svgFile.Bytes())
	return asset{
		files:  []file{{c.svgName(), svg}, {c.pngName(), pngFile.Bytes()}},
		figure: &figure{Title: c.title, Caption: c.caption, svg: svg},
	}, nil
}

func (c chart) plot() *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	grid := plotter.NewGrid()
	grid.Horizontal.Color, grid.Vertical.Color = gridColour, gridColour
	p.Add(grid)
	for _, l := range c.lines {
		p.Add(l)
	}
	c.x.apply(&p.X)
	c.y.apply(&p.Y)
	return p
}

// svgRoot names stand-ins of the same metrics, and scales any other font to their width.
const svgRoot = `<svg font-family="Liberation Sans, Arial, Helvetica, sans-serif" ` +
	`style="font-size-adjust:ch-width 0.556" stroke-linejoin="round" `

// portableSVG names the font once instead of on each label.
// It drops the XML prologue, which SVG does not need and HTML does not allow.
func portableSVG(svg []byte) []byte {
	_, svg, _ = bytes.Cut(svg, []byte("<svg "))
	const labelFont = `style="font-family:Liberation Sans;font-variant:normal;font-weight:normal;font-style:normal;`
	svg = bytes.ReplaceAll(svg, []byte("\n\t"+labelFont), []byte(` style="`))
	return append([]byte(svgRoot), svg...)
}

func textStyle(size vg.Length) text.Style {
	return text.Style{
		Color:   inkColour,
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		Handler: plot.DefaultTextHandler,
	}
}

// fit makes a user's text one line of at most the given width.
func fit(style text.Style, label string, width vg.Length) string {
	return shorten(oneLine(label), func(s string) bool { return style.Width(s) <= width })
}

func fillRectangle(c draw.Canvas, colour color.Color, r vg.Rectangle) {
	c.SetColor(colour)
	c.Fill(r.Path())
}
