package reports

import (
	"cmp"
	"image/color"
	"slices"
	"strconv"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/qbench/qbench/scenarios/result"
)

const (
	laneHeight    vg.Length = 16
	faultTextSize vg.Length = 9.5
	mostLanes               = 5
)

var (
	faultShade = color.NRGBA{R: 0x80, G: 0x68, B: 0x40, A: 0x24}
	faultBar   = color.RGBA{0x6B, 0x5A, 0x3C, 0xFF}
)

// faultSpan is a fault on a time axis of seconds.
type faultSpan struct {
	// number is its row in the report's table of faults.
	number     int
	label      string
	from, to   float64
	tookEffect bool
}

// faultSpans returns the parts of faults that lie on the axis, earliest first.
func faultSpans(faults []result.Fault, x axis) []faultSpan {
	var spans []faultSpan
	for i, f := range faults {
		from, to := max(f.FromMS/1000, x.min), min(max(f.ToMS, f.FromMS)/1000, x.max)
		if from > to {
			continue
		}
		span := faultSpan{number: i + 1, label: f.Label, from: from, to: to, tookEffect: f.TookEffect}
		if !f.TookEffect {
			span.label += " (no effect)"
		}
		spans = append(spans, span)
	}
	slices.SortStableFunc(spans, func(a, b faultSpan) int { return cmp.Compare(a.from, b.from) })
	return spans
}

// faultLanes shades the data behind each fault, and puts a labelled bar above it.
// Faults whose bars or labels would touch go in different lanes.
type faultLanes struct {
	bands []faultBand
	lanes int
}

// faultBand is measured from the left of the data.
type faultBand struct {
	left, right, labelLeft vg.Length
	label                  string
	lane                   int
	shaded                 bool
}

// layOutFaults labels faults by name if there is room, else by number, else not at all.
func layOutFaults(spans []faultSpan, x axis, width vg.Length) faultLanes {
	byName := func(s faultSpan) string { return fit(textStyle(faultTextSize), s.label, width*2/3) }
	byNumber := func(s faultSpan) string { return "#" + strconv.Itoa(s.number) }
	packed := packFaults(spans, x, width, byName)
	if packed.lanes > mostLanes {
		packed = packFaults(spans, x, width, byNumber)
	}
	if packed.lanes > mostLanes {
		for i := range packed.bands {
			packed.bands[i].label, packed.bands[i].lane = "", 0
		}
		packed.lanes = 1
	}
	return packed
}

func packFaults(spans []faultSpan, x axis, width vg.Length, label func(faultSpan) string) faultLanes {
	const thinnest, spacing = 1.5, 5
	at := func(seconds float64) vg.Length { return width * vg.Length((seconds-x.min)/(x.max-x.min)) }
	var bands []faultBand
	var laneEnds []vg.Length
	for _, span := range spans {
		band := faultBand{left: at(span.from), label: label(span), shaded: span.tookEffect}
		band.right = max(at(span.to), band.left+thinnest)
		labelWidth := textStyle(faultTextSize).Width(band.label)
		band.labelLeft = min(band.left, width-labelWidth)
		band.lane = slices.IndexFunc(laneEnds, func(end vg.Length) bool { return end+spacing <= band.labelLeft })
		if band.lane < 0 {
			band.lane, laneEnds = len(laneEnds), append(laneEnds, 0)
		}
		laneEnds[band.lane] = max(band.right, band.labelLeft+labelWidth)
		bands = append(bands, band)
	}
	return faultLanes{bands: bands, lanes: len(laneEnds)}
}

func (f faultLanes) height() vg.Length { return vg.Length(f.lanes) * laneHeight }

// draw takes the canvas of the data, and puts the lanes above it.
func (f faultLanes) draw(data draw.Canvas) {
	for _, band := range f.bands {
		across := func(bottom, top vg.Length) vg.Rectangle {
			return vg.Rectangle{Min: vg.Point{X: data.Min.X + band.left, Y: bottom}, Max: vg.Point{X: data.Min.X + band.right, Y: top}}
		}
		bar := data.Max.Y + vg.Length(band.lane)*laneHeight + 1
		if band.shaded {
			fillRectangle(data, faultShade, across(data.Min.Y, data.Max.Y))
		}
		fillRectangle(data, faultBar, across(bar, bar+2))
		data.FillText(textStyle(faultTextSize), vg.Point{X: data.Min.X + band.labelLeft, Y: bar + 3.5}, band.label)
	}
}
